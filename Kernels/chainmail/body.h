// The inside of a body.
#ifndef HAUBERK_CHAINMAIL_BODY_H
#define HAUBERK_CHAINMAIL_BODY_H

#include "chainmail/links.h"
#include "runtime/call.h"

// The most fields that one wave carries: both envelopes of three components.
#define HB_WAVE_FIELDS 6

// A tile's count of half-sweeps to stay awake for, after something moved both colours in it.
#define HB_STIRRED 2

// Elements that move only as one piece: a handle, or the surface of the fixed tissue.
typedef struct hb_piece {
  int64_t count;     // 0 for a handle that is not held
  int64_t *indices;  // in the body's memory, as is `start`
  int32_t *start;    // their displacements when taken hold of, component by component
  int32_t farthest;  // the largest magnitude in `start`
  int32_t travel[3]; // since then
} hb_piece;

// The fixed tissue's number among the pieces.
#define HB_FIXED_PIECE HB_MAX_HANDLES
#define HB_PIECES (HB_MAX_HANDLES + 1)

// The tiles that a wave has yet to visit; empty between waves.
typedef struct hb_queue {
  int32_t *items[2]; // by colour: tile * HB_WAVE_FIELDS + field
  int32_t *queued;   // a flag for each item
  int32_t *counts;   // three, used in turn by successive rounds
} hb_queue;

struct hb_body {
  hb_context *context;
  hb_memory memory;
  hb_grid grid;
  hb_lattice lattice;
  hb_element *host_elements; // the lattice's own on the CPU; else a copy that lacks HB_HELD
  hb_link_table *table;      // in the body's memory
  hb_queue queue;
  uint8_t *stirred[2]; // for each tile: now, and room for the next half-sweep's
  hb_piece pieces[HB_PIECES];
};

// Makes the elements, their links and the link table, from each voxel's material number.
HB_EXTERN hb_status hb_link_elements(hb_body *body, const hb_materials *materials,
                                     const hb_volume *numbers, const hb_volume *fixed);

// Makes a piece of the host array `indices`. Its buffers last until hb_drop_piece().
HB_EXTERN hb_status hb_make_piece(hb_body *body, const int64_t *indices, int64_t count,
                                  hb_piece *piece);
HB_EXTERN void hb_drop_piece(hb_body *body, hb_piece *piece);

// Elements from `first` to `last`, both included.
typedef struct hb_box {
  int first[3];
  int last[3];
} hb_box;

HB_SHARED hb_box hb_whole_box(const hb_lattice *lattice) {
  const hb_box box = {{0, 0, 0},
                      {lattice->size[0] - 1, lattice->size[1] - 1, lattice->size[2] - 1}};
  return box;
}

// Lists, in order and in host scratch, the box's fixed or movable elements that pass a test.
typedef bool (*hb_element_test)(const hb_body *body, int64_t index, const void *data);
HB_EXTERN hb_status hb_list_elements(hb_body *body, const hb_box *box, bool fixed,
                                     hb_element_test wanted, const void *data, int64_t **indices,
                                     int64_t *count);

// Converts physical millimetres to the lattice's units, or fails when they are too many.
HB_EXTERN hb_status hb_to_units(const hb_body *body, const double by[3], int32_t units[3]);

HB_SHARED bool hb_is_movable(hb_element element) {
  return hb_is_tissue(element) && (element & HB_FIXED) == 0;
}

#endif
