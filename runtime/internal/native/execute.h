// Runs a list of commands.
#ifndef IREEGO_EXECUTE_H
#define IREEGO_EXECUTE_H

#include <stdbool.h>

#include "abi.h"
#include "guard.h"
#include "pool.h"

typedef struct {
  size_t buffer, offset, size;
} ireego_range;

enum { IREEGO_DISPATCH, IREEGO_FILL, IREEGO_COPY, IREEGO_EXPECT };

// Addresses are integers here so that cgo need not search a program for Go pointers at each call.
typedef struct {
  uint32_t kind;
  uint32_t first_range, range_count;  // as the command in package plan lists them
  uint32_t pattern;                   // of a fill, repeated to four bytes; the value that is expected

  uintptr_t kernel, environment;
  uint32_t first_constant, constant_count;
  uint32_t workgroups[3];
  uint32_t local_memory_size;
  bool indirect;  // the range after the bindings holds the workgroup counts
  bool brief;     // a run has found it not worth sharing among threads; calls may overlap, so access it atomically
} ireego_command;

typedef struct {
  size_t next;  // the first command that did not complete
  int status;   // what its kernel returned; not 0 for a value that is not as expected
  ireego_fault fault;
} ireego_outcome;

// Runs commands from `first` until all are done, one fails, or about `slice` nanoseconds have passed (0 for no limit).
// Buffer 0 is `arena`, whatever `buffers` says: cgo pins an argument for free, and a small call has no other buffer.
// If `times` is not NULL, it gets each command's nanoseconds.
ireego_outcome ireego_execute(ireego_pool *pool, ireego_command *commands, size_t first, size_t count,
                              const ireego_range *ranges, const uint32_t *constants, uint8_t *arena,
                              const uintptr_t *buffers, int64_t slice, int64_t *times);

#endif
