description: 64-bit RISC-V, IMAC
stand_in: virt-rv64
core:
  arch: riscv
  bits: 64
  # Whether unaligned access works is up to each implementation.
  features: {fpu: false, vector: false}
  llvm_cpu: generic-rv64
  tool_prefix: riscv64-unknown-elf-
  libc: [--specs=picolibc.specs]
  soft:
    triple: riscv64-unknown-none-elf
    llvm_features: +m,+a,+c
    llvm_abi: lp64
    cflags: [-march=rv64imac, -mabi=lp64, -mcmodel=medany]
