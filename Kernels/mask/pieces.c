// Connected pieces, by union-find over the runs of set bits along x.
//
// Runs are numbered in storage order and never listed: the one at any bit is found by counting the
// starts before it. Threads join the runs within slabs of slices; the seams are joined afterwards.
#include "mask/pieces.h"

#include "runtime/parallel.h"

// The bits of a row's word at which a run starts.
HB_SHARED uint64_t starts_in(const uint64_t *row, int64_t word) {
  return row[word] & ~(row[word] << 1 | (word > 0 ? row[word - 1] >> 63 : 0));
}

// The lowest run of set bits in a word.
HB_SHARED uint64_t lowest_run(uint64_t word) { return word & ~(word + (word & (0 - word))); }

HB_SHARED int64_t root_of(int64_t *runs, int64_t run) {
  while (runs[run] >= 0) {
    const int64_t parent = runs[run];
    if (runs[parent] < 0) {
      return parent;
    }
    run = runs[run] = runs[parent];
  }
  return run;
}

HB_SHARED void join(int64_t *runs, int64_t one, int64_t other) {
  one = root_of(runs, one);
  other = root_of(runs, other);
  if (one != other) {
    const int64_t earlier = HB_MIN(one, other);
    const int64_t later = HB_MAX(one, other);
    runs[earlier] += runs[later] + 1;
    runs[later] = earlier;
  }
}

HB_SHARED void join_rows(const hb_pieces *pieces, int64_t row, int64_t neighbour) {
  int64_t run = pieces->first_runs[row] - 1;
  int64_t other_run = pieces->first_runs[neighbour] - 1;
  const int64_t last_run = pieces->first_runs[row + 1] - 1;
  if (run == last_run) {
    return;
  }
  const uint64_t *words = hb_bits_row(&pieces->bits, row);
  const uint64_t *others = hb_bits_row(&pieces->bits, neighbour);
  const int64_t row_words = pieces->bits.row_words;
  for (int64_t word = 0; word < row_words; ++word) {
    const uint64_t starts = starts_in(words, word);
    const uint64_t other_starts = starts_in(others, word);
    // Two runs first touch where one of them starts.
    for (uint64_t touches = (starts & others[word]) | (other_starts & words[word]); touches != 0;
         touches &= touches - 1) {
      const uint64_t so_far = touches ^ (touches - 1);
      join(pieces->runs, run + hb_ones_in(starts & so_far),
           other_run + hb_ones_in(other_starts & so_far));
    }
    run += hb_ones_in(starts);
    other_run += hb_ones_in(other_starts);
  }
}

// Makes each run of a row a piece of its own.
HB_SHARED void weigh_row(const hb_pieces *pieces, int64_t row) {
  const int64_t row_words = pieces->bits.row_words;
  const uint64_t *words = hb_bits_row(&pieces->bits, row);
  const uint64_t *weighed = pieces->weighed + row * row_words;
  int64_t run = pieces->first_runs[row] - 1;
  for (int64_t word = 0; word < row_words; ++word) {
    for (uint64_t left = words[word]; left != 0; left ^= lowest_run(left)) {
      if ((lowest_run(left) & starts_in(words, word)) != 0) {
        pieces->runs[++run] = -1;
      }
      pieces->runs[run] -= hb_ones_in(lowest_run(left) & weighed[word]);
    }
  }
}

HB_SHARED void count_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_pieces *pieces = data;
  for (int64_t row = begin; row < end; ++row) {
    int64_t count = 0;
    for (int64_t word = 0; word < pieces->bits.row_words; ++word) {
      count += hb_ones_in(starts_in(hb_bits_row(&pieces->bits, row), word));
    }
    pieces->first_runs[row + 1] = count;
  }
}
HB_DEFINE_VECTORISED(count_rows)

// Turns the counts into the number of each row's first run, and returns their sum.
static int64_t number_runs(const hb_pieces *pieces, int64_t rows) {
  int64_t *first_runs = pieces->first_runs;
  first_runs[0] = 0;
  for (int64_t row = 0; row < rows; ++row) {
    first_runs[row + 1] += first_runs[row];
  }
  return first_runs[rows];
}

HB_SHARED void join_slab(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_pieces *pieces = data;
  const int64_t height = pieces->bits.size[1];
  for (int64_t slice = begin; slice < end; ++slice) {
    for (int64_t y = 0; y < height; ++y) {
      const int64_t row = slice * height + y;
      weigh_row(pieces, row);
      if (y > 0) {
        join_rows(pieces, row, row - 1);
      }
      if (slice > begin) {
        join_rows(pieces, row, row - height);
      }
    }
  }
}
HB_DEFINE_VECTORISED(join_slab)

