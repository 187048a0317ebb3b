// The transform on a large grid: exact in tissue, and continued around it on a coarser grid.
//
// The continuation (field.h) is made on every few voxels, its nodes, and interpolated. Beside the
// skin, it is corrected by what it misses of the nearest claims. So a voxel's vector depends only
// on the claims near it, and any box of the transform can be made alone.
#ifndef HAUBERK_OUTPUTS_DETAIL_H
#define HAUBERK_OUTPUTS_DETAIL_H

#include "outputs/field.h"

// The correction fades over this many voxels.
#define HB_FADE 3

// Node n lies on voxel n * stride.
typedef struct hb_nodes {
  hb_field field;
  int stride[3];
} hb_nodes;

// A row of voxels from one node towards the next along x.
typedef struct hb_ramp {
  float start[3];
  float step[3];
} hb_ramp;

typedef struct hb_detail {
  hb_field_reader reader; // whose field is not used
  hb_nodes nodes;
  bool is_whole;  // every voxel is a node, and nothing is drawn
  float rounding; // adding and subtracting it drops a vector's low bits
  hb_box box;     // the voxels of `vectors`
  float *vectors;
} hb_detail;

// Gives the cell around a row: its first node, the steps to the next, and the row's place in it.
HB_SHARED int64_t hb_nodes_around(const hb_nodes *nodes, const int cell[3], int64_t next[3],
                                  float shares[3]) {
  const int *size = nodes->field.size;
  const int node[3] = {cell[0], cell[1] / nodes->stride[1], cell[2] / nodes->stride[2]};
  next[0] = node[0] + 1 < size[0] ? 1 : 0;
  next[1] = node[1] + 1 < size[1] ? size[0] : 0;
  next[2] = node[2] + 1 < size[2] ? (int64_t)size[0] * size[1] : 0;
  shares[0] = 1 / (float)nodes->stride[0];
  for (int axis = 1; axis < 3; ++axis) {
    shares[axis] =
        (float)(cell[axis] - node[axis] * nodes->stride[axis]) / (float)nodes->stride[axis];
  }
  return hb_voxel_index(size, node);
}

// Interpolates one float of a node along y and z.
HB_SHARED float hb_between_rows(const float *near, const int64_t next[3], const float shares[3]) {
  const float *far = near + 3 * next[2];
  const float low = near[0] + shares[1] * (near[3 * next[1]] - near[0]);
  const float high = far[0] + shares[1] * (far[3 * next[1]] - far[0]);
  return low + shares[2] * (high - low);
}

HB_SHARED hb_ramp hb_ramp_between(const float start[3], const float end[3], float share) {
  hb_ramp ramp;
  for (int axis = 0; axis < 3; ++axis) {
    ramp.start[axis] = start[axis];
    ramp.step[axis] = (end[axis] - start[axis]) * share;
  }
  return ramp;
}

// `cell` is a node along x, and a voxel along y and z.
HB_SHARED hb_ramp hb_ramp_at(const hb_nodes *nodes, const int cell[3]) {
  int64_t next[3];
  float shares[3];
  const float *first = nodes->field.vectors + 3 * hb_nodes_around(nodes, cell, next, shares);
  float ends[2][3];
  for (int axis = 0; axis < 3; ++axis) {
    ends[0][axis] = hb_between_rows(first + axis, next, shares);
    ends[1][axis] = hb_between_rows(first + 3 * next[0] + axis, next, shares);
  }
  return hb_ramp_between(ends[0], ends[1], shares[0]);
}

HB_SHARED void hb_along_ramp(const hb_ramp *ramp, int steps, float vector[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    vector[axis] = ramp->start[axis] + (float)steps * ramp->step[axis];
  }
}

// Whether any of the four nodes around a row is in tissue.
HB_SHARED uint8_t hb_known_around(const uint8_t *known, const int64_t next[3]) {
  return known[0] | known[next[1]] | known[next[2]] | known[next[1] + next[2]];
}

