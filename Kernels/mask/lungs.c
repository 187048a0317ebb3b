// Adds the lungs that the field of view cuts open, which are no holes in their slices.
//
// Lung is a little denser than air, but so is a mattress. A thick piece of such matter is lung when
// it reaches the edge of the field of view, and much of it lies in a bay: between two parts of the
// body, along a row or a column of its axial slice.
#include "mask/lungs.h"

#include "mask/kind.h"
#include "mask/pieces.h"
#include "runtime/pixel.h"

#include <math.h>

// Between a full lung's value and air's. Filling holes removes what noise puts on the wrong side.
static const double lung_hu = -930;

// Scanners pad with this or less.
static const double padding_hu = -1024;

// At least one part in this many of a lung lies in a bay, where a disc of this radius fits: it does
// not in the bedding between an arm and the trunk.
static const double bay_parts = 5;
static const double bay_radius_mm = 12;

// Of the sample, this many voxels must look like a cut lung for the search to be worth making.
#define LEAST_SIGNS 3

static bool is_set(const hb_bits *bits, const int64_t at[3]) {
  return (hb_bits_row(bits, at[2] * bits->size[1] + at[1])[at[0] / 64] >> at[0] % 64 & 1) != 0;
}

// How many voxels off the body lies along an axis; infinite if it does not lie that way.
static double steps_to_body(const hb_bits *body, const int64_t from[3], int axis, int step) {
  int64_t at[3] = {from[0], from[1], from[2]};
  for (at[axis] += step; at[axis] >= 0 && at[axis] < body->size[axis]; at[axis] += step) {
    if (is_set(body, at)) {
      return (double)((at[axis] - from[axis]) * step);
    }
  }
  return HUGE_VAL;
}

static bool is_deep_in_bay(const hb_grid *grid, int axial, const hb_bits *body,
                           const int64_t at[3]) {
  bool between = false;
  for (int axis = 0; axis < 2; ++axis) {
    const double before = steps_to_body(body, at, axis, -1);
    const double after = steps_to_body(body, at, axis, 1);
    if (fmin(before, after) * grid->spacing[axis == axial ? 2 : axis] < bay_radius_mm) {
      return false;
    }
    between |= isfinite(before + after);
  }
  return between;
}

static bool shows_signs(const hb_volume *scan, int axial, const hb_bits *body) {
  const int64_t *size = scan->grid.size;
  int signs = 0;
  for (int i = 0; i < HB_SAMPLE_VOXELS && signs < LEAST_SIGNS; ++i) {
    const int64_t voxel = hb_spread_voxel(size, i);
    int64_t at[3] = {voxel % size[0], voxel / size[0] % size[1], voxel / size[0] / size[1]};
    const int64_t slice = at[axial];
    at[axial] = at[2];
    at[2] = slice;
    const double value = is_set(body, at) ? 0 : hb_pixel_load(scan->data, scan->pixel, voxel);
    signs += value >= lung_hu && value < HB_AIRY_HU && is_deep_in_bay(&scan->grid, axial, body, at);
  }
  return signs == LEAST_SIGNS;
}

// Sets a row's bits from its first to its last in `from`.
static void span_row(const uint64_t *from, int64_t words, uint64_t *to) {
  int64_t first = 0;
  int64_t last = words - 1;
  for (; first < words && from[first] == 0; ++first) {
  }
  for (; last > first && from[last] == 0; --last) {
  }
  for (int64_t word = first; word <= last; ++word) {
    uint64_t below_highest = word == last ? from[word] : UINT64_MAX;
    for (int shift = 1; shift < 64; shift *= 2) {
      below_highest |= below_highest >> shift;
    }
    to[word] |= below_highest & (word == first ? ~hb_below_lowest(from[word]) : UINT64_MAX);
  }
}

static void draw_bays(const hb_bits *body, const hb_bits *bays) {
  const int64_t words = body->row_words;
  for (int64_t z = 0; z < body->size[2]; ++z) {
    const uint64_t *from = hb_bits_slice(body, z).words;
    uint64_t *to = hb_bits_slice(bays, z).words;
    for (int64_t column = 0; column < words; ++column) {
      uint64_t passed = 0;
      for (int64_t i = column; i < body->slice_words; i += words) {
        to[i] = passed |= from[i];
      }
      passed = 0;
      for (int64_t i = body->slice_words - words + column; i >= 0; i -= words) {
        to[i] &= passed |= from[i];
      }
    }
    for (int64_t i = 0; i < body->slice_words; i += words) {
      span_row(from + i, words, to + i);
    }
  }
}

