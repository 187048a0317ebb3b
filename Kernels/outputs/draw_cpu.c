// The raster's drawing on the CPU, shared out by patches. A row of a patch's cells fills the lanes.
#include "outputs/lanes.h"
#include "outputs/patch.h"

#include <string.h>

// Most patches are passed over, and a run of them shares its cache lines.
#define PATCHES_PER_TURN 16

// A cell with no more voxels than this along any side of its box stays in its lane.
#define SMALL_SIDE 3

static_assert(HB_CAST_LANES == HB_TILE, "a lane for each cell of a row");

typedef struct drawing {
  hb_raster raster;
  hb_box clip;
} drawing;

typedef struct open_patch {
  int place[3];
  hb_setting setting;
  float first_centre[3];
  hb_vertices vertices;
  hb_claim_queue queue;
} open_patch;

HB_SHARED void read_run(const hb_raster *raster, const int32_t offset[3], int64_t index, int vertex,
                        int count, hb_vertices *restrict vertices) {
  HB_AS_VECTORS
  for (int x = 0; x < count; ++x) {
    float move[3];
    vertices->flags[vertex + x] = (uint16_t)hb_read_vertex(raster, index + x, offset, move);
    HB_TO_LANE(vertices->moves, vertex + x, move);
  }
}

HB_SHARED void read_vertices(const hb_raster *raster, const int32_t offset[3], open_patch *patch) {
  const hb_lattice *lattice = &raster->shape.lattice;
  hb_box window;
  hb_patch_cell(patch->place, 0, window.from);
  for (int axis = 0; axis < 3; ++axis) {
    window.to[axis] = window.from[axis] + HB_PATCH_SIDE;
  }
  const hb_box elements = hb_box_of(lattice->size);
  const hb_box read = hb_box_overlap(&window, &elements);
  if (hb_box_voxels(&read) != HB_PATCH_VERTICES) {
    memset(&patch->vertices, 0, sizeof patch->vertices);
  }
  int at[3] = {read.from[0], 0, 0};
  for (at[2] = read.from[2]; at[2] < read.to[2]; ++at[2]) {
    for (at[1] = read.from[1]; at[1] < read.to[1]; ++at[1]) {
      const int64_t index = hb_element_at(lattice, at);
      const int vertex = (int)hb_box_index(&window, at);
      if (hb_box_size(&read, 0) == HB_PATCH_SIDE) { // as two whole vectors
        hb_fetch_element(lattice, HB_MIN(index + 3 * HB_TILE, lattice->count - 1));
        read_run(raster, offset, index, vertex, HB_CAST_LANES, &patch->vertices);
        read_run(raster, offset, index + 1, vertex + 1, HB_CAST_LANES, &patch->vertices);
      } else {
        read_run(raster, offset, index, vertex, hb_box_size(&read, 0), &patch->vertices);
      }
    }
  }
}

typedef struct lane_boxes {
  int from[3][HB_CAST_LANES];
  int size[3][HB_CAST_LANES]; // 0 along x for a lane with nothing to draw
} lane_boxes;

// Bit 3 (3 z + y) + x for each voxel of a small box that its hexahedron may cover.
HB_SHARED void aim_lanes(const hb_lanes *lanes, const lane_boxes *boxes, int near[HB_CAST_LANES]) {
  int most[3] = {0, 0, 0};
  HB_FOR_LANES(lane) {
    near[lane] = 0;
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      most[axis] = HB_MAX(most[axis], boxes->size[axis][lane]);
    }
  }
  const hb_box steps = hb_box_of(most);
  HB_EACH_VOXEL(step, steps) {
    const int bit = 1 << (step[0] + SMALL_SIDE * (step[1] + SMALL_SIDE * step[2]));
    HB_FOR_LANES(lane) {
      hb_mould mould;
      hb_get_mould(lanes, lane, &mould);
      float place[3];
      int within = 1;
      HB_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        place[axis] = (float)(boxes->from[axis][lane] + step[axis]);
        within &= step[axis] < boxes->size[axis][lane];
      }
      float target[3];
      near[lane] |= bit & -(within & hb_aim(&mould, place, target));
    }
  }
}

// Gives each lane the next of those voxels, and tells whether any had one.
HB_SHARED bool deal_voxels(const lane_boxes *boxes, int near[HB_CAST_LANES], hb_lanes *lanes) {
  const int x_is_1 = 0222222222; // in octal, so a digit for each row
  const int y_is_1 = 0070070070;
  const int z_is_1 = 0000777000;
  int any = 0;
  HB_FOR_LANES(lane) {
    const int bit = near[lane] & -near[lane];
    const int step[3] = {((bit & x_is_1) != 0) + 2 * ((bit & x_is_1 << 1) != 0),
                         ((bit & y_is_1) != 0) + 2 * ((bit & y_is_1 << 3) != 0),
                         ((bit & z_is_1) != 0) + 2 * ((bit & z_is_1 << 9) != 0)};
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      lanes->at[axis][lane] = boxes->from[axis][lane] + step[axis];
    }
    lanes->verdicts[lane] = bit != 0 ? HB_UNSURE : HB_MISSED;
    near[lane] ^= bit;
    any |= bit;
  }
  return any != 0;
}

