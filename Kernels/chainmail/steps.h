// The body's steps that treat each element alone (runtime/map.h).
#ifndef HAUBERK_CHAINMAIL_STEPS_H
#define HAUBERK_CHAINMAIL_STEPS_H

#include "chainmail/body.h"
#include "runtime/geometry.h"
#include "runtime/map.h"

// Over the voxels of the body's grid: the displacement in physical millimetres.
typedef struct hb_export_vector_step {
  hb_lattice lattice;
  hb_affine to_physical;
  float *vectors;
} hb_export_vector_step;

HB_SHARED void hb_export_vector(const hb_export_vector_step *step, int64_t voxel) {
  const hb_lattice *lattice = &step->lattice;
  const int64_t row = voxel / lattice->size[0];
  const int64_t index =
      hb_lattice_index(lattice, (int)(voxel - row * lattice->size[0]),
                       (int)(row % lattice->size[1]), (int)(row / lattice->size[1]));
  double units[3];
  double physical[3];
  for (int component = 0; component < 3; ++component) {
    units[component] = hb_lattice_offset(lattice, component, index);
  }
  hb_affine_vector(&step->to_physical, units, physical);
  for (int row_of_map = 0; row_of_map < 3; ++row_of_map) {
    step->vectors[3 * voxel + row_of_map] = (float)physical[row_of_map];
  }
}

// Over a piece's elements: notes where they are.
typedef struct hb_note_start_step {
  hb_lattice lattice;
  hb_piece piece;
} hb_note_start_step;

HB_SHARED void hb_note_start(const hb_note_start_step *step, int64_t i) {
  for (int component = 0; component < 3; ++component) {
    step->piece.start[component * step->piece.count + i] =
        step->lattice.u[component][step->piece.indices[i]];
  }
}

// Over a piece's elements: sets or clears HB_HELD.
typedef struct hb_mark_held_step {
  hb_element *elements;
  const int64_t *indices;
  unsigned held;
} hb_mark_held_step;

HB_SHARED void hb_mark_held(const hb_mark_held_step *step, int64_t i) {
  hb_element *element = &step->elements[step->indices[i]];
  *element = (hb_element)((*element & ~HB_HELD) | step->held);
}

// Over all elements: a field that starts a fixed distance from the displacement.
typedef struct hb_offset_field_step {
  int32_t *field;
  const int32_t *u;
  int32_t offset;
} hb_offset_field_step;

HB_SHARED void hb_offset_field(const hb_offset_field_step *step, int64_t index) {
  step->field[index] = step->u[index] + step->offset;
}

#define HB_BODY_STEPS(X)                                                                           \
  X(hb_export_vector)                                                                              \
  X(hb_note_start)                                                                                 \
  X(hb_mark_held)                                                                                  \
  X(hb_offset_field)

HB_BODY_STEPS(HB_DECLARE_MAP)

#endif
