#include "runtime/launch.cuh"
#include "runtime/scan.h"

#include <cub/device/device_scan.cuh>

hb_status hb_scan_cuda(hb_context *context, int32_t *values, int64_t count) {
  size_t bytes = 0;
  void *room = nullptr;
  cudaStream_t stream = hb_stream(context);
  HB_CUDA_TRY(context, cub::DeviceScan::ExclusiveSum(room, bytes, values, values, count, stream));
  HB_TRY(hb_scratch(context, HB_MEMORY_DEVICE, bytes, &room));
  HB_CUDA_TRY(context, cub::DeviceScan::ExclusiveSum(room, bytes, values, values, count, stream));
  hb_release(context, room);
  return HB_OK;
}
