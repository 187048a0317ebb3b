// The steps (runtime/fold.h) that settling takes over its strips, for one component.
//
// Each of a link's two bounds is a stop, which pushes back with a force. The method is Polyak's
// modified barrier, in primal-dual form: it seeks force * gap = barrier, where the gap runs to a
// margin beyond the bound, and the barrier is the last force times that margin. So a stop that
// keeps its force sits exactly at its bound, however stiff the tissue that leans on it.
#ifndef HAUBERK_CHAINMAIL_SETTLE_SPRINGS_H
#define HAUBERK_CHAINMAIL_SETTLE_SPRINGS_H

#include "chainmail/links.h"
#include "chainmail/settle/network.h"

#include <math.h>

// Of the links up one axis, at their least rise or their most.
typedef struct hb_stops {
  float *force;
  float *nearness; // 1 / the estimated gap: always positive, even while the link is out of bounds
} hb_stops;

// The links up one axis. Rises are from the lower end to the upper, and from the rest shape.
typedef struct hb_links {
  float *stiffness;
  int32_t *fall; // the most that it may; the same array as `rise` where the two are alike
  int32_t *rise;
  hb_stops stops[2];
} hb_links;

typedef struct hb_settling {
  hb_lattice lattice; // with its own elements, in which what is adrift counts as fixed
  const hb_link_table *table;
  const hb_link_table *totals;
  int component;
  double *u; // from the rest shape, in the lattice's units
  hb_links links[3];
  double margin;
  double negligible; // a move that is not worth making
  hb_network network;
  double *load;
  double *step;
  int32_t *rounded; // over the lattice
} hb_settling;

#define HB_SETTLING_STEP(name) typedef hb_settling name##_step

// Where there is no link, one stands in that stays at rest.
typedef struct hb_spring {
  double stiffness;
  double rise;
  double least;
  double most;
} hb_spring;

HB_SHARED int32_t hb_link_bit(int32_t element, int face) {
  return (element & (int32_t)(HB_LINK_DOWN(0) << face)) != 0;
}

// How far a link may rise (sign 1) or fall (sign -1), by one table.
HB_SHARED int32_t hb_bound_between(const hb_link_table *table, int axis, int component, int sign,
                                   unsigned from, unsigned to) {
  const int32_t *bounds = table->bound[axis][hb_bound_for(axis, component, sign)];
  return (bounds[from] + bounds[to]) >> 1;
}

HB_SHARED hb_spring hb_spring_between(const hb_settling *work, int64_t lower, int64_t upper,
                                      int axis) {
  const hb_links *links = &work->links[axis];
  const int32_t exists = hb_link_bit(work->network.strips.elements[lower], 2 * axis + 1);
  const hb_spring spring = {links->stiffness[lower], (work->u[upper] - work->u[lower]) * exists,
                            (double)-links->fall[lower], (double)links->rise[lower]};
  return spring;
}

HB_SHARED double hb_gap_of(const hb_settling *work, const hb_spring *spring, int end) {
  return (end == 0 ? spring->rise - spring->least : spring->most - spring->rise) + work->margin;
}

// The second term keeps a slack stop's force from dying out, so that it can take hold again.
HB_SHARED double hb_barrier(const hb_settling *work, const hb_spring *spring, double force) {
  return (force + 0.01 * work->margin * spring->stiffness) * work->margin;
}

// A stop's force at a true gap, to first order.
HB_SHARED double hb_stop_force(double force, double nearness, double barrier, double gap) {
  return force + (barrier - force * gap) * nearness;
}

// Over the lattice.
HB_SETTLING_STEP(hb_measure_travel);
HB_SHARED hb_tally hb_measure_travel(const hb_settling *work, int64_t index) {
  return hb_tally_of(0, fabs((double)work->lattice.u[work->component][index] -
                             hb_rest_offset(&work->lattice, work->component, index)));
}

