#define HB_MAP_GRAIN 8192

#include "mesh/search.h"

HB_SEARCH_FOLDS(HB_DEFINE_FOLD)
HB_SEARCH_STEPS(HB_DEFINE_MAP)

// A cell's side, in mean extents of a triangle. Larger cells have fewer proofs, and longer lists.
static const double cell_extents = 3.1;

#define SAMPLES 4096
#define MOST_SLOTS (1U << 28) // a home has room for no longer a key

#define OVER(name, count) HB_TRY(HB_MAP(context, work->rings.mesh.memory, name, count, work))

static hb_status clear(hb_context *context, const hb_crossings *work, void *words, int64_t count) {
  return hb_fill(context, words, work->rings.mesh.memory, 0, (size_t)count * sizeof(int32_t));
}

hb_status hb_read_count(hb_context *context, const hb_crossings *work, int which, int32_t *count) {
  return hb_copy(context, count, HB_MEMORY_HOST, work->counts + which, work->rings.mesh.memory,
                 sizeof *count);
}

static uint32_t slots_for(int64_t count, uint32_t most) {
  uint32_t slots = 64;
  while (slots < count && slots < most) {
    slots *= 2;
  }
  return slots;
}

// Cells are wide enough that a coordinate in steps keeps its last digit.
static hb_status size_cells(hb_context *context, double reach, hb_crossings *work) {
  const hb_mesh *mesh = &work->rings.mesh;
  const int64_t samples = HB_MIN(mesh->triangle_count, SAMPLES);
  work->stride = mesh->triangle_count / samples;
  work->unit = ldexp(fmax(reach, 1e-20), -26);
  double sides[3];
  for (work->axis = 0; work->axis < 3; ++work->axis) {
    hb_tally extents;
    HB_TRY(HB_FOLD(context, mesh->memory, hb_sample_extent, samples, work, &extents));
    sides[work->axis] = cell_extents * work->unit * extents.sum / (double)samples;
  }
  const double least = fmax(fmax(sides[0], fmax(sides[1], sides[2])) / 16, ldexp(work->unit, 11));
  for (int axis = 0; axis < 3; ++axis) {
    work->cells.steps_per_mm[axis] = (float)((1 << HB_CELL_BITS) / fmax(sides[axis], least));
  }
  return HB_OK;
}

// A few triangles far larger than the rest would fill too many cells, which then grow.
static hb_status survey(hb_context *context, hb_crossings *work) {
  const hb_mesh *mesh = &work->rings.mesh;
  const double room = fmin(8.0 * (double)mesh->triangle_count + 4096, 1e8);
  for (work->most_cells = 512;;) {
    hb_tally wide;
    HB_TRY(clear(context, work, work->cells.slots, work->most_slots));
    HB_TRY(HB_FOLD(context, mesh->memory, hb_survey_triangle, mesh->triangle_count, work, &wide));
    if (wide.sum > room) {
      for (int axis = 0; axis < 3; ++axis) {
        work->cells.steps_per_mm[axis] /= 2;
      }
    } else if (wide.most > work->most_cells) {
      work->most_cells = room;
    } else {
      return HB_OK;
    }
  }
}

static hb_status search_lists(hb_context *context, hb_crossings *work) {
  const hb_memory where = work->rings.mesh.memory;
  const int64_t triangles = work->rings.mesh.triangle_count;
  int32_t lists = 0;
  int32_t entries = 0;
  HB_TRY(hb_read_count(context, work, HB_COUNT_LISTS, &lists));
  if (lists > 0) {
    HB_SCRATCH(context, where, work->first, 2 * (int64_t)lists + 1);
    work->filled = work->first + lists + 1;
    HB_TRY(clear(context, work, work->first, 2 * (int64_t)lists + 1));
    OVER(hb_count_listed, triangles);
    HB_TRY(hb_scan(context, where, work->first, lists, &entries));
    const int64_t length = (int64_t)entries + HB_SIFT_BATCH;
    HB_SCRATCH(context, where, work->columns[0], HB_LIST_COLUMNS * length);
    for (int column = 1; column < HB_LIST_COLUMNS; ++column) {
      work->columns[column] = work->columns[column - 1] + length;
    }
    // A batch reads past the last entry, into lanes that it then ignores.
    for (int column = 0; column < HB_LIST_COLUMNS; ++column) {
      HB_TRY(hb_fill(context, work->columns[column] + entries, where, 0,
                     HB_SIFT_BATCH * sizeof(uint32_t)));
    }
    OVER(hb_write_listed, triangles);
    OVER(hb_search_entry, entries);
    hb_release(context, work->columns[0]);
    hb_release(context, work->first);
  }
  HB_TRY(hb_read_count(context, work, HB_COUNT_FOUND, &work->found_count));
  return clear(context, work, work->counts, HB_COUNTS);
}

hb_status hb_find_crossings(hb_context *context, double reach, hb_crossings *work) {
  const hb_mesh *mesh = &work->rings.mesh;
  const hb_memory where = mesh->memory;
  const int64_t points = mesh->point_count;
  if (work->rings.leaders != NULL) {
    HB_SCRATCH(context, where, work->doubled, mesh->triangle_count);
    OVER(hb_find_double, mesh->triangle_count);
  }
  if (work->on_border == NULL) {
    hb_mark_seam_step seams = {work->rings, work->doubled, NULL};
    HB_SCRATCH(context, where, seams.on_border, points);
    HB_TRY(HB_MAP(context, where, hb_mark_seam, points, &seams));
    work->on_border = seams.on_border;
  }
  work->round = 1;
  work->most_slots = slots_for(mesh->triangle_count, MOST_SLOTS);
  work->cells.mask = work->most_slots - 1;
  HB_SCRATCH(context, where, work->cells.slots, work->most_slots);
  HB_SCRATCH(context, where, work->lists, work->most_slots);
  HB_SCRATCH(context, where, work->homes, mesh->triangle_count);
  HB_SCRATCH(context, where, work->found, points);
  HB_SCRATCH(context, where, work->moved, points);
  HB_SCRATCH(context, where, work->counts, HB_COUNTS + 3 * points);
  HB_TRY(clear(context, work, work->counts, HB_COUNTS + 3 * points));
  work->found_in = work->counts + HB_COUNTS;
  work->moved_in = work->found_in + points;
  work->checked_in = work->moved_in + points;
  if (mesh->triangle_count == 0) {
    return HB_OK;
  }
  HB_TRY(size_cells(context, reach, work));
  HB_TRY(survey(context, work));
  OVER(hb_want_unproven, work->most_slots);
  OVER(hb_search_point, points);
  return search_lists(context, work);
}

hb_status hb_find_new_crossings(hb_context *context, hb_crossings *work, int32_t moved) {
  ++work->round;
  work->cells.mask = slots_for(65536 + 256 * (int64_t)moved, work->most_slots) - 1;
  HB_TRY(clear(context, work, work->cells.slots, (int64_t)work->cells.mask + 1));
  OVER(hb_follow_move, moved);
  return search_lists(context, work);
}
