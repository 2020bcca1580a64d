/* What the example needs of its board: QEMU's mps2-an386, a Cortex-M4F. */
#ifndef BOARD_H
#define BOARD_H

void board_print(const char *text);

#endif
