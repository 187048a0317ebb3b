// Which values are labels, by the rule in hauberk/labels.h.
#ifndef HAUBERK_MASK_LABEL_VALUES_H
#define HAUBERK_MASK_LABEL_VALUES_H

#include "runtime/pixel.h"

#include <string.h>

// The voxels, of at most `count` from `voxel` on, that equal it: those whose bytes repeat a pixel
// later.
static inline int64_t hb_run_length(const hb_volume *volume, int64_t voxel, int64_t count) {
  const int64_t pixel_size = (int64_t)hb_pixel_size(volume->pixel);
  const uint8_t *first = (const uint8_t *)volume->data + voxel * pixel_size;
  const int64_t bytes = (count - 1) * pixel_size;
  int64_t same = 0;
  while (same + 8 <= bytes && memcmp(first + same, first + same + pixel_size, 8) == 0) {
    same += 8;
  }
  while (same < bytes && first[same] == first[same + pixel_size]) {
    ++same;
  }
  return same / pixel_size + 1;
}

// Gives `count` voxels from `voxel` on a value that their type holds.
HB_EXTERN void hb_set_run(const hb_volume *volume, int64_t voxel, int64_t count, double value);

// hb_volume_check() for a volume that must be in host memory.
HB_EXTERN hb_status hb_check_on_host(hb_context *context, const hb_volume *volume,
                                     const char *role);

typedef enum hb_negatives {
  HB_NEGATIVE_WARNS, // it is background, with a warning
  HB_NEGATIVE_QUIET,
  HB_NEGATIVE_STAYS // the caller has named it as a label
} hb_negatives;

// Gives a checked image in host memory: a tidy copy in scratch if it is a label image that needs
// one, and otherwise its own values.
HB_EXTERN hb_status hb_tidy_labels(hb_context *context, const hb_volume *image,
                                   hb_negatives negatives, hb_volume *tidy);

// The first voxel of an image in host memory that keeps it from being a label image, or -1.
HB_EXTERN int64_t hb_find_no_label(const hb_volume *image);

#endif
