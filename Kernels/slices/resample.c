// Each plane of the grid lies between two slices. It blends the same pixels of both, as they would
// lie at its height on the path from one to the other, and shifts the blend onto the grid.
#include "runtime/parallel.h"
#include "slices/rows.h"
#include "slices/stack.h"

typedef struct resampling {
  const hb_volume *stacked;
  const hb_volume *result;
  const hb_stack_plan *plan;
  double outside;
  bool nearest;
  double *rows; // for each worker, two of a slice's and one of the grid's
} resampling;

// The last slice that is not above the plane, or else the first.
static int64_t slice_below(const resampling *job, double level) {
  int64_t low = 0;
  for (int64_t high = job->stacked->grid.size[2]; high - low > 1;) {
    const int64_t middle = (low + high) / 2;
    *(job->plan->corners[middle][2] <= level ? &low : &high) = middle;
  }
  return low;
}

// A weight of 0 adds nothing, not even a NaN.
static void add_row(const resampling *job, int64_t slice, int64_t row, double weight, double *sum,
                    double *loaded) {
  const int64_t *size = job->stacked->grid.size;
  if (weight > 0) {
    hb_load_run(job->stacked, (slice * size[1] + row) * size[0], (int)size[0], loaded);
    for (int64_t column = 0; column < size[0]; ++column) {
      sum[column] += weight * loaded[column];
    }
  }
}

// Splits a continuous index into a pixel and the next one's share. An edge pixel reaches half a
// pixel outwards; beyond that, this gives false.
static bool locate(double index, int64_t size, bool nearest, int64_t *pixel, double *share) {
  const double within = HB_MAX(0, HB_MIN(index, (double)(size - 1)));
  *pixel = (int64_t)(nearest ? within + 0.5 : within);
  *share = nearest ? 0 : within - (double)*pixel;
  return fabs(index - within) <= 0.5;
}

static void draw_planes(void *data, int64_t begin, int64_t end, int worker) {
  const resampling *job = data;
  const int64_t *from = job->stacked->grid.size;
  const int64_t *to = job->result->grid.size;
  double *blend = job->rows + worker * (2 * from[0] + to[0]);
  double *loaded = blend + from[0];
  double *drawn = loaded + from[0];
  for (int64_t plane = begin; plane < end; ++plane) {
    const int64_t below = slice_below(job, (double)plane);
    const int64_t above = HB_MIN(below + 1, from[2] - 1);
    const double *low = job->plan->corners[below];
    const double *high = job->plan->corners[above];
    double up = above > below ? HB_MAX(0, ((double)plane - low[2]) / (high[2] - low[2])) : 0;
    up = job->nearest ? round(up) : up;
    const double left = low[0] + up * (high[0] - low[0]);
    const double top = low[1] + up * (high[1] - low[1]);
    for (int64_t line = 0; line < to[1]; ++line) {
      int64_t row = 0;
      double down = 0;
      const bool has_row = locate((double)line - top, from[1], job->nearest, &row, &down);
      for (int64_t column = 0; column < from[0]; ++column) {
        blend[column] = 0;
      }
      for (int corner = 0; has_row && corner < 4; ++corner) {
        const double weight = (corner & 1 ? down : 1 - down) * (corner & 2 ? up : 1 - up);
        add_row(job, corner & 2 ? above : below, row + (corner & 1), weight, blend, loaded);
      }
      for (int64_t voxel = 0; voxel < to[0]; ++voxel) {
        int64_t column = 0;
        double right = 0;
        const bool is_inside =
            has_row && locate((double)voxel - left, from[0], job->nearest, &column, &right);
        drawn[voxel] = !is_inside  ? job->outside
                       : right > 0 ? (1 - right) * blend[column] + right * blend[column + 1]
                                   : blend[column];
      }
      hb_store_row(job->result, (plane * to[1] + line) * to[0], (int)to[0], drawn);
    }
  }
}

static hb_status resample(hb_context *context, const hb_slice *slices, resampling job) {
  HB_TRY(hb_check_planes(context, job.stacked, "the slices"));
  HB_TRY(hb_check_planes(context, job.result, "the result"));
  const int64_t *size = job.stacked->grid.size;
  hb_stack_plan plan;
  HB_TRY(hb_plan_stack(context, slices, size[2], &plan));
  HB_TRY(hb_volume_check_like(context, job.result, "the result", job.stacked->pixel,
                              &plan.stack.grid));
  if (size[0] != slices->size[0] || size[1] != slices->size[1] ||
      hb_volumes_overlap(job.stacked, job.result)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the pixels must have the slices' size, and lie apart from the result");
  }
  job.plan = &plan;
  HB_SCRATCH(context, HB_MEMORY_HOST, job.rows,
             hb_context_threads(context) * (2 * size[0] + plan.stack.grid.size[0]));
  return hb_parallel(context, plan.stack.grid.size[2], 1, draw_planes, &job);
}

hb_status hb_slices_resample(hb_context *context, const hb_slice *slices, const hb_volume *stacked,
                             double outside, bool nearest, const hb_volume *result) {
  const resampling job = {stacked, result, NULL, outside, nearest, NULL};
  return HB_CALL(context, resample(context, slices, job));
}
