// The materials that a body gets: the caller's or a preset for the scan's kind, with the labels
// that the segmentation's names give them.
#include "hauberk/body.h"
#include "mask/kind.h"
#include "mask/label_values.h"
#include "materials/names.h"
#include "math/geometry.h"
#include "runtime/pixel.h"

#include <math.h>

// About this many voxels of a segmentation are compared with the CT.
#define COMPARED_VOXELS 100000

// With this many labels on bone, and as many off it, a segmentation is of the whole anatomy. One
// of some organs, or of the spine alone, is not.
#define ANATOMY_LABELS 10

// A label lies on bone when a fifth of it is this dense. Marrow is darker, and organs are even.
static const double bony_hu = 200;

typedef struct label_tally {
  int64_t voxels;
  int64_t bony;
} label_tally;

static void tally_labels(const hb_volume *scan, const hb_volume *segmentation,
                         label_tally tallies[256]) {
  const hb_affine to_scan = hb_affine_between(&segmentation->grid, &scan->grid);
  const int64_t *size = segmentation->grid.size;
  const int64_t voxels = hb_grid_voxels(&segmentation->grid);
  for (int i = 0; i < HB_MIN(voxels, COMPARED_VOXELS); ++i) {
    const int64_t voxel = voxels > COMPARED_VOXELS ? hb_spread_voxel(size, i) : i;
    const double label = hb_pixel_load(segmentation->data, segmentation->pixel, voxel);
    if (label >= 1 && label < 256) {
      const int64_t row = voxel / size[0];
      const int64_t slice = row / size[1];
      double at[3];
      hb_affine_point(&to_scan,
                      (double[]){(double)(voxel % size[0]), (double)(row % size[1]), (double)slice},
                      at);
      int64_t under = 0;
      for (int axis = 2; axis >= 0 && under >= 0; --axis) {
        const bool inside = at[axis] >= -0.5 && at[axis] + 0.5 < (double)scan->grid.size[axis];
        under = inside ? under * scan->grid.size[axis] + (int64_t)floor(at[axis] + 0.5) : -1;
      }
      if (under >= 0) {
        ++tallies[(int)label].voxels;
        tallies[(int)label].bony += hb_pixel_load(scan->data, scan->pixel, under) >= bony_hu;
      }
    }
  }
}

static bool lies_on_bone(label_tally tally) { return 5 * tally.bony >= tally.voxels; }

static bool is_whole_anatomy(const label_tally tallies[256]) {
  int labels[2] = {0, 0};
  for (int label = 1; label < 256; ++label) {
    labels[lies_on_bone(tallies[label])] += tallies[label].voxels > 0;
  }
  return labels[false] >= ANATOMY_LABELS && labels[true] >= ANATOMY_LABELS;
}

// Whether the labels that the materials fix lie on the CT's bone, and their others mostly do not.
static bool numbers_fit(const hb_materials *materials, const label_tally tallies[256]) {
  int64_t voxels[2][2] = {{0, 0}, {0, 0}}; // by whether a label is fixed, and lies on bone
  for (int label = 1; label < 256; ++label) {
    const int number = hb_material_of_label(materials, label, 0);
    const bool on_bone = lies_on_bone(tallies[label]);
    voxels[number > 0 && materials->list[number - 1].fixed][on_bone] += tallies[label].voxels;
  }
  return voxels[true][true] > 10 * voxels[true][false] &&
         voxels[false][false] >= voxels[false][true];
}

