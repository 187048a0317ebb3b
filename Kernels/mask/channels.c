// One channel for each class, as networks give them: one-hot, overlapping, or probabilities.
#include "hauberk/labels.h"
#include "mask/label_values.h"

enum { RUN = 512 };

typedef struct channel_list {
  const hb_volume *volumes;
  int count;
  int64_t voxels;
} channel_list;

static hb_status list_channels(hb_context *context, const hb_volume *volumes, int count,
                               const void *result, channel_list *list) {
  if (volumes == NULL || result == NULL || count < 2 || count > HB_MOST_SEGMENTS) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "there must be 2 to %d channels, and a place for the result", HB_MOST_SEGMENTS);
  }
  for (int number = 0; number < count; ++number) {
    HB_TRY(hb_check_on_host(context, &volumes[number], "a channel"));
    HB_TRY(hb_volume_check_like(context, &volumes[number], "a channel", volumes[0].pixel,
                                &volumes[0].grid));
  }
  *list = (channel_list){volumes, count, hb_grid_voxels(&volumes[0].grid)};
  return HB_OK;
}

static bool is_inside(const hb_volume *channel, int64_t voxel) {
  return hb_pixel_load(channel->data, channel->pixel, voxel) >= 0.5;
}

// Whether no voxel's fractions add up to over 1.
static bool are_exclusive(const channel_list *list) {
  for (int64_t start = 0; start < list->voxels; start += RUN) {
    const int length = (int)HB_MIN(RUN, list->voxels - start);
    double sums[RUN] = {0};
    for (int number = 0; number < list->count; ++number) {
      double values[RUN];
      hb_load_run(&list->volumes[number], start, length, values);
      for (int i = 0; i < length; ++i) {
        sums[i] += values[i];
        if (sums[i] > 1 + HB_LABEL_TOLERANCE) {
          return false;
        }
      }
    }
  }
  return true;
}

// Of equals, the first wins.
static void keep_likeliest(const channel_list *list, int64_t start, int length) {
  double sums[RUN] = {0};
  double best[RUN] = {0};
  int winners[RUN] = {0};
  for (int number = 0; number < list->count; ++number) {
    double values[RUN];
    hb_load_run(&list->volumes[number], start, length, values);
    hb_set_run(&list->volumes[number], start, length, 0);
    for (int i = 0; i < length; ++i) {
      sums[i] += values[i];
      winners[i] = values[i] > best[i] ? number : winners[i];
      best[i] = HB_MAX(best[i], values[i]);
    }
  }
  for (int i = 0; i < length; ++i) {
    hb_set_run(&list->volumes[winners[i]], start + i, 1, best[i] >= 1 - sums[i]);
  }
}

// Whether a channel is the outside of all the others. Where each class was judged alone, they may
// disagree at the borders: in `slack` voxels for each that the others hold.
static bool is_the_rest(const channel_list *list, int candidate, double slack) {
  int64_t held = 0;
  int64_t disagreed = 0;
  for (int64_t start = 0; start < list->voxels && (slack > 0 || disagreed == 0); start += RUN) {
    const int length = (int)HB_MIN(RUN, list->voxels - start);
    bool taken[RUN] = {false};
    double values[RUN];
    for (int number = 0; number < list->count; ++number) {
      hb_load_run(&list->volumes[number], start, length, values);
      for (int i = 0; i < length && number != candidate; ++i) {
        taken[i] |= values[i] >= 0.5;
      }
    }
    hb_load_run(&list->volumes[candidate], start, length, values);
    for (int i = 0; i < length; ++i) {
      held += taken[i];
      disagreed += taken[i] == (values[i] >= 0.5);
    }
  }
  return (double)disagreed <= slack * (double)held;
}

static bool holds_the_corners(const hb_volume *channel) {
  const int64_t *size = channel->grid.size;
  bool holds = true;
  for (int corner = 0; corner < 8; ++corner) {
    int64_t voxel = 0;
    for (int axis = 2; axis >= 0; --axis) {
      voxel = voxel * size[axis] + (corner >> axis & 1) * (size[axis] - 1);
    }
    holds &= is_inside(channel, voxel);
  }
  return holds;
}

