// Stacks pictures of regions. Each voxel near a picture's marked pixels takes the nearest of them,
// which is a plain copy where the pictures form a grid.
#include "hauberk/reorient.h"
#include "math/geometry.h"
#include "planes/layers.h"
#include "planes/slabs.h"

#include <string.h>

// The share of a pixel by which rounded positions may differ.
static const double slack = 0.2;

typedef struct stacking {
  const hb_pictures *pictures;
  hb_grid sheet; // of one picture, whose third index is the depth in millimetres
  hb_grid grid;
  hb_strokes strokes;
} stacking;

static hb_status check_pictures(hb_context *context, const hb_pictures *pictures, int regions) {
  if (pictures == NULL || pictures->list == NULL || pictures->pixels == NULL ||
      pictures->count < 1 || (pictures->bits != 1 && pictures->bits != 8 && pictures->bits != 16) ||
      (pictures->value_region == NULL && pictures->least < 1)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "there must be pictures of 1, 8 or 16 bits, and a rule for their values");
  }
  for (int value = 0; pictures->value_region != NULL && value < 1 << pictures->bits; ++value) {
    if (pictures->value_region[value] >= regions) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "a value's region is not in the list");
    }
  }
  for (const hb_placed_picture *one = pictures->list; one < pictures->list + pictures->count;
       ++one) {
    if (one->first_bit < 0 || one->first_bit % pictures->bits != 0 ||
        (pictures->value_region == NULL && (one->region < 0 || one->region >= regions))) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "a picture's region or first bit is wrong");
    }
    if (!isfinite(hb_squared_length_d(one->position))) {
      return HB_FAIL(context, HB_ERROR_DATA, "a picture's position is not finite");
    }
  }
  return HB_OK;
}

static hb_grid sheet_of(const hb_pictures *pictures, double normal[3]) {
  hb_grid sheet = hb_grid_make(pictures->size[0], pictures->size[1], 1);
  hb_cross_d(pictures->axes[0], pictures->axes[1], normal);
  const double length = hb_length_d(normal);
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 2; ++axis) {
      sheet.spacing[axis] = pictures->spacing[axis];
      sheet.direction[3 * row + axis] =
          pictures->axes[axis][row] / hb_length_d(pictures->axes[axis]);
    }
    sheet.direction[3 * row + 2] = normal[row] /= length;
  }
  return sheet;
}

static hb_status choose_grid(hb_context *context, const hb_plane_stack *stack,
                             const hb_backdrop *scan, stacking *work) {
  const hb_pictures *pictures = work->pictures;
  hb_grid grid = work->sheet;
  memcpy(grid.origin, pictures->list[stack->slabs[0].first->number].position, sizeof grid.origin);
  bool is_regular = hb_slabs_are_even(stack, &grid.spacing[2]);
  const hb_plane_slab *last = &stack->slabs[stack->count - 1];
  double least[3] = {0, 0, ceil((stack->slabs[0].low - stack->slabs[0].depth) / grid.spacing[2])};
  double most[3] = {0, 0, floor((last->high - stack->slabs[0].depth) / grid.spacing[2])};
  for (int64_t number = 0; number < pictures->count; ++number) {
    double index[3];
    hb_grid_to_index(&grid, pictures->list[number].position, index);
    for (int axis = 0; axis < 2; ++axis) {
      is_regular = is_regular && fabs(index[axis] - round(index[axis])) <= slack;
      least[axis] = HB_MIN(least[axis], round(index[axis]));
      most[axis] = HB_MAX(most[axis], round(index[axis]));
    }
  }
  work->grid = grid;
  hb_grid_to_point(&grid, least, work->grid.origin);
  double size[3];
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = most[axis] - least[axis] + (double)grid.size[axis];
  }
  HB_TRY(hb_size_canvas(context, size, (double)pictures->count * (double)hb_grid_voxels(&grid),
                        &work->grid));
  if (scan != NULL && (!is_regular || hb_grid_is_within(&work->grid, &scan->grid))) {
    work->grid = scan->grid;
  }
  return HB_OK;
}

// Or -1.
static int region_at(const hb_pictures *pictures, const hb_placed_picture *picture, int64_t pixel) {
  const int64_t bit = picture->first_bit + pixel * pictures->bits;
  const uint8_t *byte = (const uint8_t *)pictures->pixels + (bit >> 3);
  uint16_t value = pictures->bits == 1 ? *byte >> (bit & 7) & 1 : *byte;
  if (pictures->bits == 16) {
    memcpy(&value, byte, sizeof value);
  }
  return pictures->value_region != NULL ? pictures->value_region[value]
         : value >= pictures->least     ? picture->region
                                        : -1;
}

// The first and last columns and rows that may hold a region; false if none does.
static bool find_marks(const hb_pictures *pictures, const hb_placed_picture *picture,
                       int64_t box[2][2]) {
  const int64_t width = pictures->size[0];
  const bool zero_counts = pictures->value_region != NULL && pictures->value_region[0] >= 0;
  const uint8_t *bytes = pictures->pixels;
  box[0][0] = box[0][1] = INT64_MAX;
  box[1][0] = box[1][1] = -1;
  for (int64_t row = 0; row < pictures->size[1]; ++row) {
    const int64_t start = picture->first_bit + row * width * pictures->bits;
    int64_t first = start / 8;
    int64_t last = (start + width * pictures->bits - 1) / 8;
    while (!zero_counts && first <= last && bytes[first] == 0) {
      ++first;
    }
    while (!zero_counts && first <= last && bytes[last] == 0) {
      --last;
    }
    if (first <= last) {
      box[0][0] = HB_MIN(box[0][0], HB_MAX((8 * first - start) / pictures->bits, 0));
      box[1][0] = HB_MAX(box[1][0], HB_MIN((8 * last + 7 - start) / pictures->bits, width - 1));
      box[0][1] = HB_MIN(box[0][1], row);
      box[1][1] = row;
    }
  }
  return box[1][1] >= 0;
}

