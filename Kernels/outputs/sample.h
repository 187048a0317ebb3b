// Samples the scan for a voxel of the deformed image.
#ifndef HAUBERK_OUTPUTS_SAMPLE_H
#define HAUBERK_OUTPUTS_SAMPLE_H

#include "outputs/stirs.h"
#include "runtime/pixel.h"
#include "tissue/edges.h"

#include <float.h>
#include <math.h>

typedef struct hb_painter {
  hb_raster raster; // its margin is the widest fringe
  const void *scan;
  hb_box held;         // the scan's voxels among the raster's, which may be more
  unsigned open_faces; // of `held`: what lies beyond them is like what lies on them
  void *deformed;
  hb_pixel pixel;
  bool nearest;
  double background; // a value of the pixel type
  hb_stirs stirs;
} hb_painter;

// The pixel types that a float holds. Functions take the type apart from the painter, so that each
// of these can be a constant, and have code of its own. The other types share theirs.
#define HB_EACH_BLENDED(X)                                                                         \
  X(HB_UINT8, uint8_t)                                                                             \
  X(HB_INT8, int8_t)                                                                               \
  X(HB_UINT16, uint16_t)                                                                           \
  X(HB_INT16, int16_t)                                                                             \
  X(HB_FLOAT32, float)

HB_SHARED bool hb_fits_floats(hb_pixel pixel) { return pixel <= HB_INT16 || pixel == HB_FLOAT32; }

// A point in the scan.
typedef struct hb_scan_point {
  int voxel[3];
  float fraction[3]; // of the way to the next voxel
} hb_scan_point;

// The least and greatest doubles that convert to an integer type. A 64-bit type's greatest value
// is no double, and is rounded down.
#define HB_IS_SIGNED(type) ((type) - 1 < (type)1)
#define HB_PAST_MOST(type) ((double)(1ULL << (8 * sizeof(type) - 1)) * (HB_IS_SIGNED(type) ? 1 : 2))
#define HB_LEAST_OF(type) (HB_IS_SIGNED(type) ? -HB_PAST_MOST(type) : 0)
#define HB_MOST_OF(type) (HB_PAST_MOST(type) * (1 - 0x1p-53))

// Integers are rounded to nearest, and saturate. All NaNs are stored as the same one.
HB_SHARED void hb_pixel_store(void *data, hb_pixel pixel, int64_t index, double value) {
  if (pixel == HB_FLOAT32) {
    ((float *)data)[index] = isnan(value) ? NAN : (float)value;
    return;
  }
  if (pixel == HB_FLOAT64) {
    ((double *)data)[index] = isnan(value) ? (double)NAN : value;
    return;
  }
  const double rounded = rint(value);
  switch (pixel) {
#define HB_STORE(tag, type)                                                                        \
  case tag:                                                                                        \
    ((type *)data)[index] = (type)HB_CLAMP(rounded, HB_LEAST_OF(type), HB_MOST_OF(type));          \
    break;
    HB_EACH_PIXEL(HB_STORE)
#undef HB_STORE
  }
}

HB_SHARED hb_scan_point hb_claimed_point(const hb_painter *painter, const int voxel[3],
                                         hb_claim claim) {
  const int bits = painter->raster.fraction_bits;
  const int one = 1 << bits;
  hb_scan_point source;
  for (int axis = 0; axis < 3; ++axis) {
    const int part = hb_claim_part(claim, axis) + (painter->nearest ? one / 2 : 0);
    source.voxel[axis] = voxel[axis] + (part >> bits) - (HB_CLAIM_BIAS >> bits);
    source.fraction[axis] =
        painter->nearest ? 0 : (float)((part & (one - 1)) << (HB_CLAIM_BITS - bits)) * 0x1p-21F;
  }
  return source;
}

// The scan reaches half a voxel beyond its outer centres, as in ITK.
HB_SHARED bool hb_in_scan(const hb_painter *painter, const hb_scan_point *source) {
  bool inside = true;
  for (int axis = 0; axis < 3; ++axis) {
    const int nearest = source->voxel[axis] + (source->fraction[axis] >= 0.5F);
    inside &= (unsigned)(nearest - painter->held.from[axis]) <
              (unsigned)hb_box_size(&painter->held, axis);
  }
  return inside;
}

