// Materials: which voxels are tissue, and how far each kind of tissue gives.
#ifndef HAUBERK_MATERIALS_H
#define HAUBERK_MATERIALS_H

#include "hauberk/context.h"

#define HB_MAX_MATERIALS 250

// An ordered list of materials. A voxel takes the first that it matches, or is empty.
typedef struct hb_materials hb_materials;

// `ct` fills the patient with lung, fat, muscle and fixed bone. `uniform` makes every non-zero
// voxel one soft material.
HB_API hb_status hb_materials_preset(hb_context *context, const char *name,
                                     hb_materials **materials);

// Reads the `length` bytes of a materials file: JSON, as docs/deformation.md describes.
HB_API hb_status hb_materials_parse(hb_context *context, const char *text, size_t length,
                                    hb_materials **materials);

// Null is ignored.
HB_API void hb_materials_destroy(hb_materials *materials);

#endif
