// A stable radix sort, in either memory.
#ifndef HAUBERK_RUNTIME_SORT_H
#define HAUBERK_RUNTIME_SORT_H

#include "runtime/call.h"

typedef struct hb_pairs {
  uint32_t *keys;
  int32_t *values;
} hb_pairs;

// Sorts by keys that are at most `largest`. Afterwards `pairs` may point to new scratch arrays.
HB_EXTERN hb_status hb_sort_pairs(hb_context *context, hb_memory where, hb_pairs *pairs,
                                  int32_t count, uint32_t largest);
HB_EXTERN hb_status hb_sort_pairs_cuda(hb_context *context, hb_pairs *pairs, hb_pairs spare,
                                       int32_t count, int bits);

#endif
