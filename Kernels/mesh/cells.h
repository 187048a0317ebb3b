// Cells of space, and the proof that most of them hold no crossing.
//
// Take a cell, and those above and below it along an axis as far as triangles link them. If all
// their triangles face up that axis and none has a border, then each line along it meets the same
// number of them. So if the middle line meets just one, no two lie over each other.
//
// Cells share the slots of a table without keys. That can spoil a proof, but never make one.
#ifndef HAUBERK_MESH_CELLS_H
#define HAUBERK_MESH_CELLS_H

#include "mesh/clash.h"
#include "runtime/atomic.h"

// A cell is 2^7 steps wide. A coordinate in steps is off by less than the slack.
#define HB_CELL_BITS 7
#define HB_STEP_SLACK 3

// A longer column is left unproven.
#define HB_LONGEST_COLUMN 6

// The first bit of each field of a slot.
enum {
  HB_CELL_AVERTED = 0, // six: a triangle does not face up x, y, z, or down them
  HB_CELL_LINKED = 6,  // three: a triangle goes on into the next cell along x, y, z
  HB_CELL_MET = 9,     // three: a triangle meets the middle line along x, y, z
  HB_CELL_MET_TWICE = 12,
  HB_CELL_WANTED = 16 // eight: which of the 2 x 2 x 2 cells from this one on are to be searched
};

typedef struct hb_cells {
  float steps_per_mm[3];
  uint32_t mask; // the number of slots, less one
  int32_t *slots;
} hb_cells;

HB_SHARED uint32_t hb_cell_stride(int axis) {
  return axis == 0 ? 1 : axis == 1 ? 0x9E3779B1U : 0x85EBCA6BU;
}

// The key, before it is masked, of a cell of a group's own space.
HB_SHARED uint32_t hb_cell_key(int32_t x, int32_t y, int32_t z, int32_t group) {
  return (uint32_t)x + (uint32_t)y * hb_cell_stride(1) + (uint32_t)z * hb_cell_stride(2) +
         (uint32_t)group * 0xC2B2AE35U;
}

// From the first cell of a block of 2 x 2 x 2 to another.
HB_SHARED uint32_t hb_block_offset(int corner) {
  return hb_cell_key(corner & 1, corner >> 1 & 1, corner >> 2, 0);
}

HB_SHARED int32_t *hb_cell_slot(const hb_cells *cells, uint32_t key) {
  return &cells->slots[key & cells->mask];
}

HB_SHARED int32_t hb_steps_to(const hb_cells *cells, const float at[3], int axis) {
  return (int32_t)(at[axis] * cells->steps_per_mm[axis]);
}

// The cells that a triangle's box touches.
typedef struct hb_span {
  int32_t steps[3][3]; // for each axis, of the corners
  int32_t low[3];
  int32_t more[3]; // beyond the first
  int32_t group;
  uint32_t key; // of the first
  bool wide;    // beyond a block
  int lines;    // a bit for each axis on which the box may hold the middle of a cell
} hb_span;

HB_SHARED hb_span hb_span_of(const hb_cells *cells, const hb_face *face, int32_t group) {
  hb_span span;
  span.lines = 0;
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    int32_t *steps = span.steps[axis];
    HB_UNROLL
    for (int corner = 0; corner < 3; ++corner) {
      steps[corner] = hb_steps_to(cells, face->at[corner], axis);
    }
    const int32_t least = HB_MIN(steps[0], HB_MIN(steps[1], steps[2]));
    const int32_t most = HB_MAX(steps[0], HB_MAX(steps[1], steps[2]));
    const int32_t half = 1 << (HB_CELL_BITS - 1);
    span.low[axis] = least >> HB_CELL_BITS;
    span.more[axis] = (most >> HB_CELL_BITS) - span.low[axis];
    span.lines |= ((least + half - HB_STEP_SLACK) >> HB_CELL_BITS !=
                   (most + half + HB_STEP_SLACK) >> HB_CELL_BITS)
                  << axis;
  }
  span.group = group;
  span.key = hb_cell_key(span.low[0], span.low[1], span.low[2], group);
  span.wide = (span.more[0] | span.more[1] | span.more[2]) > 1;
  return span;
}

// Of a span that is not wide: a bit for each axis along which it has two cells.
HB_SHARED int hb_span_shape(const hb_span *span) {
  return span->more[0] | span->more[1] << 1 | span->more[2] << 2;
}

#define HB_EACH_CELL(span, x, y, z)                                                                \
  for (int32_t z = 0; (z) <= (span).more[2]; ++(z))                                                \
    for (int32_t y = 0; (y) <= (span).more[1]; ++(y))                                              \
      for (int32_t x = 0; (x) <= (span).more[0]; ++(x))

// Gives a triangle's normal from two sides, and how far that must lean a way to count as facing it:
// enough for rounding, and so that two triangles that face one way make no fold.
HB_SHARED float hb_least_lean(const float u[3], const float v[3], float normal[3]) {
  hb_cross(u, v, normal);
  return 0.05F * hb_taxi_length(normal) + HB_CLEARANCE * hb_taxi_length(u) * hb_taxi_length(v) +
         1e-30F;
}

