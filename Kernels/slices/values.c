// Stored numbers become values in two passes: the first finds their range, and so the least type
// that holds them, and the second converts them.
#include "hauberk/slices.h"
#include "runtime/parallel.h"
#include "slices/rows.h"

// Scanners give air as one of these Hounsfield values, or between.
static const double lowest_air = -1024;
static const double highest_air = -1000;

typedef struct slice_range {
  double least; // of the numbers that are not padding
  double greatest;
  bool is_padded;
} slice_range;

typedef struct conversion {
  const hb_volume *stored;
  const hb_encoding *encodings;
  slice_range *ranges;
  const hb_values *values;
  const hb_volume *result;
  double *rows; // two for each worker
} conversion;

static bool is_float(hb_pixel pixel) { return pixel == HB_FLOAT32 || pixel == HB_FLOAT64; }

// Gives a row's numbers, and which of them are padding. That may be stated as a whole word, with
// bits that the numbers do not use.
static void load_numbers(const hb_volume *stored, const hb_encoding *encoding, int64_t start,
                         double *numbers, double *is_padding) {
  const int count = (int)stored->grid.size[0];
  const double least = encoding->has_padding ? encoding->padding[0] : INFINITY;
  const double most = encoding->padding[1];
  hb_load_run(stored, start, count, numbers);
  if (is_float(stored->pixel)) {
    for (int i = 0; i < count; ++i) {
      is_padding[i] =
          (numbers[i] >= least && numbers[i] <= most) || (isnan(least) && isnan(numbers[i]));
    }
    return;
  }
  const int shift = encoding->high_bit + 1 - encoding->bits;
  const int64_t mask = ((int64_t)1 << encoding->bits) - 1;
  const int64_t sign = (int64_t)encoding->is_signed << (encoding->bits - 1);
  const int64_t word_sign = (int64_t)encoding->is_signed << (8 * hb_pixel_size(stored->pixel) - 1);
  for (int i = 0; i < count; ++i) {
    const int64_t word = (int64_t)numbers[i];
    const double whole = (double)((word ^ word_sign) - word_sign);
    numbers[i] = (double)((((word >> shift) & mask) ^ sign) - sign);
    is_padding[i] =
        (numbers[i] >= least && numbers[i] <= most) || (whole >= least && whole <= most);
  }
}

// The same for words of 16 bits that start at the lowest, as nearly all do, in a form that the
// compiler vectorises. With its sign bit flipped, a number sorts as an unsigned key.
typedef struct short_encoding {
  uint16_t mask, sign, word_sign;
  uint16_t padding[2], word_padding[2]; // the first and the last key
} short_encoding;

static bool is_short(const hb_volume *stored, const hb_encoding *encoding) {
  return stored->pixel == HB_UINT16 && encoding->high_bit + 1 == encoding->bits;
}

static void find_padding_keys(const hb_encoding *encoding, uint16_t sign, uint16_t keys[2]) {
  const double first = ceil(encoding->padding[0]) + sign;
  const double last = floor(encoding->padding[1]) + sign;
  const bool pads = encoding->has_padding && first <= UINT16_MAX && last >= 0;
  keys[0] = pads ? (uint16_t)HB_MAX(first, 0) : 1;
  keys[1] = pads ? (uint16_t)HB_MIN(last, UINT16_MAX) : 0;
}

static short_encoding shorten(const hb_encoding *encoding) {
  short_encoding made = {.mask = (uint16_t)((1 << encoding->bits) - 1),
                         .sign = (uint16_t)(encoding->is_signed << (encoding->bits - 1)),
                         .word_sign = (uint16_t)(encoding->is_signed << 15)};
  find_padding_keys(encoding, made.sign, made.padding);
  find_padding_keys(encoding, made.word_sign, made.word_padding);
  return made;
}

HB_SHARED uint16_t short_key(short_encoding encoding, uint16_t word) {
  return (word & encoding.mask) ^ encoding.sign;
}

// All ones for padding.
HB_SHARED uint16_t short_padding(short_encoding encoding, uint16_t word) {
  const uint16_t key = short_key(encoding, word);
  const uint16_t whole = word ^ encoding.word_sign;
  return (((key >= encoding.padding[0]) & (key <= encoding.padding[1])) |
          ((whole >= encoding.word_padding[0]) & (whole <= encoding.word_padding[1])))
             ? UINT16_MAX
             : 0;
}

HB_SHARED slice_range range_of_shorts(const uint16_t *words, int64_t count,
                                      short_encoding encoding) {
  uint16_t least = UINT16_MAX;
  uint16_t greatest = 0;
  uint16_t is_padded = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint16_t padding = short_padding(encoding, words[i]);
    const uint16_t low = short_key(encoding, words[i]) | padding;
    const uint16_t high = short_key(encoding, words[i]) & (uint16_t)~padding;
    least = HB_MIN(least, low);
    greatest = HB_MAX(greatest, high);
    is_padded |= padding;
  }
  return (slice_range){least - encoding.sign, greatest - encoding.sign, is_padded != 0};
}

