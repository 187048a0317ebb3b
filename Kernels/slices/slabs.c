// Each slab in turn joins the first phase that has room for it.
#include "slices/slabs.h"

// Slabs that share more of their slices than this are different phases.
static const double most_overlap = 0.4;

typedef struct slab {
  hb_placed *placed;
  int64_t count;
  int64_t phase;
} slab;

static bool covers(const hb_phasing *phasing, const slab *one, double height) {
  return height >= one->placed[0].height - phasing->near &&
         height <= one->placed[one->count - 1].height + phasing->near;
}

static int64_t count_covered(const hb_phasing *phasing, const slab *covered, const slab *by) {
  if (covered->placed[0].height > by->placed[by->count - 1].height + phasing->near ||
      by->placed[0].height > covered->placed[covered->count - 1].height + phasing->near) {
    return 0;
  }
  int64_t count = 0;
  for (int64_t index = 0; index < covered->count; ++index) {
    count += covers(phasing, by, covered->placed[index].height);
  }
  return count;
}

typedef struct room {
  int64_t slices; // of a phase
  int64_t lost;   // of those, within the slab that would join
  int64_t met;    // of that slab's, within the phase
} room;

// Gives the last of the slabs a phase, and each of its slices that as a key, or -1 if it is
// covered.
static void join(hb_phasing *phasing, slab *slabs, int64_t last, room *rooms, int64_t *phases) {
  slab *own = &slabs[last];
  for (int64_t phase = 0; phase < *phases; ++phase) {
    rooms[phase] = (room){0, 0, 0};
  }
  for (const slab *other = slabs; other < own; ++other) {
    rooms[other->phase].slices += other->count;
    rooms[other->phase].lost += count_covered(phasing, other, own);
    rooms[other->phase].met += count_covered(phasing, own, other);
  }
  own->phase = 0;
  while (own->phase < *phases &&
         ((double)rooms[own->phase].met > most_overlap * (double)own->count ||
          (double)rooms[own->phase].lost > most_overlap * (double)rooms[own->phase].slices)) {
    ++own->phase;
  }
  const bool overlaps = own->phase < *phases && rooms[own->phase].met > 0;
  *phases = HB_MAX(*phases, own->phase + 1);
  for (int64_t index = 0; index < own->count; ++index) {
    hb_placed *placed = &own->placed[index];
    placed->key = (double)own->phase;
    for (const slab *other = slabs; overlaps && other < own; ++other) {
      if (other->phase == own->phase && covers(phasing, other, placed->height)) {
        placed->key = -1;
      }
    }
  }
}

hb_status hb_join_slabs(hb_context *context, hb_phasing *phasing, hb_placed *placed,
                        int64_t count) {
  slab *slabs = NULL;
  room *rooms = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, slabs, count);
  HB_SCRATCH(context, HB_MEMORY_HOST, rooms, count);
  int64_t made = 0;
  int64_t phases = 0;
  for (int64_t first = 0, end = 0; first < count; first = end, ++made) {
    end = hb_end_of_key(placed, count, first);
    slabs[made] = (slab){placed + first, end - first, 0};
    join(phasing, slabs, made, rooms, &phases);
  }
  phasing->is_guess = phasing->is_guess || (phases > 1 && made > phases);
  hb_release(context, slabs);
  hb_release(context, rooms);
  hb_sort_placed(placed, count);
  return HB_OK;
}
