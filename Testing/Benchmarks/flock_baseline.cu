#include "Benchmarks/flock_baseline.h"

#include <cmath>

namespace bench {

// A block for each agent, and a thread for each of its distances.
static __global__ void sort_one_agent(const float *positions, int k, int32_t *nearest) {
  __shared__ float distances[1024];
  __shared__ int32_t others[1024];
  const unsigned mine = threadIdx.x;
  float squared = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float difference = positions[3 * mine + axis] - positions[3 * blockIdx.x + axis];
    squared += difference * difference;
  }
  distances[mine] = mine == blockIdx.x ? INFINITY : squared;
  others[mine] = static_cast<int32_t>(mine);
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned apart = run / 2; apart > 0; apart /= 2) {
      const unsigned partner = mine ^ apart;
      if (partner > mine && (distances[mine] > distances[partner]) == ((mine & run) == 0)) {
        const float distance = distances[mine];
        const int32_t other = others[mine];
        distances[mine] = distances[partner];
        others[mine] = others[partner];
        distances[partner] = distance;
        others[partner] = other;
      }
      __syncthreads();
    }
  }
  if (static_cast<int>(mine) < k) {
    nearest[blockIdx.x * k + mine] = others[mine];
  }
}

bool sort_all_distances(const float *positions, int count, int k, int32_t *nearest) {
  sort_one_agent<<<count, count>>>(positions, k, nearest);
  return cudaGetLastError() == cudaSuccess && cudaStreamSynchronize(nullptr) == cudaSuccess;
}

} // namespace bench
