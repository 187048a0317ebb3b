// Finds the planes of each region's contours and their slabs, and a grid if there is no scan.
#include "math/geometry.h"
#include "planes/scanline.h"

#include <string.h>

// In millimetres: how far rounding takes a point from its plane, and the most that a plane may be
// bent, and the farthest that a point may lie.
static const double rounding = 0.1;
static const double most_warp = 0.5;
static const double farthest = 1e7;

// A grid of the contours' own has at most so many pixels across, of at least this size.
enum { MOST_PIXELS = 768 };
static const double least_pixel = 1.0 / 16;

// The contours of one region.
typedef struct outline {
  hb_drawing *drawings;
  int64_t count;
  double area[3]; // along its normal
  hb_plane_stack stack;
} outline;

typedef struct filling {
  const hb_contour *contours;
  const hb_backdrop *scan;
  outline *outlines;
  int count;
} filling;

static hb_status check_contours(hb_context *context, const hb_contour *contours, int64_t count,
                                int regions) {
  if (contours == NULL || count < 1) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "there must be contours");
  }
  for (const hb_contour *contour = contours; contour < contours + count; ++contour) {
    if (contour->points == NULL || contour->point_count < 1 || contour->region < 0 ||
        contour->region >= regions) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "a contour needs points, and a listed region");
    }
    for (int64_t at = 0; at < 3 * contour->point_count; ++at) {
      if (!(fabs(contour->points[at]) < farthest)) {
        return HB_FAIL(context, HB_ERROR_DATA, "a contour has a point at %g mm",
                       contour->points[at]);
      }
    }
  }
  return HB_OK;
}

// Whichever way each triangle of its fan turns, as holes and islands may turn either way.
static void add_area(const hb_contour *contour, double area[3]) {
  for (int64_t point = 2; point < contour->point_count; ++point) {
    double sides[2][3];
    double triangle[3];
    for (int at = 0; at < 6; ++at) {
      sides[at / 3][at % 3] = contour->points[3 * (point - 1) + at] - contour->points[at % 3];
    }
    hb_cross_d(sides[0], sides[1], triangle);
    hb_add_scaled_d(area, triangle, hb_dot_d(area, triangle) < 0 ? -0.5 : 0.5);
  }
}

static hb_status sort_by_region(hb_context *context, filling *work, int64_t contour_count) {
  hb_drawing *drawings = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, drawings, contour_count);
  HB_SCRATCH(context, HB_MEMORY_HOST, work->outlines, work->count);
  memset(work->outlines, 0, (size_t)work->count * sizeof(outline));
  for (int64_t number = 0; number < contour_count; ++number) {
    ++work->outlines[work->contours[number].region].count;
  }
  for (outline *own = work->outlines; own < work->outlines + work->count; ++own) {
    own->drawings = drawings;
    drawings += own->count;
    own->count = 0;
  }
  for (int64_t number = 0; number < contour_count; ++number) {
    const hb_contour *contour = &work->contours[number];
    outline *own = &work->outlines[contour->region];
    own->drawings[own->count++] = (hb_drawing){0, contour->thickness, number};
    add_area(contour, own->area);
  }
  return HB_OK;
}

// Sets the contours' depths along a normal, and gives the farthest that a point is from its plane.
static double measure_along(const hb_contour *contours, outline *own, const double normal[3]) {
  double warp = 0;
  memcpy(own->stack.normal, normal, sizeof own->stack.normal);
  for (hb_drawing *drawing = own->drawings; drawing < own->drawings + own->count; ++drawing) {
    const hb_contour *contour = &contours[drawing->number];
    double least = INFINITY;
    double most = -INFINITY;
    for (int64_t point = 0; point < contour->point_count; ++point) {
      const double depth = hb_dot_d(contour->points + 3 * point, normal);
      least = HB_MIN(least, depth);
      most = HB_MAX(most, depth);
    }
    drawing->depth = (least + most) / 2;
    warp = HB_MAX(warp, (most - least) / 2);
  }
  return warp;
}

static void normalise(const double vector[3], double unit[3]) {
  int longest = 0;
  for (int axis = 1; axis < 3; ++axis) {
    longest = fabs(vector[axis]) > fabs(vector[longest]) ? axis : longest;
  }
  for (int axis = 0; axis < 3; ++axis) {
    unit[axis] = vector[axis] / copysign(hb_length_d(vector), vector[longest]);
  }
}

