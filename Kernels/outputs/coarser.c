// Looks for a grid of every few nodes that gives the whole transform to within the tolerance.
#include "outputs/compact.h"
#include "runtime/atomic.h"

#include <string.h>

// Each costs the drawing of the box. One fails only for a part that is thinner than the nodes.
#define MOST_CHECKS 2

// The spacings that are tried fall by this factor.
#define LADDER 0.75

// A coarser grid on trial, in the indices of the vectors that it is compared with.
typedef struct trial {
  hb_nodes nodes;
  int first[3];
  float allowed; // squared
  int32_t failed;
  hb_box slab;
  const float *vectors;
} trial;

static hb_box extent_of(const trial *coarse) {
  hb_box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.from[axis] = coarse->first[axis];
    box.to[axis] =
        box.from[axis] + (coarse->nodes.field.size[axis] - 1) * coarse->nodes.stride[axis] + 1;
  }
  return box;
}

static void compare_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  trial *coarse = data;
  const hb_box extent = extent_of(coarse);
  const hb_box both = hb_box_overlap(&extent, &coarse->slab);
  const int width = hb_box_size(&both, 0);
  const int stride = coarse->nodes.stride[0];
  float worst = 0;
  for (int64_t row = begin; row < end && hb_peek(&coarse->failed) == 0; ++row) {
    int at[3];
    hb_box_voxel(&both, row * width, at);
    const float *exact = coarse->vectors + 3 * hb_box_index(&coarse->slab, at);
    int cell[3] = {0, at[1] - extent.from[1], at[2] - extent.from[2]};
    for (int x = 0; x < width; ++cell[0]) {
      const hb_ramp ramp = hb_ramp_at(&coarse->nodes, cell);
      for (int step = 0; step < stride && x < width; ++step, ++x, exact += 3) {
        float miss[3];
        hb_along_ramp(&ramp, step, miss);
        for (int axis = 0; axis < 3; ++axis) {
          miss[axis] -= exact[axis];
        }
        worst = HB_MAX(worst, hb_dot(miss, miss));
      }
    }
    if (worst > coarse->allowed) {
      hb_poke(&coarse->failed, 1);
    }
  }
}

// A failure ends the reading.
static hb_status compare(hb_context *context, void *data, const hb_box *slab, float *vectors) {
  trial *coarse = data;
  coarse->slab = *slab;
  coarse->vectors = vectors;
  const hb_box extent = extent_of(coarse);
  const hb_box both = hb_box_overlap(&extent, slab);
  hb_parallel_quietly(context, hb_box_rows(&both), hb_rows_per_turn(&both), compare_rows, coarse);
  return coarse->failed != 0 ? HB_ERROR_CANCELLED : HB_OK;
}

// A node's vector. Past the last, the field goes straight on.
static void extend(const hb_field *field, const int node[3], float vector[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    const int beyond = node[axis] - (field->size[axis] - 1);
    if (beyond > 0) {
      int inner[3] = {node[0], node[1], node[2]};
      float before[3];
      inner[axis] -= beyond;
      extend(field, inner, vector);
      inner[axis] -= 1;
      extend(field, inner, before);
      for (int part = 0; part < 3; ++part) {
        vector[part] += (float)beyond * (vector[part] - before[part]);
      }
      return;
    }
  }
  memcpy(vector, field->vectors + 3 * hb_voxel_index(field->size, node), 3 * sizeof *vector);
}

// Beyond a field's grid ITK takes zero, and Slicer the vector at its edge. So an edge that lies
// within the image is zero.
static void take_nodes(const hb_compacting *job, const trial *coarse) {
  const hb_field *field = &coarse->nodes.field;
  const float rounding = hb_rounding_within(job->tolerance / 24);
  float *vector = field->vectors;
  HB_EACH_VOXEL(at, hb_box_of(field->size)) {
    int node[3];
    bool is_edge = false;
    for (int axis = 0; axis < 3; ++axis) {
      node[axis] = coarse->first[axis] + at[axis] * coarse->nodes.stride[axis];
      is_edge |= at[axis] == 0 && node[axis] > 0;
      is_edge |= at[axis] == field->size[axis] - 1 && node[axis] < job->nodes.field.size[axis] - 1;
    }
    extend(&job->nodes.field, node, vector);
    for (int axis = 0; axis < 3; ++axis, ++vector) {
      *vector = is_edge ? 0 : *vector + rounding - rounding;
    }
  }
}

