/* What a program given to `ireego flash --main` can call, besides its models and the C library. */
#ifndef IREEGO_BOARD_H
#define IREEGO_BOARD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes to the UART, as printf does, in far less flash. */
void ireego_print(const char *text);
void ireego_print_number(uint32_t number);

/* A free-running count of processor cycles, which wraps at 2^32. */
uint32_t ireego_cycles(void);

/* A port defines these two, and may define ireego_cycles. */
void ireego_port_init(void); /* runs before globals have their values */
void ireego_port_write(uint8_t byte);

#ifdef __cplusplus
}
#endif

#endif
