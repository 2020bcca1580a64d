// The custom kernel. The same file goes into a plugin for the host and into firmware for a core.
#include <stddef.h>
#include <stdint.h>

// The arguments of @despike in model.mlir, in order.
typedef struct {
  const int16_t *from;
  int16_t *to;
  size_t count;
} arguments;

enum { DEFAULT_THRESHOLD = 50 };

static int median(int a, int b, int c) {
  int low = a < b ? a : b, high = a < b ? b : a;
  return c < low ? low : c > high ? high : c;
}

// Replaces each reading that is further than a threshold from the median of itself and its neighbours.
// The context is the threshold that plugin.c was given, or NULL, as it always is on a core. Any result but 0 fails the run.
int despike(void *params, void *context, void *reserved) {
  (void)reserved;
  const arguments *a = params;
  int threshold = context != NULL ? *(const int *)context : DEFAULT_THRESHOLD;
  for (size_t i = 0; i < a->count; i++) {
    int reading = a->from[i];
    int typical = i == 0 || i == a->count - 1 ? reading : median(a->from[i - 1], reading, a->from[i + 1]);
    a->to[i] = (int16_t)(reading - typical > threshold || typical - reading > threshold ? typical : reading);
  }
  return 0;
}
