// The steps (runtime/map.h) that group a network's nodes into aggregates.
//
// Nodes of one 2x2x2 block join along edges that are strong for both ends, so uniform tissue
// coarsens as a lattice does, while nothing joins across a cut or from soft into stiff. A node left
// alone follows its strongest edge, wherever that leads. So do the nodes of a strand, such as a
// vessel or a bowel comes to be: a block may hold any length of it, and would not shorten it.
#ifndef HAUBERK_CHAINMAIL_SETTLE_AGGREGATES_H
#define HAUBERK_CHAINMAIL_SETTLE_AGGREGATES_H

#include "chainmail/settle/network.h"
#include "runtime/atomic.h"
#include "runtime/random.h"

// The share of a node's strongest edge at which another counts as strong.
#define HB_STRONG 0.2F

// A node with no more edges than this is part of a strand.
#define HB_STRAND_EDGES 2

#define HB_NO_NODE (-1)

typedef struct hb_coarsening {
  hb_network_level fine;
  hb_network coarse;
  float *strongest; // each node's largest weight
  int32_t *leader;  // the node at the other end of it, or HB_NO_NODE where the ground holds it
  uint32_t *joins;  // a bit for each edge along which it joins
  int32_t *label;   // a node that stands for its aggregate
  int32_t *next_label;
  float *inward;    // the compliance between it and its aggregate's middle
  int32_t *leaving; // at least as many as its edges that leave its aggregate
  int32_t *number;  // of the aggregate that each label stands for
  int32_t *first_edge;
} hb_coarsening;

#define HB_COARSENING_STEP(name) typedef hb_coarsening name##_step

HB_SHARED uint64_t hb_place_at(const hb_network *network, int32_t node) {
  if (network->places != NULL) {
    return network->places[node];
  }
  const int32_t *stride = network->strips.stride;
  const uint32_t index = (uint32_t)hb_index_of(hb_node_numbered(&network->strips, node));
  const uint32_t slice = index / (uint32_t)stride[2];
  const uint32_t rest = index - slice * (uint32_t)stride[2];
  const uint32_t row = rest / (uint32_t)stride[1];
  return (rest - row * (uint32_t)stride[1]) | (uint64_t)row << 21 | (uint64_t)slice << 42;
}

HB_SHARED uint64_t hb_block_of(uint64_t place) {
  return (place & ~(1ULL | 1ULL << 21 | 1ULL << 42)) >> 1;
}

typedef struct hb_ranking {
  float rank;
  int32_t leader;
  float most;
  float sum;
} hb_ranking;

HB_SHARED void hb_rank_edge(hb_ranking *ranking, int32_t to, float weight, float rank) {
  ranking->leader = rank > ranking->rank ? to : ranking->leader;
  ranking->rank = HB_MAX(rank, ranking->rank);
  ranking->most = HB_MAX(weight, ranking->most);
  ranking->sum += weight;
}

HB_SHARED void hb_note_strongest(const hb_coarsening *work, int64_t node, hb_ranking ranking) {
  const float ground = work->fine.network.ground[node];
  work->strongest[node] = HB_MAX(ranking.most, ground);
  work->leader[node] = ground >= ranking.sum ? HB_NO_NODE : ranking.leader;
}

HB_SHARED void hb_rank_faces(const hb_coarsening *work, hb_node node) {
  hb_ranking ranking = {0, HB_NO_NODE, 0, 0};
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    const float weight = hb_face_weight(&work->fine.network, node, face);
    hb_rank_edge(&ranking, node.strip->beside[face] + (int32_t)node.lane, weight, weight);
  }
  hb_note_strongest(work, node.number, ranking);
}

HB_COARSENING_STEP(hb_find_strongest_in_strips);
HB_SHARED void hb_find_strongest_in_strips(const hb_coarsening *work, int64_t item) {
  HB_MAP_NODES(node, &work->fine.network.strips, item, hb_rank_faces(work, node));
}

// Edges of like weights are ranked by lot, or all along a strand they might lead the same way.
HB_COARSENING_STEP(hb_find_strongest);
HB_SHARED void hb_find_strongest(const hb_coarsening *work, int64_t node) {
  const hb_network *network = &work->fine.network;
  const hb_span span = network->spans[node];
  hb_ranking ranking = {0, HB_NO_NODE, 0, 0};
  for (int32_t i = span.first; i < span.first + span.count; ++i) {
    const hb_edge edge = network->edges[i];
    uint64_t both_ends = (uint64_t)(node + edge.to);
    const float lot = (float)(int32_t)(hb_random_word(&both_ends) >> 48) * 0x1p-17F;
    hb_rank_edge(&ranking, edge.to, edge.weight, edge.weight * (1 + lot));
  }
  hb_note_strongest(work, node, ranking);
}

HB_SHARED bool hb_is_strong(const hb_coarsening *work, int64_t node, int64_t to, float weight) {
  const float own = work->strongest[node];
  const float other = work->strongest[to];
  return weight > HB_STRONG * HB_MAX(own, other);
}

