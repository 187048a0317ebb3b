// A piece's mean width over its mean thickness is the ratio of the counts of its runs along the
// two.
#include "mask/slabs.h"

#include "mask/slices.h"

#include <string.h>

// A flat hand is less.
static const double least_flatness = 4;

// Marks where each run starts, along the rows or across them.
static void mark_starts(const hb_bits *bits, bool along_rows, const hb_bits *starts) {
  for (int64_t row = 0; row < bits->size[1] * bits->size[2]; ++row) {
    const uint64_t *words = hb_bits_row(bits, row);
    for (int64_t word = 0; word < bits->row_words; ++word) {
      const uint64_t beside = words[word] << 1 | (word > 0 ? words[word - 1] >> 63 : 0);
      const uint64_t above = row % bits->size[1] > 0 ? words[word - bits->row_words] : 0;
      hb_bits_row(starts, row)[word] = words[word] & ~(along_rows ? beside : above);
    }
  }
}

static hb_status drop_slabs(hb_context *context, const hb_grid *grid, int axial,
                            const hb_bits *bits) {
  const hb_slice_axes axes = hb_axes_of_slices(grid, axial);
  hb_pieces runs[2]; // from side to side, and from front to back
  for (int way = 0; way < 2; ++way) {
    hb_bits starts;
    HB_TRY(hb_bits_scratch(context, bits->size[0], bits->size[1], bits->size[2], &starts));
    mark_starts(bits, way == axes.sideways, &starts);
    hb_stage(context, 0.5 * way, 0.5 * way + 0.5);
    HB_TRY(hb_pieces_find(context, bits, starts.words, &runs[way]));
  }
  const double aspect = axes.steps[1 - axes.sideways] / axes.steps[axes.sideways];
  hb_pieces_require_share(&runs[0], &runs[1], least_flatness * aspect);
  hb_pieces_keep(context, &runs[0], 1, INT64_MAX);
  return HB_OK;
}

hb_status hb_keep_all_but_slabs(hb_context *context, const hb_grid *grid, int axial,
                                const hb_pieces *pieces, int64_t least) {
  const hb_bits *bits = &pieces->bits;
  if (!hb_pieces_any(pieces, least, pieces->heaviest - 1)) {
    hb_pieces_keep(context, pieces, least, INT64_MAX);
    return HB_OK;
  }
  const int64_t words = bits->slice_words * bits->size[2];
  hb_pieces others = *pieces;
  HB_TRY(hb_bits_scratch(context, bits->size[0], bits->size[1], bits->size[2], &others.bits));
  memcpy(others.bits.words, bits->words, (size_t)words * sizeof *bits->words);
  hb_pieces_keep(context, &others, least, pieces->heaviest - 1);
  hb_pieces_keep(context, pieces, pieces->heaviest, INT64_MAX);
  HB_TRY(HB_CALL(context, drop_slabs(context, grid, axial, &others.bits)));
  for (int64_t i = 0; i < words; ++i) {
    bits->words[i] |= others.bits.words[i];
  }
  return HB_OK;
}