// Sets what lies within two voxels of the outside of the field of view, along a row or a column.
static void draw_edge(const hb_bits *view, const hb_bits *edge) {
  const int64_t words = view->row_words;
  for (int64_t row = 0; row < view->size[1] * view->size[2]; ++row) {
    const int64_t y = row % view->size[1];
    const uint64_t *from = hb_bits_row(view, row);
    for (int64_t i = 0; i < words; ++i) {
      const uint64_t left = from[i] << 2 | (i > 0 ? from[i - 1] >> 62 : 0);
      const uint64_t right = from[i] >> 2 | (i + 1 < words ? from[i + 1] << 62 : 0);
      const bool inner = y >= 2 && y + 2 < view->size[1];
      hb_bits_row(edge, row)[i] =
          inner ? ~(left & right & from[i - 2 * words] & from[i + 2 * words]) : UINT64_MAX;
    }
  }
}

// What is thick and at least `least`, with its holes filled, in axial slices.
static hb_status find_solid(hb_context *context, const hb_volume *scan, double padding, int axial,
                            double least, hb_bits *solid) {
  hb_bits core;
  HB_TRY(hb_bits_from(context, scan, least, padding, solid));
  HB_TRY(hb_bits_slice_across(context, axial, solid));
  HB_TRY(hb_clean_slices(context, &scan->grid, axial, HB_THICK_MM, false, solid, &core));
  hb_release(context, core.words);
  return HB_OK;
}

static hb_status keep_marked(hb_context *context, const hb_bits *bits, const hb_bits *marks,
                             hb_pieces *pieces) {
  HB_TRY(hb_pieces_find(context, bits, marks->words, pieces));
  hb_pieces_keep(context, pieces, 1, INT64_MAX);
  return HB_OK;
}

static hb_status add_lungs(hb_context *context, const hb_volume *scan, double padding, int axial,
                           const hb_bits *body) {
  const int64_t words = body->slice_words * body->size[2];
  hb_bits airy;
  hb_stage(context, 0, 0.3);
  HB_TRY(find_solid(context, scan, padding, axial, lung_hu, &airy));
  for (int64_t i = 0; i < words; ++i) {
    airy.words[i] &= ~body->words[i];
  }
  hb_bits lungs;
  hb_stage(context, 0.3, 0.4);
  HB_TRY(hb_clean_slices(context, &scan->grid, axial, HB_THICK_MM, false, &airy, &lungs));

  const hb_bits marks = airy;
  hb_pieces sizes;
  hb_pieces marked;
  hb_stage(context, 0.4, 0.5);
  draw_bays(body, &marks);
  HB_TRY(hb_pieces_find(context, &lungs, lungs.words, &sizes));
  HB_TRY(hb_pieces_find(context, &lungs, marks.words, &marked));
  hb_pieces_require_share(&marked, &sizes, bay_parts);
  hb_pieces_keep(context, &marked, 1, INT64_MAX);
  for (int64_t i = 0; i < words; ++i) {
    marks.words[i] &= lungs.words[i];
  }
  hb_bits wide;
  HB_TRY(hb_clean_slices(context, &scan->grid, axial, bay_radius_mm, false, &marks, &wide));
  HB_TRY(keep_marked(context, &lungs, &wide, &marked));
  if (marked.heaviest == 0) {
    return HB_OK;
  }

  hb_bits view;
  hb_stage(context, 0.5, 0.8);
  HB_TRY(find_solid(context, scan, padding, axial, padding_hu + 0.5, &view));
  draw_edge(&view, &marks);
  HB_TRY(keep_marked(context, &lungs, &marks, &marked));
  if (marked.heaviest == 0) {
    return HB_OK;
  }
  for (int64_t i = 0; i < words; ++i) {
    body->words[i] |= lungs.words[i];
  }
  hb_stage(context, 0.8, 1);
  return hb_clean_slices(context, &scan->grid, axial, HB_THICK_MM, false, body, &view);
}

hb_status hb_add_cut_lungs(hb_context *context, const hb_volume *scan, double padding, int axial,
                           const hb_bits *body) {
  return HB_CALL(context, shows_signs(scan, axial, body)
                              ? add_lungs(context, scan, padding, axial, body)
                              : HB_OK);
}
