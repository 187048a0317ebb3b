// The steps (runtime/map.h) that read an equilibrium: the body's new shape, volumes and forces.
#ifndef HAUBERK_ELASTIC_RESULTS_H
#define HAUBERK_ELASTIC_RESULTS_H

#include "elastic/element.h"
#include "math/box.h"
#include "tissue/rank.h"
#include "tissue/shape.h"

typedef struct hb_showing {
  hb_mesh_level level;
  hb_path path;
  hb_affine to_units; // from the frame
  hb_lattice lattice;
  int side[3];
  const int32_t *members;
  float *offsets;         // for each node, in units from its unloaded place
  const float *committed; // that place, from the scan's; or null
  int32_t *pose_nodes;    // null where the pose is the lattice's centres
  int32_t *pose_offsets[3];
} hb_showing;

typedef hb_showing hb_show_node_step, hb_show_element_step;

HB_SHARED int32_t hb_whole_units(float offset) {
  return (int32_t)rintf(HB_CLAMP(offset, -(float)HB_MOST_TRAVEL, (float)HB_MOST_TRAVEL));
}

// Over the nodes.
HB_SHARED void hb_show_node(const hb_showing *step, int64_t node) {
  double gone[3];
  double units[3];
  HB_FOR(i, 3) { gone[i] = step->path.positions[3 * node + i] - step->path.points[3 * node + i]; }
  hb_affine_vector(&step->to_units, gone, units);
  HB_FOR(i, 3) {
    step->offsets[3 * node + i] = (float)units[i];
    if (step->pose_nodes != NULL) {
      const float unloaded = step->committed != NULL ? step->committed[3 * node + i] : 0;
      step->pose_offsets[i][node] = hb_whole_units(unloaded + (float)units[i]);
    }
  }
}

// Fixed tissue in a larger hexahedron creeps a little. It is put back by up to this, which is too
// little to invert what lies beside it.
#define HB_MOST_STILLED (HB_UNITS_PER_SPACING / 3)

// Over the lattice's indices: each centre moves with its place in its hexahedron.
HB_SHARED void hb_show_element(const hb_showing *step, int64_t index) {
  const hb_lattice *lattice = &step->lattice;
  if (step->members[index] < 0) {
    return;
  }
  const int32_t *nodes = step->level.corners + hb_table_row(step->members[index], 8);
  const hb_box padded = {{0, 0, 0},
                         {HB_TILE * lattice->tiles[0], HB_TILE * lattice->tiles[1], INT32_MAX}};
  int at[3];
  float along[3];
  hb_box_voxel(&padded, index, at);
  HB_FOR(axis, 3) {
    along[axis] = ((float)(at[axis] % step->side[axis]) + 0.5F) / (float)step->side[axis];
  }
  const float *first = step->offsets + 3 * (int64_t)nodes[0];
  float beyond[3] = {0, 0, 0};
  HB_FOR(c, 8) {
    float weight = 1;
    HB_FOR(axis, 3) { weight *= (c >> axis & 1) != 0 ? along[axis] : 1 - along[axis]; }
    const int64_t node = nodes[c * HB_TABLE_ROWS];
    HB_FOR(i, 3) { beyond[i] += weight * (step->offsets[3 * node + i] - first[i]); }
    if (step->pose_nodes != NULL) {
      step->pose_nodes[8 * index + c] = (int32_t)node;
    }
  }
  HB_FOR(i, 3) {
    int32_t gone = hb_whole_units(first[i] + beyond[i]);
    if ((lattice->elements[index] & HB_FIXED) != 0) {
      gone -= HB_CLAMP(gone, -HB_MOST_STILLED, HB_MOST_STILLED);
    }
    const int32_t offset = hb_rest_offset(lattice, i, index) + gone;
    lattice->u[i][index] = HB_CLAMP(offset, -HB_MOST_TRAVEL, HB_MOST_TRAVEL);
  }
}

typedef struct hb_reading {
  hb_element_step elements;
  const uint8_t *holders;
  const float *gradient;
  unsigned piece;
  int component;    // 0 to 2 of the force, and 3 to 5 of the torque
  double centre[3]; // of that
  float *stresses;  // for each element
} hb_reading;

typedef hb_reading hb_weigh_volume_step, hb_rank_strain_step, hb_weigh_reaction_step,
    hb_find_stress_step;

// Over the elements, after hb_linearise_tissue(): sums their tissue's gain in volume. The largest
// is one over the least volume.
HB_SHARED hb_tally hb_weigh_volume(const hb_reading *step, int64_t element) {
  const float *state = step->elements.state + hb_table_row(element, HB_STATE_COLUMNS);
  const float *matter = step->elements.matter + hb_table_row(element, HB_MATTER_COLUMNS);
  const float volume = state[HB_PRESENT_VOLUME * HB_TABLE_ROWS];
  return hb_tally_of((volume - 1) * matter[HB_TISSUE_SHARE * HB_TABLE_ROWS], 1 / volume);
}

