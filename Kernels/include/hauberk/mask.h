// Masks: uint8 volumes in which any non-zero voxel is inside. These functions work on the CPU,
// and take volumes in either memory.
#ifndef HAUBERK_MASK_H
#define HAUBERK_MASK_H

#include "hauberk/volume.h"

// The least value, in Hounsfield units, that counts as the patient.
#define HB_SKIN_HU (-300.0)

// Finds the patient in a CT or an MR, with arms and lungs, without table, padding and blankets. In
// a mask or a segmentation, it is all that is labelled. Writes 1 and 0 into `mask`, a uint8 volume
// of the scan's size. Fails, naming the cause, when there is no patient to be found.
HB_API hb_status hb_mask_body(hb_context *context, const hb_volume *scan, const hb_volume *mask);

// Clears, in place, every face-connected piece of less than `least_ml` millilitres.
HB_API hb_status hb_mask_drop_small(hb_context *context, const hb_volume *mask, double least_ml);

// Sets to 1, in place, every outside voxel that no face-connected path of outside voxels joins to
// the volume's border.
HB_API hb_status hb_mask_fill_holes(hb_context *context, const hb_volume *mask);

// The most voxels that the lengths of the next two functions may span.
#define HB_MOST_MEND_VOXELS 200

// Bridges, in place, every gap of up to `gap_mm`: cracks are filled, holes in thin walls get a
// membrane, and thin ends are joined by a strut. What it adds is 1.
HB_API hb_status hb_mask_close(hb_context *context, const hb_volume *mask, double gap_mm);

// Makes, in place, every wall, rod and speck at least `wall_mm` thick, about its middle. Thick
// parts stay as they are, with their edges. What it adds is 1.
HB_API hb_status hb_mask_thicken(hb_context *context, const hb_volume *mask, double wall_mm);

// Counts the voxels inside.
HB_API hb_status hb_mask_count(hb_context *context, const hb_volume *mask, int64_t *voxels);

// Writes a float32 `field` that is 0 or more exactly inside the mask, and that crosses 0 where the
// scan crosses `lower` or `upper`. Its surface at 0 is the mask's, without the terraces.
HB_API hb_status hb_mask_field(hb_context *context, const hb_volume *scan, const hb_volume *mask,
                               double lower, double upper, const hb_volume *field);

typedef struct hb_label_summary {
  int64_t label;
  int64_t voxels;
  double centroid[3];
} hb_label_summary;

// Summarises each non-zero value of a label image, in rising order, into `capacity` entries.
// `count` is -1 when the volume is no label image: it has more values than that, or a value that
// is no label by the rule in labels.h.
HB_API hb_status hb_summarise_labels(hb_context *context, const hb_volume *labels,
                                     hb_label_summary *summaries, int64_t capacity, int64_t *count);

#endif
