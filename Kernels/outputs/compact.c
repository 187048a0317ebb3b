// The transform on a grid that is no larger or finer than the motion needs.
//
// The nodes of detail.h suggest a box and a coarser grid, and every voxel's own vector confirms
// them. A press or a cut bends the field too sharply for any coarser grid; the box then goes out
// voxel for voxel, and is never held whole.
#include "outputs/compact.h"

#include "tissue/retreat.h"

#include <string.h>

typedef struct searching {
  hb_box slab;
  const float *vectors;
  float least;   // squared
  hb_box *found; // for each thread
} searching;

static void search_rows(void *data, int64_t begin, int64_t end, int worker) {
  const searching *work = data;
  const int width = hb_box_size(&work->slab, 0);
  hb_box found = work->found[worker];
  for (int64_t row = begin; row < end; ++row) {
    const float (*vectors)[3] = (const float (*)[3])work->vectors + row * width;
    int first = 0;
    int last = width - 1;
    while (first < width && hb_dot(vectors[first], vectors[first]) <= work->least) {
      ++first;
    }
    while (last > first && hb_dot(vectors[last], vectors[last]) <= work->least) {
      --last;
    }
    if (first < width) {
      int at[3];
      hb_box_voxel(&work->slab, row * width, at);
      hb_box_add(&found, (const int[3]){at[0] + first, at[1], at[2]});
      hb_box_add(&found, (const int[3]){at[0] + last, at[1], at[2]});
    }
  }
  work->found[worker] = found;
}

// Widens `moving` by a slab's long vectors.
static hb_status search(hb_context *context, void *data, const hb_box *slab, float *vectors) {
  hb_compacting *job = data;
  searching work = {*slab, vectors, job->tolerance * job->tolerance / 4, NULL};
  const int threads = hb_context_threads(context);
  HB_SCRATCH(context, HB_MEMORY_HOST, work.found, threads);
  for (int worker = 0; worker < threads; ++worker) {
    work.found[worker] = (hb_box)HB_NO_BOX;
  }
  hb_parallel_quietly(context, hb_box_rows(slab), hb_rows_per_turn(slab), search_rows, &work);
  for (int worker = 0; worker < threads; ++worker) {
    job->moving = hb_box_join(&job->moving, &work.found[worker]);
  }
  hb_release(context, work.found);
  return HB_OK;
}

// Beyond the cells of the nodes that move, only a claim can make a vector long.
static hb_status find_moving(hb_compacting *job) {
  const hb_box nodes = hb_box_of(job->nodes.field.size);
  job->moving = (hb_box)HB_NO_BOX;
  HB_TRY(search(job->context, job, &nodes, job->nodes.field.vectors));
  for (int axis = 0; axis < 3 && !hb_box_is_empty(&job->moving); ++axis) {
    const int stride = job->nodes.stride[axis];
    job->moving.from[axis] = HB_MAX((job->moving.from[axis] - 1) * stride + 1, 0);
    job->moving.to[axis] = HB_MIN(job->moving.to[axis] * stride, job->all.to[axis]);
  }
  const hb_box guess = job->moving;
  hb_box rest = job->detail.reader.raster.region;
  for (int face = 5; face >= 0 && !hb_box_is_empty(&rest); --face) { // each is peeled off the rest
    const int axis = face / 2;
    hb_box peel = rest;
    if (face % 2 == 0) {
      peel.to[axis] = rest.from[axis] = HB_CLAMP(guess.from[axis], rest.from[axis], rest.to[axis]);
    } else {
      peel.from[axis] = rest.to[axis] = HB_CLAMP(guess.to[axis], rest.from[axis], rest.to[axis]);
    }
    hb_stage(job->context, 0.3 - 0.04 * (face + 1), 0.3 - 0.04 * face);
    HB_TRY(hb_read_detail(job->context, &job->detail, &peel, search, job));
  }
  return HB_OK;
}

// What moves, and a shell of zeros for the reason in coarser.c.
static hb_box crop_of(const hb_compacting *job) {
  const hb_box around = hb_box_is_empty(&job->moving)
                            ? (hb_box){{0, 0, 0}, {2, 2, 2}}
                            : hb_box_widen(&job->moving, (const int[3]){1, 1, 1});
  return hb_box_overlap(&around, &job->all);
}

static hb_status deliver_slab(hb_context *context, void *data, const hb_box *slab, float *vectors) {
  (void)context;
  const hb_compacting *job = data;
  for (int face = 0; face < 6; ++face) {
    hb_box shell = *slab;
    const int axis = face / 2;
    if (face % 2 == 0) {
      shell.to[axis] = HB_MIN(shell.to[axis], job->moving.from[axis]);
    } else {
      shell.from[axis] = HB_MAX(shell.from[axis], job->moving.to[axis]);
    }
    HB_EACH_VOXEL(at, shell) { memset(vectors + 3 * hb_box_index(slab, at), 0, 3 * sizeof(float)); }
  }
  return hb_deliver_slices(job, slab->from[2] - crop_of(job).from[2], hb_box_size(slab, 2),
                           vectors);
}

static hb_status compact(hb_context *context, const hb_body *body, const hb_grid *grid,
                         hb_transform_sink sink, void *user) {
  HB_TRY(hb_grid_check(context, grid));
  if (sink == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the sink is null");
  }
  hb_compacting job = {.context = context, .grid = *grid, .sink = sink, .user = user};
  hb_stage(context, 0, 0.06);
  HB_TRY(hb_plan_detail(context, body, grid, &job.detail));
  job.all = hb_box_of(job.detail.reader.raster.size);
  job.nodes = job.detail.nodes;
  const hb_box nodes = hb_box_of(job.nodes.field.size);
  HB_TRY(hb_input(context, job.nodes.field.vectors, hb_body_memory(body),
                  3 * sizeof(float) * (size_t)hb_box_voxels(&nodes), HB_MEMORY_HOST,
                  (void **)&job.nodes.field.vectors));

  // A hundredth is left for the readers' own rounding.
  const double finest = fmin(fmin(grid->spacing[0], grid->spacing[1]), grid->spacing[2]);
  job.tolerance = (float)(0.99 * fmin(HB_TRANSFORM_TOLERANCE, finest / 4));

  HB_TRY(find_moving(&job));
  bool done = false;
  HB_TRY(hb_box_is_empty(&job.moving) ? HB_OK : hb_try_coarser_grids(&job, &done));
  if (done) {
    return HB_OK;
  }
  const hb_box crop = crop_of(&job);
  const int size[3] = {hb_box_size(&crop, 0), hb_box_size(&crop, 1), hb_box_size(&crop, 2)};
  job.compact = hb_grid_within(grid, crop.from, (const int[3]){1, 1, 1}, size);
  job.detail.rounding = hb_rounding_within(job.tolerance / 3);
  hb_stage(context, 0.5, 1);
  return hb_read_detail(context, &job.detail, &crop, deliver_slab, &job);
}

hb_status hb_body_compact_transform(hb_body *body, const hb_grid *grid, hb_transform_sink sink,
                                    void *user) {
  return HB_BODY_CALL(body, compact(hb_body_context(body), body, grid, sink, user));
}
