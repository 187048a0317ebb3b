// ChainMail's two rules, propagation and relaxation, written once for every device.
//
// They work on lanes: eight elements side by side on the CPU, and one for each thread on the
// device. Include one of the lanes_* headers first. A mask has all of a lane's bits set or none.
// `rows` is at least the link table's, and a constant, so that a look-up can be specialised.
#ifndef HAUBERK_CHAINMAIL_RULES_H
#define HAUBERK_CHAINMAIL_RULES_H

#include "chainmail/links.h"

#include <float.h>

HB_LANES hb_ints hb_material_of(hb_ints element) {
  return hb_and(element, hb_all(HB_MATERIAL_BITS));
}

HB_LANES hb_ints hb_lacks(hb_ints element, unsigned bits) {
  return hb_equal(hb_and(element, hb_all((int32_t)bits)), hb_all(0));
}

// A link's slack, from the bounds of its two ends; HB_NO_LINK where the mask says there is none.
HB_LANES hb_ints hb_slack(hb_ints bound, hb_ints other_bound, hb_ints unlinked) {
  return hb_most(hb_halve(hb_add(bound, other_bound)), hb_and(unlinked, hb_all(HB_NO_LINK)));
}

// A line of elements through a tile, as a wave that lowers values sees it. A wave that raises them
// works on their negatives. Link i leads to element i from the one before, which for link 0 lies
// in the next tile, as does the far end of the last link.
typedef struct hb_line {
  hb_ints forward[HB_TILE + 1]; // the most that a value may exceed the one before it
  hb_ints backward[HB_TILE + 1];
  hb_ints before; // the values in the tiles at each end
  hb_ints after;
} hb_line;

// `elements` has the line's own, and one more at each end. `sign` is 1 to lower and -1 to raise.
HB_LANES void hb_measure_line(hb_line *line, const hb_ints elements[HB_TILE + 2],
                              const hb_link_table *table, int rows, int axis, int component,
                              int sign) {
  const int32_t *forward = table->bound[axis][hb_bound_for(axis, component, sign)];
  const int32_t *backward = table->bound[axis][hb_bound_for(axis, component, -sign)];
  HB_UNROLL
  for (int i = 0; i <= HB_TILE; ++i) {
    const hb_ints unlinked = i == 0 ? hb_lacks(elements[1], HB_LINK_DOWN(axis))
                                    : hb_lacks(elements[i], HB_LINK_UP(axis));
    const hb_ints lower = hb_material_of(elements[i]);
    const hb_ints upper = hb_material_of(elements[i + 1]);
    line->forward[i] =
        hb_slack(hb_look_up(forward, lower, rows), hb_look_up(forward, upper, rows), unlinked);
    line->backward[i] = axis != component ? line->forward[i]
                                          : hb_slack(hb_look_up(backward, lower, rows),
                                                     hb_look_up(backward, upper, rows), unlinked);
  }
}

// After a commit: measures a line's slacks from the rest shape, and keeps them within their totals.
// `rests` goes with `elements`, and is signed as the values are. A slack may then be negative, but
// the two of a link never sum to less than 0.
HB_LANES void hb_renew_line(hb_line *line, const hb_ints elements[HB_TILE + 2],
                            const hb_ints rests[HB_TILE + 2], const hb_link_table *totals, int rows,
                            int axis, int component, int sign) {
  hb_line total;
  hb_measure_line(&total, elements, totals, rows, axis, component, sign);
  HB_UNROLL
  for (int i = 0; i <= HB_TILE; ++i) {
    const hb_ints unlinked = hb_equal(total.forward[i], hb_all(HB_NO_LINK));
    const hb_ints rise = hb_unless(unlinked, hb_subtract(rests[i + 1], rests[i]));
    line->forward[i] = hb_least(hb_add(line->forward[i], rise), total.forward[i]);
    line->backward[i] = hb_least(hb_subtract(line->backward[i], rise), total.backward[i]);
  }
}

// One pass each way satisfies every link of the line. Non-zero where a value fell.
HB_LANES hb_ints hb_sweep_line(const hb_line *line, hb_ints values[HB_TILE]) {
  hb_ints lowered[HB_TILE];
  hb_ints last = line->before;
  HB_UNROLL
  for (int i = 0; i < HB_TILE; ++i) {
    last = lowered[i] = hb_least(values[i], hb_add(last, line->forward[i]));
  }
  hb_ints fell = hb_all(0);
  last = line->after;
  HB_UNROLL
  for (int i = HB_TILE - 1; i >= 0; --i) {
    last = hb_least(lowered[i], hb_add(last, line->backward[i + 1]));
    fell = hb_or(fell, hb_subtract(values[i], last));
    values[i] = last;
  }
  return fell;
}

