// The steps of a search for crossings (crossings.h), in their order.
#ifndef HAUBERK_MESH_SEARCH_H
#define HAUBERK_MESH_SEARCH_H

#include "mesh/crossings.h"

typedef hb_crossings hb_find_double_step;
HB_SHARED void hb_find_double(const hb_crossings *work, int64_t triangle) {
  const hb_rings *rings = &work->rings;
  const int32_t point = hb_ring_point(rings, 3 * triangle);
  const int32_t ahead = hb_ring_point(rings, 3 * triangle + 1);
  const int32_t behind = hb_ring_point(rings, 3 * triangle + 2);
  bool doubled = false;
  for (int32_t at = rings->first[point]; rings->corners[at] < 3 * triangle; ++at) {
    doubled |= rings->ahead[at] == behind && hb_ring_behind(rings, at) == ahead;
  }
  work->doubled[triangle] = doubled;
}

// With one side of each wall, a line where three walls meet is a border too.
typedef struct hb_mark_seam_step {
  hb_rings rings;
  const uint8_t *doubled;
  uint8_t *on_border;
} hb_mark_seam_step;
HB_SHARED void hb_mark_seam(const hb_mark_seam_step *work, int64_t point) {
  work->on_border[point] = hb_ring_is_open(&work->rings, work->doubled, point);
}

// Gives a whole number, so that the sum is the same in any order.
typedef hb_crossings hb_sample_extent_step;
HB_SHARED hb_tally hb_sample_extent(const hb_crossings *work, int64_t sample) {
  float at[3];
  for (int corner = 0; corner < 3; ++corner) {
    const int32_t point = hb_ring_point(&work->rings, 3 * sample * work->stride + corner);
    at[corner] = hb_point_at(work->rings.mesh.points, point)[work->axis];
  }
  const float extent = hb_most_of(at[0], at[1], at[2]) - hb_least_of(at[0], at[1], at[2]);
  return hb_tally_of(floor(extent / work->unit), 0);
}

HB_SHARED int32_t hb_home_of(const hb_span *span) {
  return span->wide ? HB_HOME_WIDE
                    : (int32_t)((span->key << 3 | (uint32_t)hb_span_shape(span)) & INT32_MAX);
}

// Gives the number of a wide triangle's cells. One with too many is left out.
typedef hb_crossings hb_survey_triangle_step;
HB_SHARED hb_tally hb_survey_triangle(const hb_crossings *work, int64_t triangle) {
  if (hb_is_doubled(work, triangle)) {
    work->homes[triangle] = HB_HOME_NONE;
    return hb_tally_of(0, 0);
  }
  const hb_face face = hb_triangle_face(work, triangle);
  const hb_span span = hb_span_of(&work->cells, &face, hb_group_of(work, face.points[0]));
  work->homes[triangle] = hb_home_of(&span);
  double count = 0;
  if (span.wide) {
    count = fmin((span.more[0] + 1.0) * (span.more[1] + 1.0) * (span.more[2] + 1.0), 2e9);
    if (count > work->most_cells) {
      return hb_tally_of(count, count);
    }
  }
  const uint8_t *border = work->on_border;
  hb_enter_face(&work->cells, &face, &span,
                (border[face.points[0]] | border[face.points[1]] | border[face.points[2]]) != 0);
  return hb_tally_of(count, count);
}

HB_SHARED bool hb_is_wanted(const hb_crossings *work, uint32_t key) {
  return (hb_peek(hb_cell_slot(&work->cells, key)) >> HB_CELL_WANTED & 1) != 0;
}

HB_SHARED void hb_want_cell(const hb_crossings *work, uint32_t key) {
  const hb_cells *cells = &work->cells;
  if ((hb_set_bits(hb_cell_slot(cells, key), 1 << HB_CELL_WANTED) >> HB_CELL_WANTED & 1) == 0) {
    work->lists[key & cells->mask] = hb_take_ticket(&work->counts[HB_COUNT_LISTS]);
    for (int corner = 1; corner < 8; ++corner) {
      (void)hb_set_bits(hb_cell_slot(cells, key - hb_block_offset(corner)),
                        1 << (HB_CELL_WANTED + corner));
    }
  }
}

typedef hb_crossings hb_want_unproven_step;
HB_SHARED void hb_want_unproven(const hb_crossings *work, int64_t slot) {
  if (!hb_cell_is_proven(&work->cells, (uint32_t)slot)) {
    hb_want_cell(work, (uint32_t)slot);
  }
}

