// Element sizes are tried from the smallest up. Each is a whole number of voxels along one axis,
// and the other axes come as near to it as they can, so elements are nearly cubes.
#include "tissue/sizing.h"

#include "math/elementary.h"
#include "runtime/parallel.h"
#include "tissue/body.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A lattice may have this many elements in all for each that may be tissue.
#define SPARSEST 8

// A size that is advised leaves the rest of the memory for the outputs.
#define ADVISED_SHARE 0.75

// To three digits, so that a size that is printed and given back makes the same lattice.
static double rounded(double size) {
  const int places = hb_places_for_three_digits(size);
  double scale = 1;
  for (int place = 0; place < abs(places); ++place) {
    scale *= 10;
  }
  return places < 0 ? round(size / scale) * scale : round(size * scale) / scale;
}

// Moves on to the next coarser blocks. Gives false when there are none.
static bool coarsen(hb_blocks *blocks) {
  const hb_grid voxels = blocks->voxels;
  hb_blocks best = {.element_size = HUGE_VAL};
  for (int axis = 0; axis < 3; ++axis) {
    for (int64_t side = blocks->side[axis]; side <= voxels.size[axis]; ++side) {
      const hb_blocks next = hb_blocks_of(&voxels, rounded((double)side * voxels.spacing[axis]));
      if (next.element_size > blocks->element_size &&
          memcmp(next.side, blocks->side, sizeof next.side) != 0) {
        best = next.element_size < best.element_size ? next : best;
        break;
      }
    }
  }
  if (best.element_size == HUGE_VAL) {
    return false;
  }
  *blocks = best;
  return true;
}

typedef struct census {
  const hb_blocks *blocks;
  const uint8_t *numbers;
  uint8_t *shadows; // for each worker, a row of voxels: those of a row of blocks, laid together
  int64_t *counts;  // by each worker
} census;

HB_SHARED void count_rows(void *data, int64_t begin, int64_t end, int worker) {
  const census *work = data;
  const int64_t *size = work->blocks->voxels.size;
  const int64_t *side = work->blocks->side;
  const int64_t width = size[0];
  uint8_t *shadow = work->shadows + worker * width;
  int64_t count = 0;
  for (int64_t row = begin; row < end; ++row) {
    const int64_t first_y = row % work->blocks->elements.size[1] * side[1];
    const int64_t first_z = row / work->blocks->elements.size[1] * side[2];
    memset(shadow, 0, (size_t)width);
    for (int64_t z = first_z; z < HB_MIN(first_z + side[2], size[2]); ++z) {
      for (int64_t y = first_y; y < HB_MIN(first_y + side[1], size[1]); ++y) {
        const uint8_t *numbers = work->numbers + (z * size[1] + y) * width;
        for (int64_t x = 0; x < width; ++x) {
          shadow[x] |= numbers[x];
        }
      }
    }
    for (int64_t first = 0; first < width; first += side[0]) {
      uint8_t any = 0;
      for (int64_t x = first; x < HB_MIN(first + side[0], width); ++x) {
        any |= shadow[x];
      }
      count += any != 0;
    }
  }
  work->counts[worker] += count;
}
HB_DEFINE_VECTORISED(count_rows)

static int64_t count_tissue(const hb_context *context, census *work) {
  const int workers = hb_context_threads(context);
  const int64_t *size = work->blocks->elements.size;
  memset(work->counts, 0, (size_t)workers * sizeof *work->counts);
  hb_parallel_quietly(context, size[1] * size[2], 64, HB_VECTORISED(context, count_rows), work);
  int64_t count = 0;
  for (int worker = 0; worker < workers; ++worker) {
    count += work->counts[worker];
  }
  return count;
}

hb_status hb_fit_blocks(hb_context *context, const hb_volume *numbers, int64_t most,
                        hb_blocks *blocks) {
  const int workers = hb_context_threads(context);
  census work = {blocks, numbers->data, NULL, NULL};
  HB_SCRATCH(context, HB_MEMORY_HOST, work.shadows, workers * numbers->grid.size[0]);
  HB_SCRATCH(context, HB_MEMORY_HOST, work.counts, workers);
  *blocks = hb_blocks_of(&numbers->grid, 0);
  do {
    HB_TRY(hb_progress(context, 0));
    const int64_t all = hb_grid_voxels(&blocks->elements);
    if (all <= most || (all / SPARSEST <= most && count_tissue(context, &work) <= most)) {
      break;
    }
  } while (coarsen(blocks));
  return HB_OK;
}

static double padded_count(const hb_blocks *blocks) {
  double count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    count *= (double)hb_divide_up(blocks->elements.size[axis], HB_TILE) * HB_TILE;
  }
  return count;
}

void hb_advise_element_size(hb_context *context, const hb_blocks *blocks, double room) {
  hb_blocks advised = *blocks;
  while (coarsen(&advised)) {
    if ((HB_BODY_BYTES + HB_SETTLING_BYTES) * padded_count(&advised) <= ADVISED_SHARE * room) {
      hb_set_error(context, "%s; an element size of %g mm would fit", hb_context_error(context),
                   advised.element_size);
      return;
    }
  }
}

hb_status hb_check_lattice_room(hb_context *context, const hb_blocks *blocks, double voxel_bytes,
                                double element_bytes, const char *what) {
  const double for_voxels = voxel_bytes * (double)hb_grid_voxels(&blocks->voxels);
  const hb_status status = hb_check_room(context, HB_MEMORY_HOST,
                                         for_voxels + element_bytes * padded_count(blocks), what);
  if (status != HB_OK) {
    hb_advise_element_size(context, blocks, hb_host_room(context) - for_voxels);
  }
  return status;
}

hb_status hb_check_settling_room(const hb_body *body) {
  return body->memory == HB_MEMORY_HOST
             ? hb_check_lattice_room(body->context, &body->blocks, 0, HB_SETTLING_BYTES, "settling")
             : HB_OK;
}

double hb_body_element_size(const hb_body *body) {
  return hb_is_coarse(&body->blocks) ? body->blocks.element_size : 0;
}

int64_t hb_body_tissue_count(const hb_body *body) {
  int64_t count = 0;
  for (int64_t index = 0; index < body->lattice.count; ++index) {
    count += hb_is_tissue(body->host_elements[index]);
  }
  return count;
}

hb_grid hb_body_field_grid(const hb_body *body) {
  return body->size_was_chosen ? body->blocks.voxels : body->grid;
}
