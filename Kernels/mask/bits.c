// Packing voxels into bits and back, and turning the bits to another slice direction.
//
// Eight voxels at a time pass through one word, which takes the processor to be little-endian.
#include "mask/bits.h"

#include "runtime/flags.h"
#include "runtime/parallel.h"
#include "threshold/paths.h"

#include <math.h>
#include <string.h>

// Voxels are thresholded into this many bytes on the stack, and packed from there.
#define BATCH_VOXELS 1024

typedef struct bits_pass {
  hb_bits bits;
  uint8_t *voxels;
  hb_threshold_rule rule;
  bool simd;
  uint8_t paint;
} bits_pass;

hb_status hb_bits_scratch(hb_context *context, int64_t width, int64_t height, int64_t slices,
                          hb_bits *bits) {
  const int64_t row_words = width / 64 + 1;
  *bits = (hb_bits){NULL, {width, height, slices}, row_words, row_words * height};
  HB_SCRATCH(context, HB_MEMORY_HOST, bits->words, bits->slice_words * slices);
  return HB_OK;
}

static void pack_flags(const uint8_t *flags, int64_t count, uint64_t *words) {
  for (int64_t word = 0; word < count; ++word) {
    words[word] = hb_pack_portable(flags + 64 * word);
  }
}

HB_TARGET_SIMD static void pack_flags_simd(const uint8_t *flags, int64_t count, uint64_t *words) {
  for (int64_t word = 0; word < count; ++word) {
    words[word] = hb_pack_simd(flags + 64 * word);
  }
}

static void pack_task(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const bits_pass *pass = data;
  const int64_t width = pass->bits.size[0];
  const int64_t pixel_size = (int64_t)hb_pixel_size(pass->rule.interval.tested);
  uint8_t flags[BATCH_VOXELS + 64];
  for (int64_t row = begin; row < end; ++row) {
    uint64_t *words = hb_bits_row(&pass->bits, row);
    words[pass->bits.row_words - 1] = 0;
    for (int64_t x = 0; x < width; x += BATCH_VOXELS) {
      const int64_t count = HB_MIN(BATCH_VOXELS, width - x);
      hb_threshold_span(&pass->rule, pass->simd, pass->voxels + (row * width + x) * pixel_size,
                        flags, count);
      memset(flags + count, 0, 64);
      if (pass->simd) {
        pack_flags_simd(flags, hb_divide_up(count, 64), words + x / 64);
      } else {
        pack_flags(flags, hb_divide_up(count, 64), words + x / 64);
      }
    }
  }
}

hb_status hb_bits_within(hb_context *context, const hb_volume *volume, double lower, double upper,
                         hb_bits *bits) {
  const int64_t *size = volume->grid.size;
  HB_TRY(hb_bits_scratch(context, size[0], size[1], size[2], bits));
  const hb_interval interval = hb_interval_of_reals(volume->pixel, lower, upper);
  bits_pass pass = {*bits, volume->data, hb_threshold_rule_of(interval, 1, UINT8_MAX, 0),
                    hb_has_simd(context), 0};
  // Reading faults in no pages, so shorter turns cost nothing and share the work more evenly.
  return hb_parallel(context, size[1] * size[2], hb_rows_in_turn(8 * size[0]), pack_task, &pass);
}

hb_status hb_bits_from(hb_context *context, const hb_volume *volume, double least, double except,
                       hb_bits *bits) {
  HB_TRY(hb_bits_within(context, volume, least, HUGE_VAL, bits));
  if (!isnan(except)) {
    hb_bits excepted;
    HB_TRY(hb_bits_within(context, volume, except, except, &excepted));
    for (int64_t i = 0; i < bits->slice_words * bits->size[2]; ++i) {
      bits->words[i] &= ~excepted.words[i];
    }
    hb_release(context, excepted.words);
  }
  return HB_OK;
}

static void unpack_task(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const bits_pass *pass = data;
  const int64_t width = pass->bits.size[0];
  for (int64_t row = begin; row < end; ++row) {
    const uint64_t *words = hb_bits_row(&pass->bits, row);
    uint8_t *voxels = pass->voxels + row * width;
    for (int64_t x = 0; x < width; x += 64) {
      const uint64_t word = words[x / 64];
      if (x + 64 <= width && (word == 0 || word == UINT64_MAX)) {
        memset(voxels + x, word != 0, 64);
        continue;
      }
      const int count = (int)HB_MIN(64, width - x);
      int bit = 0;
      for (; bit + 8 <= count; bit += 8) {
        // Byte n keeps bit n of its copy, and the sum carries that to the byte's top.
        const uint64_t kept = ((word >> bit & 0xFF) * 0x0101010101010101U) & 0x8040201008040201U;
        const uint64_t eight = (kept + 0x7F7F7F7F7F7F7F7FU) >> 7 & 0x0101010101010101U;
        memcpy(voxels + x + bit, &eight, sizeof eight);
      }
      for (; bit < count; ++bit) {
        voxels[x + bit] = word >> bit & 1;
      }
    }
  }
}

