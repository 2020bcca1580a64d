/* Raspberry Pi RP2350, on its Arm cores, at 150 MHz. */
#define CLOCKS_BASE 0x40010000
#define RESETS_BASE 0x40020000
#define IO_BANK0_BASE 0x40028000
#define PADS_BANK0_BASE 0x40038000
#define XOSC_BASE 0x40048000
#define PLL_SYS_BASE 0x40050000
#define UART0_BASE 0x40070000

enum { SYSTEM_MHZ = 150, DIVIDE_BY_ONE = 1 << 16 };
enum { RESET_IO_BANK0 = 1 << 6, RESET_PADS_BANK0 = 1 << 9, RESET_PLL_SYS = 1 << 14, RESET_UART0 = 1 << 26 };

#include "ireego-rp.h"

/* The ROM boots only an image with such a block in its first 4 KiB. */
__attribute__((section(".ireego.after_vectors"), used)) static const uint32_t image_definition[] = {
    0xFFFFDED3,
    0x10210142, /* an executable for the RP2350, Arm, Secure */
    0x000001FF, /* the last item, after one word of items */
    0x00000000, /* the only block: it links to itself */
    0xAB123579,
};

void ireego_port_init(void) {
  start_clock();
  start_uart();
}