// The voxels whose centres may lie in a box of the sheet's indices.
static void find_voxels(const hb_grid *sheet, double box[2][3], const hb_grid *grid,
                        int64_t range[2][3]) {
  const hb_affine map = hb_affine_between(sheet, grid);
  for (int axis = 0; axis < 3; ++axis) {
    double least = map.offset[axis];
    double most = least;
    for (int own = 0; own < 3; ++own) {
      least += fmin(map.linear[axis][own] * box[0][own], map.linear[axis][own] * box[1][own]);
      most += fmax(map.linear[axis][own] * box[0][own], map.linear[axis][own] * box[1][own]);
    }
    range[0][axis] = (int64_t)HB_CLAMP(ceil(least), 0, (double)grid->size[axis]);
    range[1][axis] = (int64_t)HB_CLAMP(floor(most) + 1, 0, (double)grid->size[axis]);
  }
}

static hb_status draw_picture(hb_context *context, stacking *work, const hb_plane_slab *slab,
                              const hb_drawing *drawing) {
  const hb_pictures *pictures = work->pictures;
  const hb_placed_picture *picture = &pictures->list[drawing->number];
  int64_t marks[2][2];
  if (!find_marks(pictures, picture, marks)) {
    return HB_OK;
  }
  hb_grid sheet = work->sheet;
  memcpy(sheet.origin, picture->position, sizeof sheet.origin);
  const double depth = drawing->depth + hb_depth_bias(&work->grid);
  double box[2][3] = {{(double)marks[0][0] - 0.5, (double)marks[0][1] - 0.5, slab->low - depth},
                      {(double)marks[1][0] + 0.5, (double)marks[1][1] + 0.5, slab->high - depth}};
  int64_t range[2][3];
  find_voxels(&sheet, box, &work->grid, range);
  const hb_affine map = hb_affine_between(&work->grid, &sheet);
  const int64_t *size = work->grid.size;
  for (int64_t z = range[0][2]; z < range[1][2]; ++z) {
    for (int64_t y = range[0][1]; y < range[1][1]; ++y) {
      hb_stroke stroke = {0, 1, 0, -1};
      for (int64_t x = range[0][0]; x <= range[1][0]; ++x) {
        double at[3];
        hb_affine_point(&map, (const double[3]){(double)x, (double)y, (double)z}, at);
        bool is_in = x < range[1][0];
        for (int axis = 0; axis < 3; ++axis) {
          is_in = is_in && at[axis] >= box[0][axis] && at[axis] < box[1][axis];
        }
        const int region =
            is_in ? region_at(pictures, picture,
                              (int64_t)(at[0] - box[0][0]) + marks[0][0] +
                                  ((int64_t)(at[1] - box[0][1]) + marks[0][1]) * pictures->size[0])
                  : -1;
        if (region != stroke.region) {
          if (stroke.region >= 0) {
            HB_TRY(hb_add_stroke(context, &work->strokes, stroke));
          }
          stroke = (hb_stroke){x + size[0] * (y + size[1] * z), 1, 0, region};
        }
        ++stroke.length;
      }
    }
  }
  return HB_OK;
}

static hb_status stack_pictures(hb_context *context, const hb_pictures *pictures,
                                const hb_backdrop *scan, hb_region *regions, int region_count,
                                hb_layers *layers) {
  HB_TRY(hb_begin_regions(context, scan, regions, region_count, layers));
  HB_TRY(check_pictures(context, pictures, region_count));
  hb_plane_stack stack;
  stacking work = {.pictures = pictures, .sheet = sheet_of(pictures, stack.normal)};
  HB_TRY(hb_grid_check(context, &work.sheet));
  hb_drawing *drawings = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, drawings, pictures->count);
  for (int64_t number = 0; number < pictures->count; ++number) {
    const hb_placed_picture *picture = &pictures->list[number];
    drawings[number] =
        (hb_drawing){hb_dot_d(picture->position, stack.normal), picture->thickness, number};
  }
  const double pixel = HB_MIN(pictures->spacing[0], pictures->spacing[1]);
  HB_TRY(hb_find_planes(context, drawings, pictures->count, HB_MIN(slack * pixel, 0.02), &stack));
  HB_TRY(hb_find_slabs(context, scan, &(hb_step_hints){.stated = pictures->step}, &stack));
  HB_TRY(choose_grid(context, &stack, scan, &work));
  for (int64_t at = 0; at < stack.count; ++at) {
    const hb_plane_slab *slab = &stack.slabs[at];
    for (const hb_drawing *drawing = slab->first; drawing < slab->end; ++drawing) {
      HB_TRY(draw_picture(context, &work, slab, drawing));
    }
    HB_TRY(hb_progress(context, (double)at / (double)stack.count));
  }
  return hb_pack_layers(context, &work.grid, &work.strokes, regions, region_count, layers);
}

hb_status hb_stack_pictures(hb_context *context, const hb_pictures *pictures,
                            const hb_backdrop *scan, hb_region *regions, int region_count,
                            hb_layers *layers) {
  return HB_CALL(context, stack_pictures(context, pictures, scan, regions, region_count, layers));
}
