// The raster's survey on the CPU, shared out by rows of tiles.
#include "outputs/survey.h"

#include <string.h>

typedef struct surveying {
  const hb_shape *shape;
  hb_offset_range *ranges;
} surveying;

#define TILE_ROWS (HB_TILE * HB_TILE)

HB_SHARED int64_t row_start(const hb_lattice *lattice, int64_t first, int row) {
  return first + hb_lattice_index(lattice, 0, row % HB_TILE, row / HB_TILE);
}

// Rows are gathered first, so that the loops over them vectorise.
HB_SHARED hb_offset_range range_of(const hb_lattice *lattice, int64_t first) {
  hb_offset_range range = hb_no_offsets();
  int32_t tissue[TILE_ROWS * HB_TILE]; // all ones or all zeros
  hb_element elements[TILE_ROWS * HB_TILE];
  for (int row = 0; row < TILE_ROWS; ++row) {
    memcpy(elements + HB_TILE * row, lattice->elements + row_start(lattice, first, row),
           HB_TILE * sizeof *elements);
  }
  int32_t any = 0;
  for (int i = 0; i < TILE_ROWS * HB_TILE; ++i) {
    tissue[i] = -(int32_t)hb_is_tissue(elements[i]);
    any |= tissue[i];
    range.carved |= (elements[i] & HB_MATERIAL_BITS) == HB_CARVED;
  }
  for (int axis = 0; axis < 3 && any != 0; ++axis) {
    int32_t offsets[TILE_ROWS * HB_TILE];
    for (int row = 0; row < TILE_ROWS; ++row) {
      const int64_t start = row_start(lattice, first, row);
      for (int x = 0; x < HB_TILE; ++x) {
        offsets[HB_TILE * row + x] = hb_lattice_offset(lattice, axis, start + x);
      }
    }
    int32_t least = INT32_MAX;
    int32_t most = INT32_MIN;
    for (int i = 0; i < TILE_ROWS * HB_TILE; ++i) {
      const int32_t low = (offsets[i] & tissue[i]) | (INT32_MAX & ~tissue[i]);
      const int32_t high = (offsets[i] & tissue[i]) | (INT32_MIN & ~tissue[i]);
      least = HB_MIN(least, low);
      most = HB_MAX(most, high);
    }
    range.least[axis] = least;
    range.most[axis] = most;
  }
  return range;
}

static hb_offset_range range_of_corners(const hb_shape *shape, int64_t first) {
  hb_offset_range range = hb_no_offsets();
  for (int i = 0; i < TILE_ROWS * HB_TILE; ++i) {
    hb_widen_by_corners(shape, row_start(&shape->lattice, first, i / HB_TILE) + i % HB_TILE,
                        &range);
  }
  return range;
}

HB_SHARED void survey_tiles(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const surveying *work = data;
  const hb_lattice lattice = work->shape->lattice;
  const hb_box tiles = hb_box_of(lattice.tiles);
  for (int64_t number = begin; number < end; ++number) {
    int tile[3];
    hb_box_voxel(&tiles, number, tile);
    const int64_t first = HB_TILE * hb_lattice_index(&lattice, tile[0], tile[1], tile[2]);
    work->ranges[number] = hb_has_corners(work->shape) ? range_of_corners(work->shape, first)
                                                       : range_of(&lattice, first);
  }
}
HB_DEFINE_VECTORISED(survey_tiles)

hb_status hb_survey_cpu(hb_context *context, const hb_raster *raster, hb_offset_range *ranges,
                        hb_survey *survey) {
  const hb_box tiles = hb_box_of(raster->shape.lattice.tiles);
  surveying work = {&raster->shape, ranges};
  HB_TRY(hb_parallel(context, hb_box_voxels(&tiles), tiles.to[0],
                     HB_VECTORISED(context, survey_tiles), &work));
  const hb_box patches = hb_box_of(raster->patches);
  for (int64_t number = 0; number < hb_box_voxels(&patches); ++number) {
    hb_survey_patch(raster, ranges, number, survey);
  }
  return HB_OK;
}
