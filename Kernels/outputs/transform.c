// The transform from deformed to rest: the raster's claims, continued through empty space.
#include "hauberk/resample.h"
#include "outputs/detail.h"
#include "outputs/rasterise.h"
#include "tissue/retreat.h"

#include <math.h>

// Two sweeps take out the kinks beside the tissue. Coarser levels are cheap, and get more.
#define FINEST_SWEEPS 2
#define COARSE_SWEEPS 6

// An axis is halved only while its voxels are less than this many times as long as the shortest,
// so that thick slices do not blur what lies far apart.
#define MOST_ASPECT 1.5

// A grid of more voxels is continued on every few of them (detail.h): about one for each element,
// within these bounds.
#define MOST_WHOLE_VOXELS (1 << 21)
#define LEAST_STRIDE 2
#define MOST_STRIDE 6

HB_DEFINE_PASS(hb_start_field, hb_field_reader)
HB_DEFINE_PASS(hb_read_claim, hb_field_reader)
HB_DEFINE_PASS(hb_coarsen_field, hb_levels)
HB_DEFINE_PASS(hb_refine_field, hb_levels)
HB_DEFINE_PASS(hb_relax_field, hb_sweep)

static hb_status read_slab(hb_context *context, const void *work, const hb_box *slab) {
  const hb_field_reader *reader = work;
  return run_hb_read_claim(context, reader->raster.where, reader, slab);
}

// Fills the unknown vectors of a level.
static hb_status fill(hb_context *context, hb_memory where, const hb_field *field,
                      const double spacing[3], int sweeps) {
  double shortest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    shortest = field->size[axis] > 1 ? HB_MIN(shortest, spacing[axis]) : shortest;
  }
  if (isinf(shortest)) {
    return HB_OK;
  }
  hb_levels levels = {.fine = *field};
  hb_sweep sweep = {.field = *field};
  double coarse_spacing[3];
  for (int axis = 0; axis < 3; ++axis) {
    const double aspect = spacing[axis] / shortest;
    const int halved = field->size[axis] > 1 && aspect < MOST_ASPECT;
    levels.halved[axis] = halved;
    levels.coarse.size[axis] = (field->size[axis] + halved) >> halved;
    coarse_spacing[axis] = spacing[axis] * (1 + halved);
    sweep.weights[axis] = (float)(1 / (aspect * aspect));
  }
  const hb_box fine = hb_box_of(field->size);
  const hb_box coarse = hb_box_of(levels.coarse.size);
  HB_SCRATCH(context, where, levels.coarse.vectors, 3 * hb_box_voxels(&coarse));
  HB_SCRATCH(context, where, levels.coarse.known, hb_box_voxels(&coarse));
  HB_TRY(run_hb_coarsen_field(context, where, &levels, &coarse));
  HB_TRY(fill(context, where, &levels.coarse, coarse_spacing, COARSE_SWEEPS));
  HB_TRY(run_hb_refine_field(context, where, &levels, &fine));
  hb_box pairs = fine;
  pairs.to[0] = (fine.to[0] + 1) / 2;
  for (int half = 0; half < 2 * sweeps; ++half) {
    sweep.colour = half % 2;
    HB_TRY(run_hb_relax_field(context, where, &sweep, &pairs));
  }
  return HB_OK;
}

static hb_status plan(hb_context *context, const hb_body *body, const hb_grid *grid, int margin,
                      hb_field_reader *reader) {
  HB_TRY(
      hb_raster_plan(context, body, grid, (const int[3]){margin, margin, margin}, &reader->raster));
  const hb_affine to_physical = hb_affine_of(grid);
  for (int row = 0; row < 3; ++row) {
    reader->field.size[row] = reader->raster.size[row];
    for (int axis = 0; axis < 3; ++axis) {
      reader->to_physical.rows[row][axis] =
          (float)ldexp(to_physical.linear[row][axis], -reader->raster.fraction_bits);
    }
  }
  return HB_OK;
}

