// Materials: which voxels are tissue, and how far each kind of tissue gives.
#ifndef HAUBERK_MATERIALS_H
#define HAUBERK_MATERIALS_H

#include "hauberk/context.h"

#define HB_MAX_MATERIALS 250

// An ordered list of materials. A voxel takes the first that it matches, or is empty.
typedef struct hb_materials hb_materials;

// `ct` fills the patient with lung, fat, muscle and fixed bone. `uniform` makes every non-zero
// voxel one soft material. `totalsegmentator` goes by the labels of that tool's "total" task
// (version 2), fixes its bones, and is `ct` elsewhere.
HB_API hb_status hb_materials_preset(hb_context *context, const char *name,
                                     hb_materials **materials);

// Reads the `length` bytes of a materials file: JSON, as docs/materials.md describes.
HB_API hb_status hb_materials_parse(hb_context *context, const char *text, size_t length,
                                    hb_materials **materials);

// Materials are numbered from 1 to this count, in the order of their file.
HB_API int hb_materials_count(const hb_materials *materials);

typedef struct hb_material_summary {
  const char *name; // UTF-8, as the file has it, or else empty; it lasts as long as the materials
  double stretch;
  double compress;
  double shear;
  double modulus_kpa;
  bool fixed;
} hb_material_summary;

// Describes one material. Fails for a number that the list does not have.
HB_API hb_status hb_materials_describe(const hb_materials *materials, int number,
                                       hb_material_summary *summary);

// Null is ignored.
HB_API void hb_materials_destroy(hb_materials *materials);

#endif