HB_SHARED void find_ranges(void *data, int64_t begin, int64_t end, int worker) {
  const conversion *job = data;
  const int64_t *size = job->stored->grid.size;
  double *numbers = job->rows + 2 * size[0] * worker;
  double *is_padding = numbers + size[0];
  for (int64_t slice = begin; slice < end; ++slice) {
    const int64_t start = slice * size[0] * size[1];
    if (is_short(job->stored, &job->encodings[slice])) {
      job->ranges[slice] = range_of_shorts((const uint16_t *)job->stored->data + start,
                                           size[0] * size[1], shorten(&job->encodings[slice]));
      continue;
    }
    slice_range range = {INFINITY, -INFINITY, false};
    for (int64_t row = 0; row < size[1]; ++row) {
      load_numbers(job->stored, &job->encodings[slice], start + row * size[0], numbers, is_padding);
      for (int64_t i = 0; i < size[0]; ++i) {
        range.is_padded = range.is_padded || is_padding[i] != 0;
        if (is_padding[i] == 0 && isfinite(numbers[i])) {
          range.least = HB_MIN(range.least, numbers[i]);
          range.greatest = HB_MAX(range.greatest, numbers[i]);
        }
      }
    }
    job->ranges[slice] = range;
  }
}
HB_DEFINE_VECTORISED(find_ranges)

static void rescale_pair(const hb_encoding *encoding, double low, double high, double pair[2]) {
  pair[0] = (encoding->slope < 0 ? high : low) * encoding->slope + encoding->intercept;
  pair[1] = (encoding->slope < 0 ? low : high) * encoding->slope + encoding->intercept;
}

static bool holds(hb_pixel pixel, double least, double greatest) {
  const bool is_signed = pixel == HB_INT8 || pixel == HB_INT16 || pixel == HB_INT32;
  const double count = ldexp(1, 8 * (int)hb_pixel_size(pixel));
  return is_signed ? least >= -count / 2 && greatest < count / 2 : least >= 0 && greatest < count;
}

static hb_pixel choose_pixel(const conversion *job, double least, double greatest) {
  const hb_pixel stored = job->stored->pixel;
  bool is_plain = true;
  bool is_whole = !is_float(stored);
  for (int64_t slice = 0; slice < job->stored->grid.size[2]; ++slice) {
    const hb_encoding *own = &job->encodings[slice];
    is_plain = is_plain && own->slope == 1 && own->intercept == 0;
    is_whole =
        is_whole && own->slope == round(own->slope) && own->intercept == round(own->intercept);
  }
  if (!is_whole) {
    return stored == HB_FLOAT64 || HB_MAX(-least, greatest) > 1e38 ? HB_FLOAT64 : HB_FLOAT32;
  }
  const hb_pixel signed_twin = stored == HB_UINT8    ? HB_INT8
                               : stored == HB_UINT16 ? HB_INT16
                                                     : HB_INT32;
  const hb_pixel choices[] = {job->encodings->is_signed ? signed_twin : stored, HB_INT16, HB_UINT16,
                              HB_INT32};
  for (int choice = !is_plain; choice < 4; ++choice) {
    if (holds(choices[choice], least, greatest)) {
      return choices[choice];
    }
  }
  return HB_FLOAT64;
}

static hb_status prepare(hb_context *context, conversion *job) {
  HB_TRY(hb_check_planes(context, job->stored, "the stored numbers"));
  const hb_pixel pixel = job->stored->pixel;
  if (job->encodings == NULL || job->values == NULL || pixel == HB_INT8 || pixel == HB_INT16 ||
      pixel == HB_INT32) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "this needs unsigned words or floats, their encodings, and their values");
  }
  for (int64_t slice = 0; slice < job->stored->grid.size[2]; ++slice) {
    const hb_encoding *own = &job->encodings[slice];
    if (!(fabs(own->slope) < 1e100 && fabs(own->intercept) < 1e100) ||
        (!is_float(pixel) && (own->bits < 1 || own->high_bit < own->bits - 1 ||
                              own->high_bit >= 8 * (int)hb_pixel_size(pixel)))) {
      return HB_FAIL(context, HB_ERROR_DATA, "a slice has no valid slope, intercept or bits");
    }
  }
  HB_SCRATCH(context, HB_MEMORY_HOST, job->rows,
             2 * job->stored->grid.size[0] * hb_context_threads(context));
  return HB_OK;
}

