// The point and the normal on one cut edge.
//
// The point comes from levels: voxel values less the iso value, as doubles. The normal is the
// central-difference gradient, interpolated along the edge as the point is, in floats.
#ifndef HAUBERK_SURFACE_VERTEX_H
#define HAUBERK_SURFACE_VERTEX_H

#include "math/geometry.h"
#include "math/matrix.h"
#include "surface/cubes.h"
#include "threshold/interval.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct hb_iso_field {
  const void *voxels;
  int64_t first_voxel; // the volume's voxel that `voxels` points to
  int64_t voxel_count;
  hb_pixel pixel;
  int64_t size[3];
  int64_t stride[3];

  double iso;
  hb_interval inside; // from the iso value up
  double margin[3];   // the share of an edge that points keep from its ends
  hb_affine to_point;
  hb_matrix to_normal;
} hb_iso_field;

HB_SHARED double hb_level(const hb_iso_field *field, hb_pixel pixel, int64_t voxel) {
  if (pixel == HB_UINT64 || pixel == HB_INT64) {
    // These are subtracted before they are rounded, as a double cannot tell large ones apart.
    const uint64_t value = ((const uint64_t *)field->voxels)[voxel];
    const uint64_t least = field->inside.first;
    const double steps = hb_within_uint64_t(&field->inside, value) ? (double)(value - least)
                                                                   : -(double)(least - value);
    return steps + (ceil(field->iso) - field->iso);
  }
  const double scale = pixel == HB_FLOAT64 ? 0.25 : 1; // so that no difference overflows
  return scale * hb_pixel_load(field->voxels, pixel, voxel) - scale * field->iso;
}

// How the values rise along each axis at the two ends of an edge, and fall along the edge itself,
// in any one unit.
typedef struct hb_slopes {
  float at[2][3];
  float drop;
} hb_slopes;

// A voxel stands in for a neighbour that it lacks, and its slope is then one-sided.
HB_SHARED float hb_slope(float rise, bool has_lower, bool has_upper) {
  return has_lower && has_upper ? 0.5F * rise : rise;
}

HB_SHARED bool hb_is_finite(double value) { return fabs(value) <= DBL_MAX; }

// With `as_mask`, only which side of the surface a voxel is on.
HB_SHARED double hb_level_as(const hb_iso_field *field, hb_pixel pixel, int64_t voxel,
                             bool as_mask) {
  const double level = hb_level(field, pixel, voxel);
  return !as_mask ? level : level >= 0 ? 1 : -1;
}

// Floats hold the differences of such pixels exactly.
HB_SHARED bool hb_is_narrow(hb_pixel pixel) {
  return pixel == HB_UINT8 || pixel == HB_INT8 || pixel == HB_UINT16 || pixel == HB_INT16;
}

