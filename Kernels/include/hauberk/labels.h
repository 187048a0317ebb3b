// Segmentations as tools save them: label images that are not quite whole, and one mask or one
// channel for each class. These functions work on the CPU, on volumes in host memory.
//
// Wherever the library takes a label image, a value within HB_LABEL_TOLERANCE of a whole number is
// that number. NaN is background, as is one negative number beside the labels, such as -1. With
// two, or with the air or padding of a CT, the image is a scan.
#ifndef HAUBERK_LABELS_H
#define HAUBERK_LABELS_H

#include "hauberk/planes.h"
#include "hauberk/segments.h"

// Labels up to 6,500 that were scaled into 16 bits come back within this.
#define HB_LABEL_TOLERANCE 0.05

// Makes a label image whole and not negative, in place, and leaves any other image as it is.
// `background` is the negative number that became 0, or else 0.
HB_API hb_status hb_labels_tidy(hb_context *context, const hb_volume *image, int64_t *background);

// For floats that were stored as whole numbers times `step`: rounds them in place, if each is as
// near to a whole number as that storage allows. Unless they are meant as labels, the step must be
// so small that measurements would not do this by chance.
HB_API hb_status hb_labels_unscale(hb_context *context, const hb_volume *image, double step,
                                   bool are_labels);

typedef enum hb_mask_form {
  HB_FORM_EMPTY,
  HB_FORM_MASK,      // one label
  HB_FORM_LABELS,    // several
  HB_FORM_FRACTIONS, // from 0 to 1, such as probabilities
  HB_FORM_GREY
} hb_mask_form;

// `label` is a mask's, and otherwise 0.
HB_API hb_status hb_mask_form_of(hb_context *context, const hb_volume *image, hb_mask_form *form,
                                 int64_t *label);

// Turns one channel for each class into masks, in place, and gives each channel its label.
//
// Channels are masks of 1 or 255, which may overlap. If they are meant as labels, they may also be
// masks that each hold a label of their own, or fractions. Where fractions never add up to over 1,
// a voxel goes to the likeliest class, with the rest as background; otherwise each is cut at 0.5.
//
// Labels count from 1. The first channel, or a last one that surrounds the others, is background if
// it holds just what they leave: its label is 0. Fails with HB_ERROR_DATA for other values.
HB_API hb_status hb_channels_to_masks(hb_context *context, const hb_volume *channels, int count,
                                      bool are_labels, int64_t *labels);

// Whether such channels were saved with the classes along x, so that what seem to be channels are
// slices.
HB_API hb_status hb_channels_lie_along_x(hb_context *context, const hb_volume *channels, int count,
                                         bool *along_x);

// Gives masks their labels by their names: TotalSegmentator's numbers (task `total`, version 2) if
// most names are its, with the others following its last; and otherwise 1, 2, 3 and so on.
HB_API void hb_labels_for_names(const char *const *names, int count, int64_t *labels);

// Masks on their way to one segmentation. Each takes the memory of its bounding box only.
typedef struct hb_mask_set hb_mask_set;

HB_API hb_status hb_mask_set_create(hb_context *context, int capacity, hb_mask_set **set);
HB_API void hb_mask_set_destroy(hb_mask_set *set);

// Adds the voxels of 0.5 or more. The mask may lie on any grid.
HB_API hb_status hb_mask_set_add(hb_mask_set *set, const hb_volume *mask);

// Brings the masks onto one grid: the finest of theirs, grown to hold them all. `regions` has a
// value for each mask, in the order that they were added.
HB_API hb_status hb_mask_set_join(const hb_mask_set *set, hb_region *regions, hb_layers *layers);

#endif