// Stops start as they would be at rest: the pull leaves many links taut that will go slack.
HB_SHARED void hb_start_link(const hb_settling *work, hb_node node, int axis) {
  const hb_lattice *lattice = &work->lattice;
  const hb_link_table *table = work->table;
  const int component = work->component;
  const int32_t element = work->network.strips.elements[node.number];
  const int64_t lower = hb_index_of(node);
  const int64_t upper = lower + hb_link_bit(element, 2 * axis + 1) * lattice->stride[axis];
  const unsigned from = element & HB_MATERIAL_BITS;
  const unsigned to = lattice->elements[upper] & HB_MATERIAL_BITS;
  const float stiffness = table->shape[axis] / (table->compliance[from] + table->compliance[to]);
  int32_t fall = hb_bound_between(table, axis, component, -1, from, to);
  int32_t rise = hb_bound_between(table, axis, component, 1, from, to);
  if (lattice->rest[0] != NULL) {
    const int32_t rest = lattice->rest[component][upper] - lattice->rest[component][lower];
    fall = HB_MIN(fall, hb_bound_between(work->totals, axis, component, -1, from, to) + rest);
    rise = HB_MIN(rise, hb_bound_between(work->totals, axis, component, 1, from, to) - rest);
  }
  const hb_links *links = &work->links[axis];
  links->stiffness[node.number] = stiffness;
  links->fall[node.number] = fall;
  links->rise[node.number] = rise;
  const hb_spring spring = {stiffness, (double)HB_CLAMP(0, -fall, rise), (double)-fall,
                            (double)rise};
  HB_UNROLL
  for (int end = 0; end < 2; ++end) {
    links->stops[end].force[node.number] = (float)(0.1 * work->margin * stiffness);
    links->stops[end].nearness[node.number] = 1 / (float)hb_gap_of(work, &spring, end);
  }
}

// Over the nodes.
HB_SETTLING_STEP(hb_start_settling);
HB_SHARED void hb_start_settling(const hb_settling *work, int64_t number) {
  const hb_node node = hb_node_numbered(&work->network.strips, number);
  work->u[number] = work->lattice.u[work->component][hb_index_of(node)] -
                    hb_rest_offset(&work->lattice, work->component, hb_index_of(node));
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    hb_start_link(work, node, axis);
  }
}

// The force on each node, and the network of the stiffnesses that its links have now.
HB_SHARED void hb_linearise_node(const hb_settling *work, hb_node node) {
  const hb_network *network = &work->network;
  const int32_t element = network->strips.elements[node.number];
  const int32_t links = hb_is_free(element) ? element : 0;
  double load = 0;
  float ground = HB_FAINT_GROUND;
  float sum = 0;
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const bool up = face % 2 == 1;
    const int64_t other = hb_beside(node, face);
    const int64_t lower = up ? node.number : other;
    const hb_spring spring = hb_spring_between(work, lower, up ? other : node.number, axis);
    double tension = spring.stiffness * spring.rise;
    float weight = (float)spring.stiffness;
    HB_UNROLL
    for (int end = 0; end < 2; ++end) {
      const float force = work->links[axis].stops[end].force[lower];
      const float nearness = work->links[axis].stops[end].nearness[lower];
      const double push = hb_stop_force(force, nearness, hb_barrier(work, &spring, force),
                                        hb_gap_of(work, &spring, end));
      tension += end == 0 ? -push : push;
      weight += force * nearness;
    }
    const int32_t linked = hb_link_bit(links, face);
    const int32_t moves = (network->strips.elements[other] & (int32_t)(HB_FIXED | HB_HELD)) == 0;
    load += tension * (up ? linked : -linked);
    ground += weight * (float)(linked & ~moves);
    weight *= (float)(linked & moves);
    sum += weight;
    if (up) {
      network->along[axis][node.number] = weight;
    }
  }
  const float takes_part = (float)(links != 0);
  work->load[node.number] = load;
  network->ground[node.number] = takes_part * ground;
  network->give[node.number] = takes_part * hb_give_for(ground + sum);
}

HB_SETTLING_STEP(hb_linearise);
HB_SHARED void hb_linearise(const hb_settling *work, int64_t item) {
  HB_MAP_NODES(node, &work->network.strips, item, hb_linearise_node(work, node));
}

HB_SHARED hb_tally hb_step_node(const hb_settling *work, int64_t node) {
  work->u[node] += work->step[node];
  return hb_tally_of(0, fabs(work->step[node]));
}

