// The five stages of Shin, Park and Park, pixel by pixel.
//
// Only depth is warped forward. Every pixel then looks its colour up in the sources, between their
// pixels, which is sharper than carrying colours to the nearest pixel and needs no wider depth
// test.
#ifndef HAUBERK_VIEWS_STAGES_H
#define HAUBERK_VIEWS_STAGES_H

#include "runtime/atomic.h"
#include "views/sources.h"

// A magnified pixel covers a square of at most twice this side, which bounds the work.
#define HB_MOST_REACH 8

// The pixel before `place`, which is above -4 * HB_MOST_REACH.
HB_SHARED int hb_pixel_before(float place) {
  return (int)(place + 4 * HB_MOST_REACH) - 4 * HB_MOST_REACH;
}

// A rectified pixel stays in its row, and on the CPU one thread has the whole row.
HB_SHARED void hb_warp_along_row(const hb_synthesis *work, const hb_projection *by, hb_key key,
                                 hb_spot spot, hb_key *keys) {
  const float x = hb_project(by, true, spot.x, spot.y, hb_nearness_of(key)).x + 0.5F;
  if (x >= 0 && x < (float)work->width) {
    hb_key *target = keys + (spot.at - spot.x + (int)x);
#ifdef __CUDA_ARCH__
    atomicMax(target, key);
#else
    *target = HB_MAX(*target, key);
#endif
  }
}

HB_SHARED void hb_warp_freely(const hb_synthesis *work, const hb_projection *by, hb_key key,
                              hb_spot spot, hb_key *keys) {
  const hb_landing at = hb_project(by, false, spot.x, spot.y, hb_nearness_of(key));
  const float reach = HB_CLAMP(0.5F * by->zoom * at.growth, 0.5F, (float)HB_MOST_REACH);
  if (!(at.growth > 0 && at.x >= -reach && at.x - reach < (float)work->width && at.y >= -reach &&
        at.y - reach < (float)work->height)) {
    return;
  }
  const int first_x = HB_MAX(hb_pixel_before(at.x - reach) + 1, 0);
  const int first_y = HB_MAX(hb_pixel_before(at.y - reach) + 1, 0);
  const int last_x = HB_MIN(hb_pixel_before(at.x + reach), work->width - 1);
  const int last_y = HB_MIN(hb_pixel_before(at.y + reach), work->height - 1);
  const hb_key landed = hb_key_of(at.nearness);
  for (int y = first_y; y <= last_y; ++y) {
    for (int x = first_x; x <= last_x; ++x) {
#ifdef __CUDA_ARCH__
      atomicMax(keys + (y * work->width + x), landed);
#else
      hb_raise_to(keys + (y * work->width + x), landed);
#endif
    }
  }
}

// Stage 1. Here `spot` is a pixel of the sources.
HB_SHARED void hb_warp_pixel(const hb_synthesis *work, bool rectified, const hb_view *view,
                             int layer, hb_spot spot) {
  hb_key *keys = hb_layer_of(work, work->front, layer);
  HB_UNROLL
  for (int side = 0; side < 2; ++side) {
    if (side < work->maps) {
      const hb_key key = work->sources[side].nearness[spot.at];
      if (rectified) {
        hb_warp_along_row(work, &view->from[side], key, spot, keys);
      } else {
        hb_warp_freely(work, &view->from[side], key, spot, keys);
      }
    }
  }
}

HB_SHARED hb_key hb_least_key(hb_key a, hb_key b, hb_key c, hb_key d) {
  const hb_key first = HB_MIN(a, b);
  const hb_key second = HB_MIN(c, d);
  return HB_MIN(first, second);
}

HB_SHARED hb_key hb_greatest_key(hb_key a, hb_key b, hb_key c, hb_key d) {
  return ~hb_least_key(~a, ~b, ~c, ~d);
}

