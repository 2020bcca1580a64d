/* Arm's MPS2 and MPS3 boards, as QEMU has them. */
#include "ireego-core.h"

#define UART_DATA REG(UART_BASE + 0x00)
#define UART_STATE REG(UART_BASE + 0x04)
#define UART_CTRL REG(UART_BASE + 0x08)
#define UART_BAUDDIV REG(UART_BASE + 0x10)
#define FPGAIO_COUNTER REG(FPGAIO_BASE + 0x18)

enum { TX_FULL = 1, TX_ENABLE = 1 };

void ireego_port_init(void) {
  UART_BAUDDIV = 16;
  UART_CTRL = TX_ENABLE;
}

void ireego_port_write(uint8_t byte) {
  while (UART_STATE & TX_FULL) {
  }
  UART_DATA = byte;
}

/* QEMU has no DWT, and SysTick's 24 bits would need an interrupt. */
uint32_t ireego_cycles(void) { return FPGAIO_COUNTER; }