// Tissue that comes in through an open face takes the values on that face.
HB_SHARED void hb_continue_faces(const hb_painter *painter, const int voxel[3],
                                 hb_scan_point *source) {
  for (int axis = 0; axis < 3; ++axis) {
    const int first = painter->held.from[axis];
    const int last = painter->held.to[axis] - 1;
    const bool below = source->voxel[axis] < first && voxel[axis] >= first;
    const bool above = source->voxel[axis] >= last && voxel[axis] <= last;
    if ((below || above) && hb_has_face(painter->open_faces, axis, above)) {
      source->voxel[axis] = above ? last : first;
      source->fraction[axis] = 0;
    }
  }
}

HB_SHARED bool hb_on_centre(const hb_scan_point *source) {
  return source->fraction[0] == 0 && source->fraction[1] == 0 && source->fraction[2] == 0;
}

// Equal ends give just their value, infinite ones too.
HB_SHARED double hb_between(double low, double high, float fraction) {
  return low == high ? low : (1 - (double)fraction) * low + fraction * high;
}

// NaN marks a voxel with no value. A point has none when its nearest voxel has none, and otherwise
// takes the weighted mean of the corners that have one.
HB_SHARED double hb_sample_beside_nan(const hb_painter *painter, hb_pixel pixel,
                                      const hb_scan_point *source) {
  const float *fraction = source->fraction;
  double nearest = 0;
  double change = 0;
  double total = 0;
  const int start = (fraction[0] >= 0.5F) | (fraction[1] >= 0.5F) << 1 | (fraction[2] >= 0.5F) << 2;
  for (int turn = 0; turn < 8 && isfinite(nearest); ++turn) {
    int at[3];
    float weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const bool high = ((start ^ turn) >> axis & 1) != 0;
      at[axis] = HB_CLAMP(source->voxel[axis] + high, painter->held.from[axis],
                          painter->held.to[axis] - 1);
      weight *= high ? fraction[axis] : 1 - fraction[axis];
    }
    const double value = hb_pixel_load(painter->scan, pixel, hb_box_index(&painter->held, at));
    nearest = turn == 0 ? value : nearest;
    change += isfinite(value) ? weight * (value - nearest) : 0;
    total += isfinite(value) ? weight : 0;
  }
  return isfinite(nearest) ? nearest + change / total : nearest;
}

// Whether the eight voxels around a point are all in the scan.
HB_SHARED bool hb_is_amid(const hb_painter *painter, const hb_scan_point *source) {
  const hb_box *held = &painter->held;
  bool amid = true;
  for (int axis = 0; axis < 3; ++axis) {
    amid &= (unsigned)(source->voxel[axis] - held->from[axis]) <
            (unsigned)(hb_box_size(held, axis) - 1);
  }
  return amid;
}

HB_SHARED int64_t hb_scan_stride(const hb_painter *painter, int axis) {
  const int64_t row = axis > 0 ? hb_box_size(&painter->held, 0) : 1;
  return row * (axis > 1 ? hb_box_size(&painter->held, 1) : 1);
}

// Blends the eight voxels from `first` on, in floats. Gives false if that is not finite.
HB_SHARED bool hb_blend_by(const hb_painter *painter, hb_pixel pixel, int64_t first,
                           const int64_t next[3], const float fraction[3], float *value) {
  float rows[4];
  HB_UNROLL
  for (int row = 0; row < 4; ++row) {
    const int64_t start = first + ((row & 1 ? next[1] : 0) + (row & 2 ? next[2] : 0));
    const float low = (float)hb_pixel_load(painter->scan, pixel, start);
    const float high = (float)hb_pixel_load(painter->scan, pixel, start + next[0]);
    rows[row] = low + fraction[0] * (high - low);
  }
  const float low = rows[0] + fraction[1] * (rows[1] - rows[0]);
  const float high = rows[2] + fraction[1] * (rows[3] - rows[2]);
  *value = low + fraction[2] * (high - low);
  return pixel != HB_FLOAT32 || fabsf(*value) <= FLT_MAX;
}

HB_SHARED bool hb_blend_at(const hb_painter *painter, hb_pixel pixel, int64_t first,
                           const float fraction[3], float *value) {
  const int64_t next[3] = {1, hb_scan_stride(painter, 1), hb_scan_stride(painter, 2)};
  return hb_blend_by(painter, pixel, first, next, fraction, value);
}

