// Regions as runs of voxels, and their packing into as few layers as their order allows.
#ifndef HAUBERK_PLANES_LAYERS_H
#define HAUBERK_PLANES_LAYERS_H

#include "hauberk/planes.h"
#include "runtime/call.h"

typedef struct hb_stroke {
  int64_t start;  // a voxel's offset
  int64_t stride; // to the next
  int32_t length;
  int32_t region;
} hb_stroke;

typedef struct hb_strokes {
  hb_stroke *list;
  int64_t count;
  int64_t room;
} hb_strokes;

// Checks what the public functions share, and clears the regions' results.
HB_EXTERN hb_status hb_begin_regions(hb_context *context, const hb_backdrop *scan,
                                     hb_region *regions, int count, const hb_layers *layers);

// Sets the size of a grid that is otherwise complete, around so many `drawn` pixels.
// Refuses one that is vast beside those, as a false position makes it.
HB_EXTERN hb_status hb_size_canvas(hb_context *context, const double size[3], double drawn,
                                   hb_grid *grid);

// Makes room for one more item in a list in scratch memory.
HB_EXTERN hb_status hb_grow_list(hb_context *context, void **list, size_t item_bytes, int64_t count,
                                 int64_t *room);

HB_EXTERN hb_status hb_add_stroke(hb_context *context, hb_strokes *strokes, hb_stroke stroke);

HB_EXTERN hb_status hb_pack_layers(hb_context *context, const hb_grid *grid, hb_strokes *strokes,
                                   hb_region *regions, int count, hb_layers *layers);

#endif
