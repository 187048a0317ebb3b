// Scans and sorts on the device. They share a file because CUB is slow to compile.
#include "runtime/launch.cuh"
#include "runtime/scan.h"
#include "runtime/sort.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

// With no room, a CUB function only says how many bytes it needs.
template <typename Work> static hb_status run_with_room(hb_context *context, Work work) {
  size_t bytes = 0;
  void *room = nullptr;
  HB_CUDA_TRY(context, work(room, bytes));
  HB_TRY(hb_scratch(context, HB_MEMORY_DEVICE, bytes, &room));
  HB_CUDA_TRY(context, work(room, bytes));
  hb_release(context, room);
  return HB_OK;
}

template <typename Value> static hb_status scan(hb_context *context, Value *values, int64_t count) {
  return run_with_room(context, [&](void *room, size_t &bytes) {
    return cub::DeviceScan::ExclusiveSum(room, bytes, values, values, count, hb_stream(context));
  });
}

hb_status hb_scan_cuda(hb_context *context, int32_t *values, int64_t count) {
  return scan(context, values, count);
}

hb_status hb_scan_wide_cuda(hb_context *context, int64_t *values, int64_t count) {
  return scan(context, values, count);
}

hb_status hb_sort_pairs_cuda(hb_context *context, hb_pairs *pairs, hb_pairs spare, int32_t count,
                             int bits) {
  cub::DoubleBuffer<uint32_t> keys(pairs->keys, spare.keys);
  cub::DoubleBuffer<int32_t> values(pairs->values, spare.values);
  HB_TRY(run_with_room(context, [&](void *room, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(room, bytes, keys, values, count, 0, bits,
                                           hb_stream(context));
  }));
  *pairs = {keys.Current(), values.Current()};
  return HB_OK;
}