// The same: ranks them by how much their strain has stiffened them.
HB_SHARED hb_tally hb_rank_strain(const hb_reading *step, int64_t element) {
  const float *matter = step->elements.matter + hb_table_row(element, HB_MATTER_COLUMNS);
  const float *row = step->elements.level.stiffness + hb_table_row(element, HB_FINE_COLUMNS);
  const float stiffness = row[HB_BENDING_STIFFNESS * HB_TABLE_ROWS];
  const float ratio = stiffness > 0 ? stiffness / matter[HB_SHEAR_MODULUS * HB_TABLE_ROWS] : 0;
  return hb_rank(element, 1 - 1 / sqrtf(sqrtf(1 + ratio)));
}

HB_SHARED double hb_reaction_part(const hb_reading *step, const double place[3],
                                  const double force[3]) {
  const int one = (step->component + 1) % 3;
  const int other = (step->component + 2) % 3;
  return step->component < 3 ? force[step->component]
                             : (place[one] - step->centre[one]) * force[other] -
                                   (place[other] - step->centre[other]) * force[one];
}

// Over the nodes, of which there are more than elements: sums what a piece applies at those that it
// holds, and through its tethers.
HB_SHARED hb_tally hb_weigh_reaction(const hb_reading *step, int64_t item) {
  const hb_element_step *own = &step->elements;
  double sum = 0;
  double force[3];
  if (step->holders[item] == step->piece) {
    hb_load_vector_d(step->gradient, item, force);
    sum += hb_reaction_part(step, own->path.positions + 3 * item, force);
  }
  if (item < own->level.element_count &&
      own->matter[hb_table_row(item, HB_MATTER_COLUMNS) + HB_TETHER_PIECE * HB_TABLE_ROWS] ==
          (float)step->piece) {
    const float *state = own->state + hb_table_row(item, HB_STATE_COLUMNS);
    const float *row = own->level.stiffness + hb_table_row(item, HB_FINE_COLUMNS);
    HB_FOR(i, 3) {
      force[i] =
          -row[HB_TETHER_STIFFNESS * HB_TABLE_ROWS] * state[(HB_TETHER_GAP + i) * HB_TABLE_ROWS];
    }
    double place[3];
    hb_tethered_place(&own->level, item, own->path.positions, place);
    sum += hb_reaction_part(step, place, force);
  }
  return hb_tally_of(sum, 0);
}

// Over bundles, after hb_linearise_tissue(): the von Mises stress of each element's mean.
HB_SHARED void hb_find_stress(const hb_reading *step, int64_t bundle) {
  const int64_t first = bundle * HB_BUNDLE;
  const float *state = step->elements.state + hb_table_row(first, HB_STATE_COLUMNS);
  const float *matter = step->elements.matter + hb_table_row(first, HB_MATTER_COLUMNS);
  hb_octet shape;
  hb_read_shape(state, &shape);
  hb_real deviator[9]; // times the volume of tissue
  HB_FOR(k, 9) { deviator[k] = hb_spread(0); }
  HB_FOR_LONG(point, 8) {
    hb_metric metric;
    hb_gauss_point at;
    hb_triad forces;
    hb_read_metric(&step->elements, first, point, &metric);
    hb_measure_point(&shape, point, &metric, &at);
    hb_point_forces(&at, hb_column(state, HB_POINT_MODULI + point), &forces);
    HB_FOR(k, 9) {
      HB_FOR(a, 3) { deviator[k] += forces.of[a][k / 3] * at.edges.of[a][k % 3]; }
    }
  }
  const hb_real volume = hb_column(state, HB_PRESENT_VOLUME) * hb_column(matter, HB_TISSUE_SHARE);
  hb_real squares = hb_spread(0);
  HB_FOR(k, 9) { squares += deviator[k] * deviator[k]; }
  HB_EACH_LANE(lane) {
    step->stresses[first + lane] = sqrtf(1.5F * HB_LANE(squares, lane)) / HB_LANE(volume, lane);
  }
}

#define HB_RESULT_MAPS(X) X(hb_show_node) X(hb_show_element) X(hb_find_stress)
#define HB_RESULT_FOLDS(X) X(hb_weigh_volume) X(hb_rank_strain) X(hb_weigh_reaction)

HB_RESULT_MAPS(HB_DECLARE_MAP)
HB_RESULT_FOLDS(HB_DECLARE_FOLD)

#endif
