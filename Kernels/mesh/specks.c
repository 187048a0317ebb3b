#include "mesh/specks.h"

#include "mesh/largest.h"
#include "mesh/volumes.h"

#include <stdlib.h>
#include <string.h>

typedef struct piece {
  double volume;
  int32_t shell;
} piece;

static int smaller_first(const void *left, const void *right) {
  const piece *a = left;
  const piece *b = right;
  return a->volume != b->volume ? (a->volume > b->volume) - (a->volume < b->volume)
                                : a->shell - b->shell;
}

// What lies within a piece is smaller, so it has gone before the piece does.
hb_status hb_drop_specks(hb_context *context, int64_t most, hb_draft *draft, hb_part *parts,
                         hb_specks *specks) {
  hb_shells shells;
  piece *pieces = NULL;
  double *totals = NULL;
  uint8_t *chosen = NULL;
  HB_TRY(hb_find_shells(context, draft, &shells));
  specks->left = shells.count;
  if (shells.count <= most) {
    hb_release(context, shells.of_point);
    hb_release(context, shells.list);
    return HB_OK;
  }
  HB_TRY(hb_measure_shells(context, draft, &shells, NULL));
  HB_SCRATCH(context, HB_MEMORY_HOST, pieces, shells.count);
  HB_SCRATCH(context, HB_MEMORY_HOST, chosen, shells.count);
  HB_SCRATCH(context, HB_MEMORY_HOST, totals, draft->part_count);
  memset(totals, 0, (size_t)draft->part_count * sizeof *totals);
  for (int32_t shell = 0; shell < shells.count; ++shell) {
    const double volume = hb_shell_volume(&shells.list[shell], 0);
    pieces[shell] = (piece){fabs(volume), shell};
    totals[hb_part_of_point(draft, shells.list[shell].root)] += volume;
    chosen[shell] = true;
    specks->left -= shells.list[shell].sums[HB_SHELL_TRIANGLES] == 0;
  }
  qsort(pieces, (size_t)shells.count, sizeof *pieces, smaller_first);
  for (const piece *next = pieces; next < pieces + shells.count && specks->left > most; ++next) {
    const hb_shell *shell = &shells.list[next->shell];
    const int64_t part = hb_part_of_point(draft, shell->root);
    // A piece of fewer triangles than a tetrahedron has no volume to be judged by.
    if (shell->sums[HB_SHELL_TRIANGLES] >= 4 && next->volume > 0 &&
        next->volume < specks->spare[part] * fabs(totals[part])) {
      specks->spare[part] -= next->volume / fabs(totals[part]);
      chosen[next->shell] = false;
      --specks->left;
      ++specks->dropped;
    }
  }
  return hb_keep_shells(context, &shells, chosen, draft, parts);
}
