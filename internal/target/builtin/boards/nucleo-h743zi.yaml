description: ST Nucleo-H743ZI
inherits: stm32h743zi
tested: boots in Renode
defines: {UART_TX: 56} # PD8
usb: ["0483:374b", "0483:374e", "0483:3752"]
flash_with: openocd
drive: {labels: [NODE_H743ZI, NOD_H743ZI2], format: bin}
probe: {openocd_adapter: [interface/stlink.cfg]}
