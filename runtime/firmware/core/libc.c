/* What the C library needs of a board: printf goes to the UART, and malloc has the RAM that is left. */
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>

#include "ireego-core.h"

static void put(char c) {
  if (c == '\n') ireego_port_write('\r');
  ireego_port_write((uint8_t)c);
}

WEAK NORETURN void _exit(int status) { ireego_exit(status); }

WEAK void *__dso_handle; /* for the destructors of C++ globals */

#ifdef __PICOLIBC__

static int put_stream(char c, FILE *stream) {
  (void)stream;
  put(c);
  return (unsigned char)c;
}

static FILE uart = FDEV_SETUP_STREAM(put_stream, NULL, NULL, _FDEV_SETUP_WRITE);
WEAK FILE *const stdout = &uart;
WEAK FILE *const stderr = &uart;

WEAK int getpid(void) { return 1; }
WEAK int kill(int process, int signal) { return (void)process, ireego_exit(128 + signal), 0; }

#else

WEAK int _write(int file, const char *text, int size) {
  (void)file;
  for (int i = 0; i < size; i++) put(text[i]);
  return size;
}

WEAK void *_sbrk(ptrdiff_t more) {
  extern char __heap_start[], __heap_end[];
  static char *end = __heap_start;
  if (more > __heap_end - end) return (void *)-1;
  end += more;
  return end - more;
}

/* Every file is a terminal with nothing to read. */
WEAK int _fstat(int file, struct stat *status) { return (void)file, status->st_mode = S_IFCHR, 0; }
WEAK int _isatty(int file) { return (void)file, 1; }
WEAK int _read(int file, char *text, int size) { return (void)file, (void)text, (void)size, 0; }
WEAK int _lseek(int file, int offset, int whence) { return (void)file, (void)offset, (void)whence, -1; }
WEAK int _close(int file) { return (void)file, -1; }
WEAK int _getpid(void) { return 1; }
WEAK int _kill(int process, int signal) { return (void)process, ireego_exit(128 + signal), 0; }
WEAK void _fini(void) {}

/* A last line with no newline would otherwise stay in the buffer. */
__attribute__((constructor)) static void unbuffer(void) { setvbuf(stdout, NULL, _IONBF, 0); }

#endif
