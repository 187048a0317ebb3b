// The transform's arithmetic for one voxel: reading the raster, and filling empty space.
//
// Vectors are known where tissue is. A pyramid of coarser fields averages the known ones, until one
// voxel is left. On the way back down, each unknown vector starts from the level above and is
// relaxed towards the mean of its neighbours. That comes close to the harmonic continuation, which
// takes the space in a dent out past the skin's old place, to the air.
#ifndef HAUBERK_OUTPUTS_FIELD_H
#define HAUBERK_OUTPUTS_FIELD_H

#include "outputs/raster.h"

typedef struct hb_field {
  int size[3];
  float *vectors;
  uint8_t *known;
} hb_field;

typedef struct hb_field_reader {
  hb_raster raster;
  hb_field field;
  hb_matrix to_physical; // from the steps of a claim to millimetres
} hb_field_reader;

// Two neighbouring levels of the pyramid.
typedef struct hb_levels {
  hb_field fine;
  hb_field coarse;
  int halved[3]; // 1 along the axes where the coarse level has half the voxels, and otherwise 0
} hb_levels;

typedef struct hb_sweep {
  hb_field field;
  float weights[3]; // of the neighbours along each axis
  int colour;       // of the chequerboard's voxels that move
} hb_sweep;

HB_SHARED void hb_field_set(const hb_field *field, int64_t index, const float vector[3],
                            float scale) {
  for (int axis = 0; axis < 3; ++axis) {
    field->vectors[3 * index + axis] = vector[axis] * scale;
  }
}

HB_SHARED void hb_field_add(const hb_field *field, int64_t index, float weight, float sum[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    sum[axis] += weight * field->vectors[3 * index + axis];
  }
}

// Tissue that has not moved is known to have no vector.
HB_SHARED void hb_start_field(const hb_field_reader *reader, const int voxel[3]) {
  const int64_t index = hb_voxel_index(reader->field.size, voxel);
  const float zero[3] = {0, 0, 0};
  reader->field.known[index] = hb_fate_at(&reader->raster, voxel) == HB_STAYED;
  hb_field_set(&reader->field, index, zero, 1);
}
HB_DECLARE_PASS(hb_start_field, hb_field_reader);

HB_SHARED void hb_vector_of_claim(const hb_field_reader *reader, hb_claim claim, float vector[3]) {
  float steps[3];
  for (int axis = 0; axis < 3; ++axis) {
    steps[axis] = (float)(hb_claim_part(claim, axis) - HB_CLAIM_BIAS);
  }
  hb_matrix_apply(&reader->to_physical, steps, vector);
}

HB_SHARED void hb_read_claim(const hb_field_reader *reader, const int voxel[3]) {
  const hb_claim claim = *hb_claim_at(&reader->raster, voxel);
  if (claim == HB_UNCLAIMED) {
    return;
  }
  float vector[3];
  hb_vector_of_claim(reader, claim, vector);
  const int64_t index = hb_voxel_index(reader->field.size, voxel);
  reader->field.known[index] = 1;
  hb_field_set(&reader->field, index, vector, 1);
}
HB_DECLARE_PASS(hb_read_claim, hb_field_reader);

// For a voxel of the coarse level.
HB_SHARED void hb_coarsen_field(const hb_levels *levels, const int voxel[3]) {
  const hb_field *fine = &levels->fine;
  float sum[3] = {0, 0, 0};
  float count = 0;
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    int child[3];
    bool exists = true;
    for (int axis = 0; axis < 3; ++axis) {
      const int step = corner >> axis & 1;
      child[axis] = (voxel[axis] << levels->halved[axis]) + step;
      exists &= step <= levels->halved[axis] && child[axis] < fine->size[axis];
    }
    const int64_t index = hb_voxel_index(fine->size, child);
    if (exists && fine->known[index]) {
      hb_field_add(fine, index, 1, sum);
      count += 1;
    }
  }
  const int64_t index = hb_voxel_index(levels->coarse.size, voxel);
  levels->coarse.known[index] = count > 0;
  hb_field_set(&levels->coarse, index, sum, count > 0 ? 1 / count : 0);
}
HB_DECLARE_PASS(hb_coarsen_field, hb_levels);

// For a voxel of the fine level, which lies a quarter of the way from its parent to the next.
HB_SHARED void hb_refine_field(const hb_levels *levels, const int voxel[3]) {
  const int64_t index = hb_voxel_index(levels->fine.size, voxel);
  if (levels->fine.known[index]) {
    return;
  }
  const hb_field *coarse = &levels->coarse;
  int parent[3];
  int next[3];
  for (int axis = 0; axis < 3; ++axis) {
    parent[axis] = voxel[axis] >> levels->halved[axis];
    const int beside = parent[axis] + (voxel[axis] & 1 ? 1 : -1) * levels->halved[axis];
    next[axis] = HB_CLAMP(beside, 0, coarse->size[axis] - 1);
  }
  float sum[3] = {0, 0, 0};
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    int from[3];
    float weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      from[axis] = corner >> axis & 1 ? next[axis] : parent[axis];
      weight *= corner >> axis & 1 ? 0.25F : 0.75F;
    }
    hb_field_add(coarse, hb_voxel_index(coarse->size, from), weight, sum);
  }
  hb_field_set(&levels->fine, index, sum, 1);
}
HB_DECLARE_PASS(hb_refine_field, hb_levels);

// `pair` counts pairs of voxels along x, of which one has the sweep's colour.
HB_SHARED void hb_relax_field(const hb_sweep *sweep, const int pair[3]) {
  const hb_field *field = &sweep->field;
  const int voxel[3] = {2 * pair[0] + ((pair[1] ^ pair[2] ^ sweep->colour) & 1), pair[1], pair[2]};
  const int64_t index = hb_voxel_index(field->size, voxel);
  if (voxel[0] >= field->size[0] || field->known[index]) {
    return;
  }
  float sum[3] = {0, 0, 0};
  float total = 0;
  int64_t stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const float weight = sweep->weights[axis];
    if (voxel[axis] > 0) {
      hb_field_add(field, index - stride, weight, sum);
      total += weight;
    }
    if (voxel[axis] + 1 < field->size[axis]) {
      hb_field_add(field, index + stride, weight, sum);
      total += weight;
    }
    stride *= field->size[axis];
  }
  hb_field_set(field, index, sum, 1 / total);
}
HB_DECLARE_PASS(hb_relax_field, hb_sweep);

#endif
