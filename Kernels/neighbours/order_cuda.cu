// The tree's order on the device. One radix sort splits all the nodes of a level, by a key of the
// node and the place along its widest axis. A block does the last five levels in shared memory.
// Both sorts are stable, so duplicates stay in the order of their indices.
#include "neighbours/build.h"
#include "runtime/sort.h"

#include <climits>
#include <initializer_list>

namespace {

constexpr int block_bits = 10;
constexpr int block = 1 << block_bits;
constexpr int level_threads = 256;

struct site {
  double at[3];
  int32_t index;
};

// The negated low corner and the high one, as words that atomicMax orders; zero is no extent.
struct shared_extent {
  unsigned long long words[6];
};

struct level {
  hb_points points;
  hb_pairs pairs;
  shared_extent *extents; // of its nodes
  int span_bits;
  int place_bits;
  bool first; // so the points are still in their own order
};

__device__ unsigned long long to_word(double value) {
  const long long bits = __double_as_longlong(value);
  return bits ^ ((bits >> 63) | LLONG_MIN);
}

__device__ double from_word(unsigned long long word) {
  const auto bits = static_cast<long long>(word);
  return __longlong_as_double(bits ^ ((~bits >> 63) | LLONG_MIN));
}

__device__ site site_at(const hb_points &points, const int32_t *order, int32_t place) {
  if (place >= points.count) {
    return {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, HB_NO_POINT};
  }
  const int32_t index = order != nullptr ? order[place] : place;
  return {{hb_coordinate(&points, index, 0), hb_coordinate(&points, index, 1),
           hb_coordinate(&points, index, 2)},
          index};
}

__device__ void include(hb_bounds *extent, const site &point) {
  if (point.index != HB_NO_POINT) {
    hb_widen(extent, point.at, point.at);
  }
}

// Joins the extents of each aligned run of `lanes`.
__device__ hb_bounds join_lanes(hb_bounds extent, int lanes) {
  for (int apart = 1; apart < lanes; apart *= 2) {
    hb_bounds other;
    for (int axis = 0; axis < 3; ++axis) {
      other.low[axis] = __shfl_xor_sync(~0U, extent.low[axis], apart);
      other.high[axis] = __shfl_xor_sync(~0U, extent.high[axis], apart);
    }
    hb_widen(&extent, other.low, other.high);
  }
  return extent;
}

// The same for runs of whole warps. The block must synchronise before it calls this again.
__device__ hb_bounds join_threads(hb_bounds extent, int threads) {
  __shared__ hb_bounds of_warp[block / 32];
  const unsigned warp = threadIdx.x / 32;
  const int warps = threads / 32;
  extent = join_lanes(extent, 32);
  if (threadIdx.x % 32 == 0) {
    of_warp[warp] = extent;
  }
  __syncthreads();
  return join_lanes(of_warp[(warp & -warps) + (threadIdx.x & (warps - 1))], warps);
}

__device__ double along(const double at[3], int axis) {
  return axis == 0 ? at[0] : (axis == 1 ? at[1] : at[2]);
}

// Where a point lies along the extent's widest axis, in `bits` bits. They are the top of a float,
// which is finest near `origin`, so that one far outlier does not give all the rest the same place.
__device__ uint32_t place_in(const hb_bounds &extent, const double origin[3], const double at[3],
                             int bits) {
  const int axis = hb_widest_axis(&extent);
  const double width = along(extent.high, axis) - along(extent.low, axis);
  const double fraction = width > 0 ? (along(at, axis) - along(origin, axis)) / width : 0;
  const uint32_t size = __float_as_uint(static_cast<float>(fabs(fraction))) << 1; // under 2^31
  const uint32_t middle = 1U << 31;
  return (fraction < 0 ? middle - size : middle + size) >> (32 - bits);
}

__global__ void __launch_bounds__(level_threads) measure_nodes(const HB_IN_PLACE level job) {
  const int32_t begin = static_cast<int32_t>(blockIdx.x) * block;
  hb_bounds extent = hb_no_bounds();
#pragma unroll
  for (int done = 0; done < block; done += level_threads) {
    include(&extent, site_at(job.points, job.first ? nullptr : job.pairs.values,
                             begin + done + static_cast<int32_t>(threadIdx.x)));
  }
  extent = join_threads(extent, level_threads);
  if (threadIdx.x < 3) {
    const auto axis = static_cast<int>(threadIdx.x);
    unsigned long long *words = job.extents[begin >> job.span_bits].words;
    atomicMax(words + axis, to_word(-along(extent.low, axis)));
    atomicMax(words + 3 + axis, to_word(along(extent.high, axis)));
  }
}

__global__ void make_keys(const HB_IN_PLACE level job) {
  HB_EACH_ITEM(item, job.points.count) {
    const auto place = static_cast<int32_t>(item);
    const int32_t *order = job.first ? nullptr : job.pairs.values;
    const site point = site_at(job.points, order, place);
    const int64_t node = place >> job.span_bits;
    const int64_t end = HB_MIN((node + 1) << job.span_bits, job.points.count);
    const site middle =
        site_at(job.points, order, static_cast<int32_t>(((node << job.span_bits) + end) / 2));
    hb_bounds extent;
    for (int axis = 0; axis < 3; ++axis) {
      extent.low[axis] = -from_word(job.extents[node].words[axis]);
      extent.high[axis] = from_word(job.extents[node].words[3 + axis]);
    }
    job.pairs.keys[place] = static_cast<uint32_t>(node << job.place_bits) |
                            place_in(extent, middle.at, point.at, job.place_bits);
    if (job.first) {
      job.pairs.values[place] = place;
    }
  }
}

// One stage of a bitonic sort, between the threads whose numbers differ by `flip`.
__device__ uint32_t exchange(uint32_t key, unsigned flip) {
  __shared__ uint32_t keys[block];
  uint32_t other = 0;
  if (flip < 32) {
    other = __shfl_xor_sync(~0U, key, static_cast<int>(flip));
  } else {
    keys[threadIdx.x] = key;
    __syncthreads();
    other = keys[threadIdx.x ^ flip];
    __syncthreads();
  }
  return threadIdx.x < (threadIdx.x ^ flip) ? min(key, other) : max(key, other);
}

__device__ uint32_t sort_runs(uint32_t key, unsigned span) {
  for (unsigned run = 2; run <= span; run *= 2) {
    key = exchange(key, run - 1);
    for (unsigned apart = run / 4; apart > 0; apart /= 2) {
      key = exchange(key, apart);
    }
  }
  return key;
}

__global__ void __launch_bounds__(block)
    finish_subtrees(const HB_IN_PLACE hb_points points, const int32_t *order,
                    const HB_IN_PLACE hb_cloud cloud) {
  __shared__ site sites[block];
  const auto place = static_cast<int32_t>(blockIdx.x * blockDim.x + threadIdx.x);
  site point = site_at(points, order, place);
  for (auto span = static_cast<int>(blockDim.x); span > HB_LEAF; span /= 2) {
    hb_bounds extent = hb_no_bounds();
    include(&extent, point);
    extent = join_threads(extent, span);
    sites[threadIdx.x] = point;
    const int bits = 31 - block_bits; // the top bit keeps the filling last
    const uint32_t key =
        point.index == HB_NO_POINT ? 1U << bits : place_in(extent, extent.low, point.at, bits);
    point = sites[sort_runs(key << block_bits | threadIdx.x, span) % block];
  }
  if (place < hb_stored_points(&cloud)) {
    for (int axis = 0; axis < 3; ++axis) {
      cloud.at[axis][place] = point.at[axis];
    }
    cloud.indices[place] = point.index;
  }
}

hb_status split_level(hb_context *context, level *job, hb_pairs *spare) {
  const auto count = static_cast<int32_t>(job->points.count);
  const auto blocks = static_cast<unsigned>(hb_divide_up(count, block));
  measure_nodes<<<blocks, level_threads, 0, hb_stream(context)>>>(*job);
  HB_TRY(hb_launch_over(context, count, make_keys, *job));
  const hb_pairs before = job->pairs;
  HB_TRY(hb_sort_pairs_cuda(context, &job->pairs, *spare, count, 32));
  *spare = job->pairs.keys == before.keys ? *spare : before;
  return HB_OK;
}

hb_status order(hb_context *context, const hb_points *points, const hb_cloud *cloud) {
  const int root_bits = hb_lowest_bit(static_cast<uint64_t>(cloud->leaves) * HB_LEAF);
  level job = {*points, {nullptr, nullptr}, nullptr, root_bits, 32, true};
  if (root_bits > block_bits) {
    const size_t nodes = size_t{1} << (root_bits - block_bits);
    shared_extent *extents = nullptr;
    HB_SCRATCH(context, HB_MEMORY_DEVICE, extents, nodes);
    HB_TRY(hb_fill(context, extents, HB_MEMORY_DEVICE, 0, nodes * sizeof *extents));
    hb_pairs spare = {nullptr, nullptr};
    for (hb_pairs *pairs : {&job.pairs, &spare}) {
      HB_SCRATCH(context, HB_MEMORY_DEVICE, pairs->keys, points->count);
      HB_SCRATCH(context, HB_MEMORY_DEVICE, pairs->values, points->count);
    }
    for (; job.span_bits > block_bits; --job.span_bits, --job.place_bits, job.first = false) {
      job.extents = extents + (size_t{1} << (root_bits - job.span_bits));
      HB_TRY(split_level(context, &job, &spare));
    }
  }
  const int threads = 1 << job.span_bits;
  const auto blocks = static_cast<unsigned>(hb_divide_up(points->count, threads));
  finish_subtrees<<<blocks, threads, 0, hb_stream(context)>>>(*points, job.pairs.values, *cloud);
  return hb_cuda_status(context, cudaGetLastError());
}

} // namespace

hb_status hb_order_cuda(hb_context *context, const hb_points *points, const hb_cloud *cloud) {
  return HB_CALL(context, order(context, points, cloud));
}
