// The steps (runtime/fold.h) of conjugate gradients, and of the multigrid cycle within it.
#ifndef HAUBERK_CHAINMAIL_SETTLE_SOLVE_H
#define HAUBERK_CHAINMAIL_SETTLE_SOLVE_H

#include "chainmail/settle/network.h"

#include <math.h>

typedef struct hb_cycling {
  hb_network_level fine;
  hb_network_level coarse;
} hb_cycling;

#define HB_STRIPS_OF(level) (&(level)->network.strips)

// The force that the first smoothing leaves, into `result`: on the lattice, and on a coarser level.
typedef hb_network_level hb_start_cycle_step;
HB_SHARED void hb_start_cycle(const hb_network_level *level, int64_t item) {
  HB_MAP_NODES(node, HB_STRIPS_OF(level), item,
               level->result[node.number] =
                   level->load[node.number] - hb_force_in_strip(&level->network, level->x, node));
}

typedef hb_network_level hb_find_residual_step;
HB_SHARED void hb_find_residual(const hb_network_level *level, int64_t node) {
  level->result[node] = level->load[node] - hb_force_in_list(&level->network, level->x, node);
}

// Over the aggregates: gathers that force, and smooths for the first time.
typedef hb_cycling hb_restrict_step;
HB_SHARED void hb_restrict(const hb_cycling *work, int64_t aggregate) {
  const hb_network_level *fine = &work->fine;
  double load = 0;
  for (int32_t i = fine->first_member[aggregate]; i < fine->first_member[aggregate + 1]; ++i) {
    load += fine->result[fine->members[i]];
  }
  work->coarse.load[aggregate] = load;
  work->coarse.x[aggregate] = load * work->coarse.network.give[aggregate];
}

typedef hb_cycling hb_correct_step;
HB_SHARED void hb_correct(const hb_cycling *work, int64_t node) {
  const int32_t aggregate = work->fine.aggregate[node];
  if (aggregate >= 0) {
    work->fine.x[node] += work->coarse.result[aggregate];
  }
}

HB_SHARED double hb_smoothed(const hb_network_level *level, int64_t node, double force) {
  return level->x[node] + (level->load[node] - force) * level->network.give[node];
}

typedef hb_network_level hb_smooth_step;
HB_SHARED void hb_smooth(const hb_network_level *level, int64_t node) {
  level->result[node] = hb_smoothed(level, node, hb_force_in_list(&level->network, level->x, node));
}

// The last smoothing, on the lattice: gives load . result, and the largest result.
HB_SHARED hb_tally hb_finish_node(const hb_network_level *level, hb_node node) {
  const double result =
      hb_smoothed(level, node.number, hb_force_in_strip(&level->network, level->x, node));
  level->result[node.number] = result;
  return hb_tally_of(level->load[node.number] * result, fabs(result));
}

typedef hb_network_level hb_finish_cycle_step;
HB_SHARED hb_tally hb_finish_cycle(const hb_network_level *level, int64_t item) {
  HB_FOLD_NODES(node, HB_STRIPS_OF(level), item, hb_finish_node(level, node));
}

// On the lattice, `load` is the residual, and `result` is the cycle's estimate of the error, and
// then the force along the direction.
typedef struct hb_descent {
  hb_network_level level;
  double *direction;
  double *solution;
  double factor;
} hb_descent;

typedef hb_descent hb_start_descent_step;
HB_SHARED void hb_start_descent(const hb_descent *work, int64_t node) {
  work->direction[node] = work->solution[node] = 0;
  work->level.x[node] = work->level.load[node] * work->level.network.give[node];
}

typedef hb_descent hb_turn_step;
HB_SHARED void hb_turn(const hb_descent *work, int64_t node) {
  work->direction[node] = work->level.result[node] + work->factor * work->direction[node];
}

HB_SHARED hb_tally hb_curve_node(const hb_descent *work, hb_node node) {
  const double force = hb_force_in_strip(&work->level.network, work->direction, node);
  work->level.result[node.number] = force;
  return hb_tally_of(force * work->direction[node.number], 0);
}

typedef hb_descent hb_curvature_step;
HB_SHARED hb_tally hb_curvature(const hb_descent *work, int64_t item) {
  HB_FOLD_NODES(node, HB_STRIPS_OF(&work->level), item, hb_curve_node(work, node));
}

HB_SHARED void hb_descend_node(const hb_descent *work, int64_t node) {
  const hb_network_level *level = &work->level;
  const double load = level->load[node] - work->factor * level->result[node];
  work->solution[node] += work->factor * work->direction[node];
  level->load[node] = load;
  level->x[node] = load * level->network.give[node];
}

typedef hb_descent hb_step_downhill_step;
HB_SHARED void hb_step_downhill(const hb_descent *work, int64_t item) {
  HB_MAP_NODES(node, HB_STRIPS_OF(&work->level), item, hb_descend_node(work, node.number));
}

#define HB_SOLVING_MAPS(X)                                                                         \
  X(hb_start_cycle)                                                                                \
  X(hb_find_residual)                                                                              \
  X(hb_restrict)                                                                                   \
  X(hb_correct)                                                                                    \
  X(hb_smooth)                                                                                     \
  X(hb_start_descent)                                                                              \
  X(hb_turn)                                                                                       \
  X(hb_step_downhill)
#define HB_SOLVING_FOLDS(X) X(hb_finish_cycle) X(hb_curvature)

HB_SOLVING_MAPS(HB_DECLARE_MAP)
HB_SOLVING_FOLDS(HB_DECLARE_FOLD)

#endif
