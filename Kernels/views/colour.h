// Colours between pixels, in integers, with all the channels in one word.
//
// Catmull-Rom weights overshoot by an eighth each way, twice over, so a weighed channel is held
// HB_COLOUR_BIAS too high. It then stays within 9 bits, and within 16 while it is being weighed.
#ifndef HAUBERK_VIEWS_COLOUR_H
#define HAUBERK_VIEWS_COLOUR_H

#include "views/synthesis.h"

#define HB_EACH_CHANNEL(value) ((hb_colour)(value) * 0x0001000100010001U)
#define HB_COLOUR_BIAS 80

// Between four bytes and a colour. Channels 1 and 2 change places, which saves shifts.
HB_SHARED hb_colour hb_spread(uint32_t bytes) {
  return (bytes | (hb_colour)bytes << 24) & HB_EACH_CHANNEL(0xFF);
}

HB_SHARED uint32_t hb_gather(hb_colour colour) { return (uint32_t)(colour | colour >> 24); }

HB_SHARED uint32_t hb_load_pixel(const uint8_t *pixel, int channels) {
  uint32_t bytes = pixel[0];
  if (channels > 1) {
    bytes |= (uint32_t)pixel[1] << 8 | (uint32_t)pixel[2] << 16;
  }
  return channels > 3 ? bytes | (uint32_t)pixel[3] << 24 : bytes;
}

HB_SHARED void hb_store_pixel(uint8_t *pixel, int channels, uint32_t bytes) {
  pixel[0] = (uint8_t)bytes;
  if (channels > 1) {
    pixel[1] = (uint8_t)(bytes >> 8);
    pixel[2] = (uint8_t)(bytes >> 16);
  }
  if (channels > 3) {
    pixel[3] = (uint8_t)(bytes >> 24);
  }
}

// Rounds a sum whose weights make up a whole share.
HB_SHARED hb_colour hb_weighed(hb_colour sum) {
  return (sum + HB_EACH_CHANNEL(HB_WHOLE_SHARE / 2)) >> HB_SHARE_BITS & HB_EACH_CHANNEL(0x1FF);
}

// Takes off the bias, and clamps each channel to a byte.
HB_SHARED uint32_t hb_bytes_of(hb_colour biased) {
  const hb_colour raised = biased + HB_EACH_CHANNEL(0x200 - HB_COLOUR_BIAS);
  const hb_colour not_negative = raised >> 9 & HB_EACH_CHANNEL(1);
  const hb_colour too_high = raised >> 8 & HB_EACH_CHANNEL(1);
  return hb_gather((raised | too_high * 0xFF) & not_negative * 0xFF);
}

// The four pixels around a place on one axis. The outer two count against it.
typedef struct hb_taps {
  int at[4];
  uint32_t weight[4];
} hb_taps;

HB_SHARED hb_taps hb_taps_at(int place, int size) {
  const int pixel = place >> HB_SHARE_BITS;
  const uint32_t past = (uint32_t)place % HB_WHOLE_SHARE;
  const uint32_t bulge = past * (HB_WHOLE_SHARE - past);
  const uint32_t half = HB_WHOLE_SHARE * HB_WHOLE_SHARE;
  const uint32_t before = (bulge * (HB_WHOLE_SHARE - past) + half) / (2 * half);
  const uint32_t after = (bulge * past + half) / (2 * half);
  // The inner weights follow from the outer, so that rounding leaves a ramp exact.
  const hb_taps taps = {
      {HB_MAX(pixel - 1, 0), pixel, HB_MIN(pixel + 1, size - 1), HB_MIN(pixel + 2, size - 1)},
      {before, HB_WHOLE_SHARE - past + 2 * before - after, past + 2 * after - before, after}};
  return taps;
}

HB_SHARED hb_colour hb_cubic(const hb_taps *taps, hb_colour first, hb_colour second,
                             hb_colour third, hb_colour fourth) {
  return hb_weighed(second * taps->weight[1] + third * taps->weight[2] - first * taps->weight[0] -
                    fourth * taps->weight[3]);
}

HB_SHARED hb_colour hb_sample_row(const hb_colour *row, const hb_taps *taps) {
  return hb_cubic(taps, row[taps->at[0]], row[taps->at[1]], row[taps->at[2]], row[taps->at[3]]);
}

// The biased colour at a place within the picture.
HB_SHARED hb_colour hb_sample(const hb_synthesis *work, const hb_colour *colours, int x, int y) {
  const hb_taps across = hb_taps_at(x, work->width);
  if (y % HB_WHOLE_SHARE == 0) {
    return hb_sample_row(colours + (y >> HB_SHARE_BITS) * work->width, &across);
  }
  const hb_taps down = hb_taps_at(y, work->height);
  return hb_cubic(&down, hb_sample_row(colours + down.at[0] * work->width, &across),
                  hb_sample_row(colours + down.at[1] * work->width, &across),
                  hb_sample_row(colours + down.at[2] * work->width, &across),
                  hb_sample_row(colours + down.at[3] * work->width, &across));
}

#endif
