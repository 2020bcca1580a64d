description: Nordic nRF52840 DK
inherits: nrf52840
tested: boots in Renode
defines: {UART_TX: 6}
usb: ["1366:1015", "1366:1051", "1366:1061"]
flash_with: openocd
drive: {labels: [JLINK], format: hex}
probe: {openocd_adapter: [interface/jlink.cfg], openocd_transport: swd}
