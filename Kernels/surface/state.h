// A counted surface, and the passes that each device provides for it.
#ifndef HAUBERK_SURFACE_STATE_H
#define HAUBERK_SURFACE_STATE_H

#include "hauberk/surface.h"
#include "mesh/mesh.h"
#include "runtime/fallback.h"
#include "surface/runs.h"
#include "surface/vertex.h"

// The counted surfaces of a label image (labels.h).
typedef struct hb_patch hb_patch;
typedef struct hb_patch_entry hb_patch_entry;
typedef struct hb_label_patches {
  hb_runs runs;
  int64_t count;
  int64_t *first;          // entry of each word, and one more
  hb_patch_entry *entries; // by word, and then by label
  hb_patch *list;          // by label, and then by word
  int64_t *sums;
} hb_label_patches;

struct hb_surface {
  hb_context *context;
  hb_volume volume;
  bool open;
  int64_t first_slice;
  int64_t slice_count;
  int64_t slab_slices; // 0 while the whole fits in memory; otherwise the cubes have no arrays
  hb_memory memory;    // of the field and the cubes
  bool automatic;      // made under HB_DEVICE_AUTO
  void *voxel_copy;    // null when the caller's voxels are used in place
  hb_iso_field field;
  hb_cubes cubes;
  bool mirrored;       // the grid is left-handed
  int64_t first_point; // added to every point number
  hb_totals totals;
  bool by_label;
  hb_label_patches patches;
  hb_part *parts; // in host memory
  int64_t part_count;
  hb_mesh *mended; // each part, where it was meshed as it was counted; in host memory
};

HB_EXTERN hb_status hb_place_field(hb_context *context, const hb_grid *grid, hb_iso_field *field);

HB_EXTERN hb_status hb_suit_iso_to_mask(hb_context *context, const hb_volume *volume, double *iso);

// Sizes the field and the cubes for the surface's slices, with no arrays yet.
HB_EXTERN void hb_lay_out_slab(hb_surface *surface);

// These go through an iso-surface in slabs when memory is short. `mesh` is in either memory.
HB_EXTERN hb_status hb_count_iso(hb_surface *surface);
HB_EXTERN hb_status hb_write_surface(hb_surface *surface, const hb_mesh *mesh);

// Take a counted surface off the card.
HB_EXTERN hb_status hb_move_surface_to_host(hb_surface *surface);
HB_EXTERN hb_status hb_move_patches_to_host(hb_surface *surface);

// The frame of a call on a surface, which may be null.
#define HB_SURFACE_CALL(surface, work)                                                             \
  HB_CALL_OR_MOVE((surface) == NULL ? NULL : (surface)->context, (surface)->automatic,             \
                  hb_move_surface_to_host(surface), work)

// Fill the cubes' arrays and the totals.
HB_EXTERN hb_status hb_surface_count_cpu(hb_surface *surface);
HB_EXTERN hb_status hb_surface_count_cuda(hb_surface *surface);

HB_EXTERN hb_status hb_classify_cuda(hb_context *context, const hb_iso_field *field,
                                     const hb_cubes *cubes);

// `mesh` is in the surface's memory.
HB_EXTERN hb_status hb_surface_write_cpu(const hb_surface *surface, const hb_mesh *mesh);
HB_EXTERN hb_status hb_surface_write_cuda(const hb_surface *surface, const hb_mesh *mesh);

// The same two steps for a label image, on either device.
HB_EXTERN hb_status hb_count_labels(hb_surface *surface, const hb_volume *volume,
                                    const hb_surface_options *options);
HB_EXTERN hb_status hb_write_labels(const hb_surface *surface, const hb_mesh *mesh);
HB_EXTERN hb_status hb_write_labels_cuda(const hb_surface *surface, const hb_mesh *mesh);

// And for a surface that is made fit to print. `mesh` is in either memory.
HB_EXTERN hb_status hb_count_mended(hb_surface *surface, const hb_surface_options *options);
HB_EXTERN hb_status hb_write_mended(const hb_surface *surface, const hb_mesh *mesh);

// Writes the triangles of a word's `meshed` cells, from `number` on. By corner, `owners` has the
// points of its row's word, or for odd corners of the next word, which only the last cell reaches.
HB_SHARED void hb_write_cells(const hb_mesh *mesh, const uint64_t *cases, const hb_cells *cells,
                              uint64_t meshed, const hb_word_points owners[8], bool mirrored,
                              int64_t first_point, int64_t number) {
  for (uint64_t left = meshed; left != 0; left &= left - 1) {
    const int bit = hb_lowest_bit(left);
    const uint64_t entry = cases[hb_cell_case(cells, bit)];
    for (int triangle = 0; triangle < hb_case_triangles(entry); ++triangle, ++number) {
      for (int corner = 0; corner < 3; ++corner) {
        const int edge = hb_case_edge(entry, triangle, corner, mirrored);
        const int axis = hb_edge_axis(edge);
        const int start = hb_edge_start(edge);
        const int x = bit + (start & 1);
        const hb_word_points *owner = &owners[(start & 6) + x / 64];
        hb_store_corner(mesh, 3 * number + corner,
                        first_point +
                            hb_point_number(owner->cut[axis], owner->first[axis], x % 64));
      }
    }
  }
}

#endif
