// What a body asks of a model: the rules by which its tissue moves.
//
// A body knows no model by name. A model's public calls ask for their state with hb_use_model(),
// and from then on the body tells it of every change, takes it along to the host, and frees it.
// Every model leaves each element's displacement in the lattice, so one can go on from another.
#ifndef HAUBERK_TISSUE_MODEL_H
#define HAUBERK_TISSUE_MODEL_H

#include "hauberk/body.h"
#include "runtime/fallback.h"

typedef enum hb_change {
  HB_HANDLE_HELD,    // the support (body.h) counts as a handle
  HB_HANDLE_DROPPED, // told while its piece still lists its elements
  HB_LINKS_CHANGED, // in the body's `operated`; elements may have gone too, from the pieces as well
  HB_SHAPE_COMMITTED,
  HB_SHAPE_TAKEN_OVER, // by another model than the one that last moved it
  HB_BODY_RESET
} hb_change;

// The most arrays that a body's models together take to the host.
#define HB_MODEL_ARRAYS 32

// The first member of a model's state.
typedef struct hb_model {
  const struct hb_model_kind *kind;
  hb_body *body;
  struct hb_model *next;
} hb_model;

// The hexahedra of a model that has its own, in host memory that lasts the call.
typedef struct hb_model_mesh {
  int64_t node_count;
  int64_t cell_count;
  const int32_t *members; // for each of the lattice's indices, its cell, or less than 0
  const int32_t *corners; // each cell's eight nodes; bit a of a corner's number is along axis a
  bool left_handed;
  double *points; // physical, as are the displacements
  double *displacements;
  const uint8_t *holders; // each node's piece (body.h), or a higher number
  float *moduli_kpa;      // 0 for a cell that is held whole
  float *shares;          // of tissue
} hb_model_mesh;

// The corner that comes at a place in the order of VTK and Abaqus.
static inline int hb_corner_in_order(const hb_model_mesh *mesh, int place) {
  return place ^ (place >> 1 & 1) ^ (mesh->left_handed ? 4 : 0);
}

typedef struct hb_model_kind {
  size_t size; // of its state, which starts as zeros

  // So a material whose bounds are 0 is not rigid to it, and it does not keep the body's
  // `farthest`.
  bool has_no_bounds;

  // `destroy` follows even when `create` fails.
  hb_status (*create)(hb_model *model);
  void (*destroy)(hb_model *model);

  // Before its first call on a shape that another model has left; or null.
  hb_status (*take_over)(hb_model *model);

  // It must take no memory, since the body has already changed.
  hb_status (*follow)(hb_model *model, hb_change change, int handle);

  // Before the body leaves a full card: frees what can be found again, lists the arrays that must
  // go along, and gives their count.
  size_t (*pack)(hb_model *model, hb_array *arrays);

  // Fills in a mesh of zeros, if it has one in the body's present shape; or null.
  hb_status (*describe)(hb_model *model, hb_model_mesh *mesh);
} hb_model_kind;

#endif