// Gives whether any box is not small.
HB_SHARED bool make_moulds(const open_patch *patch, const hb_box *clip, int row,
                           const int sorts[HB_CAST_LANES], hb_lanes *restrict lanes,
                           lane_boxes *restrict boxes) {
  int longest = 0;
  HB_FOR_LANES(lane) {
    const int steps[3] = {lane, row % HB_TILE, row / HB_TILE};
    float map[8][3];
    hb_mould mould;
    const hb_box box = hb_start_cell_mould(&patch->vertices, &patch->setting, patch->first_centre,
                                           steps, clip, map, &mould);
    hb_finish_mould(map, &mould);
    hb_set_mould(lanes, lane, &mould);
    const int thinnest =
        HB_MIN(HB_MIN(hb_box_size(&box, 0), hb_box_size(&box, 1)), hb_box_size(&box, 2));
    const int drawn = (sorts[lane] == HB_WHOLE_CELL) & (thinnest > 0);
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      boxes->from[axis][lane] = box.from[axis] & -drawn;
      boxes->size[axis][lane] = hb_box_size(&box, axis) & -drawn;
      longest = HB_MAX(longest, boxes->size[axis][lane]);
    }
  }
  return longest > SMALL_SIDE;
}

// Takes a cell out of its lane if it is not small, and draws it alone.
HB_SHARED void draw_if_large(const hb_raster *raster, const hb_setting *setting,
                             const hb_solid *solid, const hb_lanes *lanes, int lane,
                             lane_boxes *boxes) {
  if (HB_MAX(HB_MAX(boxes->size[0][lane], boxes->size[1][lane]), boxes->size[2][lane]) <=
      SMALL_SIDE) {
    return;
  }
  hb_box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.from[axis] = boxes->from[axis][lane];
    box.to[axis] = box.from[axis] + boxes->size[axis][lane];
    boxes->size[axis][lane] = 0;
  }
  hb_mould mould;
  hb_get_mould(lanes, lane, &mould);
  hb_cast_in_lanes(raster, setting, solid, &mould, &box, HB_SCANNED);
}

HB_SHARED void draw_whole_cells(const drawing *work, open_patch *patch, int row,
                                const int sorts[HB_CAST_LANES]) {
  const hb_raster *raster = &work->raster;
  const bool coarse = hb_has_owners(&raster->shape.owners);
  hb_lanes lanes;
  lane_boxes boxes;
  hb_solid solids[HB_CAST_LANES];
  const bool has_large = make_moulds(patch, &work->clip, row, sorts, &lanes, &boxes);
  for (int lane = 0; (coarse || has_large) && lane < HB_CAST_LANES; ++lane) {
    if (boxes.size[0][lane] > 0) {
      solids[lane] = hb_whole_solid(raster, coarse, patch->place, HB_TILE * row + lane);
      draw_if_large(raster, &patch->setting, &solids[lane], &lanes, lane, &boxes);
    }
  }
  int near[HB_CAST_LANES];
  aim_lanes(&lanes, &boxes, near);
  while (deal_voxels(&boxes, near, &lanes)) {
    hb_solve_lanes(&lanes, &patch->setting, raster->fraction_bits);
    hb_queue_claims(raster, &patch->setting, coarse ? solids : NULL, 1, HB_SCANNED, &lanes,
                    &patch->queue);
  }
}

HB_SHARED void draw_cells(const drawing *work, const hb_patch_bounds *bounds, open_patch *patch) {
  const hb_raster *raster = &work->raster;
  patch->setting = hb_patch_setting(raster, patch->place, bounds->offset, patch->first_centre);
  read_vertices(raster, bounds->offset, patch);
  for (int row = 0; row < HB_TILE * HB_TILE; ++row) {
    const int vertex = hb_cell_vertex(HB_TILE * row);
    int sorts[HB_CAST_LANES];
    int any = 0;
    HB_FOR_LANES(lane) {
      sorts[lane] = hb_sort_cell(&patch->vertices, vertex + lane, bounds->spread);
      any |= sorts[lane];
    }
    if ((any & HB_WHOLE_CELL) != 0) {
      draw_whole_cells(work, patch, row, sorts);
    }
    for (int lane = 0; (any & HB_CELL_OF_GROUPS) != 0 && lane < HB_CAST_LANES; ++lane) {
      if (sorts[lane] == HB_CELL_OF_GROUPS) {
        hb_draw_groups(raster, hb_has_owners(&raster->shape.owners), patch->place,
                       HB_TILE * row + lane, &work->clip);
      }
    }
  }
}

HB_SHARED void draw_patches(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const drawing work = *(const drawing *)data;
  const hb_box patches = hb_box_of(work.raster.patches);
  open_patch patch;
  patch.queue.count = 0;
  for (int64_t number = begin; number < end; ++number) {
    if (!hb_patch_reaches(&work.raster, number, &work.clip)) {
      continue;
    }
    hb_box_voxel(&patches, number, patch.place);
    if (!hb_has_corners(&work.raster.shape)) {
      const hb_patch_bounds bounds = work.raster.patch_bounds[number];
      draw_cells(&work, &bounds, &patch);
      continue;
    }
    for (int element = 0; element < HB_PATCH_CELLS; ++element) {
      hb_draw_element(&work.raster, patch.place, element, &work.clip);
    }
  }
  hb_make_claims(&patch.queue);
}
HB_DEFINE_VECTORISED(draw_patches)

hb_status hb_draw_cpu(hb_context *context, const hb_raster *raster, const hb_box *clip) {
  const hb_box patches = hb_box_of(raster->patches);
  drawing work = {*raster, *clip};
  return hb_parallel(context, hb_box_voxels(&patches), PATCHES_PER_TURN,
                     HB_VECTORISED(context, draw_patches), &work);
}