// Small contours with rounded points tell their normal badly. So the scan's is taken where it fits,
// or else that of the largest region.
static double choose_normal(const filling *work, const outline *largest, outline *own) {
  double normal[3];
  normalise(own->area, normal);
  const double warp = measure_along(work->contours, own, normal);
  for (int axis = work->scan != NULL ? 0 : 3; axis <= 3; ++axis) {
    double known[3];
    axis < 3 ? hb_slice_normal(&work->scan->grid, axis, known) : normalise(largest->area, known);
    if (fabs(hb_dot_d(known, normal)) > 0.9 &&
        measure_along(work->contours, own, known) <= HB_MAX(2 * warp, rounding / 10)) {
      return warp;
    }
  }
  return measure_along(work->contours, own, normal);
}

static const outline *find_largest(const filling *work) {
  const outline *largest = work->outlines;
  for (const outline *own = largest; own < work->outlines + work->count; ++own) {
    largest = hb_length_d(own->area) > hb_length_d(largest->area) ? own : largest;
  }
  return largest;
}

static hb_status find_planes(hb_context *context, const filling *work, hb_region *regions) {
  const outline *largest = find_largest(work);
  double tolerance = rounding;
  for (int axis = 0; axis < 3 && work->scan != NULL; ++axis) {
    tolerance = HB_MIN(tolerance, work->scan->grid.spacing[axis] / 4);
  }
  for (int number = 0; number < work->count; ++number) {
    outline *own = &work->outlines[number];
    if (hb_length_d(own->area) > 0) {
      regions[number].is_warped = choose_normal(work, largest, own) > most_warp;
      if (!regions[number].is_warped) {
        HB_TRY(hb_find_planes(context, own->drawings, own->count, tolerance, &own->stack));
      }
    }
  }
  for (int number = 0; number < work->count; ++number) {
    if (regions[number].is_warped) {
      memset(work->outlines[number].area, 0, sizeof largest->area);
    }
  }
  return HB_OK;
}

static double least_positive(double one, double other) {
  return one > 0 && (other <= 0 || one < other) ? one : other;
}

static hb_status find_slabs(hb_context *context, const filling *work, hb_plane_stack *stack) {
  hb_step_hints hints = {.joins_runs = true};
  for (int number = 0; number < work->count && stack->least_gap_count < 2; ++number) {
    const hb_plane_stack *other = &work->outlines[number].stack;
    if (other->count > 1 && hb_are_parallel(other->normal, stack->normal)) {
      double *hint = other->least_gap_count > 1 ? &hints.usual : &hints.last_resort;
      *hint = least_positive(other->least_gap, *hint);
    }
  }
  return hb_find_slabs(context, work->scan, &hints, stack);
}

// Its slices are the planes of the largest region, or finer where others lie between those.
static void choose_slices(const filling *work, const hb_plane_stack *chief, hb_grid *grid) {
  double step = 0;
  hb_slabs_are_even(chief, &step);
  grid->spacing[2] = step;
  for (int number = 0; number < work->count; ++number) {
    const hb_plane_stack *other = &work->outlines[number].stack;
    for (int64_t at = 0; at < other->count; ++at) {
      const hb_plane_slab *slab = &other->slabs[at];
      const double place = (slab->depth - chief->slabs[0].depth) / step;
      if (!hb_are_parallel(other->normal, chief->normal) || fabs(place - round(place)) > 0.2 ||
          slab->high - slab->low < 0.8 * step) {
        grid->spacing[2] = step / 3;
      }
    }
  }
  const double *normal = chief->normal;
  double axes[2][3] = {{0}};
  axes[0][fabs(normal[0]) > 0.8] = 1;
  hb_add_scaled_d(axes[0], normal, -hb_dot_d(axes[0], normal));
  hb_cross_d(normal, axes[0], axes[1]);
  for (int row = 0; row < 3; ++row) {
    grid->direction[3 * row] = axes[0][row] / hb_length_d(axes[0]);
    grid->direction[3 * row + 1] = axes[1][row] / hb_length_d(axes[1]);
    grid->direction[3 * row + 2] = normal[row];
    grid->origin[row] = chief->slabs[0].depth * normal[row];
  }
}

