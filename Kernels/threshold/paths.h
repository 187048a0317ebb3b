// The threshold's CPU and CUDA paths. They see the output only as bits of some width.
#ifndef HAUBERK_THRESHOLD_PATHS_H
#define HAUBERK_THRESHOLD_PATHS_H

#include "threshold/interval.h"

typedef struct hb_threshold_rule {
  hb_interval interval;
  size_t output_size; // bytes in a pixel
  uint64_t inside;
  uint64_t outside;
} hb_threshold_rule;

static inline hb_threshold_rule hb_threshold_rule_of(hb_interval interval, size_t output_size,
                                                     uint64_t inside, uint64_t outside) {
  const hb_threshold_rule rule = {interval, output_size, interval.empty ? outside : inside,
                                  outside};
  return rule;
}

// Thresholds `count` voxels on the calling thread.
HB_EXTERN void hb_threshold_span(const hb_threshold_rule *rule, bool simd, const void *input,
                                 void *output, int64_t count);

HB_EXTERN hb_status hb_threshold_cpu(hb_context *context, const hb_threshold_rule *rule,
                                     const void *input, void *output, int64_t count);
HB_EXTERN hb_status hb_threshold_cuda(hb_context *context, const hb_threshold_rule *rule,
                                      const void *input, void *output, int64_t count);

#endif
