/* A library with a compiled model's interface, which misbehaves on request. NAME is its name.
   Input: a behaviour and three bytes. Output: each byte plus the number of earlier calls. */
#include <stdint.h>

#define JOIN(a, b) a##b
#define NAMED(name, suffix) JOIN(name, suffix)

enum { BEHAVE, FAIL, READ_NOTHING, UNDEFINED, UNALIGNED, OVERFLOW, HANG, USE_STACK, SPIN };

static __attribute__((noipa)) int descend(int depth) {
  volatile int frame[8] = {depth};
  return depth ? descend(depth - 1) + frame[0] : 0;
}

static void spin(int turns) {
#ifdef __riscv
  __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(turns));
#else
  __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(turns) : : "cc");
#endif
}

static __attribute__((noipa)) int misbehave(uint8_t *arena) {
  volatile uintptr_t odd = (uintptr_t)arena + 1;
  switch (arena[0]) {
    case FAIL: return 7;
    case READ_NOTHING: return *(volatile int *)(uintptr_t)(0xF0000000 + arena[1]);
#ifdef __riscv
    case UNDEFINED: __asm__ volatile("unimp"); break;
#else
    case UNDEFINED: __asm__ volatile("udf 0"); break;
#endif
    case UNALIGNED: return *(volatile int *)odd & 0;
    case OVERFLOW: return descend(100000);
    case HANG: for (;;) __asm__ volatile("");
    case USE_STACK: return descend(arena[1]) & 0;
    case SPIN: spin(arena[1] * 1500); break;
  }
  return 0;
}

void NAMED(NAME, _reset)(void *state) { *(uint8_t *)state = 0; }

int NAMED(NAME, _invoke_hooked)(void *memory, void *state, void (*hook)(void *, int), void *context) {
  uint8_t *arena = memory, *calls = state;
  if (hook) hook(context, 0);
  int status = misbehave(arena);
  if (status) return status;
  if (hook) hook(context, 1);
  for (int i = 0; i < 3; i++) arena[4 + i] = (uint8_t)(arena[1 + i] + *calls);
  ++*calls;
  if (hook) hook(context, 2);
  return 0;
}

int NAMED(NAME, _invoke)(void *arena, void *state) { return NAMED(NAME, _invoke_hooked)(arena, state, 0, 0); }