// Widens a box of a grid's indices to hold the slabs of a stack.
static void enclose(const hb_contour *contours, const hb_plane_stack *stack, const hb_grid *grid,
                    double box[2][3]) {
  const hb_affine map = hb_affine_of(grid);
  const hb_affine to_index = hb_affine_inverse(&map);
  for (const hb_plane_slab *slab = stack->slabs; slab < stack->slabs + stack->count; ++slab) {
    for (const hb_drawing *drawing = slab->first; drawing < slab->end; ++drawing) {
      const hb_contour *contour = &contours[drawing->number];
      for (int64_t end = 0; end < 2 * contour->point_count; ++end) {
        double point[3];
        double index[3];
        memcpy(point, contour->points + 3 * (end / 2), sizeof point);
        hb_add_scaled_d(point, stack->normal, (end & 1 ? slab->high : slab->low) - slab->depth);
        hb_affine_point(&to_index, point, index);
        for (int axis = 0; axis < 3; ++axis) {
          box[0][axis] = HB_MIN(box[0][axis], index[axis]);
          box[1][axis] = HB_MAX(box[1][axis], index[axis]);
        }
      }
    }
  }
}

static hb_status make_grid(hb_context *context, const filling *work, hb_grid *grid) {
  const hb_plane_stack *chief = &find_largest(work)->stack;
  if (chief->count == 0) {
    return HB_FAIL(context, HB_ERROR_DATA, "no contours enclose an area in parallel planes");
  }
  hb_grid frame = hb_grid_make(1, 1, 1);
  choose_slices(work, chief, &frame);
  double box[2][3] = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  for (int number = 0; number < work->count; ++number) {
    if (work->outlines[number].stack.count > 0) {
      enclose(work->contours, &work->outlines[number].stack, &frame, box);
    }
  }
  double pixel = least_pixel;
  while (pixel * MOST_PIXELS < HB_MAX(box[1][0] - box[0][0], box[1][1] - box[0][1])) {
    pixel *= 2;
  }

  // With an empty voxel on each side. Round coordinates fall between pixels, not on them.
  double corner[3] = {0, 0, floor(box[0][2])};
  double size[3] = {0, 0, ceil(box[1][2]) - corner[2] + 1};
  *grid = frame;
  for (int axis = 0; axis < 2; ++axis) {
    grid->spacing[axis] = pixel;
    corner[axis] = (floor(box[0][axis] / pixel) - 0.5) * pixel;
    size[axis] = ceil(box[1][axis] / pixel) - floor(box[0][axis] / pixel) + 2;
  }
  hb_grid_to_point(&frame, corner, grid->origin);
  return hb_size_canvas(context, size, 0, grid);
}

static hb_status fill_contours(hb_context *context, const hb_contour *contours,
                               int64_t contour_count, const hb_backdrop *scan, hb_region *regions,
                               int region_count, hb_layers *layers) {
  HB_TRY(hb_begin_regions(context, scan, regions, region_count, layers));
  HB_TRY(check_contours(context, contours, contour_count, region_count));
  filling work = {.contours = contours, .scan = scan, .count = region_count};
  HB_TRY(sort_by_region(context, &work, contour_count));
  HB_TRY(find_planes(context, &work, regions));
  for (int number = 0; number < region_count; ++number) {
    if (work.outlines[number].stack.count > 0) {
      HB_TRY(find_slabs(context, &work, &work.outlines[number].stack));
    }
  }
  hb_scanline lines = {.contours = contours};
  if (scan != NULL) {
    lines.grid = scan->grid;
  } else {
    HB_TRY(make_grid(context, &work, &lines.grid));
  }
  for (int number = 0; number < region_count; ++number) {
    const hb_plane_stack *stack = &work.outlines[number].stack;
    for (int64_t at = 0; at < stack->count; ++at) {
      HB_TRY(
          hb_fill_slab(context, &lines, stack->normal, &stack->slabs[at], &regions[number].is_cut));
    }
    HB_TRY(hb_progress(context, (double)number / region_count));
  }
  return hb_pack_layers(context, &lines.grid, &lines.strokes, regions, region_count, layers);
}

hb_status hb_fill_contours(hb_context *context, const hb_contour *contours, int64_t contour_count,
                           const hb_backdrop *scan, hb_region *regions, int region_count,
                           hb_layers *layers) {
  return HB_CALL(context, fill_contours(context, contours, contour_count, scan, regions,
                                        region_count, layers));
}
