// The two halves of hb_mask_body(), for a checked scan in host memory.
#ifndef HAUBERK_MASK_BODY_H
#define HAUBERK_MASK_BODY_H

#include "hauberk/volume.h"

// Warns when the values cannot be Hounsfield units: "`need`, but ...; `advice`".
HB_EXTERN hb_status hb_warn_unless_ct(hb_context *context, const hb_volume *scan, const char *need,
                                      const char *advice);

HB_EXTERN hb_status hb_find_patient(hb_context *context, const hb_volume *scan,
                                    const hb_volume *mask);

#endif
