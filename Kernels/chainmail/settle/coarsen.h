// The steps (runtime/map.h) that link a network's aggregates (aggregates.h) into a coarser one.
#ifndef HAUBERK_CHAINMAIL_SETTLE_COARSEN_H
#define HAUBERK_CHAINMAIL_SETTLE_COARSEN_H

#include "chainmail/settle/aggregates.h"
#include "runtime/scan.h"

// Leaves each node's rank within its aggregate in `label`.
HB_COARSENING_STEP(hb_count_members);
HB_SHARED void hb_count_members(const hb_coarsening *work, int64_t node) {
  int32_t *aggregate = &work->fine.aggregate[node];
  if (*aggregate != HB_NO_NODE) {
    *aggregate = work->number[*aggregate];
    work->label[node] = hb_take_ticket(&work->fine.first_member[*aggregate]);
  }
}

HB_SHARED int32_t hb_count_leaving(const hb_network_level *level, int64_t node) {
  const hb_network *network = &level->network;
  const int32_t aggregate = level->aggregate[node];
  int32_t leaving = 0;
  if (network->spans == NULL) {
    const hb_node at = hb_node_numbered(&network->strips, node);
    HB_UNROLL
    for (int face = 0; face < 6; ++face) {
      leaving += level->aggregate[hb_beside(at, face)] != aggregate;
    }
    return leaving;
  }
  const hb_span span = network->spans[node];
  for (int32_t i = span.first; i < span.first + span.count; ++i) {
    leaving += level->aggregate[network->edges[i].to] != aggregate;
  }
  return leaving;
}

HB_COARSENING_STEP(hb_list_members);
HB_SHARED void hb_list_members(const hb_coarsening *work, int64_t node) {
  const hb_network_level *fine = &work->fine;
  const int32_t aggregate = fine->aggregate[node];
  if (aggregate != HB_NO_NODE) {
    fine->members[fine->first_member[aggregate] + work->label[node]] = (int32_t)node;
    work->leaving[node] = hb_count_leaving(fine, node);
  }
}

// Over the aggregates: puts the members in order, so that no sum depends on the threads.
HB_COARSENING_STEP(hb_order_members);
HB_SHARED void hb_order_members(const hb_coarsening *work, int64_t aggregate) {
  const int32_t first = work->fine.first_member[aggregate];
  const int32_t count = work->fine.first_member[aggregate + 1] - first;
  int32_t *members = work->fine.members + first;
  int32_t leaving = 0;
  for (int32_t i = 0; i < count; ++i) {
    const int32_t member = members[i];
    leaving += work->leaving[member];
    int32_t place = i;
    for (; place > 0 && members[place - 1] > member; --place) {
      members[place] = members[place - 1];
    }
    members[place] = member;
  }
  work->first_edge[aggregate] = leaving;
}

// An aggregate's edges so far.
typedef struct hb_gathered {
  int32_t aggregate;
  hb_edge *edges;
  int32_t count;
  float ground;
  float sum;
} hb_gathered;

// Plain sums of the weights would treat aggregates as rigid, which makes a lattice twice too stiff;
// so each spring is put in series with the way to its aggregates' middles.
HB_SHARED void hb_gather_edge(const hb_coarsening *work, float inward, int64_t other, float own,
                              hb_gathered *all) {
  const int32_t to = work->fine.aggregate[other];
  if (to == all->aggregate || own == 0) {
    return;
  }
  const float weight = own / (1 + own * (inward + work->inward[other]));
  if (to == HB_NO_NODE) {
    all->ground += weight;
    return;
  }
  all->sum += weight;
  for (int32_t slot = 0; slot < all->count; ++slot) {
    if (all->edges[slot].to == to) {
      all->edges[slot].weight += weight;
      return;
    }
  }
  const hb_edge edge = {to, weight};
  all->edges[all->count++] = edge;
}

// Over the aggregates.
HB_COARSENING_STEP(hb_link_aggregates);
HB_SHARED void hb_link_aggregates(const hb_coarsening *work, int64_t aggregate) {
  const hb_network_level *fine = &work->fine;
  const hb_network *network = &fine->network;
  const int32_t first = fine->first_member[aggregate];
  const int32_t end = fine->first_member[aggregate + 1];
  hb_gathered all = {(int32_t)aggregate, work->coarse.edges + work->first_edge[aggregate], 0, 0, 0};
  for (int32_t member = first; member < end; ++member) {
    const int32_t node = fine->members[member];
    const float inward = work->inward[node];
    all.ground += network->ground[node] / (1 + network->ground[node] * inward);
    if (network->spans == NULL) {
      const hb_node at = hb_node_numbered(&network->strips, node);
      HB_UNROLL
      for (int face = 0; face < 6; ++face) {
        hb_gather_edge(work, inward, hb_beside(at, face), hb_face_weight(network, at, face), &all);
      }
    } else {
      const hb_span span = network->spans[node];
      for (int32_t i = span.first; i < span.first + span.count; ++i) {
        hb_gather_edge(work, inward, network->edges[i].to, network->edges[i].weight, &all);
      }
    }
  }
  const hb_span span = {work->first_edge[aggregate], all.count};
  work->coarse.spans[aggregate] = span;
  work->coarse.ground[aggregate] = all.ground;
  work->coarse.give[aggregate] = hb_give_for(all.ground + all.sum);
  work->coarse.places[aggregate] = hb_block_of(hb_place_at(network, fine->members[first]));
}

#define HB_COARSENING_STEPS(X)                                                                     \
  X(hb_count_members) X(hb_list_members) X(hb_order_members) X(hb_link_aggregates)

HB_COARSENING_STEPS(HB_DECLARE_MAP)

#endif
