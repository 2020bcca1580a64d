/* What the STM32 families share. UART_TX is 16 * port + pin, where port A is 0. */
#include "ireego-core.h"

enum { PLL_ON = 1 << 24, PLL_READY = 1 << 25, TX_EMPTY = 1 << 7, TX_ENABLE = 1 << 3 };

/* Reading back gives the clock time to reach the peripheral. */
static void enable_clock(volatile uint32_t *enables, int bit) {
  *enables |= 1u << bit;
  (void)*enables;
}

static inline void route_tx_pin(volatile uint32_t *gpio_enables, uint32_t gpio_a, uint32_t function) {
#ifdef UART_TX
  enum { PORT = UART_TX / 16, PIN = UART_TX % 16, MODER = 0x00, AFR = 0x20, ALTERNATE = 2 };
  enable_clock(gpio_enables, PORT);
  volatile uint32_t *afr = &REG(gpio_a + 0x400 * PORT + AFR + PIN / 8 * 4), *moder = &REG(gpio_a + 0x400 * PORT + MODER);
  *afr = (*afr & ~(15u << PIN % 8 * 4)) | function << PIN % 8 * 4;
  *moder = (*moder & ~(3u << PIN * 2)) | (uint32_t)ALTERNATE << PIN * 2;
#else
  (void)gpio_enables, (void)gpio_a, (void)function;
#endif
}
