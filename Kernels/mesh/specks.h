// Leaving out the specks that a budget of triangles has no room for.
#ifndef HAUBERK_MESH_SPECKS_H
#define HAUBERK_MESH_SPECKS_H

#include "mesh/draft.h"

typedef struct hb_specks {
  int64_t dropped; // so far
  int64_t left;    // pieces
  double *spare;   // for each part, the share of its volume that may still go
} hb_specks;

// Drops the smallest pieces of a draft in host memory, as far as their parts can spare them, until
// `most` are left. `parts` are the draft's, and follow it.
HB_EXTERN hb_status hb_drop_specks(hb_context *context, int64_t most, hb_draft *draft,
                                   hb_part *parts, hb_specks *specks);

#endif
