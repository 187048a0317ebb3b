// Stands in for card.cu in a build without CUDA.
#include "runtime/call.h"
#include "runtime/state.h"

#include <stdio.h>

#if !HB_CUDA

#define REASON "this build of Hauberk has no CUDA support"

int hb_cuda_count(void) { return 0; }

hb_cuda_info hb_cuda_describe(int index) {
  (void)index;
  return (hb_cuda_info){.reason = REASON};
}

bool hb_cuda_accepts_driver(int version, char *reason, size_t size) {
  (void)version;
  (void)snprintf(reason, size, REASON);
  return false;
}

double hb_cuda_doubles_per_ms(int index) {
  (void)index;
  return 0;
}

hb_status hb_cuda_use(hb_context *context) {
  return HB_FAIL(context, HB_ERROR_DEVICE, "CUDA cannot be used: " REASON);
}

#endif
