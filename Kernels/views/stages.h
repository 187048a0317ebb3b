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

// The pixels that a source's pixel covers in a view: none when a last is before its first.
typedef struct hb_splat {
  int first_x;
  int last_x;
  int first_y;
  int last_y;
  hb_key key;
} hb_splat;

// The first pixel after `place`, from 0 to `size`. NaN gives 0.
HB_SHARED int hb_pixel_after(float place, int size) {
  const float after = place + 1;
  const float above = after > 0 ? after : 0;
  return (int)HB_MIN(above, (float)size);
}

HB_SHARED hb_splat hb_splat_of(const hb_synthesis *work, bool rectified, const hb_projection *by,
                               hb_key key, int x, int y) {
  const hb_landing at = hb_project(by, rectified, x, y, hb_nearness_of(key));
  if (rectified) {
    const int beyond = hb_pixel_after(at.x + 0.5F, work->width + 1);
    const hb_splat splat = {HB_MAX(beyond - 1, 0), HB_MIN(beyond, work->width) - 1, y, y, key};
    return splat;
  }
  const float reach = HB_CLAMP(0.5F * by->zoom * at.growth, 0.5F, (float)HB_MOST_REACH);
  const int last_y = hb_pixel_after(at.y + reach, work->height) - 1;
  const hb_splat splat = {hb_pixel_after(at.x - reach, work->width),
                          hb_pixel_after(at.x + reach, work->width) - 1,
                          hb_pixel_after(at.y - reach, work->height), at.growth > 0 ? last_y : -1,
                          hb_key_of(at.nearness)};
  return splat;
}

// A rectified pixel stays in its row, and on the CPU one thread has the whole row.
HB_SHARED void hb_test_depth(hb_key *target, bool rectified, hb_key key) {
#ifdef __CUDA_ARCH__
  atomicMax(target, key);
#else
  if (rectified) {
    *target = HB_MAX(*target, key);
    return;
  }
  for (hb_key seen = hb_peek(target); seen < key;) {
    const hb_key found = hb_swap_if(target, seen, key);
    seen = found == seen ? key : found;
  }
#endif
}

// Stage 1.
HB_SHARED void hb_draw_splat(const hb_synthesis *work, bool rectified, hb_key *keys,
                             hb_splat splat) {
  if (splat.first_x == splat.last_x && splat.first_y == splat.last_y) {
    hb_test_depth(keys + (splat.first_y * work->width + splat.first_x), rectified, splat.key);
  } else if (!rectified) {
    for (int y = splat.first_y; y <= splat.last_y; ++y) {
      for (int x = splat.first_x; x <= splat.last_x; ++x) {
        hb_test_depth(keys + (y * work->width + x), false, splat.key);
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
  const hb_key beside = hb_greatest_key(key[spot.left], key[spot.right], *above, *below);
  const hb_key aslant =
      hb_greatest_key(above[spot.left], above[spot.right], below[spot.left], below[spot.right]);
  const bool lone = HB_MAX(beside, aslant) == HB_HOLE;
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
                               int side, int view_x, int view_y, float nearness) {
  const hb_landing at = hb_project(&view->to[side], rectified, view_x, view_y, nearness);
  const int x = hb_place_within(at.x, work->width);
  const int y = rectified ? view_y * HB_WHOLE_SHARE : hb_place_within(at.y, work->height);
  const bool inside =
      (at.x >= -0.5F) & (at.x <= (float)work->width - 0.5F) &
      (rectified | ((at.growth > 0) & (at.y >= -0.5F) & (at.y <= (float)work->height - 0.5F)));
  const int pixel = hb_nearest_pixel(y) * work->width + hb_nearest_pixel(x);
  const float ahead = hb_nearness_of(work->sources[side].nearness[pixel]) - at.nearness;
  const int quality = HB_HIDDEN + (ahead <= view->slack) + (fabsf(ahead) <= view->slack);
  const hb_sighting sighting = {x, y, inside ? quality : HB_OUTSIDE};
  return sighting;
}

// Stage 4. The source that sees the point better gives its colour, and equals are blended. Where
// neither sees it, its key becomes a hole.
HB_SHARED hb_recipe hb_find_colour(const hb_synthesis *work, bool rectified, const hb_view *view,
                                   int x, int y, hb_key *key) {
  const float nearness = hb_nearness_of(*key);
  const hb_sighting left = hb_sight(work, rectified, view, 0, x, y, nearness);
  const hb_sighting right = hb_sight(work, rectified, view, 1, x, y, nearness);
  const int better = left.quality < right.quality ? HB_WHOLE_SHARE : 0;
  const int share = view->right_share;
  const hb_recipe recipe = {
      {left.x, right.x}, {left.y, right.y}, left.quality == right.quality ? share : better};
  *key = HB_MAX(left.quality, right.quality) > HB_HIDDEN ? *key : HB_HOLE;
  return recipe;
}

// Whether a pixel is a hole, or lies beside one or on an outline: a slack's change to each side.
HB_SHARED bool hb_is_rough(const hb_key *key, hb_spot spot, float slack) {
  const hb_key least = hb_least_key(key[spot.left], key[spot.right], key[spot.up], key[spot.down]);
  const hb_key most =
      hb_greatest_key(key[spot.left], key[spot.right], key[spot.up], key[spot.down]);
  const float change = hb_nearness_of(HB_MAX(most, *key)) - hb_nearness_of(HB_MIN(least, *key));
  return (*key == HB_HOLE) | (change > 2 * slack);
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

// Stage 5, for a rough pixel. The depth test cuts outlines at whole pixels, as no lens does, so
// they are softened.
HB_SHARED uint32_t hb_mended(const hb_synthesis *work, bool rectified, const hb_view *view,
                             int layer, hb_spot spot) {
  const hb_key *keys = hb_layer_of(work, work->front, layer);
  const hb_key *colours = hb_layer_of(work, work->back, layer);
  if (keys[spot.at] != HB_HOLE) {
    return hb_softened(keys + spot.at, colours + spot.at, spot);
  }
  const int found = hb_background_of(work, keys, view->from[0].epipole, rectified, spot);
  return (uint32_t)colours[found >= 0 ? found : spot.at];
}

#endif