HB_SHARED void hb_join_faces(const hb_coarsening *work, hb_node node) {
  const int32_t lane = (int32_t)node.lane;
  const int32_t odd = node.strip->odd | (lane & 1);
  int32_t joins = 0;
  int32_t label = (int32_t)node.number;
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    const int32_t inside = (odd >> face / 2 ^ face) & 1;
    const int32_t joined = inside & hb_is_strong(work, node.number, hb_beside(node, face),
                                                 hb_face_weight(&work->fine.network, node, face));
    joins |= joined << face;
    label = HB_MIN(label, (node.strip->beside[face] + lane) | ((joined - 1) & INT32_MAX));
  }
  work->joins[node.number] = (uint32_t)joins;
  work->label[node.number] = label;
}

HB_COARSENING_STEP(hb_find_joins_in_strips);
HB_SHARED void hb_find_joins_in_strips(const hb_coarsening *work, int64_t item) {
  HB_MAP_NODES(node, &work->fine.network.strips, item, hb_join_faces(work, node));
}

HB_COARSENING_STEP(hb_find_joins);
HB_SHARED void hb_find_joins(const hb_coarsening *work, int64_t node) {
  const hb_network *network = &work->fine.network;
  const hb_span span = network->spans[node];
  const uint64_t block = hb_block_of(network->places[node]);
  uint32_t joins = 0;
  int32_t label = (int32_t)node;
  for (int32_t i = 0; i < HB_MIN(span.count, 32) && span.count > HB_STRAND_EDGES; ++i) {
    const hb_edge edge = network->edges[span.first + i];
    if (hb_block_of(network->places[edge.to]) == block &&
        network->spans[edge.to].count > HB_STRAND_EDGES &&
        hb_is_strong(work, node, edge.to, edge.weight)) {
      joins |= 1U << i;
      label = HB_MIN(label, edge.to);
    }
  }
  work->joins[node] = joins;
  work->label[node] = label;
}

HB_SHARED void hb_spread_over_faces(const hb_coarsening *work, hb_node node) {
  const int32_t joins = (int32_t)work->joins[node.number];
  int32_t label = work->label[node.number];
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    const int32_t other =
        work->label[hb_beside(node, face)] | (((joins >> face & 1) - 1) & INT32_MAX);
    label = HB_MIN(label, other);
  }
  work->next_label[node.number] = label;
}

HB_COARSENING_STEP(hb_spread_labels_in_strips);
HB_SHARED void hb_spread_labels_in_strips(const hb_coarsening *work, int64_t item) {
  HB_MAP_NODES(node, &work->fine.network.strips, item, hb_spread_over_faces(work, node));
}

HB_COARSENING_STEP(hb_spread_labels);
HB_SHARED void hb_spread_labels(const hb_coarsening *work, int64_t node) {
  const hb_network *network = &work->fine.network;
  const hb_edge *edge = network->edges + network->spans[node].first;
  int32_t label = work->label[node];
  for (uint32_t joins = work->joins[node]; joins != 0; joins >>= 1, ++edge) {
    if ((joins & 1) != 0) {
      label = HB_MIN(label, work->label[edge->to]);
    }
  }
  work->next_label[node] = label;
}

// Where joins run on further than labels spread, each node has another label, and none is its own.
HB_SHARED bool hb_has_joined(const hb_coarsening *work, int32_t node) {
  return work->joins[node] != 0 && work->label[work->label[node]] == work->label[node];
}

// The compliance of a node's edge to its leader, or on the lattice of one as strong.
HB_SHARED float hb_way_to_leader(const hb_coarsening *work, int32_t node) {
  const hb_network *network = &work->fine.network;
  if (network->spans == NULL) {
    return 1 / work->strongest[node];
  }
  const hb_edge *edge = network->edges + network->spans[node].first;
  while (edge->to != work->leader[node]) {
    ++edge;
  }
  return 1 / edge->weight;
}

// A short way only: a long chain would make an aggregate that smoothing cannot even out. Gives the
// label, and the compliance to the middle of the block or the pair that it ends at.
HB_SHARED int32_t hb_follow_leaders(const hb_coarsening *work, int32_t node, float *inward) {
  float way = 0;
  int32_t at = node;
  for (int hop = 0; hop < 3; ++hop) {
    if (hb_has_joined(work, at)) {
      *inward = way + 0.5F / work->strongest[at];
      return work->label[at];
    }
    const int32_t leader = work->leader[at];
    if (leader == HB_NO_NODE) {
      return HB_NO_NODE;
    }
    if (!hb_has_joined(work, leader) && work->leader[leader] == at) {
      *inward = way + 0.5F * hb_way_to_leader(work, at);
      return HB_MIN(at, leader);
    }
    way += hb_way_to_leader(work, at);
    at = leader;
  }
  return node;
}

HB_COARSENING_STEP(hb_choose_label);
HB_SHARED void hb_choose_label(const hb_coarsening *work, int64_t node) {
  float inward = 0;
  const int32_t label = hb_follow_leaders(work, (int32_t)node, &inward);
  work->fine.aggregate[node] = label;
  work->inward[node] = inward;
  if (label != HB_NO_NODE) {
    hb_poke(&work->number[label], 1);
  }
}

#define HB_AGGREGATING_STEPS(X)                                                                    \
  X(hb_find_strongest_in_strips)                                                                   \
  X(hb_find_strongest)                                                                             \
  X(hb_find_joins_in_strips)                                                                       \
  X(hb_find_joins)                                                                                 \
  X(hb_spread_labels_in_strips)                                                                    \
  X(hb_spread_labels)                                                                              \
  X(hb_choose_label)

HB_AGGREGATING_STEPS(HB_DECLARE_MAP)

#endif