// Joins rows to those of the slice before.
HB_SHARED void join_seam(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_pieces *pieces = data;
  for (int64_t row = begin; row < end; ++row) {
    join_rows(pieces, row, row - pieces->bits.size[1]);
  }
}
HB_DEFINE_VECTORISED(join_seam)

// Gives every run its piece's weight. A parent comes before its runs, so one pass does it.
static void spread_weights(hb_pieces *pieces, int64_t count) {
  int64_t *runs = pieces->runs;
  int64_t lowest = -1;
  for (int64_t run = 0; run < count; ++run) {
    runs[run] = runs[runs[run] < 0 ? run : runs[run]];
    lowest = HB_MIN(lowest, runs[run]);
  }
  pieces->heaviest = -1 - lowest;
}

typedef struct keep_pass {
  const hb_pieces *pieces;
  int64_t least;
  int64_t most;
} keep_pass;

static void keep_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const keep_pass pass = *(const keep_pass *)data;
  const hb_pieces pieces = *pass.pieces;
  int64_t run = pieces.first_runs[begin] - 1;
  uint64_t carried = 0;
  uint64_t *last = hb_bits_row(&pieces.bits, end);
  for (uint64_t *word = hb_bits_row(&pieces.bits, begin); word < last; ++word) {
    const uint64_t starts = *word & ~(*word << 1 | carried);
    carried = *word >> 63;
    for (uint64_t left = *word; left != 0; left ^= lowest_run(left)) {
      run += (lowest_run(left) & starts) != 0;
      const int64_t weight = -1 - pieces.runs[run];
      *word ^= weight < pass.least || weight > pass.most ? lowest_run(left) : 0;
    }
  }
}

hb_status hb_pieces_find(hb_context *context, const hb_bits *bits, const uint64_t *weighed,
                         hb_pieces *pieces) {
  const int64_t height = bits->size[1];
  const int64_t slices = bits->size[2];
  const int64_t rows = height * slices;
  *pieces = (hb_pieces){.bits = *bits, .weighed = weighed};
  HB_SCRATCH(context, HB_MEMORY_HOST, pieces->first_runs, rows + 1);
  hb_parallel_quietly(context, rows, hb_rows_in_turn(bits->size[0]),
                      HB_VECTORISED(context, count_rows), pieces);
  const int64_t count = number_runs(pieces, rows);
  HB_SCRATCH(context, HB_MEMORY_HOST, pieces->runs, count);

  // Two slabs a thread even out the load; more would only add seams, which one thread joins.
  const int64_t slab = hb_divide_up(slices, 2 * (int64_t)hb_context_threads(context));
  HB_TRY(hb_parallel(context, slices, slab, HB_VECTORISED(context, join_slab), pieces));
  for (int64_t slice = slab; slice < slices; slice += slab) {
    HB_VECTORISED(context, join_seam)(pieces, slice * height, (slice + 1) * height, 0);
  }
  spread_weights(pieces, count);
  return HB_OK;
}

void hb_pieces_require_share(const hb_pieces *pieces, const hb_pieces *whole, double parts) {
  const int64_t count = pieces->first_runs[pieces->bits.size[1] * pieces->bits.size[2]];
  for (int64_t run = 0; run < count; ++run) {
    if (parts * (double)(-1 - pieces->runs[run]) < (double)(-1 - whole->runs[run])) {
      pieces->runs[run] = -1;
    }
  }
}

bool hb_pieces_any(const hb_pieces *pieces, int64_t least, int64_t most) {
  const int64_t count = pieces->first_runs[pieces->bits.size[1] * pieces->bits.size[2]];
  for (int64_t run = 0; run < count; ++run) {
    if (-1 - pieces->runs[run] >= least && -1 - pieces->runs[run] <= most) {
      return true;
    }
  }
  return false;
}

void hb_pieces_keep(const hb_context *context, const hb_pieces *pieces, int64_t least,
                    int64_t most) {
  const int64_t *size = pieces->bits.size;
  keep_pass pass = {pieces, least, most};
  hb_parallel_quietly(context, size[1] * size[2], hb_rows_in_turn(size[0]), keep_rows, &pass);
}

void hb_pieces_keep_light(const hb_bits *slice, const uint64_t *weighed, int64_t most, bool simd,
                          int64_t *workspace) {
  const int64_t rows = slice->size[1];
  hb_pieces pieces = {*slice, weighed, workspace, workspace + rows + 1, 0};
  (simd ? count_rows_simd : count_rows_portable)(&pieces, 0, rows, 0);
  const int64_t count = number_runs(&pieces, rows);
  (simd ? join_slab_simd : join_slab_portable)(&pieces, 0, 1, 0);
  spread_weights(&pieces, count);
  keep_pass pass = {&pieces, 0, most};
  keep_rows(&pass, 0, rows, 0);
}