hb_status hb_bits_unpack(hb_context *context, const hb_bits *bits, uint8_t *mask) {
  bits_pass pass = {.bits = *bits, .voxels = mask};
  return hb_parallel(context, bits->size[1] * bits->size[2], hb_rows_in_turn(bits->size[0]),
                     unpack_task, &pass);
}

HB_SHARED void paint_task(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const bits_pass *pass = data;
  for (int64_t row = begin; row < end; ++row) {
    const uint64_t *words = hb_bits_row(&pass->bits, row);
    uint8_t *voxels = pass->voxels + row * pass->bits.size[0];
    for (int64_t word = 0; word < pass->bits.row_words; ++word) {
      for (uint64_t left = words[word]; left != 0; left &= left - 1) {
        voxels[64 * word + hb_ones_in(hb_below_lowest(left))] = pass->paint;
      }
    }
  }
}
HB_DEFINE_VECTORISED(paint_task)

void hb_bits_paint(const hb_context *context, const hb_bits *bits, uint8_t value, uint8_t *mask) {
  bits_pass pass = {.bits = *bits, .voxels = mask, .paint = value};
  hb_parallel_quietly(context, bits->size[1] * bits->size[2], hb_rows_in_turn(bits->size[0]),
                      HB_VECTORISED(context, paint_task), &pass);
}

// Exchanges the off-diagonal quarters of a square of bits, then those of each quarter, and so on.
static void transpose(uint64_t square[64]) {
  uint64_t low = UINT32_MAX;
  for (int half = 32; half > 0; half /= 2, low ^= low << half) {
    for (int first = 0; first < 64; first += 2 * half) {
      for (int row = first; row < first + half; ++row) {
        const uint64_t change = (square[row] >> half ^ square[row + half]) & low;
        square[row] ^= change << half;
        square[row + half] ^= change;
      }
    }
  }
}

typedef struct turn_pass {
  hb_bits from;
  hb_bits to;
} turn_pass;

static void exchange_x_task(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_bits *from = &((const turn_pass *)data)->from;
  const hb_bits *to = &((const turn_pass *)data)->to;
  uint64_t square[64];
  for (int64_t z = 0; z < 64 * to->row_words; z += 64) {
    for (int64_t y = begin; y < end; ++y) {
      for (int64_t x = 0; x < from->size[0]; x += 64) {
        for (int i = 0; i < 64; ++i) {
          const int64_t row = (z + i) * from->size[1] + y;
          square[i] = z + i < from->size[2] ? hb_bits_row(from, row)[x / 64] : 0;
        }
        transpose(square);
        for (int i = 0; i < HB_MIN(64, from->size[0] - x); ++i) {
          hb_bits_row(to, (x + i) * to->size[1] + y)[z / 64] = square[i];
        }
      }
    }
  }
}

static void exchange_y_task(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_bits *from = &((const turn_pass *)data)->from;
  const hb_bits *to = &((const turn_pass *)data)->to;
  for (int64_t y = begin; y < end; ++y) {
    for (int64_t z = 0; z < from->size[2]; ++z) {
      memcpy(hb_bits_row(to, y * to->size[1] + z), hb_bits_row(from, z * from->size[1] + y),
             (size_t)from->row_words * sizeof(uint64_t));
    }
  }
}

hb_status hb_bits_slice_across(hb_context *context, int axis, hb_bits *bits) {
  if (axis == 2) {
    return HB_OK;
  }
  turn_pass pass = {.from = *bits};
  int64_t size[3] = {bits->size[0], bits->size[1], bits->size[axis]};
  size[axis] = bits->size[2];
  HB_TRY(hb_bits_scratch(context, size[0], size[1], size[2], &pass.to));
  const int64_t rows_in_turn = 8; // whole cache lines, however short the rows
  hb_parallel_quietly(context, bits->size[1], rows_in_turn,
                      axis == 0 ? exchange_x_task : exchange_y_task, &pass);
  hb_release(context, bits->words);
  *bits = pass.to;
  return HB_OK;
}