HB_SHARED hb_claim hb_claim_if_any(const hb_raster *raster, const int voxel[3]) {
  return hb_box_has(&raster->region, voxel) ? *hb_claim_at(raster, voxel) : HB_UNCLAIMED;
}

// Adds what the nodes miss of the first claim each way along each axis; the nearer count for more.
HB_SHARED void hb_meet_skin(const hb_detail *detail, const int voxel[3], float vector[3]) {
  float sum[3] = {0, 0, 0};
  float total = 0;
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    int there[3] = {voxel[0], voxel[1], voxel[2]};
    hb_claim claim = HB_UNCLAIMED;
    int distance = 0;
    while (claim == HB_UNCLAIMED && distance < HB_FADE) {
      ++distance;
      there[face / 2] += face % 2 == 0 ? -1 : 1;
      claim = hb_claim_if_any(&detail->reader.raster, there);
    }
    if (claim == HB_UNCLAIMED) {
      continue;
    }
    const int cell[3] = {there[0] / detail->nodes.stride[0], there[1], there[2]};
    const hb_ramp ramp = hb_ramp_at(&detail->nodes, cell);
    float exact[3];
    float rough[3];
    hb_vector_of_claim(&detail->reader, claim, exact);
    hb_along_ramp(&ramp, there[0] % detail->nodes.stride[0], rough);
    const float weight = 1 / (float)(distance * distance);
    const float faded = weight * (float)(HB_FADE + 1 - distance) / HB_FADE;
    for (int axis = 0; axis < 3; ++axis) {
      sum[axis] += faded * (exact[axis] - rough[axis]);
    }
    total += weight;
  }
  for (int axis = 0; axis < 3 && total > 0; ++axis) {
    vector[axis] += sum[axis] / total;
  }
}

HB_SHARED void hb_store_rounded(const hb_detail *detail, const float vector[3], float *out) {
  for (int axis = 0; axis < 3; ++axis) {
    out[axis] = vector[axis] + detail->rounding - detail->rounding;
  }
}

HB_SHARED void hb_write_claimed(const hb_detail *detail, hb_claim claim, float *out) {
  float vector[3];
  hb_vector_of_claim(&detail->reader, claim, vector);
  hb_store_rounded(detail, vector, out);
}

// The voxel lies `steps` along `ramp`, whose cell `is_near` tissue if any of its nodes is in it.
HB_SHARED void hb_write_unclaimed(const hb_detail *detail, const int voxel[3], const hb_ramp *ramp,
                                  int steps, bool is_near, float *out) {
  float vector[3] = {0, 0, 0};
  if (detail->is_whole || hb_fate_at(&detail->reader.raster, voxel) != HB_STAYED) {
    hb_along_ramp(ramp, steps, vector);
    if (is_near && !detail->is_whole) {
      hb_meet_skin(detail, voxel, vector);
    }
  }
  hb_store_rounded(detail, vector, out);
}

#ifndef __CUDACC__
static inline int64_t hb_rows_per_turn(const hb_box *box) {
  return hb_divide_up(HB_VOXELS_PER_TURN, hb_box_size(box, 0));
}
#endif

// Both write the vectors of a part of the detail's box.
HB_EXTERN hb_status hb_write_detail_cpu(hb_context *context, const hb_detail *detail,
                                        const hb_box *slab);
HB_DECLARE_PASS(hb_write_detail, hb_detail);

// Finds the nodes of the transform on `grid`, in the body's memory, and plans its raster.
HB_EXTERN hb_status hb_plan_detail(hb_context *context, const hb_body *body, const hb_grid *grid,
                                   hb_detail *detail);

// It may change the vectors, which are in host memory.
typedef hb_status (*hb_vectors_reader)(hb_context *context, void *work, const hb_box *slab,
                                       float *vectors);

// Makes the vectors of `box`, a few slices at a time and in order, as a call of its own. With no
// `read` they all go to `work`, in the body's memory.
HB_EXTERN hb_status hb_read_detail(hb_context *context, const hb_detail *detail, const hb_box *box,
                                   hb_vectors_reader read, void *work);

#endif
