// Removing what is thin from each axial slice of a mask.
#ifndef HAUBERK_MASK_SLICES_H
#define HAUBERK_MASK_SLICES_H

#include "mask/bits.h"

// The radius of a disc that fits in no table's shell, sheet or tube.
#define HB_THICK_MM 3.0

// The axis whose slices lie nearest to the axial plane: its index changes most purely with z.
HB_EXTERN int hb_axial_axis(const hb_grid *grid);

// Along a slice's rows, and across them.
typedef struct hb_slice_axes {
  double steps[2]; // in mm
  int sideways;    // the one that is nearer to the patient's left
} hb_slice_axes;

HB_EXTERN hb_slice_axes hb_axes_of_slices(const hb_grid *grid, int axial);

// Fills the holes of each slice of `bits`, which lie across the grid's axis `axial`, and opens it
// with a disc. `core`, in scratch memory, is what the opening leaves without that filling. With
// `drops_table`, a large hole that lies behind or in front of all the core goes, with its shell.
HB_EXTERN hb_status hb_clean_slices(hb_context *context, const hb_grid *grid, int axial,
                                    double radius_mm, bool drops_table, const hb_bits *bits,
                                    hb_bits *core);

#endif