// Non-zero where the value at one end of the line, 0 or 1, must lower the next tile's.
HB_LANES hb_ints hb_line_spills(const hb_line *line, hb_ints value, int end) {
  const hb_ints beyond = end == 0 ? line->before : line->after;
  const hb_ints slack = end == 0 ? line->backward[0] : line->forward[HB_TILE];
  return hb_subtract(beyond, hb_least(beyond, hb_add(value, slack)));
}

// What the link through one face allows, by one table.
typedef struct hb_slacks {
  hb_ints of[3]; // by hb_bound
} hb_slacks;

HB_LANES hb_slacks hb_slacks_through(const hb_link_table *table, int rows, int face,
                                     hb_ints element, hb_ints neighbour) {
  const hb_ints unlinked = hb_lacks(element, HB_LINK_DOWN(0) << face);
  hb_slacks slacks;
  HB_UNROLL
  for (int bound = 0; bound < 3; ++bound) {
    const int32_t *bounds = table->bound[face / 2][bound];
    slacks.of[bound] = hb_slack(hb_look_up(bounds, hb_material_of(element), rows),
                                hb_look_up(bounds, hb_material_of(neighbour), rows), unlinked);
  }
  return slacks;
}

HB_LANES hb_floats hb_stiffness_through(const hb_link_table *table, int rows, int face,
                                        hb_ints element, hb_ints neighbour) {
  const hb_floats compliance =
      hb_plus(hb_look_up_floats(table->compliance, hb_material_of(element), rows),
              hb_look_up_floats(table->compliance, hb_material_of(neighbour), rows));
  return hb_floats_unless(hb_lacks(element, HB_LINK_DOWN(0) << face),
                          hb_over(hb_all_floats(table->shape[face / 2]), compliance));
}

// The sum of an element's stiffnesses starts here, so that no links means no step.
#define HB_LEAST_STIFFNESS FLT_MIN

// In each component, an element gathers its links one by one, and then steps to the spring-weighted
// mean of its neighbours, or as near as the links allow. All are measured from where it is.
typedef struct hb_springs {
  hb_floats force;
  hb_ints least;
  hb_ints most;
} hb_springs;

HB_LANES hb_springs hb_no_springs(void) {
  const hb_springs springs = {hb_all_floats(0), hb_all(-HB_FAR), hb_all(HB_FAR)};
  return springs;
}

// Keeps the step within the slacks of the link to a neighbour that is displaced `ahead`.
HB_LANES void hb_add_bounds(hb_springs *springs, const hb_slacks *slacks, int face, int component,
                            hb_ints ahead) {
  const int sign = face % 2 == 0 ? -1 : 1;
  const hb_ints least = hb_subtract(ahead, slacks->of[hb_bound_for(face / 2, component, sign)]);
  const hb_ints most = hb_add(ahead, slacks->of[hb_bound_for(face / 2, component, -sign)]);
  springs->least = hb_most(springs->least, least);
  springs->most = hb_least(springs->most, most);
}

// Adds that link's spring too, with `ahead` measured from the rest shape.
HB_LANES void hb_add_spring(hb_springs *springs, hb_floats stiffness, const hb_slacks *slacks,
                            int face, int component, hb_ints ahead) {
  springs->force = hb_plus(springs->force, hb_times(stiffness, hb_to_floats(ahead)));
  hb_add_bounds(springs, slacks, face, component, ahead);
}

// A mask of the elements that relaxation leaves alone.
HB_LANES hb_ints hb_is_still(hb_ints element) {
  const hb_ints loose = hb_lacks(element, HB_FIXED | HB_HELD);
  return hb_or(hb_lacks(element, HB_LINK_BITS), hb_equal(loose, hb_all(0)));
}

// `give` is 1 over the sum of the stiffnesses.
HB_LANES hb_ints hb_spring_step(const hb_springs *springs, hb_floats give) {
  const hb_ints mean = hb_nearest(hb_times(springs->force, give));
  return hb_least(hb_most(mean, springs->least), springs->most);
}

#endif
