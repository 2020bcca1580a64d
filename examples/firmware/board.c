#include "board.h"

#include <stdint.h>
#include <string.h>

extern char bss_start[], bss_end[], stack_top[];
int main(void);

enum { SEMIHOSTING_WRITE = 0x04, SEMIHOSTING_EXIT = 0x18, EXIT_DONE = 0x20026, EXIT_FAILED = 0x20023 };

static void semihost(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text) { semihost(SEMIHOSTING_WRITE, (uintptr_t)text); }

static void fault(void) { semihost(SEMIHOSTING_EXIT, EXIT_FAILED); }

void reset(void) {
  *(volatile uint32_t *)0xE000ED88 = 0xFu << 20; /* CPACR: enable the FPU */
  __asm__ volatile("dsb\n isb");
  memset(bss_start, 0, (size_t)(bss_end - bss_start));
  semihost(SEMIHOSTING_EXIT, main() == 0 ? EXIT_DONE : EXIT_FAILED);
}

__attribute__((section(".vectors"), used)) static const struct {
  void *stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
