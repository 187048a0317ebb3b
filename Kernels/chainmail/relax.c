#include "chainmail/relax.h"

#include "chainmail/tiles.h"
#include "runtime/parallel.h"
#include "tissue/retreat.h"

// The most sweeps queued on the device, which a cancel must wait for.
#define SWEEPS_AHEAD 32

// So that a thread that is held up delays no turn for long.
#define STACKS_PER_THREAD 4

// Work goes up a stack of rows of tiles, which keeps the slices that it reads next on their way to
// the cache. Lanes read and write both colours, so stacks that touch take turns.
typedef struct half_sweep {
  const hb_chainmail *mail;
  int colour;
  int turn;
  int height; // of a stack
} half_sweep;

static void relax_tile_row(const half_sweep *work, int y, int z) {
  const hb_chainmail *mail = work->mail;
  const hb_body *body = mail->model.body;
  const hb_lattice *lattice = &body->lattice;
  const hb_tile_kernels *kernels = HB_TILE_KERNELS(body->context);
  const uint8_t *stirred = mail->stirred[work->colour];
  for (int x = 0; x < lattice->tiles[0]; x += 64) {
    const hb_tile first = hb_tile_at(lattice, x, y, z);
    const int count = HB_MIN(64, lattice->tiles[0] - x);
    uint64_t awake = 0;
    for (int i = 0; i < count; ++i) {
      const hb_tile tile = hb_tile_at(lattice, x + i, y, z);
      awake |= (uint64_t)hb_tile_is_awake(lattice, stirred, &tile) << i;
    }
    const uint64_t moved =
        awake != 0 ? kernels->relax[hb_is_committed(mail)](mail, &first, awake, work->colour) : 0;
    for (int i = 0; i < count; ++i) {
      mail->stirred[1 - work->colour][first.number + i] =
          hb_next_stirred(stirred[first.number + i], (moved >> i & 1) != 0);
    }
  }
}

static void relax_stacks(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const half_sweep *work = data;
  const int *tiles = work->mail->model.body->lattice.tiles;
  for (int stack = (int)begin; stack < end; ++stack) {
    const int y = stack % tiles[1];
    const int layer = stack / tiles[1];
    const int top = HB_MIN((layer + 1) * work->height, tiles[2]);
    for (int z = layer * work->height; z < top && (y + layer) % 2 == work->turn; ++z) {
      relax_tile_row(work, y, z);
    }
  }
}

static hb_status relax_colour(hb_chainmail *mail, int colour) {
  hb_body *body = mail->model.body;
  if (body->memory == HB_MEMORY_DEVICE) {
    return HB_ON_CUDA(hb_relax_colour_cuda(mail, colour));
  }
  const int *tiles = body->lattice.tiles;
  const int wanted = 2 * STACKS_PER_THREAD * hb_context_threads(body->context);
  const int height = (int)hb_divide_up(tiles[2], hb_divide_up(wanted, tiles[1]));
  for (int turn = 0; turn < 2; ++turn) {
    half_sweep work = {mail, colour, turn, height};
    hb_parallel_quietly(body->context, tiles[1] * hb_divide_up(tiles[2], height), 2, relax_stacks,
                        &work);
  }
  return HB_OK;
}

hb_status hb_check_sweeps(hb_context *context, int sweeps) {
  if (sweeps < 0) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the number of sweeps is negative");
  }
  if (sweeps > HB_MOST_SWEEPS) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "there can be at most %d sweeps, not %d",
                   HB_MOST_SWEEPS, sweeps);
  }
  return HB_OK;
}

static hb_status relax(hb_body *body, int sweeps) {
  HB_TRY(hb_check_sweeps(body->context, sweeps));
  hb_chainmail *mail = NULL;
  HB_TRY(hb_use_chainmail(body, &mail));
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    if (sweep % SWEEPS_AHEAD == SWEEPS_AHEAD - 1) {
      HB_TRY(hb_catch_up(body->context));
    }
    HB_TRY(hb_progress(body->context, (double)sweep / sweeps));
    HB_TRY(relax_colour(mail, 0));
    HB_TRY(relax_colour(mail, 1));
  }
  return HB_OK;
}

hb_status hb_body_relax(hb_body *body, int sweeps) {
  return HB_BODY_CALL(body, relax(body, sweeps));
}
