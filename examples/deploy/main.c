// Runs the encoder with no heap. Reads the input and the weights from standard input, as raw
// floats in the order of the model's arguments, and writes the result to standard output.
// It uses read and write because stdio allocates its buffers.

#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { TOKENS = 256, WIDTH = 128, HIDDEN = 4 * WIDTH };

struct norm { float weight[WIDTH], bias[WIDTH]; };
struct square { float weight[WIDTH * WIDTH], bias[WIDTH]; };

struct layer {
  struct norm attention_norm;
  struct square query, key, value, output;
  struct norm feed_forward_norm;
  struct { float weight[HIDDEN * WIDTH], bias[HIDDEN]; } expand;
  struct { float weight[WIDTH * HIDDEN], bias[WIDTH]; } project;
};

static struct {
  float input[TOKENS * WIDTH];
  struct layer layers[2];
  struct norm norm;
} model;

static float result[TOKENS * WIDTH];
static _Alignas(64) char workspace[640 * 1024];

#define EACH_PAIR(DO, layer)                                                                 \
  DO(layer.attention_norm), DO(layer.query), DO(layer.key), DO(layer.value), DO(layer.output), \
      DO(layer.feed_forward_norm), DO(layer.expand), DO(layer.project)
#define WEIGHTS(DO) EACH_PAIR(DO, model.layers[0]), EACH_PAIR(DO, model.layers[1]), DO(model.norm)
#define TYPES(pair) float *, float *
#define VALUES(pair) pair.weight, pair.bias

void encoder(float *input, WEIGHTS(TYPES), float *result, char *workspace);
int64_t encoder_workspace_size(void);
int64_t encoder_workspace_alignment(void);

static int fail(const char *message) {
  return write(STDERR_FILENO, message, strlen(message)) < 0 ? 2 : 1;
}

int main(void) {
  if (encoder_workspace_size() > (int64_t)sizeof workspace ||
      (uintptr_t)workspace % encoder_workspace_alignment() != 0)
    return fail("the workspace is too small or not aligned\n");

  for (size_t done = 0; done < sizeof model;) {
    ssize_t count = read(STDIN_FILENO, (char *)&model + done, sizeof model - done);
    if (count <= 0)
      return fail("expected the input and the weights on standard input\n");
    done += count;
  }

  encoder(model.input, WEIGHTS(VALUES), result, workspace);

  if (write(STDOUT_FILENO, result, sizeof result) != (ssize_t)sizeof result)
    return fail("cannot write the result\n");
  return 0;
}
