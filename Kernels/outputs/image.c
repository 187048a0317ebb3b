// The deformed image: a copy of the scan, painted over where the raster says that tissue moved.
#include "hauberk/resample.h"
#include "outputs/growth.h"
#include "outputs/paint.h"
#include "outputs/rasterise.h"
#include "tissue/retreat.h"

#include <inttypes.h>

// A scanner's blur, thick slices and upsampling each spread the skin over a few millimetres. The
// bounds in voxels suit scans of other scales, and limit the search.
#define FRINGE_MM 6.0
#define LEAST_FRINGE_VOXELS 2

HB_DEFINE_PASS(hb_pad, hb_painter)

// The first pass runs a margin ahead of the slab, as the drawing does.
static hb_status paint_slab(hb_context *context, const void *work, const hb_box *slab) {
  const hb_painter *painter = work;
  const hb_raster *raster = &painter->raster;
  const hb_box fringe = hb_stirs_of(slab);
  hb_box tissue = fringe;
  tissue.from[2] += slab->from[2] > raster->region.from[2] ? raster->margin[2] : 0;
  tissue.to[2] = HB_MIN(slab->to[2] + raster->margin[2], raster->region.to[2]);
  return raster->where == HB_MEMORY_DEVICE
             ? HB_ON_CUDA(hb_paint_cuda(context, painter, &tissue, &fringe))
             : hb_paint_cpu(context, painter, &tissue, &fringe);
}

static double as_pixel(hb_pixel pixel, double value) {
#define MEMBER(tag, type) type as_##type;
  union {
    HB_EACH_PIXEL(MEMBER)
  } stored = {0};
  hb_pixel_store(&stored, pixel, 0, value);
  return hb_pixel_load(&stored, pixel, 0);
}

// Gives options with nothing automatic, and a background that the image's pixels can hold.
static hb_status choose(hb_context *context, const hb_volume *image,
                        const hb_resample_options *given, hb_resample_options *options) {
  *options = hb_resample_defaults();
  HB_TRY(hb_load_options(context, options, given));
  HB_TRY(hb_volume_check(context, image, "the image"));
  if ((unsigned)options->interpolation > HB_AUTO_INTERPOLATION) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the interpolation is unknown");
  }
  if (isnan(options->background) && image->pixel != HB_FLOAT32 && image->pixel != HB_FLOAT64) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the background of an integer image cannot be NaN");
  }
  hb_stage(context, 0, 0);
  hb_volume host = *image; // fetched once for both choices
  if (options->interpolation == HB_AUTO_INTERPOLATION ||
      options->background == HB_AUTO_BACKGROUND) {
    HB_TRY(hb_volume_input(context, image, HB_MEMORY_HOST, &host));
  }
  if (options->interpolation == HB_AUTO_INTERPOLATION) {
    hb_kind kind = HB_KIND_GREY;
    HB_TRY(hb_image_kind(context, &host, &kind));
    options->interpolation = kind == HB_KIND_LABELS ? HB_NEAREST : HB_LINEAR;
  }
  if (options->background == HB_AUTO_BACKGROUND) {
    HB_TRY(hb_image_background(context, &host, &options->background));
  }
  options->background = as_pixel(image->pixel, options->background);
  return HB_OK;
}

static hb_status choose_in_place(hb_context *context, const hb_volume *image,
                                 hb_resample_options *options) {
  if (options == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the options are null");
  }
  hb_resample_options chosen;
  HB_TRY(choose(context, image, options, &chosen));
  options->interpolation = chosen.interpolation;
  options->background = chosen.background;
  return HB_OK;
}

hb_status hb_resample_choose(hb_context *context, const hb_volume *image,
                             hb_resample_options *options) {
  return HB_CALL(context, choose_in_place(context, image, options));
}

static hb_status output_grid(hb_context *context, const hb_body *body, const hb_volume *image,
                             const hb_resample_options *given, hb_grid *grid) {
  if (grid == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the place for the grid is null");
  }
  hb_resample_options options;
  HB_TRY(choose(context, image, given, &options));
  hb_box needed;
  if (!options.keep_grid) {
    hb_stage(context, 0, 1);
    HB_TRY(hb_find_growth(context, body, image, &options, &needed));
  }
  *grid = options.keep_grid ? image->grid : hb_grid_of_box(&image->grid, &needed);
  return HB_OK;
}

hb_status hb_body_output_grid(hb_body *body, const hb_volume *image,
                              const hb_resample_options *options, hb_grid *grid) {
  return HB_BODY_CALL(body, output_grid(hb_body_context(body), body, image, options, grid));
}

