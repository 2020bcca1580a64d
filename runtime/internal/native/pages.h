// Large blocks of memory, straight from the system.
#ifndef IREEGO_PAGES_H
#define IREEGO_PAGES_H

#include <stddef.h>

enum { IREEGO_HUGE_PAGE = 2 << 20 };

// Returns zeroed memory, or NULL. The size is a multiple of IREEGO_HUGE_PAGE, and the caller gives it to munmap.
void *ireego_map(size_t size);

#endif
