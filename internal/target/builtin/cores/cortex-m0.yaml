description: Arm Cortex-M0
stand_in: mps2-an385-m0
core:
  arch: arm
  bits: 32
  part: 0xC20
  features: {thumb2: false, dsp: false, fpu: false, helium: false, unaligned: false}
  llvm_cpu: cortex-m0
  tool_prefix: arm-none-eabi-
  libc: [--specs=nano.specs]
  soft:
    triple: thumbv6m-unknown-none-eabi
    llvm_features: +strict-align
    cflags: [-mthumb, -mcpu=cortex-m0, -mfloat-abi=soft]
