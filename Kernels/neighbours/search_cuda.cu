// The two searches on the device. Each block is one warp.
//
// With many queries and a small k, a warp takes a leaf of queries through the tree together: they
// share each load, and each lane keeps a heap. Otherwise it takes one query: its lanes try a leaf's
// points at once, and pile up the good ones until a sort can throw out half.
#include "neighbours/heap.h"

namespace {

static_assert(HB_LEAF == 32, "a leaf is a warp");

// Beyond this, heaps leave room in shared memory for too few warps.
constexpr int most_for_heaps = 64;

// With fewer, a warp for each 32 leaves most of a large card idle.
constexpr int least_queries_together = 16384;

// A launch cannot be cancelled, and a display's watchdog ends one that takes seconds. The first is
// sized by a guess, and the others by the clock.
constexpr double first_launch_ms = 20;
constexpr double launch_ms = 50;
constexpr double most_growth = 4;
constexpr double least_blocks = 4096; // to fill a large card

constexpr size_t rank_bytes = sizeof(double) + sizeof(int32_t);

// Room for `count` ranks, in dynamic shared memory.
__device__ hb_ranks shared_ranks(int count, unsigned first, int stride) {
  extern __shared__ double room[];
  return {room + first, reinterpret_cast<int32_t *>(room + count) + first, stride};
}

__global__ void __launch_bounds__(HB_LEAF)
    search_together(const HB_IN_PLACE hb_search search, unsigned first_block) {
  __shared__ __align__(16) double leaf_at[3][HB_LEAF];
  __shared__ int32_t leaf_indices[HB_LEAF];
  const hb_cloud staged = {{leaf_at[0], leaf_at[1], leaf_at[2]}, leaf_indices, HB_LEAF, 1};
  const unsigned lane = threadIdx.x;
  const int k = search.found.k;
  const hb_query query = hb_query_at(&search, (first_block + blockIdx.x) * HB_LEAF + lane);
  const hb_ranks heap = shared_ranks(k * HB_LEAF, lane, HB_LEAF);
  hb_clear_heap(heap, k);
  hb_point_rank bound = query.index != HB_NO_POINT ? hb_last_rank() : hb_rank_of(-1, 0);
  hb_walk walk = hb_start_walk();
  for (int32_t leaf = 0; (leaf = hb_next_leaf(&search.tree, &walk, query.at, bound, true)) >= 0;) {
    for (int axis = 0; axis < 3; ++axis) {
      leaf_at[axis][lane] = search.tree.cloud.at[axis][leaf + lane];
    }
    leaf_indices[lane] = search.tree.cloud.indices[leaf + lane];
    __syncwarp();
    // Marking first and inserting afterwards lets lanes insert different points at the same time.
    uint32_t within = 0;
#pragma unroll
    for (int i = 0; i < HB_LEAF; ++i) {
      within |= hb_squared_distance(&staged, i, query.at) <= bound.squared ? 1U << i : 0;
    }
    while (__any_sync(~0U, within != 0)) {
      if (within != 0) {
        const int i = __ffs(static_cast<int>(within)) - 1;
        within &= within - 1;
        const hb_point_rank rank = {hb_squared_distance(&staged, i, query.at), leaf_indices[i]};
        if (hb_before(rank, bound) && rank.index != query.left_out) {
          hb_replace_top(heap, k, rank);
          bound = hb_rank_at(heap, 0);
        }
      }
    }
    __syncwarp();
  }
  if (query.index != HB_NO_POINT) {
    hb_report_heap(&search.found, query.index, heap);
  }
}

// One stage of a bitonic sort: each slot whose bit `apart` is clear meets the slot that differs
// from it by `flip`. Slots from `count` on stand for the last rank, and so never move.
__device__ void exchange(hb_ranks pile, int count, int apart, int flip) {
  for (auto pair = static_cast<int>(threadIdx.x);; pair += HB_LEAF) {
    const int low = 2 * pair - (pair & (apart - 1));
    if (low >= count) {
      break;
    }
    const int high = low ^ flip;
    if (high < count) {
      const hb_point_rank first = hb_rank_at(pile, low);
      const hb_point_rank second = hb_rank_at(pile, high);
      if (hb_before(second, first)) {
        hb_set_rank(pile, low, second);
        hb_set_rank(pile, high, first);
      }
    }
  }
  __syncwarp();
}

__device__ void sort(hb_ranks pile, int count) {
  __syncwarp();
  for (int half = 1; half < count; half *= 2) {
    exchange(pile, count, half, 2 * half - 1);
    for (int apart = half / 2; apart > 0; apart /= 2) {
      exchange(pile, count, apart, apart);
    }
  }
}

__global__ void __launch_bounds__(HB_LEAF)
    search_singly(const HB_IN_PLACE hb_search search, unsigned first_block, int capacity) {
  const hb_cloud &cloud = search.tree.cloud;
  const unsigned lane = threadIdx.x;
  const int k = search.found.k;
  const hb_query query = hb_query_at(&search, first_block + blockIdx.x);
  const hb_ranks pile = shared_ranks(capacity, 0, 1);
  int count = 0;
  hb_point_rank bound = hb_last_rank();
  hb_walk walk = hb_start_walk();
  for (int32_t leaf = 0; (leaf = hb_next_leaf(&search.tree, &walk, query.at, bound, false)) >= 0;) {
    const hb_point_rank rank = {hb_squared_distance(&cloud, leaf + lane, query.at),
                                cloud.indices[leaf + lane]};
    const bool good = hb_before(rank, bound) && rank.index != query.left_out;
    const uint32_t lanes = __ballot_sync(~0U, good);
    if (good) {
      hb_set_rank(pile, count + __popc(lanes & ((1U << lane) - 1)), rank);
    }
    count += __popc(lanes);
    if (count > capacity - HB_LEAF) {
      sort(pile, count);
      count = k;
      bound = hb_rank_at(pile, k - 1);
    }
  }
  sort(pile, count);
  for (auto column = static_cast<int>(lane); column < k; column += HB_LEAF) {
    hb_report(&search.found, query.index, column,
              column < count ? hb_rank_at(pile, column) : hb_last_rank());
  }
}

hb_status launch(hb_context *context, const hb_search *search, bool together, unsigned first,
                 unsigned blocks) {
  const int k = search->found.k;
  if (together) {
    search_together<<<blocks, HB_LEAF, rank_bytes * k * HB_LEAF, hb_stream(context)>>>(*search,
                                                                                       first);
  } else {
    int capacity = 2 * HB_LEAF;
    while (capacity < 2 * k) {
      capacity *= 2;
    }
    search_singly<<<blocks, HB_LEAF, rank_bytes * capacity, hb_stream(context)>>>(*search, first,
                                                                                  capacity);
  }
  return hb_cuda_status(context, cudaGetLastError());
}

} // namespace

// Nothing waits for the last launch, so a search that takes one costs no more than that.
hb_status hb_search_cuda(hb_context *context, const hb_search *search) {
  const int k = search->found.k;
  const int32_t queries = search->queries.count;
  const bool together = k <= most_for_heaps && queries >= least_queries_together;
  const unsigned blocks = together ? hb_stored_points(&search->queries) / HB_LEAF : queries;
  const double query_ms = fmax(hb_query_cuda_ms(k), hb_doubles_ms(context, hb_query_doubles(k)));
  double wanted = first_launch_ms / (query_ms * (together ? HB_LEAF : 1));
  for (unsigned done = 0;;) {
    const auto count = static_cast<unsigned>(fmin(fmax(wanted, least_blocks), blocks - done));
    const double began = hb_now_ms();
    HB_TRY(launch(context, search, together, done, count));
    done += count;
    if (done == blocks) {
      return HB_OK;
    }
    HB_TRY(hb_wait(context));
    wanted = count * fmin(most_growth, launch_ms / fmax(hb_now_ms() - began, 1e-3));
    HB_TRY(hb_progress(context, static_cast<double>(done) / blocks));
  }
}
