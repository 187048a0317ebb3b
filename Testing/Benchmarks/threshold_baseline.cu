#include "Benchmarks/threshold_baseline.h"

namespace bench {

static __global__ void threshold_one_voxel(const int16_t *scan, uint8_t *mask, int64_t count,
                                           int16_t lower, int16_t upper) {
  const int64_t voxel = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (voxel < count) {
    mask[voxel] = lower <= scan[voxel] && scan[voxel] <= upper;
  }
}

bool threshold_voxel_by_voxel(const int16_t *scan, uint8_t *mask, int64_t count, int16_t lower,
                              int16_t upper, int block_size) {
  const auto blocks = static_cast<unsigned>((count + block_size - 1) / block_size);
  threshold_one_voxel<<<blocks, block_size>>>(scan, mask, count, lower, upper);
  return cudaGetLastError() == cudaSuccess && cudaStreamSynchronize(nullptr) == cudaSuccess;
}

} // namespace bench
