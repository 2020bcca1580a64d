/* Raspberry Pi RP2040, at 125 MHz. */
#define CLOCKS_BASE 0x40008000
#define RESETS_BASE 0x4000C000
#define IO_BANK0_BASE 0x40014000
#define PADS_BANK0_BASE 0x4001C000
#define XOSC_BASE 0x40024000
#define PLL_SYS_BASE 0x40028000
#define UART0_BASE 0x40034000

enum { SYSTEM_MHZ = 125, DIVIDE_BY_ONE = 1 << 8 };
enum { RESET_IO_BANK0 = 1 << 5, RESET_PADS_BANK0 = 1 << 8, RESET_PLL_SYS = 1 << 12, RESET_TIMER = 1 << 21, RESET_UART0 = 1 << 22 };

#include "ireego-rp.h"

#define TIMER_TIMERAWL REG(0x40054028)
#define WATCHDOG_TICK REG(0x4005802C)
#define SYST_CSR REG(0xE000E010)
#define SYST_RVR REG(0xE000E014)
#define SYST_CVR REG(0xE000E018)

/* The second boot stage, which the ROM copies to RAM and runs. It maps the flash with the plain read command, 03h,
   which every flash chip has. The ROM checks the last word: a CRC-32/MPEG-2 of the rest, which a test recomputes. */
__asm__(
    ".syntax unified\n"
    ".pushsection .ireego.before_vectors, \"ax\", %progbits\n"
    ".balign 4\n"
    "  ldr r3, =0x18000000\n" /* the SSI */
    "  movs r1, #0\n"
    "  str r1, [r3, #0x08]\n" /* SSIENR: off */
    "  str r1, [r3, #0x04]\n" /* CTRLR1: one word at a time */
    "  movs r1, #4\n"
    "  str r1, [r3, #0x14]\n" /* BAUDR: a quarter of the system clock */
    "  ldr r1, =0x001F0300\n"
    "  str r1, [r3, #0x00]\n" /* CTRLR0: 32-bit frames, read as from an EEPROM */
    "  ldr r1, =0x03000218\n"
    "  movs r2, #0xF4\n"
    "  str r1, [r3, r2]\n" /* SPI_CTRLR0: an 8-bit command, 03h, and a 24-bit address */
    "  movs r1, #1\n"
    "  str r1, [r3, #0x08]\n"
    "  ldr r0, =0x10000104\n" /* the reset vector; the entry sets the stack and VTOR itself */
    "  ldr r0, [r0]\n"
    "  bx r0\n"
    ".ltorg\n"
    ".org 252\n"
    ".word 0x42F19F0F\n"
    ".popsection\n");

void ireego_port_init(void) {
  start_clock();
  start_uart();
  WATCHDOG_TICK = 1 << 9 | 12; /* the timer's microsecond */
  restart(RESET_TIMER);
  SYST_RVR = 0xFFFFFF;
  SYST_CVR = 0;
  SYST_CSR = 5;
}

/* SysTick counts cycles, downwards and in only 24 bits. The microsecond timer supplies the rest. */
uint32_t ireego_cycles(void) {
  uint32_t exact = 0 - SYST_CVR, rough = TIMER_TIMERAWL * SYSTEM_MHZ;
  return rough + (uint32_t)((int32_t)((exact - rough) << 8) >> 8);
}
