// Slices as a scanner gives them, each with its own place and scale, made into a volume:
//
//   hb_slices_split     finds the phases among a series' slices
//   hb_slices_stack     orders one phase's, and chooses their grid
//   hb_slices_measure   and hb_slices_rescale turn stored numbers into values
//   hb_slices_resample  draws them on the grid, unless they already lie on it
//
// These work on the CPU, on volumes in host memory.
#ifndef HAUBERK_SLICES_H
#define HAUBERK_SLICES_H

#include "hauberk/volume.h"

enum { HB_SLICE_MARKS = 16, HB_SLICE_CLOCKS = 12 };

typedef struct hb_slice {
  const char *name;      // for errors
  int64_t size[2];       // the pixels along a row, and along a column
  double spacing[2];     // in the same order
  double position[3];    // of the first pixel's centre
  double orientation[6]; // the directions along a row and along a column, which may be rounded
  double thickness;      // 0 if it is not stated
  double step;           // the stated distance between slices, or 0
  bool has_number;
  int64_t number; // in the order in which the scanner made them
  bool is_aside;  // it is marked as a localiser, a report or a picture of a screen

  // What tells phases apart, the weightiest first, with 0 for what is not stated. A mark, such as
  // an echo's number, is the same throughout a phase, or throughout a slab of it. A clock may
  // differ from slice to slice, but rises from phase to phase at any one place.
  double marks[HB_SLICE_MARKS];
  double clocks[HB_SLICE_CLOCKS];
} hb_slice;

// What hb_slices_split() gives a slice of no phase.
enum {
  HB_SLICE_STRAY = -1,  // it does not lie in a stack with the others
  HB_SLICE_COVERED = -2 // an earlier slab of its phase reaches over it
};

// Writes each slice's phase, from 0, into `phases`. Slabs that abut, or that overlap by up to 40%,
// are one phase. A second stack, as in another orientation, gives further phases. Fails where
// slices that lie at one place cannot be told apart.
HB_API hb_status hb_slices_split(hb_context *context, const hb_slice *slices, int64_t count,
                                 int64_t *phases, int64_t *phase_count);

typedef struct hb_stack {
  hb_grid grid;    // orthogonal, with the slices' own first two axes
  bool is_regular; // the slices are the grid's, to within the rounding of their positions
  bool is_uneven;  // their steps differ
  double tilt;     // in degrees, between their normal and their path; 0 unless they are shifted
} hb_stack;

// Writes the indices of one phase's slices into `order`, along their normal. Fails where the stack
// visibly lacks slices. The grid of an uneven one is as fine as its thinnest run of slices.
HB_API hb_status hb_slices_stack(hb_context *context, const hb_slice *slices, int64_t count,
                                 int64_t *order, hb_stack *stack);

// `stacked` holds the slices' pixels in that order, and `result` has its type and the stack's grid.
// Where no slice reaches, it gets `outside`. Interpolation is linear, unless `nearest`.
HB_API hb_status hb_slices_resample(hb_context *context, const hb_slice *slices,
                                    const hb_volume *stacked, double outside, bool nearest,
                                    const hb_volume *result);

// How a slice stores its values: value = number * slope + intercept.
typedef struct hb_encoding {
  double slope;
  double intercept;
  int bits;     // of a word that hold the number; not for floats
  int high_bit; // the highest of them, from 0
  bool is_signed;
  bool has_padding;
  double padding[2]; // the least and greatest number that stand for no measurement
} hb_encoding;

typedef struct hb_values {
  hb_pixel
      pixel; // as stored if none is rescaled; else the least of 16 bits or more that holds them
  double outside; // air in a CT; else 0, or the least value if that is less
  double least;   // of the values that are not padding
  double greatest;
  bool is_ct;
} hb_values;

// `stored` holds unsigned words of up to 32 bits, or floats, with one of `encodings` for each
// slice. The chosen type holds `outside` too, if there is padding or if `will_resample`.
HB_API hb_status hb_slices_measure(hb_context *context, const hb_volume *stored,
                                   const hb_encoding *encodings, bool is_ct, bool will_resample,
                                   hb_values *values);

// Padding becomes `outside`. Where its number is among those of real values, only the runs at the
// ends of rows count as padding. `result` may have the data of `stored`, if its pixels are as wide.
HB_API hb_status hb_slices_rescale(hb_context *context, const hb_volume *stored,
                                   const hb_encoding *encodings, const hb_values *values,
                                   const hb_volume *result);

#endif