// Draws and continues a whole field, into the vectors that `reader` has.
static hb_status make_field(hb_context *context, const hb_body *body, const hb_grid *grid,
                            hb_field_reader *reader) {
  const hb_memory where = hb_body_memory(body);
  const hb_field *field = &reader->field;
  hb_stage(context, 0, 0.05);
  HB_TRY(plan(context, body, grid, 0, reader));
  const hb_box all = hb_box_of(field->size);
  hb_stage(context, 0.05, 0.15);
  HB_TRY(run_hb_start_field(context, where, reader, &all));
  if (hb_box_is_empty(&reader->raster.region)) {
    return HB_OK;
  }
  HB_TRY(hb_raster_draw(context, &reader->raster, 0.15, 0.7, read_slab, reader));
  hb_release(context, reader->raster.claims);
  hb_stage(context, 0.7, 1);
  return fill(context, where, field, grid->spacing, FINEST_SWEEPS);
}

// The last node lies on the last voxel, or beyond it.
static hb_grid choose_nodes(const hb_body *body, const hb_grid *grid, int stride[3]) {
  const hb_grid lattice = hb_body_grid(body);
  double element = INFINITY;
  double finest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    element = fmin(element, lattice.spacing[axis]);
    finest = grid->size[axis] > 1 ? fmin(finest, grid->spacing[axis]) : finest;
  }
  const double length = HB_CLAMP(element, LEAST_STRIDE * finest, MOST_STRIDE * finest);
  hb_grid nodes = *grid;
  for (int axis = 0; axis < 3; ++axis) {
    const bool skips = hb_grid_voxels(grid) > MOST_WHOLE_VOXELS && grid->size[axis] > 1;
    stride[axis] = skips ? HB_MAX((int)lround(length / grid->spacing[axis]), 1) : 1;
    nodes.size[axis] = hb_divide_up(grid->size[axis] - 1, stride[axis]) + 1;
    nodes.spacing[axis] *= stride[axis];
  }
  return nodes;
}

hb_status hb_plan_detail(hb_context *context, const hb_body *body, const hb_grid *grid,
                         hb_detail *detail) {
  const hb_memory where = hb_body_memory(body);
  HB_TRY(hb_resume(context, where));
  *detail = (hb_detail){.is_whole = hb_grid_voxels(grid) <= MOST_WHOLE_VOXELS};
  const hb_grid coarse = choose_nodes(body, grid, detail->nodes.stride);
  hb_field_reader *reader = &detail->reader;
  HB_SCRATCH(context, where, reader->field.vectors, 3 * hb_grid_voxels(&coarse));
  HB_SCRATCH(context, where, reader->field.known, hb_grid_voxels(&coarse));
  HB_TRY(HB_CALL(context, make_field(context, body, &coarse, reader)));
  detail->nodes.field = reader->field;
  reader->raster.region = (hb_box)HB_NO_BOX;
  return detail->is_whole ? HB_OK : plan(context, body, grid, HB_FADE, reader);
}

static hb_status transform(hb_context *context, const hb_body *body, const hb_grid *grid,
                           float *vectors, hb_memory memory) {
  HB_TRY(hb_grid_check(context, grid));
  if (vectors == NULL || (unsigned)memory > HB_MEMORY_DEVICE) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the vectors are null or in an unknown memory");
  }
  const size_t bytes = 3 * sizeof *vectors * (size_t)hb_grid_voxels(grid);
  HB_TRY(hb_check_room(context, memory, (double)bytes, "the transform"));
  hb_detail detail;
  hb_stage(context, 0, hb_grid_voxels(grid) <= MOST_WHOLE_VOXELS ? 0.9 : 0.1);
  HB_TRY(hb_plan_detail(context, body, grid, &detail));
  const hb_memory where = hb_body_memory(body);
  float *local = detail.nodes.field.vectors;
  if (!detail.is_whole) {
    HB_TRY(hb_output(context, vectors, memory, bytes, where, (void **)&local));
    const hb_box all = hb_box_of(detail.reader.raster.size);
    hb_stage(context, 0.1, 1);
    HB_TRY(hb_read_detail(context, &detail, &all, NULL, local));
  }
  return hb_copy(context, vectors, memory, local, where, bytes);
}

hb_status hb_body_transform(hb_body *body, const hb_grid *grid, float *vectors, hb_memory memory) {
  return HB_BODY_CALL(body, transform(hb_body_context(body), body, grid, vectors, memory));
}
