description: ST STM32F446RE
inherits: cortex-m4f
flash: {origin: 0x08000000, size: 512KiB}
ram: {origin: 0x20000000, size: 128KiB}
clock_mhz: 180
id: {address: 0xE0042000, mask: 0xFFF, value: 0x421}
port: stm32f4
uf2_family: 0x57755A57
probe:
  openocd_target: target/stm32f4x.cfg
  pyocd: stm32f446retx
  probe_rs: STM32F446RE
  jlink: STM32F446RE
dfu: "0483:df11"
