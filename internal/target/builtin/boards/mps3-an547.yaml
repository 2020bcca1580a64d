description: QEMU's Cortex-M55 board
inherits: cortex-m55
tested: runs in QEMU
flash: {origin: 0x38000000, size: 8MiB}
ram: {origin: 0x31000000, size: 4MiB}
id: {address: 0x59300FFC, mask: 0xFFF0, value: 0x5470}
port: mps
defines: {UART_BASE: 0x59303000, FPGAIO_BASE: 0x59302000}
flash_with: qemu
emulator: {program: qemu-system-arm, machine: mps3-an547, timer_mhz: 20}
# The memory that the core boots from is too small for large models.
boot_vector: 0x10000000
