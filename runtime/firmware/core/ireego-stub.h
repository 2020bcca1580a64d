/* The table of models that the stub serves. */
#ifndef IREEGO_STUB_H
#define IREEGO_STUB_H

#include <stdint.h>

/* What the self-test puts in an input. */
enum { FILL_ZERO, FILL_BYTES, FILL_FLOATS };

typedef struct {
  uint32_t offset, size, fill;
} ireego_tensor;

typedef struct {
  const char *name;
  int (*call)(void);
  int (*call_hooked)(void);
  void (*clear)(void);
  const ireego_tensor *tensors; /* the inputs, then the outputs */
  uint32_t input_count, output_count;
} ireego_model;

extern const ireego_model ireego_models[];
extern const uint32_t ireego_model_count;
extern uint8_t ireego_arena[];
extern uint32_t ireego_layer_ticks[];

void ireego_after_layer(void *context, int layer);

#endif