// -1 if there is none.
static int find_background(const channel_list *list) {
  const double slack = 0.5;
  const int last = list->count - 1;
  const bool surrounds = holds_the_corners(&list->volumes[0]);
  if (!surrounds && holds_the_corners(&list->volumes[last]) && is_the_rest(list, last, slack)) {
    return last;
  }
  return is_the_rest(list, 0, surrounds ? slack : 0) ? 0 : -1;
}

// Whether no two masks hold the same label.
static bool all_differ(const int64_t *labels, int count) {
  for (int number = 1; number < count; ++number) {
    for (int earlier = 0; earlier < number && labels[number] != 0; ++earlier) {
      if (labels[earlier] == labels[number]) {
        return false;
      }
    }
  }
  return true;
}

static hb_status to_masks(hb_context *context, const hb_volume *channels, int count,
                          bool are_labels, int64_t *labels) {
  channel_list list;
  HB_TRY(list_channels(context, channels, count, labels, &list));
  bool has_fractions = false;
  bool has_own_labels = false;
  bool valid = true;
  for (int number = 0; number < count && valid; ++number) {
    hb_mask_form form = HB_FORM_GREY;
    hb_stage(context, (double)number / count, (double)(number + 1) / count);
    HB_TRY(hb_mask_form_of(context, &channels[number], &form, &labels[number]));
    has_fractions |= form == HB_FORM_FRACTIONS;
    has_own_labels |= labels[number] > 1 && labels[number] != 255;
    valid = form != HB_FORM_LABELS && form != HB_FORM_GREY &&
            (are_labels || !(has_fractions || has_own_labels));
  }
  if (!valid || (has_own_labels && (has_fractions || !all_differ(labels, count)))) {
    return HB_FAIL(context, HB_ERROR_DATA, "the channels are not one mask for each class");
  }
  if (has_own_labels) {
    return HB_OK;
  }
  if (has_fractions && are_exclusive(&list)) {
    for (int64_t start = 0; start < list.voxels; start += RUN) {
      keep_likeliest(&list, start, (int)HB_MIN(RUN, list.voxels - start));
    }
  }
  const int background = find_background(&list);
  for (int number = 0; number < count; ++number) {
    labels[number] = number == background ? 0 : number + (background != 0);
  }
  return HB_OK;
}

// Neighbouring slices are alike, and neighbouring classes are not.
static hb_status lie_along_x(hb_context *context, const hb_volume *channels, int count,
                             bool *along_x) {
  channel_list list;
  HB_TRY(list_channels(context, channels, count, along_x, &list));
  const int64_t *size = channels[0].grid.size;
  const bool may = size[0] > 1 && size[0] < HB_MIN(count, HB_MIN(size[1], size[2]));
  int64_t beside = 0; // voxels that are inside, as is the next along x
  int64_t beyond = 0; // or that of the next channel
  for (int number = 0; may && number + 1 < count; ++number) {
    for (int64_t voxel = 0; voxel < list.voxels; ++voxel) {
      if (is_inside(&channels[number], voxel)) {
        beside += (voxel + 1) % size[0] != 0 && is_inside(&channels[number], voxel + 1);
        beyond += is_inside(&channels[number + 1], voxel);
      }
    }
  }
  *along_x = 2 * beside < beyond;
  return HB_OK;
}

hb_status hb_channels_to_masks(hb_context *context, const hb_volume *channels, int count,
                               bool are_labels, int64_t *labels) {
  return HB_CALL(context, to_masks(context, channels, count, are_labels, labels));
}

hb_status hb_channels_lie_along_x(hb_context *context, const hb_volume *channels, int count,
                                  bool *along_x) {
  return HB_CALL(context, lie_along_x(context, channels, count, along_x));
}
