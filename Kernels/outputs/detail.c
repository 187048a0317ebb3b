// Takes a box of the transform through the raster's slabs.
#include "outputs/detail.h"

#include "outputs/rasterise.h"

// In a slab, so that a reader finds the vectors in the cache, and has work for every thread.
#define FLOATS_PER_THREAD ((int64_t)1 << 20)

typedef struct reading {
  hb_detail detail;
  hb_box box;
  hb_vectors_reader read;
  void *work;
  int most_slices;
  float *on_host;
} reading;

static hb_status write_slab(hb_context *context, const reading *job, const hb_box *slab) {
  hb_detail detail = job->detail;
  const hb_memory where = detail.reader.raster.where;
  detail.box = job->read != NULL ? *slab : job->box;
  HB_TRY(where == HB_MEMORY_DEVICE ? HB_ON_CUDA(hb_write_detail_cuda(context, &detail, slab))
                                   : hb_write_detail_cpu(context, &detail, slab));
  if (job->read == NULL) {
    return HB_OK;
  }
  HB_TRY(hb_copy(context, job->on_host, HB_MEMORY_HOST, detail.vectors, where,
                 3 * sizeof(float) * (size_t)hb_box_voxels(slab)));
  return job->read(context, job->work, slab, job->on_host);
}

// Only the slices of `range` matter.
static hb_status read_slices(hb_context *context, const void *work, const hb_box *range) {
  const reading *job = work;
  const int end = HB_MIN(range->to[2], job->box.to[2]);
  hb_box slab = job->box;
  for (slab.from[2] = HB_MAX(range->from[2], job->box.from[2]); slab.from[2] < end;
       slab.from[2] = slab.to[2]) {
    slab.to[2] = slab.from[2] + HB_MIN(job->most_slices, end - slab.from[2]);
    const double depth = hb_box_size(&job->box, 2);
    hb_stage(context, (slab.from[2] - job->box.from[2]) / depth,
             (slab.to[2] - job->box.from[2]) / depth);
    HB_TRY(write_slab(context, job, &slab));
  }
  return HB_OK;
}

static hb_status read_detail(hb_context *context, reading *job) {
  hb_raster *raster = &job->detail.reader.raster;
  job->most_slices = hb_box_size(&job->box, 2);
  job->detail.vectors = job->work;
  if (job->read != NULL) {
    const int64_t floats = 3 * hb_box_voxels(&job->box) / job->most_slices;
    const int64_t room = hb_context_threads(context) * FLOATS_PER_THREAD;
    job->most_slices = (int)HB_MIN(hb_divide_up(room, floats), job->most_slices);
    HB_SCRATCH(context, HB_MEMORY_HOST, job->on_host, floats * job->most_slices);
    HB_TRY(hb_output(context, job->on_host, HB_MEMORY_HOST,
                     sizeof(float) * (size_t)(floats * job->most_slices), raster->where,
                     (void **)&job->detail.vectors));
  }
  const hb_box seen = hb_box_widen(&job->box, raster->margin);
  raster->region = hb_box_overlap(&raster->region, &seen);
  if (hb_box_is_empty(&raster->region)) {
    return read_slices(context, job, &job->box);
  }
  reading undrawn = *job; // the region's margin keeps its claims from the slices around it
  undrawn.detail.reader.raster.region = (hb_box)HB_NO_BOX;
  hb_box before = job->box;
  hb_box after = job->box;
  before.to[2] = raster->region.from[2];
  after.from[2] = raster->region.to[2];
  HB_TRY(read_slices(context, &undrawn, &before));
  HB_TRY(hb_raster_draw(context, raster, 0, 0, read_slices, job));
  return read_slices(context, &undrawn, &after);
}

hb_status hb_read_detail(hb_context *context, const hb_detail *detail, const hb_box *box,
                         hb_vectors_reader read, void *work) {
  reading job = {.detail = *detail, .box = *box, .read = read, .work = work};
  return hb_box_is_empty(box) ? HB_OK : HB_CALL(context, read_detail(context, &job));
}
