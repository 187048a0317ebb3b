// The deformed image's two passes (paint.h) on the CPU, shared out by rows.
#include "outputs/paint.h"

typedef struct painting {
  hb_painter painter;
  hb_box stirs;
} painting;

// Both take a row's first stir.
HB_SHARED void paint_tissue(const hb_painter *painter, hb_pixel pixel, int voxel[3]) {
  const hb_box *region = &painter->raster.region;
  hb_stir *stir = hb_stir_at(&painter->stirs, voxel);
  for (voxel[0] = region->from[0]; voxel[0] < region->to[0]; ++stir) {
    const int count = HB_MIN(HB_STIR_VOXELS, region->to[0] - voxel[0]);
    hb_stir found = 0;
    for (int bit = 0; bit < count; ++bit, ++voxel[0]) {
      found |= hb_paint_tissue(painter, pixel, voxel) << bit;
    }
    *stir = found;
  }
}

HB_SHARED void paint_fringe(const hb_painter *painter, hb_pixel pixel, int stir[3]) {
  for (; stir[0] < painter->stirs.box.to[0]; ++stir[0]) {
    hb_sight sights[6];
    uint32_t left = hb_look_around(&painter->raster, &painter->stirs, stir, sights);
    for (; left != 0; left &= left - 1) {
      hb_paint_fringe(painter, pixel, stir, hb_lowest_bit(left), sights);
    }
  }
}

#define DEFINE_PASS(pass, name, pixel)                                                             \
  HB_SHARED void pass##_##name(void *data, int64_t begin, int64_t end, int worker) {               \
    (void)worker;                                                                                  \
    const painting work = *(const painting *)data;                                                 \
    for (int64_t row = begin; row < end; ++row) {                                                  \
      int stir[3];                                                                                 \
      hb_box_voxel(&work.stirs, work.stirs.to[0] * row, stir);                                     \
      pass(&work.painter, pixel, stir);                                                            \
    }                                                                                              \
  }                                                                                                \
  HB_DEFINE_VECTORISED(pass##_##name)
#define DEFINE_PASSES(tag, type)                                                                   \
  DEFINE_PASS(paint_tissue, type, tag) DEFINE_PASS(paint_fringe, type, tag)
HB_EACH_BLENDED(DEFINE_PASSES)
DEFINE_PASSES(work.painter.pixel, others)

static hb_task task_for(const hb_context *context, hb_pixel pixel, bool is_fringe) {
#define TASK(name)                                                                                 \
  (is_fringe ? HB_VECTORISED(context, paint_fringe_##name)                                         \
             : HB_VECTORISED(context, paint_tissue_##name))
#define CASE(tag, type)                                                                            \
  case tag:                                                                                        \
    return TASK(type);
  switch (pixel) {
    HB_EACH_BLENDED(CASE)
  default:
    return TASK(others);
  }
}

hb_status hb_paint_cpu(hb_context *context, const hb_painter *painter, const hb_box *tissue,
                       const hb_box *fringe) {
  const int64_t rows_per_turn = hb_divide_up(HB_VOXELS_PER_TURN / HB_STIR_VOXELS, fringe->to[0]);
  painting first = {*painter, *tissue};
  painting second = {*painter, *fringe};
  HB_TRY(hb_parallel(context, hb_box_rows(tissue), rows_per_turn,
                     task_for(context, painter->pixel, false), &first));
  return hb_parallel(context, hb_box_rows(fringe), rows_per_turn,
                     task_for(context, painter->pixel, true), &second);
}
