// Finds where a label image's runs (runs.h) start, on the CPU.
#include "surface/rows_cpu.h"
#include "surface/runs.h"

// The volume's first voxel has none before it.
#define COMPARE(type)                                                                              \
  {                                                                                                \
    const unsigned char *bytes = (const unsigned char *)field->voxels + voxel * sizeof(type);      \
    hb_prefetch_stream(bytes, sizeof(type));                                                       \
    for (int i = first; i < count; ++i) {                                                          \
      type value;                                                                                  \
      type before;                                                                                 \
      memcpy(&value, bytes + i * (int)sizeof(type), sizeof(type));                                 \
      memcpy(&before, bytes + (i - 1) * (int)sizeof(type), sizeof(type));                          \
      flags[i] = value != before ? 255 : 0;                                                        \
    }                                                                                              \
    break;                                                                                         \
  }

HB_SHARED void compare_from(const hb_iso_field *field, int64_t voxel, int first, int count,
                            uint8_t *flags) {
  switch (field->pixel) {
  case HB_UINT8:
    COMPARE(uint8_t)
  case HB_UINT16:
    COMPARE(uint16_t)
  case HB_UINT32:
    COMPARE(uint32_t)
  default:
    COMPARE(uint64_t)
  }
}

HB_SHARED void compare(const hb_iso_field *field, int64_t voxel, int count, uint8_t *flags) {
  if (voxel > 0) {
    compare_from(field, voxel, 0, count, flags);
  } else {
    compare_from(field, voxel, 1, count, flags);
  }
}

HB_DEFINE_ROWS(mark_changes, compare)

hb_status hb_mark_changes_cpu(hb_context *context, const hb_volume *volume, const hb_cubes *cubes) {
  static const hb_pixel bits_of[] = {
      [1] = HB_UINT8, [2] = HB_UINT16, [4] = HB_UINT32, [8] = HB_UINT64};
  const int64_t *size = cubes->size;
  const hb_iso_field field = {.voxels = volume->data,
                              .pixel = bits_of[hb_pixel_size(volume->pixel)],
                              .size = {size[0], size[1], size[2]},
                              .stride = {1, size[0], size[0] * size[1]}};
  return hb_fill_rows(context, &field, cubes, HB_VECTORISED(context, mark_changes));
}
