/* The clocks and UART0 of the RP2040 and the RP2350, which differ in addresses alone. They need a 12 MHz crystal. */
#include "ireego-core.h"

#define RESETS_RESET REG(RESETS_BASE + 0x00)
#define RESETS_RESET_DONE REG(RESETS_BASE + 0x08)
#define XOSC_CTRL REG(XOSC_BASE + 0x00)
#define XOSC_STATUS REG(XOSC_BASE + 0x04)
#define XOSC_STARTUP REG(XOSC_BASE + 0x0C)
#define CLOCKS_CLK_REF_CTRL REG(CLOCKS_BASE + 0x30)
#define CLOCKS_CLK_REF_DIV REG(CLOCKS_BASE + 0x34)
#define CLOCKS_CLK_REF_SELECTED REG(CLOCKS_BASE + 0x38)
#define CLOCKS_CLK_SYS_CTRL REG(CLOCKS_BASE + 0x3C)
#define CLOCKS_CLK_SYS_DIV REG(CLOCKS_BASE + 0x40)
#define CLOCKS_CLK_SYS_SELECTED REG(CLOCKS_BASE + 0x44)
#define CLOCKS_CLK_PERI_CTRL REG(CLOCKS_BASE + 0x48)
#define PLL_CS REG(PLL_SYS_BASE + 0x00)
#define PLL_PWR REG(PLL_SYS_BASE + 0x04)
#define PLL_FBDIV_INT REG(PLL_SYS_BASE + 0x08)
#define PLL_PRIM REG(PLL_SYS_BASE + 0x0C)
#define UART_UARTDR REG(UART0_BASE + 0x00)
#define UART_UARTFR REG(UART0_BASE + 0x18)
#define UART_UARTIBRD REG(UART0_BASE + 0x24)
#define UART_UARTFBRD REG(UART0_BASE + 0x28)
#define UART_UARTLCR_H REG(UART0_BASE + 0x2C)
#define UART_UARTCR REG(UART0_BASE + 0x30)
#define GPIO_CTRL(pin) REG(IO_BANK0_BASE + 4 + 8 * (pin))
#define GPIO_PAD(pin) REG(PADS_BANK0_BASE + 4 + 4 * (pin))

static void restart(uint32_t blocks) {
  RESETS_RESET |= blocks;
  RESETS_RESET &= ~blocks;
  await(&RESETS_RESET_DONE, blocks, blocks);
}

static void start_clock(void) {
  enum { SYS_FROM_REF = 0, SYS_FROM_AUX = 1, REF_FROM_XOSC = 2, VCO_AND_CORE = 0x21, POST_DIVIDERS = 0x08 };
  XOSC_STARTUP = 6 * 47; /* about 6 ms */
  XOSC_CTRL = 0xFAB << 12 | 0xAA0;
  await(&XOSC_STATUS, 1u << 31, 1u << 31);
  CLOCKS_CLK_SYS_CTRL &= ~1u;
  await(&CLOCKS_CLK_SYS_SELECTED, 3, 1 << SYS_FROM_REF);
  CLOCKS_CLK_REF_CTRL = REF_FROM_XOSC;
  await(&CLOCKS_CLK_REF_SELECTED, 7, 1 << REF_FROM_XOSC);
  CLOCKS_CLK_REF_DIV = CLOCKS_CLK_SYS_DIV = DIVIDE_BY_ONE;

  restart(RESET_PLL_SYS);
  PLL_CS = 1;
  PLL_FBDIV_INT = 125; /* 1500 MHz */
  PLL_PWR &= ~VCO_AND_CORE;
  await(&PLL_CS, 1u << 31, 1u << 31);
  PLL_PRIM = 750 / SYSTEM_MHZ << 16 | 2 << 12;
  PLL_PWR &= ~POST_DIVIDERS;

  CLOCKS_CLK_SYS_CTRL = SYS_FROM_REF; /* with the PLL as its auxiliary source */
  CLOCKS_CLK_SYS_CTRL = SYS_FROM_AUX;
  await(&CLOCKS_CLK_SYS_SELECTED, 3, 1 << SYS_FROM_AUX);
  CLOCKS_CLK_PERI_CTRL = 1 << 11;
}

static void start_uart(void) {
  enum { DIVISOR_IN_64THS = (4 * SYSTEM_MHZ * 1000000 + BAUD / 2) / BAUD, UART_FUNCTION = 2, ISOLATED = 1 << 8 };
  restart(RESET_UART0 | RESET_IO_BANK0 | RESET_PADS_BANK0);
  UART_UARTIBRD = DIVISOR_IN_64THS / 64;
  UART_UARTFBRD = DIVISOR_IN_64THS % 64;
  UART_UARTLCR_H = 3 << 5 | 1 << 4; /* 8 bits, with the FIFO */
  UART_UARTCR = 1 << 8 | 1;
#ifdef UART_TX
  GPIO_CTRL(UART_TX) = UART_FUNCTION;
  GPIO_PAD(UART_TX) &= ~ISOLATED;
#endif
}

void ireego_port_write(uint8_t byte) {
  await(&UART_UARTFR, 1 << 5, 0);
  UART_UARTDR = byte;
}
