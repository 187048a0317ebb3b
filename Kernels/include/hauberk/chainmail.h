// 3D ChainMail: a scan as a lattice of linked elements that can be pulled.
#ifndef HAUBERK_CHAINMAIL_H
#define HAUBERK_CHAINMAIL_H

#include "hauberk/materials.h"
#include "hauberk/volume.h"

#define HB_MAX_HANDLES 64

// Tissue and its present displacement. It lives on the device chosen when it was made.
typedef struct hb_body hb_body;

typedef struct hb_body_options {
  size_t struct_size;
  const hb_materials *materials; // null: the `ct` preset
  const hb_volume *patient;      // hb_mask_body()'s result, to save finding it again; or null
  const hb_volume *fixed;        // a mask of tissue that never moves, on any grid; or null
} hb_body_options;

static inline hb_body_options hb_body_defaults(void) {
  const hb_body_options options = {sizeof(hb_body_options), NULL, NULL, NULL};
  return options;
}

// Makes a body at rest. It keeps no reference to the scan or the options.
HB_API hb_status hb_body_create(hb_context *context, const hb_volume *scan,
                                const hb_body_options *options, hb_body **body);

// Null is ignored.
HB_API void hb_body_destroy(hb_body *body);

// The lattice: one element at each voxel centre.
HB_API hb_grid hb_body_grid(const hb_body *body);

// HB_DEVICE_CPU or HB_DEVICE_CUDA.
HB_API hb_device hb_body_device(const hb_body *body);

// A piece of tissue that moves as one: the movable elements within `radius` of `point` in the rest
// shape, or else the nearest one, up to two voxels away.
typedef struct hb_handle {
  size_t struct_size;
  double point[3];
  double radius;
} hb_handle;

static inline hb_handle hb_handle_defaults(void) {
  const hb_handle handle = {sizeof(hb_handle), {0, 0, 0}, 0};
  return handle;
}

// Takes hold of a handle, and gives its number: the lowest that is free, from 0.
HB_API hb_status hb_body_hold(hb_body *body, const hb_handle *handle, int *number);

// Moves a held handle by `by` millimetres from where it is.
typedef struct hb_move {
  int handle;
  double by[3];
} hb_move;

#define HB_FIXED_TISSUE (-1)
#define HB_NOTHING (-2)

typedef struct hb_reach {
  double reached; // the common fraction of the moves that fitted, 0 to 1
  int stopped;    // the handle that could go no further, or HB_NOTHING
  int held_by;    // the other handle, HB_FIXED_TISSUE, or HB_NOTHING
} hb_reach;

// Makes the moves together, and drags the rest of the tissue the least that keeps every link in
// bounds. Handles that are not named stay where they are. `reach` may be null.
HB_API hb_status hb_body_pull(hb_body *body, const hb_move *moves, int move_count, hb_reach *reach);

// Runs red-black sweeps that lower the spring energy and keep every link in bounds.
HB_API hb_status hb_body_relax(hb_body *body, int sweeps);

typedef enum hb_side { HB_ANTERIOR, HB_POSTERIOR, HB_LEFT, HB_RIGHT } hb_side;

// Finds the skin point nearest the centre of one side at which a handle of `radius` can go `depth`
// inwards, or else the one that can go deepest. Gives the point and that press as a vector.
HB_API hb_status hb_body_find_press(hb_body *body, hb_side side, double depth, double radius,
                                    double point[3], double by[3]);

// Writes where each element has gone, in physical millimetres: 3 floats for each voxel of
// hb_body_grid(), and zeros for empty ones.
HB_API hb_status hb_body_displacement(hb_body *body, float *vectors, hb_memory memory);

#endif
