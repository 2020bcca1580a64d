/* The crystal and the UART, which are the same on the nRF51 and the nRF52. UART_TX is 32 * port + pin. */
#include "ireego-core.h"

#define CLOCK_HFCLKSTART REG(0x40000000)
#define CLOCK_HFCLKSTARTED REG(0x40000100)
#define UART_STARTTX REG(0x40002008)
#define UART_TXDRDY REG(0x4000211C)
#define UART_ENABLE REG(0x40002500)
#define UART_PSELTXD REG(0x4000250C)
#define UART_TXD REG(0x4000251C)
#define UART_BAUDRATE REG(0x40002524)
#define GPIO_OUTSET(port) REG(0x50000508 + 0x300 * (port))
#define GPIO_DIRSET(port) REG(0x50000518 + 0x300 * (port))

static void start_crystal_and_uart(void) {
  CLOCK_HFCLKSTART = 1;
  await(&CLOCK_HFCLKSTARTED, 1, 1);
#ifdef UART_TX
  GPIO_OUTSET(UART_TX / 32) = 1u << UART_TX % 32;
  GPIO_DIRSET(UART_TX / 32) = 1u << UART_TX % 32;
  UART_PSELTXD = UART_TX;
#endif
  UART_ENABLE = 4;
  UART_BAUDRATE = 0x01D7E000; /* 115200 */
  UART_STARTTX = 1;
}

void ireego_port_write(uint8_t byte) {
  UART_TXDRDY = 0;
  UART_TXD = byte;
  await(&UART_TXDRDY, 1, 1);
}
