// The search on the CPU: one query at a time, and a leaf's distances side by side.
#include "neighbours/search.h"

// Queries in a task: about a millisecond's, at the largest k.
#define GRAIN 32

HB_SHARED void search_one(const hb_search *search, const hb_query *query, hb_ranks heap) {
  const hb_cloud *cloud = &search->tree.cloud;
  const int k = search->found.k;
  hb_clear_heap(heap, k);
  hb_rank bound = hb_last_rank();
  hb_walk walk = hb_start_walk();
  for (int32_t leaf = 0;
       (leaf = hb_next_leaf(&search->tree, &walk, query->at, bound, false)) >= 0;) {
    double squared[HB_LEAF];
    uint64_t near = 0;
    for (int64_t i = 0; i < HB_LEAF; ++i) {
      squared[i] = hb_squared_distance(cloud, leaf + i, query->at);
      near |= (uint64_t)(squared[i] <= bound.squared) << i;
    }
    for (; near != 0; near &= near - 1) {
      const int i = hb_lowest_bit(near);
      const hb_rank rank = hb_rank_of(squared[i], cloud->indices[leaf + i]);
      if (hb_before(rank, bound) && rank.index != query->left_out) {
        hb_replace_top(heap, k, rank);
        bound = hb_rank_at(heap, 0);
      }
    }
  }
  hb_report_heap(&search->found, query->index, heap);
}

HB_SHARED void search_run(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_search search = *(const hb_search *)data;
  double squared[HB_MOST_NEIGHBOURS];
  int32_t indices[HB_MOST_NEIGHBOURS];
  for (int64_t place = begin; place < end; ++place) {
    const hb_query query = hb_query_at(&search, place);
    search_one(&search, &query, (hb_ranks){squared, indices, 1});
  }
}
HB_DEFINE_VECTORISED(search_run)

hb_status hb_search_cpu(hb_context *context, hb_search *search) {
  const hb_neighbours *found = &search->found;
  const size_t entries = (size_t)search->queries.count * (size_t)found->k;
  hb_fault_in(context, found->distances != NULL ? 2 : 1,
              (void *[]){found->indices, found->distances},
              (size_t[]){entries * sizeof *found->indices, entries * sizeof *found->distances});
  return hb_parallel(context, search->queries.count, GRAIN, HB_VECTORISED(context, search_run),
                     search);
}