HB_SETTLING_STEP(hb_take_step);
HB_SHARED hb_tally hb_take_step(const hb_settling *work, int64_t item) {
  HB_FOLD_NODES(node, &work->network.strips, item, hb_step_node(work, node.number));
}

// Brings each stop back to force * gap = barrier, along the line that its link's stiffness allows,
// which keeps both positive with no need to shorten the step. Gives how far any link is out of
// bounds.
HB_SHARED hb_tally hb_tighten_node(const hb_settling *work, hb_node node) {
  double least_gap = work->margin;
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const hb_spring spring =
        hb_spring_between(work, node.number, hb_beside(node, 2 * axis + 1), axis);
    HB_UNROLL
    for (int end = 0; end < 2; ++end) {
      const hb_stops stops = work->links[axis].stops[end];
      const double force = stops.force[node.number];
      const double nearness = stops.nearness[node.number];
      const double barrier = hb_barrier(work, &spring, force);
      const double gap = hb_gap_of(work, &spring, end);
      const double slope = spring.stiffness + force * nearness;
      const double lean = hb_stop_force(force, nearness, barrier, gap) - slope * gap;
      const double larger = (fabs(lean) + sqrt(lean * lean + 4 * slope * barrier)) / 2;
      const double nearer = (lean > 0 ? larger : slope) / (lean > 0 ? barrier : larger);
      stops.force[node.number] = (float)(nearer * barrier);
      stops.nearness[node.number] = (float)nearer;
      least_gap = HB_MIN(least_gap, gap);
    }
  }
  return hb_tally_of(0, work->margin - least_gap);
}

HB_SETTLING_STEP(hb_tighten);
HB_SHARED hb_tally hb_tighten(const hb_settling *work, int64_t item) {
  HB_FOLD_NODES(node, &work->network.strips, item, hb_tighten_node(work, node));
}

HB_SHARED double hb_settled_offset(const hb_settling *work, hb_node node) {
  return work->u[node.number] + hb_rest_offset(&work->lattice, work->component, hb_index_of(node));
}

// Over the nodes, into a copy of the lattice's component. What has hardly moved stays exactly where
// it was.
HB_SETTLING_STEP(hb_round);
HB_SHARED void hb_round(const hb_settling *work, int64_t number) {
  const hb_node node = hb_node_numbered(&work->network.strips, number);
  if (hb_is_free(work->network.strips.elements[number])) {
    const double u = HB_CLAMP(hb_settled_offset(work, node), -HB_MOST_TRAVEL, HB_MOST_TRAVEL);
    int32_t *rounded = &work->rounded[hb_index_of(node)];
    *rounded = fabs(u - *rounded) <= work->negligible ? *rounded : (int32_t)floor(u + 0.5);
  }
}

// Over the lattice: puts back the fixed tissue's interior, which no wave restores.
HB_SETTLING_STEP(hb_restore_fixed);
HB_SHARED void hb_restore_fixed(const hb_settling *work, int64_t index) {
  if ((work->lattice.elements[index] & HB_FIXED) != 0) {
    work->rounded[index] = work->lattice.u[work->component][index];
  }
}

// Over the nodes: how far `rounded` is from `u`.
HB_SETTLING_STEP(hb_compare);
HB_SHARED hb_tally hb_compare(const hb_settling *work, int64_t number) {
  const hb_node node = hb_node_numbered(&work->network.strips, number);
  const double apart = fabs(work->rounded[hb_index_of(node)] - hb_settled_offset(work, node));
  return hb_tally_of(0, work->network.strips.elements[number] != 0 ? apart : 0);
}

#define HB_SETTLING_MAPS(X) X(hb_start_settling) X(hb_linearise) X(hb_round) X(hb_restore_fixed)
#define HB_SETTLING_FOLDS(X) X(hb_measure_travel) X(hb_take_step) X(hb_tighten) X(hb_compare)

HB_SETTLING_MAPS(HB_DECLARE_MAP)
HB_SETTLING_FOLDS(HB_DECLARE_FOLD)

#endif
