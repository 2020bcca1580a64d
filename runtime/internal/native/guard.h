// Calls foreign code so that a fault in it is a result, not the end of the process.
#ifndef IREEGO_GUARD_H
#define IREEGO_GUARD_H

#include <stdint.h>

typedef struct {
  int signal;  // 0 if the code returned
  uintptr_t address;
} ireego_fault;

// Puts our handlers in front of Go's, which still get every other fault. Call it once, before any guarded call.
void ireego_guard_install(void);

// Calls body(argument). The thread needs an alternate signal stack, as all of Go's have. Of guards that nest, the
// innermost gets the fault.
ireego_fault ireego_guard(void (*body)(void *), void *argument);

typedef struct {
  uintptr_t value;
  ireego_fault fault;
} ireego_result;

// Calls a function of up to four integers or pointers under guard.
ireego_result ireego_call(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);

#endif
