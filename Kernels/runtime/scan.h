// Counting and numbering, in either memory.
#ifndef HAUBERK_RUNTIME_SCAN_H
#define HAUBERK_RUNTIME_SCAN_H

#include "runtime/atomic.h"
#include "runtime/call.h"

// Replaces each of `count` values by the sum of those before it, and writes the sum of them all,
// which must fit an int32_t, after them and to `total`, which may be null.
HB_EXTERN hb_status hb_scan(hb_context *context, hb_memory where, int32_t *values, int64_t count,
                            int32_t *total);
HB_EXTERN hb_status hb_scan_cuda(hb_context *context, int32_t *values, int64_t count);

HB_EXTERN hb_status hb_scan_wide(hb_context *context, hb_memory where, int64_t *values,
                                 int64_t count, int64_t *total);
HB_EXTERN hb_status hb_scan_wide_cuda(hb_context *context, int64_t *values, int64_t count);

#endif