static hb_status measure(hb_context *context, conversion job, bool is_ct, bool will_resample,
                         hb_values *values) {
  HB_TRY(prepare(context, &job));
  const int64_t count = job.stored->grid.size[2];
  HB_SCRATCH(context, HB_MEMORY_HOST, job.ranges, count);
  HB_TRY(hb_parallel(context, count, 1, HB_VECTORISED(context, find_ranges), &job));
  double least = INFINITY;
  double greatest = -INFINITY;
  bool needs_outside = will_resample;
  for (int64_t slice = 0; slice < count; ++slice) {
    const slice_range *range = &job.ranges[slice];
    needs_outside = needs_outside || range->is_padded;
    if (range->least <= range->greatest) {
      double pair[2];
      rescale_pair(&job.encodings[slice], range->least, range->greatest, pair);
      least = HB_MIN(least, pair[0]);
      greatest = HB_MAX(greatest, pair[1]);
    }
  }
  const double outside = is_ct ? HB_MAX(lowest_air, HB_MIN(least, highest_air)) : HB_MIN(least, 0);
  const hb_pixel pixel = needs_outside
                             ? choose_pixel(&job, HB_MIN(least, outside), HB_MAX(greatest, outside))
                             : choose_pixel(&job, least, greatest);
  *values = (hb_values){pixel, outside, least, greatest, is_ct};
  return HB_OK;
}

hb_status hb_slices_measure(hb_context *context, const hb_volume *stored,
                            const hb_encoding *encodings, bool is_ct, bool will_resample,
                            hb_values *values) {
  const conversion job = {stored, encodings, NULL, values, NULL, NULL};
  return HB_CALL(context, measure(context, job, is_ct, will_resample, values));
}

HB_SHARED void rescale_shorts(const uint16_t *words, int64_t count, short_encoding encoding,
                              int32_t intercept, int32_t outside, uint16_t *result) {
  const uint16_t offset = (uint16_t)(intercept - encoding.sign);
  for (int64_t i = 0; i < count; ++i) {
    const uint16_t padding = short_padding(encoding, words[i]);
    const uint16_t value = (uint16_t)(short_key(encoding, words[i]) + offset);
    result[i] = (uint16_t)((value & ~padding) | ((uint16_t)outside & padding));
  }
}

static void keep_only_ends(double *is_padding, int64_t count) {
  int64_t first = 0;
  while (first < count && is_padding[first] != 0) {
    ++first;
  }
  while (count > first && is_padding[count - 1] != 0) {
    --count;
  }
  while (first < count) {
    is_padding[first++] = 0;
  }
}

HB_SHARED void rescale_slices(void *data, int64_t begin, int64_t end, int worker) {
  const conversion *job = data;
  const hb_values *values = job->values;
  const int64_t *size = job->stored->grid.size;
  double *numbers = job->rows + 2 * size[0] * worker;
  double *is_padding = numbers + size[0];
  for (int64_t slice = begin; slice < end; ++slice) {
    const int64_t start = slice * size[0] * size[1];
    const hb_encoding *own = &job->encodings[slice];
    double padding[2];
    rescale_pair(own, own->padding[0], own->padding[1], padding);

    // A scanner that pads with its lowest value has clipped real air to the same.
    const bool is_air = values->is_ct && padding[0] == padding[1] && padding[0] >= lowest_air &&
                        padding[0] <= highest_air;
    const double outside = own->has_padding && is_air ? padding[0] : values->outside;
    const bool is_ambiguous =
        own->has_padding && !is_air && padding[0] > values->least && padding[1] < values->greatest;
    if (is_short(job->stored, own) && hb_pixel_size(values->pixel) == 2 && own->slope == 1 &&
        !is_ambiguous && fabs(own->intercept) < 1e6) {
      rescale_shorts((const uint16_t *)job->stored->data + start, size[0] * size[1], shorten(own),
                     (int32_t)own->intercept, (int32_t)outside,
                     (uint16_t *)job->result->data + start);
      continue;
    }
    for (int64_t row = 0; row < size[1]; ++row) {
      load_numbers(job->stored, own, start + row * size[0], numbers, is_padding);
      if (is_ambiguous) {
        keep_only_ends(is_padding, size[0]);
      }
      for (int64_t i = 0; i < size[0]; ++i) {
        numbers[i] = is_padding[i] != 0 ? outside : numbers[i] * own->slope + own->intercept;
      }
      hb_store_row(job->result, start + row * size[0], (int)size[0], numbers);
    }
  }
}
HB_DEFINE_VECTORISED(rescale_slices)

static hb_status rescale(hb_context *context, conversion job) {
  HB_TRY(prepare(context, &job));
  HB_TRY(hb_check_planes(context, job.result, "the result"));
  HB_TRY(hb_volume_check_like(context, job.result, "the result", job.values->pixel,
                              &job.stored->grid));
  if (hb_volumes_overlap(job.stored, job.result) &&
      (job.stored->data != job.result->data ||
       hb_volume_bytes(job.stored) != hb_volume_bytes(job.result))) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the result overlaps the stored numbers in part");
  }
  return hb_parallel(context, job.stored->grid.size[2], 1, HB_VECTORISED(context, rescale_slices),
                     &job);
}

hb_status hb_slices_rescale(hb_context *context, const hb_volume *stored,
                            const hb_encoding *encodings, const hb_values *values,
                            const hb_volume *result) {
  const conversion job = {stored, encodings, NULL, values, result, NULL};
  return HB_CALL(context, rescale(context, job));
}
