// What the parts of hb_body_compact_transform() share.
#ifndef HAUBERK_OUTPUTS_COMPACT_H
#define HAUBERK_OUTPUTS_COMPACT_H

#include "hauberk/resample.h"
#include "outputs/detail.h"

typedef struct hb_compacting {
  hb_context *context;
  hb_grid grid;
  hb_box all;
  hb_detail detail;
  hb_nodes nodes; // the detail's, in host memory
  float tolerance;
  hb_box moving; // beyond it, no vector is longer than half the tolerance
  hb_grid compact;
  hb_transform_sink sink;
  void *user;
} hb_compacting;

// Adding and subtracting this makes a number a multiple of the largest power of two within `step`.
// Such numbers deflate well.
static inline float hb_rounding_within(float step) { return ldexpf(1.5F, 23 + ilogbf(step)); }

// Every `stride`th voxel from `first`.
static inline hb_grid hb_grid_within(const hb_grid *grid, const int first[3], const int stride[3],
                                     const int size[3]) {
  hb_grid part = *grid;
  hb_grid_to_point(grid, (const double[3]){first[0], first[1], first[2]}, part.origin);
  for (int axis = 0; axis < 3; ++axis) {
    part.size[axis] = size[axis];
    part.spacing[axis] *= stride[axis];
  }
  return part;
}

static inline hb_status hb_deliver_slices(const hb_compacting *job, int first, int count,
                                          const float *vectors) {
  return job->sink(job->user, &job->compact, first, count, vectors)
             ? HB_OK
             : HB_FAIL(job->context, HB_ERROR_CANCELLED, "cancelled");
}

// Delivers the coarsest grid over `moving` that is close enough, if any is.
HB_EXTERN hb_status hb_try_coarser_grids(hb_compacting *job, bool *done);

#endif
