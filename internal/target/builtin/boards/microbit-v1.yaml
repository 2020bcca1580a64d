description: BBC micro:bit v1
inherits: nrf51822
tested: runs in QEMU, via OpenOCD and pyOCD
defines: {UART_TX: 24}
usb: ["0d28:0204"]
flash_with: openocd
drive: {labels: [MICROBIT], format: hex, board_ids: ["9900", "9901"]}
probe: {openocd_adapter: [interface/cmsis-dap.cfg]}
emulator: {program: qemu-system-arm, machine: microbit, timer_mhz: 16}
