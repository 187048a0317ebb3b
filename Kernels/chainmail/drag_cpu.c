// A drag's clamp (drag.h) on the CPU: a row of tiles at a time, so that no two threads share one.
#include "chainmail/drag.h"
#include "runtime/parallel.h"

// Elements along x whose changes are gathered together.
#define RUN 1024

HB_SHARED void clamp_run(const hb_clamp *clamp, int64_t first, int count, int sign,
                         int32_t *restrict changes) {
  int32_t *restrict u = clamp->u + first;
  const int32_t *restrict envelope = clamp->envelope + first;
  const int32_t shift = clamp->shift;
  for (int tile = 0; tile < count; tile += HB_TILE) {
    for (int x = tile; x < tile + HB_TILE; ++x) {
      const int32_t clamped = hb_clamped(u[x], envelope[x], shift, sign);
      changes[x] |= clamped ^ u[x];
      u[x] = clamped;
    }
  }
}

HB_SHARED void clamp_tiles(const hb_clamps *work, const hb_tile *tile, int width) {
  int32_t changes[RUN] = {0};
  for (int z = 0; z < HB_TILE && tile->place[2] * HB_TILE + z < work->lattice.size[2]; ++z) {
    for (int y = 0; y < HB_TILE; ++y) {
      const int64_t first = tile->first + hb_lattice_index(&work->lattice, 0, y, z);
      for (int i = 0; i < work->count; ++i) {
        if (work->components[i].sign > 0) {
          clamp_run(&work->components[i], first, width, 1, changes);
        } else {
          clamp_run(&work->components[i], first, width, -1, changes);
        }
      }
    }
  }
  for (int x = 0; x < width; ++x) {
    if (changes[x] != 0) {
      work->stirred[tile->number + x / HB_TILE] = HB_STIRRED;
    }
  }
}

HB_SHARED void clamp_tile_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_clamps *work = data;
  const int *tiles = work->lattice.tiles;
  for (int row = (int)begin; row < end; ++row) {
    for (int x = 0; x < tiles[0]; x += RUN / HB_TILE) {
      const hb_tile tile = hb_tile_at(&work->lattice, x, row % tiles[1], row / tiles[1]);
      clamp_tiles(work, &tile, HB_MIN(RUN / HB_TILE, tiles[0] - x) * HB_TILE);
    }
  }
}
HB_DEFINE_VECTORISED(clamp_tile_rows)

void hb_clamp_cpu(hb_context *context, hb_clamps *clamps) {
  const int rows = clamps->lattice.tiles[1] * clamps->lattice.tiles[2];
  hb_parallel_quietly(context, rows, 4, HB_VECTORISED(context, clamp_tile_rows), clamps);
}
