/* Classifies one drawing with the digits model, and prints the answer. */
#include <stdint.h>

#include "board.h"
#include "digits.h"

static uint8_t arena[DIGITS_ARENA_SIZE] __attribute__((aligned(DIGITS_ARENA_ALIGN)));

static const char drawing[] =
    "  ####  "
    " ##  ## "
    "     ## "
    "    ##  "
    "   ##   "
    "  ##    "
    "  ##    "
    "  ##### ";

static int8_t quantise(float real) { return (int8_t)((int)(real / DIGITS_INPUT_0_SCALE + 0.5f) + DIGITS_INPUT_0_ZERO_POINT); }

/* A real firmware would feed its watchdog here. */
static void after_layer(void *context, int layer) {
  (void)context;
  board_print(layer + 1 < DIGITS_LAYER_COUNT ? "." : ".\n");
}

int main(void) {
  int8_t *image = digits_input_image(arena);
  for (int i = 0; i < DIGITS_INPUT_0_COUNT; i++) image[i] = quantise(drawing[i] == '#' ? 1.0f : 0.0f);

  if (digits_invoke_hooked(arena, after_layer, 0) != 0) return 1;

  const int8_t *scores = digits_output_digit(arena);
  int best = 0;
  for (int i = 1; i < DIGITS_OUTPUT_0_COUNT; i++) {
    if (scores[i] > scores[best]) best = i;
  }
  char answer[] = "it is a ?\n";
  answer[sizeof answer - 3] = (char)('0' + best);
  board_print(answer);
  return 0;
}
