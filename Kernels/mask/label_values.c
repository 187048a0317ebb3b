// One pass over an image's runs of equal voxels says whether it holds labels. It stops at the first
// value that rules them out, so a scan costs next to nothing.
#include "mask/label_values.h"

#include "hauberk/labels.h"
#include "mask/kind.h"

#include <math.h>

// Half of a greater step is so wide that a few measurements may all lie within it.
#define FINE_STEP 0.1

static const double air_hu = -1000;

typedef struct survey {
  int64_t fault;   // the first voxel that is no label, or -1
  int64_t untidy;  // the first that is negative or not whole, or -1
  double negative; // 0 if there is none
  double least;    // of the labels
  double greatest; // 0 if there is none
} survey;

static survey survey_labels(const hb_volume *image) {
  survey found = {.fault = -1, .untidy = -1, .least = HUGE_VAL};
  const int64_t voxels = hb_grid_voxels(&image->grid);
  for (int64_t voxel = 0; voxel < voxels; voxel += hb_run_length(image, voxel, voxels - voxel)) {
    const double value = hb_pixel_load(image->data, image->pixel, voxel);
    const double label = isnan(value) ? 0 : rint(value);
    const bool is_second = label < 0 && found.negative < 0 && label != found.negative;
    if (fabs(value - label) > HB_LABEL_TOLERANCE || fabs(label) > UINT32_MAX || is_second) {
      found.fault = voxel;
      return found;
    }
    if (found.untidy < 0 && (value != label || label < 0)) {
      found.untidy = voxel;
    }
    if (label > 0) {
      found.least = HB_MIN(found.least, label);
      found.greatest = HB_MAX(found.greatest, label);
    } else if (label < 0) {
      found.negative = label;
    }
  }
  // Labels that were resampled as if they were a CT have its padding, but not its bone.
  const bool is_ct =
      found.negative == air_hu || (found.negative < HB_AIRY_HU && found.greatest > 255);
  if (found.greatest == 0 || is_ct) {
    found.fault = found.untidy;
  }
  return found;
}

int64_t hb_find_no_label(const hb_volume *image) { return survey_labels(image).fault; }

void hb_set_run(const hb_volume *volume, int64_t voxel, int64_t count, double value) {
  switch (volume->pixel) {
#define SET(tag, type)                                                                             \
  case tag:                                                                                        \
    for (int64_t i = 0; i < count; ++i) {                                                          \
      ((type *)volume->data)[voxel + i] = (type)value;                                             \
    }                                                                                              \
    break;
    HB_EACH_PIXEL(SET)
#undef SET
  }
}

hb_status hb_check_on_host(hb_context *context, const hb_volume *volume, const char *role) {
  HB_TRY(hb_volume_check(context, volume, role));
  return volume->memory == HB_MEMORY_HOST
             ? HB_OK
             : HB_FAIL(context, HB_ERROR_ARGUMENT, "%s must be in host memory", role);
}

// `to` may be `from`.
static void round_values(const hb_volume *from, bool keeps_negative, const hb_volume *to) {
  const int64_t voxels = hb_grid_voxels(&from->grid);
  for (int64_t voxel = 0, length = 0; voxel < voxels; voxel += length) {
    length = hb_run_length(from, voxel, voxels - voxel);
    const double label = rint(hb_pixel_load(from->data, from->pixel, voxel));
    hb_set_run(to, voxel, length, label > 0 || (label < 0 && keeps_negative) ? label : 0);
  }
}

static bool is_untidy(const survey *found) { return found->fault < 0 && found->untidy >= 0; }

static bool is_unsigned(hb_pixel pixel) {
  return pixel == HB_UINT8 || pixel == HB_UINT16 || pixel == HB_UINT32 || pixel == HB_UINT64;
}

