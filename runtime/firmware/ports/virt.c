/* QEMU's RISC-V machine, whose 16550 needs no set-up. */
#include "ireego-core.h"

#define UART ((volatile uint8_t *)0x10000000)

enum { DATA = 0, LINE_STATUS = 5, TX_EMPTY = 0x20 };

void ireego_port_write(uint8_t byte) {
  while (!(UART[LINE_STATUS] & TX_EMPTY)) {
  }
  UART[DATA] = byte;
}
