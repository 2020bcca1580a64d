/* ST STM32L4R5, at 120 MHz from its internal oscillator, with LPUART1. */
#include "ireego-stm32.h"

#define RCC_CR REG(0x40021000)
#define RCC_CFGR REG(0x40021008)
#define RCC_PLLCFGR REG(0x4002100C)
#define RCC_AHB2ENR REG(0x4002104C)
#define RCC_APB1ENR1 REG(0x40021058)
#define RCC_APB1ENR2 REG(0x4002105C)
#define RCC_CCIPR REG(0x40021088)
#define FLASH_ACR REG(0x40022000)
#define PWR_CR2 REG(0x40007004)
#define PWR_CR5 REG(0x40007080)
#define LPUART1_CR1 REG(0x40008000)
#define LPUART1_BRR REG(0x4000800C)
#define LPUART1_ISR REG(0x4000801C)
#define LPUART1_TDR REG(0x40008028)
#define GPIOA 0x48000000

static void start_clock(void) {
  enum { HSI_ON = 1 << 8, HSI_READY = 1 << 10, FROM_PLL = 3, AHB_HALF = 8 << 4 };
  PWR_CR5 = 0;            /* boost mode */
  FLASH_ACR = 5 | 7 << 8; /* wait states; prefetch and both caches */
  RCC_CR |= HSI_ON;
  await(&RCC_CR, HSI_READY, HSI_READY);
  RCC_PLLCFGR = 2 | 1 << 4 | 30 << 8 | 1 << 24; /* 16 MHz / 2 * 30 / 2 */
  RCC_CR |= PLL_ON;
  await(&RCC_CR, PLL_READY, PLL_READY);
  /* The step past 80 MHz must spend a microsecond at half speed. */
  RCC_CFGR = AHB_HALF;
  RCC_CFGR = AHB_HALF | FROM_PLL;
  await(&RCC_CFGR, 3 << 2, FROM_PLL << 2);
  for (int i = 0; i < 100; i++) (void)RCC_CFGR;
  RCC_CFGR = FROM_PLL;
}

void ireego_port_init(void) {
  enable_clock(&RCC_APB1ENR1, 28);
  start_clock();
  PWR_CR2 |= 1 << 9; /* port G has a supply of its own */
  route_tx_pin(&RCC_AHB2ENR, GPIOA, 8);
  RCC_CCIPR = 2 << 10; /* LPUART1 runs on the 16 MHz oscillator */
  enable_clock(&RCC_APB1ENR2, 0);
  LPUART1_BRR = (256ull * 16000000 + BAUD / 2) / BAUD;
  LPUART1_CR1 = 1 | TX_ENABLE;
}

void ireego_port_write(uint8_t byte) {
  await(&LPUART1_ISR, TX_EMPTY, TX_EMPTY);
  LPUART1_TDR = byte;
}