// Stage 2. A pinhole or a crack, empty or showing what lies behind, closes when its four straight
// or its four diagonal neighbours are all nearer. A lone pixel amid holes becomes one.
HB_SHARED void hb_despeck_pixel(const hb_synthesis *work, int layer, hb_spot spot) {
  const hb_key *key = hb_layer_of(work, work->front, layer) + spot.at;
  const hb_key *above = key + spot.up;
  const hb_key *below = key + spot.down;
  const hb_key straight = hb_least_key(key[spot.left], key[spot.right], *above, *below);
  const hb_key diagonal =
      hb_least_key(above[spot.left], above[spot.right], below[spot.left], below[spot.right]);
  const hb_key closed = hb_greatest_key(*key, *key, straight, diagonal);
  const bool lone = (hb_greatest_key(key[spot.left], key[spot.right], *above, *below) == HB_HOLE) &
                    (hb_greatest_key(above[spot.left], above[spot.right], below[spot.left],
                                     below[spot.right]) == HB_HOLE);
  hb_layer_of(work, work->back, layer)[spot.at] = lone ? HB_HOLE : closed;
}

// Stage 3.
HB_SHARED void hb_fill_depth_pixel(const hb_synthesis *work, bool rectified, const hb_view *view,
                                   int layer, hb_spot spot) {
  hb_layer_of(work, work->front, layer)[spot.at] = hb_filled_key(
      work, hb_layer_of(work, work->back, layer), view->from[0].epipole, 0, rectified, spot);
}

// How well a source sees a point, from worst to best.
enum { HB_OUTSIDE, HB_HIDDEN, HB_SEES_PAST, HB_SEES };

typedef struct hb_sighting {
  int x; // in 128ths, within the picture
  int y;
  int quality;
} hb_sighting;

HB_SHARED int hb_place_within(float place, int size) {
  const float above = place > 0 ? place : 0; // NaN too
  return (int)(HB_MIN(above, (float)(size - 1)) * HB_WHOLE_SHARE + 0.5F);
}

// A half rounds down, which undoes the warp's rounding up.
HB_SHARED int hb_nearest_pixel(int place) {
  return (place + HB_WHOLE_SHARE / 2 - 1) >> HB_SHARE_BITS;
}

HB_SHARED hb_sighting hb_sight(const hb_synthesis *work, bool rectified, const hb_view *view,
                               int side, hb_spot spot, float nearness) {
  const hb_landing at = hb_project(&view->to[side], rectified, spot.x, spot.y, nearness);
  const int x = hb_place_within(at.x, work->width);
  const int y = rectified ? spot.y * HB_WHOLE_SHARE : hb_place_within(at.y, work->height);
  const bool inside =
      (at.x >= -0.5F) & (at.x <= (float)work->width - 0.5F) &
      (rectified | ((at.growth > 0) & (at.y >= -0.5F) & (at.y <= (float)work->height - 0.5F)));
  const int pixel = hb_nearest_pixel(y) * work->width + hb_nearest_pixel(x);
  const float ahead = hb_nearness_of(work->sources[side].nearness[pixel]) - at.nearness;
  const int quality = ahead > view->slack    ? HB_HIDDEN
                      : ahead < -view->slack ? HB_SEES_PAST
                                             : HB_SEES;
  const hb_sighting sighting = {x, y, inside ? quality : HB_OUTSIDE};
  return sighting;
}

// Stage 4. The source that sees the point better gives its colour; equals are blended.
HB_SHARED void hb_colour_pixel(const hb_synthesis *work, bool rectified, const hb_view *view,
                               int layer, hb_spot spot) {
  hb_key *key = hb_layer_of(work, work->front, layer) + spot.at;
  const float nearness = hb_nearness_of(*key);
  const hb_sighting left = hb_sight(work, rectified, view, 0, spot, nearness);
  const hb_sighting right = hb_sight(work, rectified, view, 1, spot, nearness);
  const uint32_t share = left.quality == right.quality  ? (uint32_t)view->right_share
                         : left.quality < right.quality ? HB_WHOLE_SHARE
                                                        : 0;
  const hb_colour blend =
      hb_sample(work, work->sources[0].colours, left.x, left.y) * (HB_WHOLE_SHARE - share) +
      hb_sample(work, work->sources[1].colours, right.x, right.y) * share;
  hb_layer_of(work, work->back, layer)[spot.at] = (hb_key)hb_bytes_of(hb_weighed(blend));
  if (HB_MAX(left.quality, right.quality) <= HB_HIDDEN) {
    *key = HB_HOLE;
  }
}

