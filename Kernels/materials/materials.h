// The inside of a list of materials, and giving each voxel one of them.
#ifndef HAUBERK_MATERIALS_MATERIALS_H
#define HAUBERK_MATERIALS_MATERIALS_H

#include "hauberk/materials.h"
#include "hauberk/volume.h"

typedef struct hb_material {
  double stretch; // fractions of a link's length
  double compress;
  double shear;
  double modulus_kpa;
  double min_ml;
  double range[2];
  bool has_range;
  bool has_labels; // with neither, it matches every non-zero voxel
  bool fixed;
} hb_material;

typedef struct hb_material_label {
  int64_t label;
  int material;
} hb_material_label;

struct hb_materials {
  hb_context *context;
  bool body;       // only the patient is tissue
  bool hounsfield; // the ranges mean nothing but for a CT
  int count;
  hb_material list[HB_MAX_MATERIALS];
  int64_t label_count;
  hb_material_label *labels; // in the order of their materials
};

// Writes each voxel's place in the list, from 1, or 0 for none, into `numbers`: a uint8 volume on
// the scan's grid. `patient` may be null. All volumes are in host memory.
HB_EXTERN hb_status hb_classify(hb_context *context, const hb_materials *materials,
                                const hb_volume *scan, const hb_volume *patient,
                                const hb_volume *numbers);

#endif
