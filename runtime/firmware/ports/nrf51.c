/* Nordic nRF51, at 16 MHz. It has neither SysTick nor DWT, so TIMER0 counts cycles. */
#include "ireego-nrf.h"

#define POWER_RAMON REG(0x40000524)
#define TIMER_START REG(0x40008000)
#define TIMER_CAPTURE REG(0x40008040)
#define TIMER_BITMODE REG(0x40008508)
#define TIMER_PRESCALER REG(0x40008510)
#define TIMER_CC REG(0x40008540)

void ireego_port_init(void) {
  POWER_RAMON |= 3; /* early revisions may come out of reset with a bank off */
  start_crystal_and_uart();
  TIMER_BITMODE = 3; /* 32 bits */
  TIMER_PRESCALER = 0;
  TIMER_START = 1;
}

uint32_t ireego_cycles(void) {
  TIMER_CAPTURE = 1;
  return TIMER_CC;
}
