description: ST Nucleo-L4R5ZI
inherits: stm32l4r5zi
tested: boots in Renode, on a partial model
defines: {UART_TX: 103} # PG7
usb: ["0483:374b", "0483:374e", "0483:3752"]
flash_with: openocd
drive: {labels: [NODE_L4R5ZI, NOD_L4R5ZI], format: bin}
probe: {openocd_adapter: [interface/stlink.cfg]}