HB_SHARED bool hb_on_outline(const hb_key *key, hb_spot spot, float slack) {
  const hb_key least = hb_least_key(key[spot.left], key[spot.right], key[spot.up], key[spot.down]);
  const hb_key most =
      hb_greatest_key(key[spot.left], key[spot.right], key[spot.up], key[spot.down]);
  return hb_nearness_of(HB_MAX(most, *key)) - hb_nearness_of(HB_MIN(least, *key)) > 2 * slack;
}

// The binomial mean of 3 by 3 pixels, with the middle one standing in for holes.
HB_SHARED uint32_t hb_softened(const hb_key *key, const hb_key *colour, hb_spot spot) {
  const int across[3] = {spot.left, 0, spot.right};
  const int down[3] = {spot.up, 0, spot.down};
  hb_colour sum = 0;
  HB_UNROLL
  for (int tap = 0; tap < 9; ++tap) {
    const int step = across[tap % 3] + down[tap / 3];
    const uint32_t weight = (HB_WHOLE_SHARE / 16) << ((tap % 3 == 1) + (tap / 3 == 1));
    sum += hb_spread((uint32_t)colour[key[step] == HB_HOLE ? 0 : step]) * weight;
  }
  return hb_gather(hb_weighed(sum));
}

HB_SHARED uint8_t *hb_output_row(const hb_synthesis *work, const hb_view *view, int y) {
  return work->output + view->first_byte + y * work->row_bytes;
}

// Stage 5. The depth test cuts outlines at whole pixels, as no lens does, so they are softened.
HB_SHARED void hb_finish_pixel(const hb_synthesis *work, bool rectified, const hb_view *view,
                               int layer, hb_spot spot) {
  const hb_key *keys = hb_layer_of(work, work->front, layer);
  const hb_key *colours = hb_layer_of(work, work->back, layer);
  uint32_t bytes = (uint32_t)colours[spot.at];
  if (keys[spot.at] == HB_HOLE) {
    const int found = hb_background_of(work, keys, view->from[0].epipole, rectified, spot);
    bytes = found >= 0 ? (uint32_t)colours[found] : bytes;
  } else if (hb_on_outline(keys + spot.at, spot, view->slack)) {
    bytes = hb_softened(keys + spot.at, colours + spot.at, spot);
  }
  hb_store_pixel(hb_output_row(work, view, spot.y) + spot.x * work->channels, work->channels,
                 bytes);
}

// Any pass but the first. `view` is unused in those that prepare the sources.
HB_SHARED void hb_pass_pixel(const hb_synthesis *work, hb_views_pass pass, bool rectified,
                             const hb_view *view, int layer, hb_spot spot) {
  if (pass == HB_PASS_COMPLETE) {
    hb_complete_pixel(work, rectified, layer, spot);
  } else if (pass == HB_PASS_WIDEN) {
    hb_widen_pixel(work, rectified, layer, spot);
  } else if (pass == HB_PASS_WARP) {
    hb_warp_pixel(work, rectified, view, layer, spot);
  } else if (pass == HB_PASS_SPECKS) {
    hb_despeck_pixel(work, layer, spot);
  } else if (pass == HB_PASS_DEPTH) {
    hb_fill_depth_pixel(work, rectified, view, layer, spot);
  } else if (pass == HB_PASS_COLOUR) {
    hb_colour_pixel(work, rectified, view, layer, spot);
  } else {
    hb_finish_pixel(work, rectified, view, layer, spot);
  }
}

#endif