// Triangles that meet beyond a shared point also meet right beside it, in its cell.
typedef hb_crossings hb_search_point_step;
HB_SHARED void hb_search_point(const hb_crossings *work, int64_t point) {
  const float *at = hb_point_at(work->rings.mesh.points, point);
  const hb_cells *cells = &work->cells;
  if (hb_is_wanted(work, hb_cell_key(hb_steps_to(cells, at, 0) >> HB_CELL_BITS,
                                     hb_steps_to(cells, at, 1) >> HB_CELL_BITS,
                                     hb_steps_to(cells, at, 2) >> HB_CELL_BITS,
                                     hb_group_of(work, (int32_t)point)))) {
    hb_search_ring(work, (int32_t)point);
  }
}

// In a later search, this takes the place of the steps so far.
typedef hb_crossings hb_follow_move_step;
HB_SHARED void hb_follow_move(const hb_crossings *work, int64_t item) {
  const hb_rings *rings = &work->rings;
  const int32_t point = work->moved[item];
  for (int32_t at = rings->first[point]; at < rings->first[point + 1]; ++at) {
    const int32_t triangle = rings->corners[at] / 3;
    if (hb_is_doubled(work, triangle)) {
      continue;
    }
    const hb_face face = hb_triangle_face(work, triangle);
    const hb_span span = hb_span_of(&work->cells, &face, hb_group_of(work, point));
    hb_poke(&work->homes[triangle], hb_home_of(&span));
    HB_EACH_CELL(span, x, y, z) { hb_want_cell(work, span.key + hb_cell_key(x, y, z, 0)); }
    HB_AS_VECTORS
    for (int corner = 0; corner < 3; ++corner) {
      if (hb_stamp(&work->checked_in[face.points[corner]], work->round)) {
        hb_search_ring(work, face.points[corner]);
      }
    }
  }
}

// A bit for each wanted cell of the triangle's block. A wide one has to be looked at.
HB_SHARED uint32_t hb_wanted_corners(const hb_crossings *work, int32_t home) {
  const uint32_t spanned = (uint32_t)(0xFF5533110F050301U >> 8 * (home & 7)) & 255;
  return home < 0 ? home == HB_HOME_WIDE
                  : (uint32_t)*hb_cell_slot(&work->cells, (uint32_t)home >> 3) >> HB_CELL_WANTED &
                        spanned;
}

HB_SHARED int32_t hb_list_of(const hb_crossings *work, uint32_t key) {
  return work->lists[key & work->cells.mask];
}

HB_SHARED void hb_describe_face(const hb_crossings *work, const hb_face *face, const hb_span *span,
                                uint32_t row[HB_LIST_END]) {
  bool fresh = work->round == 1;
  HB_UNROLL
  for (int i = 0; i < 3; ++i) {
    fresh = fresh || work->moved_in[face->points[i]] == work->round;
    row[HB_LIST_POINTS + i] = (uint32_t)face->points[i];
    row[HB_LIST_LOWS + i] = 0;
    row[HB_LIST_HIGHS + i] = HB_EACH_EXTENT << 9;
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      int32_t along[3];
      HB_UNROLL
      for (int corner = 0; corner < 3; ++corner) {
        along[corner] = span->steps[axis][corner] + (i - 1) * span->steps[(axis + 1) % 3][corner];
      }
      const int32_t least = HB_MIN(along[0], HB_MIN(along[1], along[2]));
      const int32_t most = HB_MAX(along[0], HB_MAX(along[1], along[2])) + 2 * HB_STEP_SLACK;
      row[HB_LIST_LOWS + i] |= ((uint32_t)least >> 2 & 511) << 10 * axis;
      row[HB_LIST_HIGHS + i] |= ((uint32_t)most >> 2 & 511) << 10 * axis;
    }
  }
  row[HB_LIST_HIGHS] |= (span->wide ? HB_LISTED_WIDE : 0) | (fresh ? HB_LISTED_FRESH : 0);
}

// Counts the triangle into its list, or once the lists have their places, writes it there.
HB_SHARED void hb_list_row(const hb_crossings *work, uint32_t key, const uint32_t *row) {
  const int32_t list = hb_list_of(work, key);
  if (row == NULL) {
    (void)hb_take_ticket(&work->first[list]);
    return;
  }
  const int32_t entry = work->first[list] + hb_take_ticket(&work->filled[list]);
  HB_UNROLL
  for (int column = 0; column < HB_LIST_END; ++column) {
    work->columns[column][entry] = row[column];
  }
  work->columns[HB_LIST_END][entry] = (uint32_t)work->first[list + 1];
}

