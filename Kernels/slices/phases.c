// Slices are divided by the first mark that tells some apart, into slabs. Each slab joins the first
// phase that has room for it, and the next marks divide that phase in turn. What no mark divides is
// ranked at each place by the clocks, or else cut into the passes that its numbers make.
#include "slices/phases.h"

#include <math.h>
#include <stdlib.h>

enum { KEYS = HB_SLICE_MARKS + HB_SLICE_CLOCKS };

static double key_of(const hb_slice *slice, int key) {
  return key < HB_SLICE_MARKS ? slice->marks[key] : slice->clocks[key - HB_SLICE_MARKS];
}

static void sort_by_height(hb_placed *placed, int64_t count) {
  for (int64_t index = 0; index < count; ++index) {
    placed[index].key = 0;
  }
  hb_sort_placed(placed, count);
}

static int64_t end_of_place(const hb_phasing *phasing, const hb_placed *placed, int64_t count,
                            int64_t first) {
  int64_t end = first + 1;
  while (end < count && hb_gap(placed, end - 1) <= phasing->near) {
    ++end;
  }
  return end;
}

// The most slices at one place, and the first of a place with so many.
static int64_t find_crowd(const hb_phasing *phasing, const hb_placed *placed, int64_t count,
                          int64_t *places, int64_t *where) {
  int64_t most = 0;
  *places = 0;
  for (int64_t first = 0, end = 0; first < count; first = end, ++*places) {
    end = end_of_place(phasing, placed, count, first);
    *where = end - first > most ? first : *where;
    most = HB_MAX(most, end - first);
  }
  return most;
}

// Whether a key may divide slices of which some lie at one place.
static bool parts_a_place(const hb_phasing *phasing, const hb_placed *placed, int64_t count,
                          int key) {
  for (int64_t index = 0; index + 1 < count; ++index) {
    if (hb_gap(placed, index) <= phasing->near &&
        key_of(placed[index].slice, key) != key_of(placed[index + 1].slice, key)) {
      return true;
    }
  }
  return false;
}

// Whether a mark may divide slices of which none do. Phases that start at different heights give
// slices that cut into each other. Two passes that fill each other's gaps do not. The key KEYS
// stands for a leap in the slices' numbers, which is too weak to divide an even stack.
static bool parts_a_mixture(const hb_placed *placed, int64_t count, int key) {
  int64_t changes = 0;
  bool is_even = true;
  bool cut_in = false;
  for (int64_t index = 0; index + 1 < count; ++index) {
    const hb_slice *one = placed[index].slice;
    const hb_slice *next = placed[index + 1].slice;
    const bool differs = key < KEYS ? key_of(one, key) != key_of(next, key)
                                    : fabs((double)one->number - (double)next->number) > 2;
    changes += differs;
    is_even = is_even && fabs(hb_gap(placed, index) / hb_gap(placed, 0) - 1) < 0.25;
    cut_in = cut_in ||
             (differs && hb_gap(placed, index) < 0.75 * HB_MIN(one->thickness, next->thickness));
  }
  return is_even ? key < KEYS && cut_in && 2 * changes > count
                 : changes > 1 && (cut_in || placed->slice->thickness == 0);
}

// Sorts by the key, and tells whether its slabs are of use. A clock's must each be a whole phase.
static bool sort_into_slabs(const hb_phasing *phasing, hb_placed *placed, int64_t count, int key,
                            int64_t crowd) {
  for (int64_t index = 0; index < count; ++index) {
    placed[index].key = key_of(placed[index].slice, key);
  }
  hb_sort_placed(placed, count);
  int64_t slabs = 0;
  bool are_phases = true;
  bool has_single = false;
  for (int64_t first = 0, end = 0; first < count; first = end, ++slabs) {
    end = hb_end_of_key(placed, count, first);
    int64_t places = 0;
    int64_t where = 0;
    are_phases =
        are_phases && find_crowd(phasing, placed + first, end - first, &places, &where) == 1;
    has_single = has_single || end - first == 1;
  }
  return key < HB_SLICE_MARKS ? 2 * slabs <= count && !(has_single && crowd == 1)
                              : are_phases && slabs == crowd;
}

static int compare_in_time(const void *one, const void *other) {
  for (int key = 0; key < KEYS; ++key) {
    const double a = key_of(((const hb_placed *)one)->slice, key);
    const double b = key_of(((const hb_placed *)other)->slice, key);
    if (a != b) {
      return a < b ? -1 : 1;
    }
  }
  return 0;
}

