// Whole jobs in one call: a mask, a deformation, and the main job from a CT to all its results.
#ifndef HAUBERK_JOB_H
#define HAUBERK_JOB_H

#include "hauberk/chainmail.h"
#include "hauberk/mesh.h"

#include <math.h>

typedef struct hb_mask_options {
  size_t struct_size;
  double lower;
  double upper;
  bool body;     // the patient in a CT, in place of the bounds
  double inside; // whole numbers from 0 to 255
  double outside;
  bool fill_holes;
  double min_ml; // connected pieces that are smaller, once filled, are dropped
} hb_mask_options;

static inline hb_mask_options hb_mask_defaults(void) {
  const hb_mask_options options = {
      sizeof(hb_mask_options), -HUGE_VAL, HUGE_VAL, false, 1, 0, false, 0};
  return options;
}

// Writes `mask`, a uint8 volume on the scan's grid. `voxels`, unless null, gets the count inside.
HB_API hb_status hb_make_mask(hb_context *context, const hb_volume *scan,
                              const hb_mask_options *options, const hb_volume *mask,
                              int64_t *voxels);

// The radius of the handle that presses the skin, in mm.
#define HB_PRESS_RADIUS 15.0

typedef enum hb_pull_kind {
  HB_PULL_POINT, // the handle at `point` with `radius` moves by `by`
  HB_PULL_PRESS, // the skin on `side` is pressed in by `depth`
  HB_PULL_LABEL  // the movable tissue with `label` moves by `by`
} hb_pull_kind;

typedef struct hb_pull {
  hb_pull_kind kind;
  double point[3];
  double radius;
  double by[3];
  hb_side side;
  double depth;
  int64_t label;
} hb_pull;

// In place of a number of sweeps: find the least energy.
#define HB_SETTLE (-1)

typedef struct hb_deform_options {
  size_t struct_size;
  const hb_pull *pulls;
  int pull_count;
  int sweeps;                    // of relaxation: 0 for none, or HB_SETTLE
  const hb_volume *segmentation; // for HB_PULL_LABEL, on any grid
} hb_deform_options;

static inline hb_deform_options hb_deform_defaults(void) {
  const hb_deform_options options = {sizeof(hb_deform_options), NULL, 0, HB_SETTLE, NULL};
  return options;
}

typedef struct hb_deform_report {
  hb_reach reach; // its handles are numbers in `pulls`
  int pull_count;
  hb_pull pulls[HB_MAX_HANDLES]; // as asked, with each press's point, radius and vector filled in
} hb_deform_report;

// Holds a handle for each pull, moves them together, and relaxes the tissue. The handles stay held,
// unless the pulls fail. When only the relaxing fails, the pulls stay made.
// Warns, with the reason, when the pulls fall short or move nothing.
HB_API hb_status hb_deform(hb_body *body, const hb_deform_options *options,
                           hb_deform_report *report);

typedef struct hb_job_options {
  size_t struct_size;
  double lower; // with both bounds infinite, the mask is the patient's body
  double upper;
  const hb_pull *pulls; // none: a 15 mm press on the anterior skin
  int pull_count;
  int sweeps;
  double element_size; // as in hb_body_options
} hb_job_options;

static inline hb_job_options hb_job_defaults(void) {
  const hb_job_options options = {
      sizeof(hb_job_options), -HUGE_VAL, HUGE_VAL, NULL, 0, HB_SETTLE, 0};
  return options;
}

// The main job's results, all in host memory and on the scan's grid.
typedef struct hb_job {
  hb_device device;
  hb_volume mask;
  hb_mesh surface;          // of the mask, placed by the grey values
  hb_mesh deformed_surface; // shares its triangles with `surface`
  hb_volume deformed;
  float *transform; // as hb_body_transform() writes it
  hb_deform_report deformation;
  double mask_ml;
  double surface_ml;
  double deformed_surface_ml;
  double largest_move; // of any point of the surface, in mm
  double threshold_ms;
  double surface_ms;
  double deform_ms;
  double resample_ms;
} hb_job;

// Thresholds a CT, meshes the mask, and deforms both scan and mesh under the `ct` materials.
HB_API hb_status hb_job_run(hb_context *context, const hb_volume *scan,
                            const hb_job_options *options, hb_job **job);

// Frees a job and its buffers; null is ignored.
HB_API void hb_job_destroy(hb_context *context, hb_job *job);

#endif
