// Taubin, Zhang and Golub's windowed-sinc filter (Optimal surface smoothing as filter design,
// 1996).
//
// With W the mean over a point's ring, the filter is a polynomial f(W) of the points x. Here it is
// f(1) x + g(W) (W x - x), whose second term is small wherever the mesh lies. On triangles, W's
// eigenvalues are -1/2 to 1, and over that range alone g needs about half as many terms as f has.
#ifndef HAUBERK_MESH_SINC_H
#define HAUBERK_MESH_SINC_H

#include "runtime/portable.h"

#define HB_SINC_MOST_TERMS 61

typedef struct hb_sinc {
  double gain; // f(1): the filter scales a mesh by this, which is within 0.001 of 1
  int count;
  double terms[HB_SINC_MOST_TERMS]; // of g, in Chebyshev polynomials of (4 W - 1) / 3
} hb_sinc;

// For 3D Slicer's smoothing factor, above 0 and at most 1.
HB_EXTERN hb_sinc hb_design_sinc(double factor);

#endif