hb_status hb_tidy_labels(hb_context *context, const hb_volume *image, hb_negatives negatives,
                         hb_volume *tidy) {
  hb_volume host;
  HB_TRY(hb_volume_input(context, image, HB_MEMORY_HOST, &host));
  *tidy = host;
  if (is_unsigned(host.pixel)) {
    return HB_OK;
  }
  const survey found = survey_labels(&host);
  if (is_untidy(&found)) {
    HB_TRY(hb_volume_scratch(context, &host.grid, host.pixel, HB_MEMORY_HOST, tidy));
    round_values(&host, negatives == HB_NEGATIVE_STAYS, tidy);
    if (found.negative < 0 && negatives == HB_NEGATIVE_WARNS) {
      hb_warn(context, "the value %.0f is taken as background", found.negative);
    }
  }
  return HB_OK;
}

static hb_status tidy_in_place(hb_context *context, const hb_volume *image, int64_t *background) {
  HB_TRY(hb_check_on_host(context, image, "the label image"));
  if (background == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the place for the background is null");
  }
  *background = 0;
  if (!is_unsigned(image->pixel)) {
    const survey found = survey_labels(image);
    if (is_untidy(&found)) {
      round_values(image, false, image);
      *background = (int64_t)found.negative;
    }
  }
  return HB_OK;
}

static hb_status unscale(hb_context *context, const hb_volume *image, double step,
                         bool are_labels) {
  HB_TRY(hb_check_on_host(context, image, "the image"));
  if (!(fabs(step) < 0.9) ||
      (fabs(step) >= FINE_STEP && !are_labels && hb_kind_of(image) != HB_KIND_LABELS)) {
    return HB_OK;
  }
  const int64_t voxels = hb_grid_voxels(&image->grid);
  for (int64_t voxel = 0; voxel < voxels; voxel += hb_run_length(image, voxel, voxels - voxel)) {
    const double value = hb_pixel_load(image->data, image->pixel, voxel);
    // The slope and the intercept were rounded too.
    if (!(fabs(value - rint(value)) <= 0.52 * fabs(step) + 3e-7 * fabs(value))) {
      return HB_OK;
    }
  }
  round_values(image, true, image);
  return HB_OK;
}

static bool holds_fractions(const hb_volume *image) {
  const int64_t voxels = hb_grid_voxels(&image->grid);
  for (int64_t voxel = 0; voxel < voxels; voxel += hb_run_length(image, voxel, voxels - voxel)) {
    if (!(fabs(hb_pixel_load(image->data, image->pixel, voxel) - 0.5) <=
          0.5 + HB_LABEL_TOLERANCE)) {
      return false;
    }
  }
  return true;
}

static hb_status form_of(hb_context *context, const hb_volume *image, hb_mask_form *form,
                         int64_t *label) {
  HB_TRY(hb_check_on_host(context, image, "the image"));
  if (form == NULL || label == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the place for the form or the label is null");
  }
  const survey found = survey_labels(image);
  *form = found.fault >= 0      ? holds_fractions(image) ? HB_FORM_FRACTIONS : HB_FORM_GREY
          : found.greatest == 0 ? HB_FORM_EMPTY
          : found.least == found.greatest       ? HB_FORM_MASK
          : hb_kind_of(image) == HB_KIND_LABELS ? HB_FORM_LABELS
                                                : HB_FORM_GREY;
  *label = *form == HB_FORM_MASK ? (int64_t)found.greatest : 0;
  return HB_OK;
}

hb_status hb_labels_tidy(hb_context *context, const hb_volume *image, int64_t *background) {
  return HB_CALL(context, tidy_in_place(context, image, background));
}

hb_status hb_labels_unscale(hb_context *context, const hb_volume *image, double step,
                            bool are_labels) {
  return HB_CALL(context, unscale(context, image, step, are_labels));
}

hb_status hb_mask_form_of(hb_context *context, const hb_volume *image, hb_mask_form *form,
                          int64_t *label) {
  return HB_CALL(context, form_of(context, image, form, label));
}
