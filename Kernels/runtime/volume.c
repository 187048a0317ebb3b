// Checking volumes, and placing them in the memory that a call works in.
#include "runtime/pixel.h"

#include <inttypes.h>
#include <string.h>

size_t hb_pixel_size(hb_pixel pixel) {
#define SIZE_OF(tag, type) [tag] = sizeof(type),
  static const size_t sizes[] = {HB_EACH_PIXEL(SIZE_OF)};
  return (unsigned)pixel <= HB_FLOAT64 ? sizes[pixel] : 0;
}

size_t hb_volume_bytes(const hb_volume *volume) {
  return (size_t)hb_grid_voxels(&volume->grid) * hb_pixel_size(volume->pixel);
}

hb_status hb_volume_check(hb_context *context, const hb_volume *volume, const char *role) {
  if (volume == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "%s is null", role);
  }
  const hb_status status = hb_grid_check(context, &volume->grid);
  if (status != HB_OK) {
    return HB_FAIL(context, status, "%s: %s", role, hb_context_error(context));
  }
  const size_t size = hb_pixel_size(volume->pixel);
  if (size == 0 || (unsigned)volume->memory > HB_MEMORY_DEVICE) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "%s has an unknown pixel type or memory", role);
  }
  if (volume->data == NULL || (uintptr_t)volume->data % size != 0) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "%s has null or misaligned data", role);
  }
  return HB_OK;
}

hb_status hb_volume_check_like(hb_context *context, const hb_volume *volume, const char *role,
                               hb_pixel pixel, const hb_grid *grid) {
#define NAME_OF(tag, type) [tag] = #type,
  static const char *const names[] = {HB_EACH_PIXEL(NAME_OF)};
  HB_TRY(hb_volume_check(context, volume, role));
  if (volume->pixel != pixel) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "%s must have %s pixels", role, names[pixel]);
  }
  if (memcmp(volume->grid.size, grid->size, sizeof grid->size) != 0) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "%s must have the size %" PRId64 "x%" PRId64 "x%" PRId64, role, grid->size[0],
                   grid->size[1], grid->size[2]);
  }
  return HB_OK;
}

bool hb_volumes_overlap(const hb_volume *one, const hb_volume *other) {
  const uintptr_t first = (uintptr_t)one->data;
  const uintptr_t second = (uintptr_t)other->data;
  return one->memory == other->memory && first < second + hb_volume_bytes(other) &&
         second < first + hb_volume_bytes(one);
}

hb_status hb_volume_input(hb_context *context, const hb_volume *volume, hb_memory where,
                          hb_volume *local) {
  *local = (hb_volume){NULL, where, volume->pixel, volume->grid};
  return hb_input(context, volume->data, volume->memory, hb_volume_bytes(volume), where,
                  &local->data);
}

hb_status hb_volume_output(hb_context *context, const hb_volume *volume, hb_memory where,
                           hb_volume *local) {
  *local = (hb_volume){NULL, where, volume->pixel, volume->grid};
  return hb_output(context, volume->data, volume->memory, hb_volume_bytes(volume), where,
                   &local->data);
}

hb_status hb_volume_deliver(hb_context *context, const hb_volume *local, const hb_volume *volume) {
  return hb_copy(context, volume->data, volume->memory, local->data, local->memory,
                 hb_volume_bytes(volume));
}

hb_status hb_volume_scratch(hb_context *context, const hb_grid *grid, hb_pixel pixel,
                            hb_memory memory, hb_volume *volume) {
  *volume = (hb_volume){NULL, memory, pixel, *grid};
  return hb_scratch(context, memory, hb_volume_bytes(volume), &volume->data);
}
