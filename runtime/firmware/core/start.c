/* From reset to main and back, on every architecture. */
#include "ireego-core.h"

extern const uint32_t ireego_data_image[];
extern uint32_t ireego_data_start[], ireego_data_end[], ireego_bss_end[];
extern void (*const ireego_constructors[])(void), (*const ireego_constructors_end[])(void);

int main(void);

volatile ireego_control_block ireego_control;

WEAK void ireego_port_init(void) {}
WEAK void ireego_port_write(uint8_t byte) { (void)byte; }

void ireego_start(void) {
  ireego_port_init();
  const uint32_t *from = ireego_data_image;
  uint32_t *to = ireego_data_start;
  while (to < ireego_data_end) *to++ = *from++;
  while (to < ireego_bss_end) *to++ = 0;
  for (void (*const *run)(void) = ireego_constructors; run < ireego_constructors_end; run++) (*run)();
  ireego_exit(main());
}

/* Lets the host look, if there is one. */
void ireego_stop(uint32_t reason) {
  ireego_control.stop = reason;
  ireego_sync_memory();
  ireego_halt();
  ireego_sync_memory();
}

void ireego_exit(int status) {
  ireego_control.status = status;
  for (;;) ireego_stop(STOP_EXITED);
}

void ireego_report_fault(void) {
  ireego_print("ireego: fault, cause 0x");
  ireego_print_hex((uint32_t)ireego_control.cause);
  ireego_print(", pc 0x");
  ireego_print_hex((uint32_t)ireego_control.pc);
  ireego_print("\n");
  for (;;) ireego_stop(STOP_FAULT);
}

void ireego_print(const char *text) {
  for (; *text; text++) {
    if (*text == '\n') ireego_port_write('\r');
    ireego_port_write((uint8_t)*text);
  }
}

void ireego_print_number(uint32_t number) {
  char text[11], *digit = text + sizeof text;
  *--digit = 0;
  do *--digit = (char)('0' + number % 10);
  while (number /= 10);
  ireego_print(digit);
}

void ireego_print_hex(uint32_t number) {
  for (int shift = 28; shift >= 0; shift -= 4) ireego_port_write((uint8_t) "0123456789abcdef"[number >> shift & 15]);
}
