#include "mask/peel.h"

#include <math.h>
#include <string.h>

#define RESTING 3 // a voxel that cannot go until a neighbour does
#define PARITIES 8
#define LAYERS 256 // the roots of the depths
#define VOXELS_IN_TURN 4096

// Around a voxel, the one at (x, y, z) from -1 to 1 is bit (x + 1) + 3 (y + 1) + 9 (z + 1).
#define ALL 0x7FFFFFFU
#define CENTRE (1U << 13)
#define FACES 0x0415410U
#define CORNERS 0x5140145U
#define LOW_X 0x1249249U
#define LOW_Y 0x01C0E07U

static uint32_t along_x(uint32_t set) { return (set & ~LOW_X) >> 1 | (set << 1 & ALL & ~LOW_X); }
static uint32_t along_y(uint32_t set) { return (set & ~LOW_Y) >> 3 | (set << 3 & ALL & ~LOW_Y); }
static uint32_t along_z(uint32_t set) { return set >> 9 | set << 9; }

// The piece of `within` that holds the lowest bit of `seeds`.
HB_SHARED uint32_t flood(uint32_t seeds, uint32_t within, bool by_corners) {
  uint32_t piece = seeds & (0U - seeds);
  for (uint32_t before = 0; piece != before;) {
    before = piece;
    piece |= along_x(piece);
    piece |= along_y(by_corners ? piece : before);
    piece |= along_z(by_corners ? piece : before);
    piece &= within;
  }
  return piece;
}

// To the middle of one of the nine rows around a voxel.
static int64_t row_step(const hb_crop *crop, int row) {
  return (row % 3 - 1) * crop->stride[1] + (row / 3 - 1) * crop->stride[2];
}

static bool may_go(const hb_crop *crop, int64_t voxel) {
  uint32_t inside = 0;
  HB_UNROLL
  for (int row = 0; row < 9; ++row) {
    const uint8_t *at = crop->inside + voxel + row_step(crop, row);
    inside |= (uint32_t)((at[-1] != 0) | (at[0] != 0) << 1 | (at[1] != 0) << 2) << 3 * row;
  }
  const uint32_t faces = inside & FACES;
  const uint32_t outside = ~inside & ALL;
  return faces != 0 && outside != 0 &&
         (flood(faces, inside & ~(CORNERS | CENTRE), false) & FACES) == faces &&
         flood(outside, outside, true) == outside;
}

// One parity's voxels, by layer. Those before `first` have gone, or rest.
typedef struct queue {
  const hb_crop *crop;
  int64_t *voxels;
  int64_t first;
  int64_t ends[LAYERS];
} queue;

static void peel_some(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const queue *waiting = data;
  for (int64_t i = waiting->first + begin; i < waiting->first + end; ++i) {
    const int64_t voxel = waiting->voxels[i];
    waiting->crop->inside[voxel] = may_go(waiting->crop, voxel) ? 0 : RESTING;
  }
}

// Puts the neighbours that rest back in line, as they may be free to go now.
static void wake_neighbours(queue queues[PARITIES], int parity, int64_t voxel) {
  const hb_crop *crop = queues->crop;
  HB_UNROLL
  for (int row = 0; row < 9; ++row) {
    const int64_t middle = voxel + row_step(crop, row);
    for (int x = -1; x <= 1; ++x) {
      if (crop->inside[middle + x] == RESTING) {
        crop->inside[middle + x] = HB_PEELABLE;
        queue *other = &queues[parity ^ ((x != 0) | (row % 3 != 1) << 1 | (row / 3 != 1) << 2)];
        other->voxels[--other->first] = middle + x;
      }
    }
  }
}

// Tries one parity's voxels up to a layer, and gives whether there were any.
static bool sweep(const hb_context *context, queue queues[PARITIES], int parity, int layer) {
  queue *waiting = &queues[parity];
  const int64_t count = waiting->ends[layer] - waiting->first;
  hb_parallel_quietly(context, count, VOXELS_IN_TURN, peel_some, waiting);
  for (; waiting->first < waiting->ends[layer]; ++waiting->first) {
    const int64_t voxel = waiting->voxels[waiting->first];
    if (waiting->crop->inside[voxel] == 0) {
      wake_neighbours(queues, parity, voxel);
    }
  }
  return count > 0;
}

// Counts the voxels into `ends`, and writes them there too once the queues have room.
static void line_up(const hb_crop *crop, const uint16_t *depths, queue queues[PARITIES]) {
  for (int64_t row = 0; row < crop->size[1] * crop->size[2]; ++row) {
    const int64_t parity = 2 * (row % crop->size[1] % 2) + 4 * (row / crop->size[1] % 2);
    const uint8_t *start = crop->inside + row * crop->size[0];
    const uint8_t *end = start + crop->size[0];
    for (const uint8_t *at = start; (at = memchr(at, HB_PEELABLE, (size_t)(end - at))) != NULL;
         ++at) {
      queue *waiting = &queues[parity + (at - start) % 2];
      const int64_t place = waiting->ends[(int)sqrtf(depths[at - crop->inside])]++;
      if (waiting->voxels != NULL) {
        waiting->voxels[place] = at - crop->inside;
      }
    }
  }
}

static hb_status peel(hb_context *context, const hb_crop *crop, const uint16_t *depths) {
  queue *queues = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, queues, PARITIES);
  memset(queues, 0, PARITIES * sizeof *queues);
  line_up(crop, depths, queues);
  for (queue *waiting = queues; waiting < queues + PARITIES; ++waiting) {
    int64_t total = 0;
    for (int layer = 0; layer < LAYERS; ++layer) {
      const int64_t count = waiting->ends[layer];
      waiting->ends[layer] = total;
      total += count;
    }
    waiting->crop = crop;
    HB_SCRATCH(context, HB_MEMORY_HOST, waiting->voxels, total + 1);
  }
  line_up(crop, depths, queues);
  for (int layer = 0; layer < LAYERS; ++layer) {
    for (bool busy = true; busy;) {
      busy = false;
      for (int parity = 0; parity < PARITIES; ++parity) {
        busy |= sweep(context, queues, parity, layer);
      }
      HB_TRY(hb_progress(context, (double)layer / LAYERS));
    }
  }
  return HB_OK;
}

hb_status hb_peel(hb_context *context, const hb_crop *crop, const uint16_t *depths) {
  return HB_CALL(context, peel(context, crop, depths));
}
