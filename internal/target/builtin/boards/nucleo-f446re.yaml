description: ST Nucleo-F446RE
inherits: stm32f446re
tested: runs in QEMU, on a sibling chip
defines: {UART_TX: 2} # PA2
usb: ["0483:374b", "0483:374e", "0483:3752"]
flash_with: openocd
drive: {labels: [NODE_F446RE, NOD_F446RE], format: bin}
probe: {openocd_adapter: [interface/stlink.cfg]}
# An STM32F405 has the same memory map and USART. Its clock tree and cycle counter are not emulated.
emulator: {program: qemu-system-arm, machine: netduinoplus2, serial: 1}
