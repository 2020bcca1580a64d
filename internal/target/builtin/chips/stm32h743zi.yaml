description: ST STM32H743ZI
inherits: cortex-m7
flash: {origin: 0x08000000, size: 2MiB}
ram: {origin: 0x24000000, size: 512KiB}
clock_mhz: 400 # 480 needs silicon revision V
id: {address: 0x5C001000, mask: 0xFFF, value: 0x450}
port: stm32h7
uf2_family: 0x6DB66082
probe:
  openocd_target: target/stm32h7x_dual_bank.cfg
  pyocd: stm32h743xx
  probe_rs: STM32H743ZI
  jlink: STM32H743ZI
dfu: "0483:df11"
defines: {DATA_CACHE: 1}