// Bounds how far Slicer's cubic interpolation is from the linear. Along one axis that is an eighth
// of the largest second difference, and each other axis can enlarge it by a quarter.
static float bulge_of(const hb_field *field, const int stride[3]) {
  float bulge = 0;
  int64_t step = 3;
  for (int axis = 0; axis < 3; step *= field->size[axis++]) {
    if (stride[axis] == 1) {
      continue;
    }
    hb_box inner = hb_box_of(field->size);
    inner.from[axis] += 1;
    inner.to[axis] -= 1;
    float worst = 0;
    HB_EACH_VOXEL(at, inner) {
      const float *vector = field->vectors + 3 * hb_voxel_index(field->size, at);
      float bend[3];
      for (int part = 0; part < 3; ++part) {
        bend[part] = vector[part - step] - 2 * vector[part] + vector[part + step];
      }
      worst = HB_MAX(worst, hb_dot(bend, bend));
    }
    bulge = 1.25F * bulge + sqrtf(worst) / 8;
  }
  return bulge;
}

// Tries every `skip`th node, and delivers them if they are close enough.
static hb_status try_nodes(hb_compacting *job, const int skip[3], int *checks, bool *done) {
  hb_context *context = job->context;
  trial coarse = {0};
  hb_field *field = &coarse.nodes.field;
  int first[3];
  int stride[3];
  for (int axis = 0; axis < 3; ++axis) {
    const int each = job->nodes.stride[axis];
    coarse.first[axis] = HB_MAX(job->moving.from[axis] - 1, 0) / each;
    coarse.nodes.stride[axis] = skip[axis];
    first[axis] = coarse.first[axis] * each;
    stride[axis] = skip[axis] * each;
    const int last = HB_MIN(job->moving.to[axis], job->all.to[axis] - 1);
    field->size[axis] = (int)hb_divide_up(last - first[axis], stride[axis]) + 1;
  }
  job->compact = hb_grid_within(&job->grid, first, stride, field->size);
  HB_SCRATCH(context, HB_MEMORY_HOST, field->vectors, 3 * hb_grid_voxels(&job->compact));
  take_nodes(job, &coarse);
  const float allowed = job->tolerance - bulge_of(field, stride);
  coarse.allowed = allowed * allowed;
  const hb_box nodes = hb_box_of(job->nodes.field.size);
  *done = allowed > 0 && compare(context, &coarse, &nodes, job->nodes.field.vectors) == HB_OK;
  if (*done && !job->detail.is_whole) {
    memcpy(coarse.first, first, sizeof first);
    memcpy(coarse.nodes.stride, stride, sizeof stride);
    const hb_box extent = extent_of(&coarse);
    const hb_box within = hb_box_overlap(&extent, &job->all);
    hb_stage(context, 0.3 + 0.1 * *checks, 0.4 + 0.1 * *checks);
    *checks += 1;
    const hb_status status = hb_read_detail(context, &job->detail, &within, compare, &coarse);
    *done = coarse.failed == 0;
    HB_TRY(*done ? status : HB_OK);
  }
  HB_TRY(*done ? hb_deliver_slices(job, 0, field->size[2], field->vectors) : HB_OK);
  hb_release(context, field->vectors);
  return HB_OK;
}

// From a few cells across the box, down to the nodes' own spacing.
hb_status hb_try_coarser_grids(hb_compacting *job, bool *done) {
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    length = fmax(length, hb_box_size(&job->moving, axis) * job->grid.spacing[axis] / 2);
  }
  int tried[3] = {0, 0, 0};
  for (int checks = 0; !*done && checks < MOST_CHECKS; length *= LADDER) {
    int skip[3];
    bool is_finest = true;
    for (int axis = 0; axis < 3; ++axis) {
      const int each = job->nodes.stride[axis];
      const double most = fmin(length / job->grid.spacing[axis], hb_box_size(&job->moving, axis));
      skip[axis] = HB_MAX((int)most / each, 1);
      is_finest &= skip[axis] == 1;
    }
    if (memcmp(skip, tried, sizeof skip) != 0 && !(is_finest && job->detail.is_whole)) {
      HB_TRY(try_nodes(job, skip, &checks, done));
      memcpy(tried, skip, sizeof skip);
    }
    if (is_finest) {
      break;
    }
  }
  return HB_OK;
}
