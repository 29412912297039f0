// Runs any model with no heap. Reads its inputs from standard input and writes its outputs to
// standard output, as raw bytes in their order. It does without stdio, which allocates buffers.

#include <string.h>
#include <unistd.h>

#include "model.h"

static _Alignas(MODEL_ARENA_ALIGNMENT) char arena[MODEL_ARENA_BYTES];
static const size_t input_offsets[] = MODEL_INPUT_OFFSETS, input_bytes[] = MODEL_INPUT_BYTES;
static const size_t output_offsets[] = MODEL_OUTPUT_OFFSETS, output_bytes[] = MODEL_OUTPUT_BYTES;

static int fail(const char *message) {
  bool is_said = write(STDERR_FILENO, message, strlen(message)) >= 0 &&
                 write(STDERR_FILENO, "\n", 1) >= 0;
  return is_said ? 1 : 2;
}

int main(void) {
  ssize_t count;
  for (int i = 0; i < MODEL_INPUT_COUNT; i++)
    for (size_t done = 0; done < input_bytes[i]; done += count)
      if ((count = read(STDIN_FILENO, arena + input_offsets[i] + done, input_bytes[i] - done)) <= 0)
        return fail("expected every input of the model on standard input");

  int code = model_run(arena);
  if (code)
    return fail(model_message(code));

  for (int i = 0; i < MODEL_OUTPUT_COUNT; i++)
    for (size_t done = 0; done < output_bytes[i]; done += count)
      if ((count = write(STDOUT_FILENO, arena + output_offsets[i] + done, output_bytes[i] - done)) < 0)
        return fail("cannot write the outputs");
  return 0;
}