// Checks the deformed image, and finds its voxels among the indices of the image's grid.
static hb_status place_output(hb_context *context, const hb_volume *image,
                              const hb_volume *deformed, hb_box *box) {
  HB_TRY(hb_volume_check(context, deformed, "the deformed image"));
  if (!hb_box_of_grid(&image->grid, &deformed->grid, box)) {
    const int64_t *size = image->grid.size;
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the deformed image must lie on the image's grid of %" PRId64 "x%" PRId64
                   "x%" PRId64 ", or on one grown from it by whole voxels",
                   size[0], size[1], size[2]);
  }
  HB_TRY(
      hb_volume_check_like(context, deformed, "the deformed image", image->pixel, &deformed->grid));
  if (hb_volumes_overlap(image, deformed)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "an image cannot be deformed in place");
  }
  return HB_OK;
}

static hb_status check_nothing_is_lost(hb_context *context, const hb_body *body,
                                       const hb_volume *image, const hb_resample_options *options,
                                       const hb_box *output) {
  hb_box needed;
  hb_stage(context, 0, 0.05);
  HB_TRY(hb_find_growth(context, body, image, options, &needed));
  for (int axis = 0; axis < 3; ++axis) {
    const int beyond =
        HB_MAX(output->from[axis] - needed.from[axis], needed.to[axis] - output->to[axis]);
    if (beyond > 0) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "tissue has moved off the image's grid, by %d voxel%s along %c, and would be "
                     "lost; deform onto a grown grid, or set keep_grid to cut it off",
                     beyond, beyond == 1 ? "" : "s", "xyz"[axis]);
    }
  }
  return HB_OK;
}

static hb_status paint(hb_context *context, const hb_body *body, const hb_volume *image,
                       const hb_resample_options *options, const hb_box *output,
                       const hb_volume *deformed) {
  const hb_memory where = hb_body_memory(body);
  hb_painter painter = {.pixel = image->pixel,
                        .nearest = options->interpolation == HB_NEAREST,
                        .background = options->background};
  HB_TRY(hb_resume(context, where));
  int fringe[3];
  for (int axis = 0; axis < 3; ++axis) {
    const double voxels = ceil(FRINGE_MM / image->grid.spacing[axis]);
    fringe[axis] = (int)HB_CLAMP(voxels, LEAST_FRINGE_VOXELS, HB_FURTHEST_SIGHT);
    painter.held.from[axis] = -output->from[axis];
    painter.held.to[axis] = (int)image->grid.size[axis] - output->from[axis];
  }
  const hb_grid grid = hb_grid_of_box(&image->grid, output);
  const bool grown = hb_grid_voxels(&grid) != hb_grid_voxels(&image->grid);
  hb_stage(context, 0.05, 0.1);
  HB_TRY(hb_raster_plan(context, body, &grid, fringe, &painter.raster));
  if (hb_box_is_empty(&painter.raster.region) && !grown) {
    return hb_volume_deliver(context, image, deformed);
  }
  hb_volume scan;
  hb_volume local;
  HB_TRY(hb_volume_input(context, image, where, &scan));
  HB_TRY(hb_volume_output(context, deformed, where, &local));
  HB_TRY(hb_find_open_faces(context, body, &scan, options, &painter.open_faces));
  if (painter.nearest && painter.raster.inflow_faces != 0) { // no label is made up beyond the scan
    hb_kind kind = HB_KIND_GREY;
    hb_stage(context, 0.1, 0.1);
    HB_TRY(hb_image_kind(context, image, &kind));
    painter.open_faces = kind == HB_KIND_LABELS ? 0 : painter.open_faces;
  }
  painter.stirs.box = hb_stirs_of(&painter.raster.region);
  HB_SCRATCH(context, where, painter.stirs.bits, hb_box_voxels(&painter.stirs.box));
  painter.scan = scan.data;
  painter.deformed = local.data;
  const hb_box all = hb_box_of(painter.raster.size);
  HB_TRY(grown ? run_hb_pad(context, where, &painter, &all)
               : hb_volume_deliver(context, &scan, &local));
  HB_TRY(hb_raster_draw(context, &painter.raster, 0.1, 1, paint_slab, &painter));
  return hb_volume_deliver(context, &local, deformed);
}

static hb_status resample(hb_context *context, const hb_body *body, const hb_volume *image,
                          const hb_resample_options *given, const hb_volume *deformed) {
  hb_resample_options options;
  hb_box output;
  HB_TRY(choose(context, image, given, &options));
  HB_TRY(place_output(context, image, deformed, &output));
  if (!options.keep_grid) {
    HB_TRY(check_nothing_is_lost(context, body, image, &options, &output));
  }
  return paint(context, body, image, &options, &output, deformed);
}

hb_status hb_body_resample(hb_body *body, const hb_volume *image,
                           const hb_resample_options *options, const hb_volume *deformed) {
  return HB_BODY_CALL(body, resample(hb_body_context(body), body, image, options, deformed));
}
