/* ST STM32F446, at 180 MHz from its internal oscillator, with USART2. */
#include "ireego-stm32.h"

#define RCC_CR REG(0x40023800)
#define RCC_PLLCFGR REG(0x40023804)
#define RCC_CFGR REG(0x40023808)
#define RCC_AHB1ENR REG(0x40023830)
#define RCC_APB1ENR REG(0x40023840)
#define FLASH_ACR REG(0x40023C00)
#define PWR_CR REG(0x40007000)
#define PWR_CSR REG(0x40007004)
#define USART2_SR REG(0x40004400)
#define USART2_DR REG(0x40004404)
#define USART2_BRR REG(0x40004408)
#define USART2_CR1 REG(0x4000440C)
#define GPIOA 0x40020000

static void start_clock(void) {
  enum { OVERDRIVE = 1 << 16, OVERDRIVE_SWITCH = 1 << 17 };
  enable_clock(&RCC_APB1ENR, 28);
  PWR_CR |= 3 << 14;                              /* voltage scale 1 */
  RCC_PLLCFGR = 8 | 180 << 6 | 8 << 24 | 2 << 28; /* 16 MHz / 8 * 180 / 2 */
  RCC_CR |= PLL_ON;
  PWR_CR |= OVERDRIVE;
  await(&PWR_CSR, OVERDRIVE, OVERDRIVE);
  PWR_CR |= OVERDRIVE_SWITCH;
  await(&PWR_CSR, OVERDRIVE_SWITCH, OVERDRIVE_SWITCH);
  FLASH_ACR = 5 | 7 << 8; /* wait states; prefetch and both caches */
  await(&RCC_CR, PLL_READY, PLL_READY);
  RCC_CFGR = 5 << 10 | 4 << 13; /* APB1 at a quarter, APB2 at a half */
  RCC_CFGR |= 2;
  await(&RCC_CFGR, 3 << 2, 2 << 2);
}

void ireego_port_init(void) {
  start_clock();
  route_tx_pin(&RCC_AHB1ENR, GPIOA, 7);
  enable_clock(&RCC_APB1ENR, 17);
  USART2_BRR = (45000000 + BAUD / 2) / BAUD;
  USART2_CR1 = 1 << 13 | TX_ENABLE;
}

void ireego_port_write(uint8_t byte) {
  await(&USART2_SR, TX_EMPTY, TX_EMPTY);
  USART2_DR = byte;
}
