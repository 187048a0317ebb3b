// The elements under a mask, or under some of a segmentation's labels.
#ifndef HAUBERK_TISSUE_SELECT_H
#define HAUBERK_TISSUE_SELECT_H

#include "tissue/selection.h"

// hb_start_selection(), and the elements' groups too. Fails for a label that gets none.
HB_EXTERN hb_status hb_select_elements(hb_body *body, const hb_volume *mask, const char *role,
                                       const int64_t *labels, int label_count,
                                       hb_selection *groups);

#endif