// Puts the labelled materials of `total` in front of the chosen ones, if the segmentation is its.
static hb_status add_labelled(hb_context *context, const hb_materials *total, const hb_volume *scan,
                              const hb_body_options *options, hb_materials **chosen) {
  bool fits = hb_knows_any_name(total, options->label_names, options->label_name_count);
  if (!fits && (*chosen)->hounsfield) {
    hb_volume labels;
    HB_TRY_ON(context, options->segmentation,
              hb_volume_check(context, options->segmentation, "the segmentation"));
    HB_TRY(hb_tidy_labels(context, options->segmentation, HB_NEGATIVE_QUIET, &labels));
    label_tally tallies[256] = {{0, 0}};
    tally_labels(scan, &labels, tallies);
    fits = numbers_fit(total, tallies);
    if (!fits && options->label_name_count == 0 && is_whole_anatomy(tallies)) {
      hb_warn(
          context,
          "the segmentation's bones and organs choose no materials, as they have neither "
          "names nor TotalSegmentator's numbers; give the labels' names, or the materials \"ct\"");
    }
  }
  int labelled = 0;
  while (fits && labelled < total->count && total->list[labelled].has_labels) {
    ++labelled;
  }
  hb_materials *plain = *chosen;
  HB_TRY(hb_join_materials(context, total, labelled, plain, chosen));
  hb_materials_destroy(plain);
  return HB_OK;
}

// Whether grey values are those of a CT whose file has lost its offset: soft tissue near 1050, fat
// just below, and next to nothing between that and lung.
static bool is_shifted_ct(const hb_volume *scan) {
  hb_sample sample;
  hb_take_sample(scan, &sample);
  const int dense = hb_sample_within(&sample, 300, HUGE_VAL);
  return 4 * hb_sample_within(&sample, 1010, 1150) > dense &&
         20 * hb_sample_within(&sample, 860, 960) > dense &&
         8 * hb_sample_within(&sample, 300, 830) < dense &&
         hb_sample_within(&sample, 1400, 4096) > 0;
}

static hb_status choose_preset(hb_context *context, const hb_volume *given,
                               const hb_body_options *options, hb_materials **chosen) {
  hb_volume scan;
  HB_TRY(hb_volume_input(context, given, HB_MEMORY_HOST, &scan));
  const hb_kind kind = hb_kind_of(&scan);
  if (kind == HB_KIND_GREY && is_shifted_ct(&scan)) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the scan looks like a CT with 1024 added, in which no bone would be found; "
                   "subtract that, or give the materials \"mr\" if it is an MR");
  }
  const bool is_mask = kind == HB_KIND_LABELS && !(hb_find_surround(&scan, kind).value < 0);
  HB_TRY(hb_materials_preset(context,
                             kind == HB_KIND_CT ? "ct"
                             : is_mask          ? "uniform"
                                                : "mr",
                             chosen));
  if (options->segmentation == NULL) {
    return HB_OK;
  }
  hb_materials *total = NULL;
  HB_TRY(hb_materials_preset(context, "totalsegmentator", &total));
  const hb_status status = add_labelled(context, total, &scan, options, chosen);
  hb_materials_destroy(total);
  return status;
}

static hb_status check_names(hb_context *context, const hb_body_options *options) {
  bool valid = options->label_name_count == 0 ||
               (options->label_name_count > 0 && options->label_names != NULL);
  for (int64_t i = 0; valid && i < options->label_name_count; ++i) {
    valid = options->label_names[i].name != NULL;
  }
  return valid ? HB_OK
               : HB_FAIL(context, HB_ERROR_ARGUMENT,
                         "a label's name is null, or their count is negative");
}

static hb_status choose(hb_context *context, const hb_volume *scan, const hb_body_options *given,
                        hb_materials **result) {
  if (result == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the place for the materials is null");
  }
  *result = NULL;
  hb_body_options options = hb_body_defaults();
  HB_TRY(hb_load_options(context, &options, given));
  HB_TRY(hb_volume_check(context, scan, "the scan"));
  HB_TRY(check_names(context, &options));
  hb_materials *chosen = NULL;
  hb_status status = options.materials == NULL
                         ? choose_preset(context, scan, &options, &chosen)
                         : hb_join_materials(context, NULL, 0, options.materials, &chosen);
  if (status == HB_OK && hb_knows_any_name(chosen, options.label_names, options.label_name_count)) {
    status = hb_label_by_name(chosen, options.label_names, options.label_name_count);
  }
  if (status != HB_OK) {
    hb_materials_destroy(chosen);
    return status;
  }
  *result = chosen;
  return HB_OK;
}

hb_status hb_choose_materials(hb_context *context, const hb_volume *scan,
                              const hb_body_options *options, hb_materials **materials) {
  return HB_CALL(context, choose(context, scan, options, materials));
}