// A power of two that brings a value near to 1. So the pixel type does not change any rounding.
HB_SHARED double hb_scale_for(double value) {
  const int fraction_bits = DBL_MANT_DIG - 1;
  const uint64_t greatest = 2 * DBL_MAX_EXP - 2; // of the exponents, with their bias
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  const uint64_t exponent = bits << 1 >> (fraction_bits + 1);
  bits = (greatest - HB_MIN(exponent, greatest - 1)) << fraction_bits;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// `scale` brings the other pixels' differences into a float's range. A value that is not finite
// says nothing of the slope.
HB_SHARED float hb_rise_between(const hb_iso_field *field, hb_pixel pixel, int64_t lower,
                                int64_t upper, bool as_mask, double scale) {
  if (hb_is_narrow(pixel)) {
    return (float)((int)hb_pixel_load(field->voxels, pixel, upper) -
                   (int)hb_pixel_load(field->voxels, pixel, lower));
  }
  const float steepest = 1e30F;
  const double rise =
      hb_level_as(field, pixel, upper, as_mask) - hb_level_as(field, pixel, lower, as_mask);
  const float scaled = (float)HB_CLAMP(rise * scale, -steepest, steepest);
  return hb_is_finite(rise) ? scaled : 0;
}

// Whether no voxel near an edge lies outside the volume, as for nearly all.
HB_SHARED bool hb_is_inland(const hb_iso_field *field, const int64_t start[3]) {
  return (start[0] > 0) & (start[0] < field->size[0] - 2) & (start[1] > 0) &
         (start[1] < field->size[1] - 2) & (start[2] > 0) & (start[2] < field->size[2] - 2);
}

HB_SHARED void hb_find_slopes(const hb_iso_field *field, hb_pixel pixel, const int64_t start[3],
                              int axis, bool inland, const int64_t voxels[2], bool as_mask,
                              double scale, hb_slopes *slopes) {
  HB_UNROLL
  for (int item = 0; item < 6; ++item) {
    const int end = item / 3;
    const int side = item % 3;
    const int64_t at = start[side] + (side == axis ? end : 0);
    const int64_t stride = side == 0 ? 1 : field->stride[side];
    const bool down = inland || at > 0;
    const bool up = inland || at + 1 < field->size[side];
    const float rise = hb_rise_between(field, pixel, voxels[end] - (down ? stride : 0),
                                       voxels[end] + (up ? stride : 0), as_mask, scale);
    slopes->at[end][side] = hb_slope(rise, down, up);
  }
}

// Gives the share of the edge from voxel `start` at which the surface cuts it.
HB_SHARED double hb_sample_as(const hb_iso_field *field, hb_pixel pixel, const int64_t start[3],
                              int axis, bool inland, bool with_slopes, hb_slopes *slopes) {
  const int64_t first =
      start[0] + start[1] * field->stride[1] + start[2] * field->stride[2] - field->first_voxel;
  const int64_t voxels[2] = {first, first + field->stride[axis]};
  const bool as_mask = pixel >= HB_FLOAT32 && !hb_is_finite(hb_level(field, pixel, voxels[0]) -
                                                            hb_level(field, pixel, voxels[1]));
  const double level = hb_level_as(field, pixel, voxels[0], as_mask);
  const double drop = level - hb_level_as(field, pixel, voxels[1], as_mask);
  if (with_slopes) {
    const double scale = hb_is_narrow(pixel) ? 1 : hb_scale_for(drop);
    slopes->drop = hb_rise_between(field, pixel, voxels[1], voxels[0], as_mask, scale);
    if (inland) {
      hb_find_slopes(field, pixel, start, axis, true, voxels, as_mask, scale, slopes);
    } else {
      hb_find_slopes(field, pixel, start, axis, false, voxels, as_mask, scale, slopes);
    }
  }
  return level / drop;
}

// Replaces `outward`, which runs along the edge from its inside end, by the falling gradient. Where
// a thin wall turns the gradient back, the edge's own difference takes its place along the edge.
HB_SHARED void hb_tilt_outward(const hb_slopes *slopes, int axis, float share, float outward[3]) {
  const float least_lean = 1e-3F; // towards the outside end: well above a float's rounding
  float fall[3];
  HB_UNROLL
  for (int side = 0; side < 3; ++side) {
    fall[side] = (share - 1) * slopes->at[0][side] - share * slopes->at[1][side];
    if (side == axis && fall[side] * outward[side] <= 0) {
      fall[side] = slopes->drop;
    }
  }
  const float steepest = hb_longest(fall);
  if (steepest >= FLT_MIN) {
    const float scale = 1 / steepest;
    HB_UNROLL
    for (int side = 0; side < 3; ++side) {
      const float slope = fall[side] * scale;
      outward[side] = side == axis ? outward[side] * HB_MAX(fabsf(slope), least_lean) : slope;
    }
  }
}

HB_SHARED void hb_point_along(int axis, bool starts_inside, float outward[3]) {
  for (int side = 0; side < 3; ++side) {
    outward[side] = side != axis ? 0 : starts_inside ? 1.0F : -1.0F;
  }
}

// Whether the edge from voxel `start` leaves the volume.
HB_SHARED bool hb_is_on_cap(const hb_iso_field *field, const int64_t start[3], int axis) {
  const int64_t along = axis == 0 ? start[0] : axis == 1 ? start[1] : start[2];
  return along < 0 || along + 1 == field->size[axis];
}

HB_SHARED void hb_place_vertex(const hb_iso_field *field, const int64_t start[3], int axis,
                               double share, const float outward[3], int64_t number, float *points,
                               float *normals) {
  HB_ASSERT(share >= 0 && share <= 1);
  double index[3];
  double point[3];
  for (int side = 0; side < 3; ++side) {
    index[side] = (double)start[side] + (side == axis ? share : 0);
  }
  hb_affine_point(&field->to_point, index, point);
  for (int side = 0; side < 3; ++side) {
    points[3 * number + side] = (float)point[side];
  }
  if (normals != NULL) {
    float normal[3];
    hb_matrix_apply(&field->to_normal, outward, normal);
    const float scale = 1 / sqrtf(hb_dot(normal, normal));
    for (int side = 0; side < 3; ++side) {
      normals[3 * number + side] = normal[side] * scale;
    }
  }
}

// Writes point `number`, which lies on the edge along `axis` from `node`. `normals` may be null.
HB_SHARED void hb_write_vertex(const hb_iso_field *field, hb_cube_node node, int axis,
                               bool starts_inside, int64_t number, float *points, float *normals) {
  const int64_t start[3] = {node.x - 1, node.y - 1, node.z - 1};
  float outward[3];
  double share = 0.5;
  hb_point_along(axis, starts_inside, outward);
  const bool inland = hb_is_inland(field, start);
  if (inland || !hb_is_on_cap(field, start, axis)) {
    hb_slopes slopes = {{{0, 0, 0}, {0, 0, 0}}, 0};
    switch (field->pixel) {
    default:
#define HB_SAMPLE(tag, type)                                                                       \
  case tag:                                                                                        \
    share = hb_sample_as(field, tag, start, axis, inland, normals != NULL, &slopes);               \
    break;
      HB_EACH_PIXEL(HB_SAMPLE)
#undef HB_SAMPLE
    }
    const double margin = field->margin[axis];
    share = HB_CLAMP(share, margin, 1 - margin);
    if (normals != NULL) {
      hb_tilt_outward(&slopes, axis, (float)share, outward);
    }
  }
  hb_place_vertex(field, start, axis, share, outward, number, points, normals);
}

#endif
