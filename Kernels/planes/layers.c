#include "planes/layers.h"

#include "hauberk/segments.h"

#include <stdlib.h>
#include <string.h>

static const double most_sparse_voxels = 1 << 30;

hb_status hb_begin_regions(hb_context *context, const hb_backdrop *scan, hb_region *regions,
                           int count, const hb_layers *layers) {
  if (regions == NULL || layers == NULL || count < 1 || count > HB_MOST_SEGMENTS) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "there must be 1 to %d regions, and a place for their layers", HB_MOST_SEGMENTS);
  }
  for (int number = 0; number < count; ++number) {
    if (regions[number].value < 1 || regions[number].value > UINT32_MAX) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "a region's value must be from 1 to 4294967295");
    }
    regions[number] = (hb_region){.value = regions[number].value};
  }
  return scan == NULL ? HB_OK : hb_grid_check(context, &scan->grid);
}

hb_status hb_size_canvas(hb_context *context, const double size[3], double drawn, hb_grid *grid) {
  const double voxels = size[0] * size[1] * size[2];
  for (int axis = 0; axis < 3; ++axis) {
    if (!(size[axis] >= 1 && size[axis] <= INT32_MAX &&
          voxels <= HB_MAX(most_sparse_voxels, 16 * drawn))) {
      return HB_FAIL(context, HB_ERROR_DATA, "the planes lie too far apart for a grid");
    }
    grid->size[axis] = (int64_t)size[axis];
  }
  HB_TRY(hb_check_room(context, HB_MEMORY_HOST, voxels, "the planes' grid"));
  return hb_grid_check(context, grid);
}

hb_status hb_grow_list(hb_context *context, void **list, size_t item_bytes, int64_t count,
                       int64_t *room) {
  if (count == *room) {
    void *longer = NULL;
    *room = 2 * *room + 1024;
    HB_TRY(hb_scratch(context, HB_MEMORY_HOST, (size_t)*room * item_bytes, &longer));
    if (count > 0) {
      memcpy(longer, *list, (size_t)count * item_bytes);
    }
    hb_release(context, *list);
    *list = longer;
  }
  return HB_OK;
}

hb_status hb_add_stroke(hb_context *context, hb_strokes *strokes, hb_stroke stroke) {
  HB_TRY(hb_grow_list(context, (void **)&strokes->list, sizeof stroke, strokes->count,
                      &strokes->room));
  strokes->list[strokes->count++] = stroke;
  return HB_OK;
}

static int by_region(const void *one, const void *other) {
  return ((const hb_stroke *)one)->region - ((const hb_stroke *)other)->region;
}

// `taken` has a bit for each voxel of a layer.
static bool is_free(const uint8_t *taken, const hb_stroke *first, const hb_stroke *end) {
  for (; first < end; ++first) {
    for (int64_t step = 0, at = first->start; step < first->length; ++step, at += first->stride) {
      if (taken[at >> 3] >> (at & 7) & 1) {
        return false;
      }
    }
  }
  return true;
}

// Gives the number of voxels that were free.
static int64_t take(uint8_t *taken, const hb_stroke *first, const hb_stroke *end) {
  int64_t voxels = 0;
  for (; first < end; ++first) {
    for (int64_t step = 0, at = first->start; step < first->length; ++step, at += first->stride) {
      voxels += !(taken[at >> 3] >> (at & 7) & 1);
      taken[at >> 3] |= (uint8_t)(1 << (at & 7));
    }
  }
  return voxels;
}

static hb_status choose_layers(hb_context *context, int64_t voxels, hb_strokes *strokes,
                               hb_region *regions, int count, int *layer_count) {
  uint8_t **taken = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, taken, count);
  qsort(strokes->list, (size_t)strokes->count, sizeof(hb_stroke), by_region);
  int used = 0;
  const hb_stroke *const last = strokes->list + strokes->count;
  for (const hb_stroke *first = strokes->list, *end = first; first < last; first = end) {
    while (end < last && end->region == first->region) {
      ++end;
    }
    int layer = 0;
    while (layer < used && !is_free(taken[layer], first, end)) {
      ++layer;
    }
    if (layer == used) {
      HB_TRY(hb_check_room(context, HB_MEMORY_HOST, (double)voxels * ++used, "each layer"));
      HB_SCRATCH(context, HB_MEMORY_HOST, taken[layer], voxels / 8 + 1);
      memset(taken[layer], 0, (size_t)(voxels / 8 + 1));
    }
    regions[first->region].layer = layer;
    regions[first->region].voxels = take(taken[layer], first, end);
  }
  for (int layer = 0; layer < used; ++layer) {
    hb_release(context, taken[layer]);
  }
  *layer_count = used;
  return HB_OK;
}

static void paint(const hb_layers *layers, const hb_stroke *stroke, const hb_region *region) {
  int64_t at = stroke->start * layers->count + region->layer;
  for (int32_t step = 0; step < stroke->length; ++step, at += stroke->stride * layers->count) {
    if (layers->volume.pixel == HB_UINT8) {
      ((uint8_t *)layers->volume.data)[at] = (uint8_t)region->value;
    } else if (layers->volume.pixel == HB_UINT16) {
      ((uint16_t *)layers->volume.data)[at] = (uint16_t)region->value;
    } else {
      ((uint32_t *)layers->volume.data)[at] = (uint32_t)region->value;
    }
  }
}

hb_status hb_pack_layers(hb_context *context, const hb_grid *grid, hb_strokes *strokes,
                         hb_region *regions, int count, hb_layers *layers) {
  int64_t greatest = 0;
  for (int number = 0; number < count; ++number) {
    greatest = HB_MAX(greatest, regions[number].value);
  }
  const hb_pixel pixel = greatest <= UINT8_MAX    ? HB_UINT8
                         : greatest <= UINT16_MAX ? HB_UINT16
                                                  : HB_UINT32;
  hb_layers packed = {{NULL, HB_MEMORY_HOST, pixel, *grid}, 1};
  const int64_t voxels = hb_grid_voxels(grid);
  if (strokes->count > 0) {
    HB_TRY(choose_layers(context, voxels, strokes, regions, count, &packed.count));
  }
  const size_t bytes = (size_t)voxels * (size_t)packed.count * hb_pixel_size(pixel);
  HB_TRY(hb_scratch(context, HB_MEMORY_HOST, bytes, &packed.volume.data));
  HB_TRY(hb_fill(context, packed.volume.data, HB_MEMORY_HOST, 0, bytes));
  for (int64_t number = 0; number < strokes->count; ++number) {
    paint(&packed, &strokes->list[number], &regions[strokes->list[number].region]);
  }
  hb_keep(context, packed.volume.data);
  *layers = packed;
  return HB_OK;
}
