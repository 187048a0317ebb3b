// The same voxels in another order, for formats whose readers expect a scan's rows and columns.
#ifndef HAUBERK_REORIENT_H
#define HAUBERK_REORIENT_H

#include "hauberk/volume.h"

// The grid of the same voxels whose axes, swapped and reversed, are nearest to those of `like`.
HB_API hb_grid hb_grid_turned_like(const hb_grid *grid, const hb_grid *like);

// Whether each voxel of `part` is one of `whole`, to within a twentieth of a voxel.
HB_API bool hb_grid_is_within(const hb_grid *part, const hb_grid *whole);

// Copies voxels of `values` values each to a grid on the same lattice, with zero beyond `from`.
// Both volumes are in host memory, and of one type.
HB_API hb_status hb_reorient(hb_context *context, const hb_volume *from, int values,
                             const hb_volume *to);

#endif
