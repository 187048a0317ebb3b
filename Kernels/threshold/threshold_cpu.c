// Threshold on the CPU: one plain loop for each pair of types, which the compiler vectorises.
//
// First touching a fresh output costs more than the loop, so threads share it out by huge pages:
// no two wait for the same page to be cleared, and each writes its page while that is in cache.
#include "runtime/parallel.h"
#include "threshold/paths.h"

#define HUGE_PAGE ((int64_t)2 << 20)

// A smaller output is cut finer, to use every thread; a turn this long still hides its own cost.
#define LEAST_TURN_BYTES ((int64_t)64 << 10)

#define LOOP(type, bits)                                                                           \
  case sizeof(bits): {                                                                             \
    const bits outside = (bits)rule->outside;                                                      \
    const bits change = (bits)(rule->inside ^ rule->outside);                                      \
    for (int64_t i = 0; i < count; ++i) {                                                          \
      const bool within = hb_within_##type(&interval, ((const type *)input)[i]);                   \
      ((bits *)output)[i] = (bits)(outside ^ (within ? change : 0));                               \
    }                                                                                              \
    break;                                                                                         \
  }

#define LOOPS(tag, type)                                                                           \
  case tag:                                                                                        \
    switch (rule->output_size) {                                                                   \
      LOOP(type, uint8_t)                                                                          \
      LOOP(type, uint16_t)                                                                         \
      LOOP(type, uint32_t)                                                                         \
      LOOP(type, uint64_t)                                                                         \
    default:                                                                                       \
      break;                                                                                       \
    }                                                                                              \
    break;

HB_SHARED void span(const hb_threshold_rule *rule, const void *input, void *output, int64_t count) {
  const hb_interval interval = rule->interval;
  switch (interval.tested) {
    HB_EACH_TESTED(LOOPS)
  default:
    break;
  }
}

HB_TARGET_SIMD static void span_simd(const hb_threshold_rule *rule, const void *input, void *output,
                                     int64_t count) {
  span(rule, input, output, count);
}

void hb_threshold_span(const hb_threshold_rule *rule, bool simd, const void *input, void *output,
                       int64_t count) {
  if (simd) {
    span_simd(rule, input, output, count);
  } else {
    span(rule, input, output, count);
  }
}

typedef struct threshold_pass {
  const hb_threshold_rule *rule;
  bool simd;
  const char *input;
  char *output;
  int64_t lead; // items before the first voxel, so that turns start on page boundaries
} threshold_pass;

static void threshold_task(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const threshold_pass *pass = data;
  const int64_t first = HB_MAX(begin - pass->lead, 0);
  hb_threshold_span(pass->rule, pass->simd,
                    pass->input + first * hb_pixel_size(pass->rule->interval.tested),
                    pass->output + first * pass->rule->output_size, end - pass->lead - first);
}

hb_status hb_threshold_cpu(hb_context *context, const hb_threshold_rule *rule, const void *input,
                           void *output, int64_t count) {
  const int64_t size = (int64_t)rule->output_size;
  int64_t turn_bytes = HUGE_PAGE;
  while (turn_bytes > LEAST_TURN_BYTES && count * size / turn_bytes < hb_context_threads(context)) {
    turn_bytes /= 2;
  }
  const int64_t lead = (int64_t)((uintptr_t)output % (uintptr_t)turn_bytes) / size;
  threshold_pass pass = {rule, hb_has_simd(context), input, output, lead};
  return hb_parallel(context, lead + count, turn_bytes / size, threshold_task, &pass);
}