// For slices with `crowd` at every place.
static hb_status rank(hb_context *context, hb_placed *placed, int64_t count, int64_t crowd) {
  for (hb_placed *place = placed; place < placed + count; place += crowd) {
    qsort(place, (size_t)crowd, sizeof *place, compare_in_time);
    for (int64_t index = 0; index < crowd; ++index) {
      place[index].key = (double)index;
      if (index > 0 && compare_in_time(&place[index - 1], &place[index]) == 0) {
        return HB_FAIL(context, HB_ERROR_DATA,
                       "%s and %s lie at the same place, and nothing tells which phase each is of",
                       place[index - 1].slice->name, place[index].slice->name);
      }
    }
  }
  hb_sort_placed(placed, count);
  return HB_OK;
}

// Sorts into the runs in which height follows number, and tells whether they look like slabs.
static bool sort_into_passes(const hb_phasing *phasing, hb_placed *placed, int64_t count,
                             int64_t most_short) {
  bool has_numbers = true;
  for (int64_t index = 0; index < count; ++index) {
    placed[index].key = (double)placed[index].slice->number;
    has_numbers = has_numbers && placed[index].slice->has_number;
  }
  hb_sort_placed(placed, count);
  int64_t short_passes = 0;
  for (int64_t first = 0, end = 0; first < count; first = end) {
    const double way = first + 1 < count && hb_gap(placed, first) < 0 ? -1 : 1;
    end = first + 1;
    while (end < count && way * hb_gap(placed, end - 1) > phasing->near) {
      ++end;
    }
    if (end - first == 2 && end < count && way * hb_gap(placed, end - 1) < -phasing->near) {
      --end; // the second starts a pass the other way
    }
    short_passes += end - first < 3;
    for (int64_t index = first; index < end; ++index) {
      placed[index].key = (double)first;
    }
  }
  hb_sort_placed(placed, count);
  return has_numbers && short_passes <= most_short;
}

static hb_status divide(hb_context *context, hb_phasing *phasing, hb_placed *placed, int64_t count,
                        int first_key);

// For slices that are sorted into phases.
static hb_status divide_each(hb_context *context, hb_phasing *phasing, hb_placed *placed,
                             int64_t count, int first_key) {
  for (int64_t first = 0, end = 0; first < count; first = end) {
    end = hb_end_of_key(placed, count, first);
    if (placed[first].key >= 0) {
      HB_TRY(divide(context, phasing, placed + first, end - first, first_key));
    }
  }
  return HB_OK;
}

static hb_status divide(hb_context *context, hb_phasing *phasing, hb_placed *placed, int64_t count,
                        int first_key) {
  int64_t places = 0;
  int64_t where = 0;
  const int64_t crowd = find_crowd(phasing, placed, count, &places, &where);
  for (int key = first_key; key < (crowd > 1 ? KEYS : HB_SLICE_MARKS); ++key) {
    if (crowd > 1 ? parts_a_place(phasing, placed, count, key)
                  : parts_a_mixture(placed, count, key)) {
      if (sort_into_slabs(phasing, placed, count, key, crowd)) {
        HB_TRY(hb_join_slabs(context, phasing, placed, count));
        return divide_each(context, phasing, placed, count, key + 1);
      }
      sort_by_height(placed, count);
    }
  }
  if (crowd == 1 && first_key <= KEYS && parts_a_mixture(placed, count, KEYS) &&
      sort_into_passes(phasing, placed, count, 0)) {
    HB_TRY(hb_join_slabs(context, phasing, placed, count));
    return divide_each(context, phasing, placed, count, KEYS + 1);
  }
  if (crowd == 1) {
    for (int64_t index = 0; index < count; ++index) {
      phasing->phases[placed[index].slice - phasing->slices] = phasing->count;
    }
    ++phasing->count;
    return HB_OK;
  }
  const hb_slice *pair[2] = {placed[where].slice, placed[where + 1].slice};
  if (crowd * places == count) {
    HB_TRY(rank(context, placed, count, crowd));
  } else if (first_key <= KEYS && sort_into_passes(phasing, placed, count, 1)) {
    HB_TRY(hb_join_slabs(context, phasing, placed, count));
  } else {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "%s and %s lie at the same place, and other places have fewer slices: one is "
                   "repeated, or slices of a phase are missing",
                   pair[0]->name, pair[1]->name);
  }
  return divide_each(context, phasing, placed, count, KEYS + 1);
}

hb_status hb_find_phases(hb_context *context, hb_phasing *phasing, hb_placed *placed,
                         int64_t count) {
  for (int64_t index = 0; index < count; ++index) {
    phasing->phases[placed[index].slice - phasing->slices] = HB_SLICE_COVERED;
  }
  return divide(context, phasing, placed, count, 0);
}