// The usual case: among eight finite voxels of a type that a float holds. Gives false for any
// other.
HB_SHARED bool hb_blend_scan(const hb_painter *painter, hb_pixel pixel, const hb_scan_point *source,
                             float *value) {
  return hb_fits_floats(pixel) && hb_is_amid(painter, source) &&
         hb_blend_at(painter, pixel, hb_box_index(&painter->held, source->voxel), source->fraction,
                     value);
}

// Paints a voxel in that case. A blend of integers lies within their range.
HB_SHARED bool hb_paint_blend(const hb_painter *painter, hb_pixel pixel, int64_t index,
                              const hb_scan_point *source) {
  float value = 0;
  if (hb_on_centre(source) || !hb_blend_scan(painter, pixel, source, &value)) {
    return false;
  }
  switch (pixel) {
  default:
#define HB_STORE(tag, type)                                                                        \
  case tag:                                                                                        \
    ((type *)painter->deformed)[index] = (type)((tag) == HB_FLOAT32 ? value : rintf(value));       \
    return true;
    HB_EACH_BLENDED(HB_STORE)
#undef HB_STORE
  }
}

// For any point in the scan, of any type. Voxels of no weight count for nothing.
HB_SELDOM double hb_sample_anywhere(const hb_painter *painter, hb_pixel pixel,
                                    hb_scan_point point) {
  const hb_scan_point *source = &point;
  int64_t first = 0;
  int64_t next[3];
  int64_t stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const int low = source->voxel[axis] - painter->held.from[axis];
    const int size = hb_box_size(&painter->held, axis);
    first += stride * HB_MAX(low, 0);
    next[axis] = source->fraction[axis] > 0 && low >= 0 && low + 1 < size ? stride : 0;
    stride *= size;
  }
  float blend = 0;
  // In floats here too, or rounding would make a slope of level values at the scan's faces.
  if (hb_fits_floats(pixel) && hb_blend_by(painter, pixel, first, next, source->fraction, &blend)) {
    return blend;
  }
  double rows[4] = {0, 0, 0, 0};
  switch (pixel) {
#define HB_ROWS(tag, type)                                                                         \
  case tag:                                                                                        \
    for (int row = 0; row < 4; ++row) {                                                            \
      const type *start =                                                                          \
          (const type *)painter->scan + first + (row & 1 ? next[1] : 0) + (row & 2 ? next[2] : 0); \
      rows[row] = hb_between((double)start[0], (double)start[next[0]], source->fraction[0]);       \
    }                                                                                              \
    break;
    HB_EACH_PIXEL(HB_ROWS)
#undef HB_ROWS
  }
  return hb_between(hb_between(rows[0], rows[1], source->fraction[1]),
                    hb_between(rows[2], rows[3], source->fraction[1]), source->fraction[2]);
}

// Interpolates linearly.
HB_SHARED double hb_sample_scan(const hb_painter *painter, hb_pixel pixel,
                                const hb_scan_point *source) {
  if (!hb_in_scan(painter, source)) {
    return painter->background;
  }
  if (hb_on_centre(source)) {
    return hb_pixel_load(painter->scan, pixel, hb_box_index(&painter->held, source->voxel));
  }
  float blend = 0;
  return hb_blend_scan(painter, pixel, source, &blend)
             ? blend
             : hb_sample_anywhere(painter, pixel, *source);
}

HB_SELDOM void hb_paint_between(const hb_painter *painter, hb_pixel pixel, int64_t index,
                                hb_scan_point source) {
  double value = hb_sample_anywhere(painter, pixel, source);
  if (pixel >= HB_FLOAT32 && !isfinite(value)) {
    value = hb_sample_beside_nan(painter, pixel, &source);
  }
  hb_pixel_store(painter->deformed, pixel, index, value);
}

// A voxel's centre is copied, which keeps every bit of a 64-bit integer.
HB_SHARED void hb_paint_from(const hb_painter *painter, hb_pixel pixel, int64_t index,
                             const hb_scan_point *source) {
  if (!hb_in_scan(painter, source)) {
    hb_pixel_store(painter->deformed, pixel, index, painter->background);
    return;
  }
  if (!hb_on_centre(source)) {
    hb_paint_between(painter, pixel, index, *source);
    return;
  }
  const int64_t from = hb_box_index(&painter->held, source->voxel);
  switch (pixel) {
#define HB_COPY(tag, type)                                                                         \
  case tag:                                                                                        \
    ((type *)painter->deformed)[index] = ((const type *)painter->scan)[from];                      \
    break;
    HB_EACH_PIXEL(HB_COPY)
#undef HB_COPY
  }
}

#endif
