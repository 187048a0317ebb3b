// ChainMail's steps that treat each element alone (runtime/fold.h).
#ifndef HAUBERK_CHAINMAIL_STEPS_H
#define HAUBERK_CHAINMAIL_STEPS_H

#include "chainmail/state.h"
#include "math/vector.h"
#include "tissue/rank.h"

// Over a piece's elements: wakes their tiles.
typedef struct hb_stir_piece_step {
  hb_lattice lattice;
  uint8_t *stirred;
  const int64_t *indices;
} hb_stir_piece_step;

HB_SHARED void hb_stir_piece(const hb_stir_piece_step *step, int64_t i) {
  step->stirred[hb_tile_holding(&step->lattice, step->indices[i]).number] = HB_STIRRED;
}

// Over a box of tiles: wakes them.
typedef struct hb_stir_box_step {
  hb_box all;
  hb_box tiles;
  uint8_t *stirred;
} hb_stir_box_step;

HB_SHARED void hb_stir_box(const hb_stir_box_step *step, int64_t number) {
  int tile[3];
  hb_box_voxel(&step->tiles, number, tile);
  step->stirred[hb_box_index(&step->all, tile)] = HB_STIRRED;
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

// How near an envelope an element is, in units, when a chain of taut links leads to it.
#define HB_TAUT 2

// Over a piece's elements: ranks those to which a taut chain leads from a handle, through tissue
// that moves, by their nearness to it. Fixed tissue with no slack is taut all over.
typedef struct hb_rank_stop_step {
  hb_lattice lattice;
  hb_wave_field envelope; // the handle's
  hb_piece handle;
  const int64_t *indices;
} hb_rank_stop_step;

HB_SHARED bool hb_is_taut(const hb_rank_stop_step *step, int64_t index) {
  const hb_wave_field *envelope = &step->envelope;
  return envelope->sign * (envelope->values[index] - step->lattice.u[envelope->component][index]) <=
         HB_TAUT;
}

HB_SHARED hb_tally hb_rank_stop(const hb_rank_stop_step *step, int64_t i) {
  const hb_lattice *lattice = &step->lattice;
  const int64_t index = step->indices[i];
  bool led_to = false;
  for (int face = 0; face < 6; ++face) {
    const int64_t other = index + lattice->stride[face / 2] * (face % 2 == 0 ? -1 : 1);
    led_to |= (lattice->elements[index] & HB_LINK_DOWN(0) << face) != 0 &&
              hb_is_movable(lattice->elements[other]) && hb_is_taut(step, other);
  }
  if (!hb_is_taut(step, index)) {
    return hb_tally_of(0, 0);
  }
  double apart[3];
  double middle[3];
  hb_place_of(lattice, index, apart);
  hb_place_of(lattice, step->handle.indices[step->handle.count / 2], middle);
  hb_add_scaled_d(apart, middle, -1);
  return hb_rank(index, (led_to + 1 / (1 + hb_length_d(apart) / 64)) / 2);
}
HB_DECLARE_FOLD(hb_rank_stop)

#define HB_CHAINMAIL_STEPS(X) X(hb_stir_piece) X(hb_stir_box) X(hb_offset_field)
HB_CHAINMAIL_STEPS(HB_DECLARE_MAP)

#endif
