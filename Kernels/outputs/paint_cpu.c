// The deformed image's two passes (paint.h) on the CPU, shared out by rows.
#include "outputs/paint.h"

typedef struct painting {
  hb_painter painter;
  hb_box stirs;
  bool is_fringe;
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

HB_SHARED void paint_rows(const painting *given, hb_pixel pixel, int64_t begin, int64_t end) {
  const painting work = *given;
  for (int64_t row = begin; row < end; ++row) {
    int stir[3];
    hb_box_voxel(&work.stirs, row * work.stirs.to[0], stir);
    if (work.is_fringe) {
      paint_fringe(&work.painter, pixel, stir);
    } else {
      paint_tissue(&work.painter, pixel, stir);
    }
  }
}

#define DEFINE_TASK(tag, type)                                                                     \
  HB_SHARED void paint_##type(void *data, int64_t begin, int64_t end, int worker) {                \
    (void)worker;                                                                                  \
    paint_rows(data, tag, begin, end);                                                             \
  }                                                                                                \
  HB_DEFINE_VECTORISED(paint_##type)
HB_EACH_BLENDED(DEFINE_TASK)
DEFINE_TASK(((const painting *)data)->painter.pixel, others)

static hb_task task_for(const hb_context *context, hb_pixel pixel) {
  switch (pixel) {
#define TASK(tag, type)                                                                            \
  case tag:                                                                                        \
    return HB_VECTORISED(context, paint_##type);
    HB_EACH_BLENDED(TASK)
#undef TASK
  default:
    return HB_VECTORISED(context, paint_others);
  }
}

hb_status hb_paint_cpu(hb_context *context, const hb_painter *painter, const hb_box *tissue,
                       const hb_box *fringe) {
  const int64_t rows_per_turn = hb_divide_up(HB_VOXELS_PER_TURN / HB_STIR_VOXELS, fringe->to[0]);
  const hb_task task = task_for(context, painter->pixel);
  painting first = {*painter, *tissue, false};
  painting second = {*painter, *fringe, true};
  HB_TRY(hb_parallel(context, hb_box_rows(tissue), rows_per_turn, task, &first));
  return hb_parallel(context, hb_box_rows(fringe), rows_per_turn, task, &second);
}