HB_SHARED int32_t hb_averted_bits(const hb_face *face) {
  float sides[2][3];
  float normal[3];
  hb_minus(face->at[1], face->at[0], sides[0]);
  hb_minus(face->at[2], face->at[0], sides[1]);
  const float least = hb_least_lean(sides[0], sides[1], normal);
  int32_t bits = 0;
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    bits |= !(normal[axis] > least) << axis | !(-normal[axis] > least) << (3 + axis);
  }
  return bits;
}

// Notes the middle lines along an axis that the triangle meets, or may meet.
HB_SHARED void hb_meet_lines(const hb_cells *cells, const hb_face *face, const hb_span *span,
                             int axis) {
  const int u = (axis + 1) % 3;
  const int v = (axis + 2) % 3;
  const float side = (float)(1 << HB_CELL_BITS);
  for (int32_t j = 0; j <= span->more[v]; ++j) {
    for (int32_t i = 0; i <= span->more[u]; ++i) {
      const float line[2] = {((float)(span->low[u] + i) + 0.5F) * side / cells->steps_per_mm[u],
                             ((float)(span->low[v] + j) + 0.5F) * side / cells->steps_per_mm[v]};
      int turns = 0;
      HB_UNROLL
      for (int corner = 0; corner < 3; ++corner) {
        const float *from = face->at[corner];
        const float *to = face->at[(corner + 1) % 3];
        const float left = (from[u] - line[0]) * (to[v] - line[1]);
        const float right = (from[v] - line[1]) * (to[u] - line[0]);
        const float doubt = 1e-6F * (fabsf(left) + fabsf(right)) + 1e-30F;
        turns |= (left - right > doubt) | (right - left > doubt) << 1;
      }
      if (turns != 3) {
        int32_t *slot = hb_cell_slot(cells, span->key + (uint32_t)i * hb_cell_stride(u) +
                                                (uint32_t)j * hb_cell_stride(v));
        if ((hb_set_bits(slot, 1 << (HB_CELL_MET + axis)) >> (HB_CELL_MET + axis) & 1) != 0) {
          (void)hb_set_bits(slot, 1 << (HB_CELL_MET_TWICE + axis));
        }
      }
    }
  }
}

// Enters a triangle in all its cells.
HB_SHARED void hb_enter_face(const hb_cells *cells, const hb_face *face, const hb_span *span,
                             bool on_border) {
  const int32_t averted = on_border ? 63 : hb_averted_bits(face);
  int32_t missing = span->wide;
  const int shape = hb_span_shape(span);
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) { // most triangles bring no news
    const uint32_t key = span->key + (uint32_t)(corner & shape & 1) +
                         ((corner & 2) != 0 ? (uint32_t)span->more[1] * hb_cell_stride(1) : 0) +
                         ((corner & 4) != 0 ? (uint32_t)span->more[2] * hb_cell_stride(2) : 0);
    missing |= (averted | (shape & ~corner) << HB_CELL_LINKED) & ~hb_peek(hb_cell_slot(cells, key));
  }
  if (missing != 0) {
    HB_EACH_CELL(*span, x, y, z) {
      const int links = (x < span->more[0]) | (y < span->more[1]) << 1 | (z < span->more[2]) << 2;
      (void)hb_set_bits(hb_cell_slot(cells, span->key + hb_cell_key(x, y, z, 0)),
                        averted | links << HB_CELL_LINKED);
    }
  }
  const int lines = span->lines;
  const int across = (lines >> 1 | lines << 2) & (lines >> 2 | lines << 1);
  const int axes = across & ~(averted & averted >> 3) & 7;
  if (axes != 0) {
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if ((axes >> axis & 1) != 0) {
        hb_meet_lines(cells, face, span, axis);
      }
    }
  }
}

HB_SHARED bool hb_column_is_single(const hb_cells *cells, uint32_t key, int axis) {
  const uint32_t stride = hb_cell_stride(axis);
  const int32_t linked = 1 << (HB_CELL_LINKED + axis);
  for (int below = 0; (hb_peek(hb_cell_slot(cells, key - stride)) & linked) != 0; key -= stride) {
    if (++below == HB_LONGEST_COLUMN) {
      return false;
    }
  }
  int32_t all = 0;
  for (int length = 0; length < HB_LONGEST_COLUMN; ++length, key += stride) {
    const int32_t bits = hb_peek(hb_cell_slot(cells, key));
    all |= bits | (all & bits & 1 << (HB_CELL_MET + axis)) << (HB_CELL_MET_TWICE - HB_CELL_MET);
    if ((bits & linked) == 0) {
      return (((all & all >> 3) | all >> HB_CELL_MET_TWICE) >> axis & 1) == 0;
    }
  }
  return false;
}

// Once every triangle has been entered.
HB_SHARED bool hb_cell_is_proven(const hb_cells *cells, uint32_t key) {
  const int32_t bits = hb_peek(hb_cell_slot(cells, key));
  bool proven = (bits & 63) == 0;
  for (int axis = 0; axis < 3 && !proven; ++axis) {
    proven = ((bits & bits >> 3) >> axis & 1) == 0 && hb_column_is_single(cells, key, axis);
  }
  return proven;
}

#endif
