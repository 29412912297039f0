// Generates tokens with the decoder, and prints each with the highest logit.

#include <stdio.h>

#include "decoder.h"

enum { STEPS = 24, PROMPT = 3, VOCABULARY = DECODER_OUTPUT_0_BYTES / sizeof(float) };

// One for each conversation. The arena keeps nothing, so one for each thread is enough.
static struct {
  float keys[DECODER_INPUT_2_BYTES / sizeof(float)], values[DECODER_INPUT_3_BYTES / sizeof(float)];
} cache[2];
static _Alignas(DECODER_ARENA_ALIGNMENT) char arena[DECODER_ARENA_BYTES];

int main(void) {
  int64_t tokens[STEPS + 1] = {1, 2, 3};
  float logits[VOCABULARY];
  for (int64_t position = 0; position < STEPS; position++) {
    int code = decoder_run(&tokens[position], &position, cache[0].keys, cache[0].values,
                           cache[1].keys, cache[1].values, logits, arena);
    if (code) {
      fprintf(stderr, "the decoder failed: %s\n", decoder_message(code));
      return 1;
    }
    int best = 0;
    for (int token = 1; token < VOCABULARY; token++)
      best = logits[token] > logits[best] ? token : best;
    if (position + 1 >= PROMPT)
      tokens[position + 1] = best;
    printf("%d %.9g\n", (int)tokens[position + 1], logits[best]);
  }
  return 0;
}
