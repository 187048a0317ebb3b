// A network of springs in one dimension: the linear systems that settling solves.
//
// The force that holds node i at x is ground_i * x_i + the sum over its edges of
// weight * (x_i - x_j). Kept as differences, and with doubles for x, that stays accurate when
// weights differ by many orders of magnitude.
#ifndef HAUBERK_CHAINMAIL_SETTLE_NETWORK_H
#define HAUBERK_CHAINMAIL_SETTLE_NETWORK_H

#include "chainmail/settle/strips.h"

typedef struct hb_edge {
  int32_t to;
  float weight;
} hb_edge;

typedef struct hb_span {
  int32_t first;
  int32_t count;
} hb_span;

// The least ground of a node that takes part: far below any spring.
#define HB_FAINT_GROUND 1e-22F

// The finest network is the lattice's strips; coarser ones list their edges, from both ends.
typedef struct hb_network {
  int32_t count;
  float *ground; // 0 for a node that takes no part, as do its edges' weights
  float *give;   // the step that smoothing takes for a unit of force

  float *along[3]; // the lattice's weights, to the next node up each axis; null in a list
  hb_strips strips;

  hb_span *spans;
  hb_edge *edges;
  uint64_t *places; // in a lattice that is halved at each level: 21 bits an axis
} hb_network;

// A face with no spring gives a weight of 0.
HB_SHARED float hb_face_weight(const hb_network *network, hb_node node, int face) {
  return network->along[face / 2][face % 2 == 1 ? node.number : hb_beside(node, face)];
}

HB_SHARED double hb_force_in_strip(const hb_network *network, const double *x, hb_node node) {
  const double own = x[node.number];
  double force = network->ground[node.number] * own;
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    force += hb_face_weight(network, node, face) * (own - x[hb_beside(node, face)]);
  }
  return force;
}

HB_SHARED double hb_force_in_list(const hb_network *network, const double *x, int64_t node) {
  const double own = x[node];
  double force = network->ground[node] * own;
  const hb_span span = network->spans[node];
  for (int32_t i = span.first; i < span.first + span.count; ++i) {
    force += network->edges[i].weight * (own - x[network->edges[i].to]);
  }
  return force;
}

// Damped Jacobi. 6/7 damps a lattice's rough modes best; other graphs have some that are rougher.
HB_SHARED float hb_give_for(float stiffness) { return 0.8F / stiffness; }

// A network, and its aggregates: the groups of its nodes that are the next level's nodes.
typedef struct hb_network_level {
  hb_network network;
  int32_t *aggregate;    // of each node, or -1
  int32_t *first_member; // of each aggregate, and one more
  int32_t *members;
  double *load; // the right-hand side
  double *x;    // after the first smoothing and the correction
  double *result;
} hb_network_level;

// Scratch for an array whose size varies from solve to solve, rounded up so that blocks recur.
HB_EXTERN hb_status hb_roomy_scratch(hb_context *context, hb_memory where, size_t bytes,
                                     void **block);
#define HB_ROOMY(context, where, pointer, count)                                                   \
  HB_TRY(                                                                                          \
      hb_roomy_scratch(context, where, sizeof(*(pointer)) * (size_t)(count), (void **)&(pointer)))

// Finds the level's aggregates, and their network, which may have no nodes. All is scratch.
HB_EXTERN hb_status hb_coarsen(hb_context *context, hb_memory where, hb_network_level *level,
                               hb_network *coarse);

// Finds roughly the positions `x` at which the network holds `load`, which it overwrites. An error
// of `negligible` at a node is not worth reducing.
HB_EXTERN hb_status hb_solve(hb_context *context, hb_memory where, const hb_network *network,
                             double *load, double negligible, double *x);

#endif