HB_SHARED void hb_list_triangle(const hb_crossings *work, int64_t triangle, bool writing) {
  const int32_t home = work->homes[triangle];
  uint32_t corners = hb_wanted_corners(work, home);
  if (corners == 0) {
    return;
  }
  uint32_t row[HB_LIST_END];
  if (writing || home == HB_HOME_WIDE) {
    const hb_face face = hb_triangle_face(work, triangle);
    const hb_span span = hb_span_of(&work->cells, &face, hb_group_of(work, face.points[0]));
    if (writing) {
      hb_describe_face(work, &face, &span, row);
    }
    if (span.wide) {
      HB_EACH_CELL(span, x, y, z) {
        if (hb_is_wanted(work, span.key + hb_cell_key(x, y, z, 0))) {
          hb_list_row(work, span.key + hb_cell_key(x, y, z, 0), writing ? row : NULL);
        }
      }
      return;
    }
  }
  for (; corners != 0; corners &= corners - 1) {
    hb_list_row(work, ((uint32_t)home >> 3) + hb_block_offset(hb_lowest_bit(corners)),
                writing ? row : NULL);
  }
}

typedef hb_crossings hb_count_listed_step;
HB_SHARED void hb_count_listed(const hb_crossings *work, int64_t triangle) {
  hb_list_triangle(work, triangle, false);
}

typedef hb_crossings hb_write_listed_step;
HB_SHARED void hb_write_listed(const hb_crossings *work, int64_t triangle) {
  hb_list_triangle(work, triangle, true);
}

// A bit for each of a batch of entries that may clash with `own`.
HB_SHARED uint32_t hb_sift_batch(const hb_crossings *work, const uint32_t own[HB_LIST_END],
                                 int64_t first) {
  uint32_t *const *columns = work->columns;
  uint32_t near = 0;
  HB_AS_VECTORS
  for (int lane = 0; lane < HB_SIFT_BATCH; ++lane) {
    uint32_t signs = 0;
    uint32_t shared = 0;
    HB_UNROLL
    for (int i = 0; i < 3; ++i) {
      const uint32_t point = columns[HB_LIST_POINTS + i][first + lane];
      signs |= (own[HB_LIST_HIGHS + i] - columns[HB_LIST_LOWS + i][first + lane]) |
               (columns[HB_LIST_HIGHS + i][first + lane] - own[HB_LIST_LOWS + i]);
      shared |= (point == own[HB_LIST_POINTS]) | (point == own[HB_LIST_POINTS + 1]) |
                (point == own[HB_LIST_POINTS + 2]);
    }
    const uint32_t flags = own[HB_LIST_HIGHS] | columns[HB_LIST_HIGHS][first + lane];
    const uint32_t overlap = ((signs & HB_EACH_EXTENT << 8) == 0) | flags >> 30;
    near |= (overlap & flags >> 31 & ~shared) << lane;
  }
  return near;
}

typedef hb_crossings hb_search_entry_step;
HB_SHARED void hb_search_entry(const hb_crossings *work, int64_t entry) {
  uint32_t own[HB_LIST_END];
  HB_UNROLL
  for (int column = 0; column < HB_LIST_END; ++column) {
    own[column] = work->columns[column][entry];
  }
  const int64_t end = work->columns[HB_LIST_END][entry];
  for (int64_t first = entry + 1; first < end; first += HB_SIFT_BATCH) {
    uint32_t near =
        hb_sift_batch(work, own, first) & ((1U << HB_MIN(end - first, HB_SIFT_BATCH)) - 1);
    for (; near != 0; near &= near - 1) {
      int32_t pair[2][3];
      HB_UNROLL
      for (int i = 0; i < 3; ++i) {
        pair[0][i] = (int32_t)own[HB_LIST_POINTS + i];
        pair[1][i] = (int32_t)work->columns[HB_LIST_POINTS + i][first + hb_lowest_bit(near)];
      }
      if (hb_group_of(work, pair[0][0]) == hb_group_of(work, pair[1][0])) {
        hb_judge_pair(work, pair[0], pair[1]);
      }
    }
  }
}

#define HB_SEARCH_FOLDS(X) X(hb_sample_extent) X(hb_survey_triangle)
HB_SEARCH_FOLDS(HB_DECLARE_FOLD)

#define HB_SEARCH_STEPS(X)                                                                         \
  X(hb_find_double)                                                                                \
  X(hb_mark_seam)                                                                                  \
  X(hb_want_unproven)                                                                              \
  X(hb_search_point) X(hb_follow_move) X(hb_count_listed) X(hb_write_listed) X(hb_search_entry)
HB_SEARCH_STEPS(HB_DECLARE_MAP)

#endif
