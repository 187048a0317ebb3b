// Classify every cell, scan, compact the occupied cells, scan their triangle counts, and write
// unshared triangles with facet normals. Scans are CUB's, and the case table is Hauberk's.
#include "Benchmarks/surface_textbook.h"

#include "surface/cases.h"

#include <cub/device/device_scan.cuh>

#include <stdexcept>

namespace bench {
namespace {

__device__ const uint64_t cases[HB_CASES] = {
#include "surface_cases.inc"
};

const unsigned block_threads = 256;

struct Scan {
  const int16_t *voxels;
  unsigned size[3];
  float spacing[3];
  float iso;
};

__device__ float corner_value(const Scan &scan, unsigned cell, int corner) {
  const unsigned row = (corner >> 1 & 1) + (corner >> 2) * scan.size[1];
  return scan.voxels[cell + (corner & 1) + row * scan.size[0]];
}

__device__ uint64_t case_of(const Scan &scan, unsigned cell) {
  int inside = 0;
  for (int corner = 0; corner < 8; ++corner) {
    inside |= (corner_value(scan, cell, corner) >= scan.iso) << corner;
  }
  return cases[inside];
}

__global__ void classify(Scan scan, uint32_t *triangles, uint32_t *occupied) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < scan.size[0]) {
    const unsigned cell = x + scan.size[0] * (blockIdx.y + scan.size[1] * blockIdx.z);
    const bool whole =
        x + 1 < scan.size[0] && blockIdx.y + 1 < scan.size[1] && blockIdx.z + 1 < scan.size[2];
    const int count = whole ? hb_case_triangles(case_of(scan, cell)) : 0;
    triangles[cell] = count;
    occupied[cell] = count > 0;
  }
}

__global__ void compact(unsigned cells, const uint32_t *triangles, const uint32_t *places,
                        uint32_t *listed, uint32_t *listed_triangles) {
  const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell < cells && triangles[cell] > 0) {
    listed[places[cell] - 1] = cell;
    listed_triangles[places[cell] - 1] = triangles[cell];
  }
}

__global__ void generate(Scan scan, unsigned count, const uint32_t *listed, const uint32_t *ends,
                         float3 *points, float3 *normals) {
  const unsigned item = blockIdx.x * blockDim.x + threadIdx.x;
  if (item >= count) {
    return;
  }
  const unsigned cell = listed[item];
  const unsigned row = cell / scan.size[0];
  const unsigned index[3] = {cell % scan.size[0], row % scan.size[1], row / scan.size[1]};
  const uint64_t entry = case_of(scan, cell);
  for (int triangle = 0; triangle < hb_case_triangles(entry); ++triangle) {
    float3 corners[3];
    for (int corner = 0; corner < 3; ++corner) {
      const int edge = hb_case_edge(entry, triangle, corner, false);
      const int start = hb_edge_start(edge);
      const float from = corner_value(scan, cell, start);
      const float to = corner_value(scan, cell, start | 1 << hb_edge_axis(edge));
      const float share = (scan.iso - from) / (to - from);
      const auto along = [&](int axis) {
        const auto node = static_cast<float>(index[axis] + (start >> axis & 1));
        return scan.spacing[axis] * (node + (axis == hb_edge_axis(edge) ? share : 0));
      };
      corners[corner] = {along(0), along(1), along(2)};
    }
    const auto side = [&](const float3 &end) {
      return float3{end.x - corners[0].x, end.y - corners[0].y, end.z - corners[0].z};
    };
    const float3 u = side(corners[1]);
    const float3 v = side(corners[2]);
    const float3 facing{u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
    const float scale = rnorm3df(facing.x, facing.y, facing.z);
    const size_t first = size_t{3} * (ends[item] - 1 - triangle);
    for (int corner = 0; corner < 3; ++corner) {
      points[first + corner] = corners[corner];
      normals[first + corner] = {facing.x * scale, facing.y * scale, facing.z * scale};
    }
  }
}

void check(cudaError_t error) {
  if (error != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(error));
  }
}

size_t scan_bytes(unsigned count) {
  size_t bytes = 0;
  uint32_t *none = nullptr;
  check(cub::DeviceScan::InclusiveSum(nullptr, bytes, none, none, count));
  return bytes;
}

// Makes running sums in place, and gives the last.
uint32_t add_up(uint32_t *values, unsigned count, void *work) {
  size_t bytes = scan_bytes(count);
  check(cub::DeviceScan::InclusiveSum(work, bytes, values, values, count));
  uint32_t sum = 0;
  check(cudaMemcpy(&sum, values + count - 1, sizeof sum, cudaMemcpyDeviceToHost));
  return sum;
}

unsigned blocks_for(unsigned items) { return (items + block_threads - 1) / block_threads; }

} // namespace

size_t textbook_work_words(int64_t voxels) { return 4 * voxels + scan_bytes(voxels) / 4 + 1; }

int64_t textbook_marching_cubes(const TextbookJob &job) {
  Scan scan{static_cast<const int16_t *>(job.volume.data), {}, {}, job.iso};
  for (int axis = 0; axis < 3; ++axis) {
    scan.size[axis] = job.volume.grid.size[axis];
    scan.spacing[axis] = static_cast<float>(job.volume.grid.spacing[axis]);
  }
  const unsigned cells = scan.size[0] * scan.size[1] * scan.size[2];
  uint32_t *triangles = job.work;
  uint32_t *places = triangles + cells;
  uint32_t *listed = places + cells;
  uint32_t *ends = listed + cells;
  uint32_t *scan_work = ends + cells;

  const dim3 blocks(blocks_for(scan.size[0]), scan.size[1], scan.size[2]);
  classify<<<blocks, block_threads>>>(scan, triangles, places);
  const uint32_t occupied = add_up(places, cells, scan_work);
  if (occupied == 0) {
    return 0;
  }
  compact<<<blocks_for(cells), block_threads>>>(cells, triangles, places, listed, ends);
  const uint32_t total = add_up(ends, occupied, scan_work);
  if (total > job.most_triangles) {
    throw std::runtime_error("the textbook mesh does not fit its buffers");
  }
  generate<<<blocks_for(occupied), block_threads>>>(scan, occupied, listed, ends,
                                                    reinterpret_cast<float3 *>(job.points),
                                                    reinterpret_cast<float3 *>(job.normals));
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  return total;
}

} // namespace bench
