// Inverts a deformed hexahedron's trilinear map, by Newton's method.
//
// Nothing here branches, so that the CPU can do it for several voxels at once.
#ifndef HAUBERK_OUTPUTS_MOULD_H
#define HAUBERK_OUTPUTS_MOULD_H

#include "outputs/raster.h"

// Hexahedra overlap by this part of their side, which is far more than rounding can open.
#define HB_SEAM 2.5e-4F
#define HB_CUBE_EDGE (0.5F + HB_SEAM)

// The error that is allowed in a point of the cube.
#define HB_CLOSE_ENOUGH 3e-5F

// Most voxels take none or one, and those in the most twisted cells about six.
#define HB_MOST_NEWTON_STEPS 12

// Where some hexahedra of one shape at rest are drawn. All is in voxels.
typedef struct hb_setting {
  int origin[3];   // a voxel near them, from which places are measured
  hb_matrix sides; // column a: the side along the lattice's axis a, at rest
  float shift[3];  // their displacements are measured from this one
} hb_setting;

// A hexahedron's map from the cube of side 1 around zero. `inverse` undoes its linear part, which
// leaves s + twist[0] s1 s2 + twist[1] s2 s0 + twist[2] s0 s1 + twist[3] s0 s1 s2.
typedef struct hb_mould {
  float centre[3];
  float shift[3]; // of the centre, from rest
  hb_matrix inverse;
  float twist[4][3];
  float bound[3]; // on the twisted cube; negative for a hexahedron that is flat
} hb_mould;

// Turns vertices into the coefficients of their trilinear map, from the cube of side 1 around
// zero. Coefficient c multiplies the coordinates whose bits are set in c.
HB_SHARED void hb_to_coefficients(float vertices[8][3]) {
  HB_UNROLL
  for (int row = 0; row < 3; ++row) {
    HB_UNROLL
    for (int pair = 0; pair < 12; ++pair) {
      const int bit = 1 << pair / 4;
      const int vertex = pair % 4 + (pair % 4 & -bit);
      const float low = vertices[vertex][row];
      const float high = vertices[vertex | bit][row];
      vertices[vertex][row] = low + high;
      vertices[vertex | bit][row] = high - low;
    }
    HB_UNROLL
    for (int term = 0; term < 7; ++term) {
      vertices[term][row] *= term == 0 ? 0.125F : (term & (term - 1)) == 0 ? 0.25F : 0.5F;
    }
  }
}

// Takes `map` from the vertices' displacements to the coefficients of their places, and gives the
// voxels of `clip` that they may cover, from the origin. `centre` is that of the hexahedron at
// rest, after the setting's shift.
HB_SHARED hb_box hb_start_mould(const hb_setting *setting, const float centre[3],
                                const hb_box *clip, float map[8][3], hb_mould *mould) {
  const float far = 0x1p29F;
  hb_to_coefficients(map);
  hb_box box;
  HB_UNROLL
  for (int row = 0; row < 3; ++row) {
    mould->centre[row] = centre[row] + map[0][row];
    mould->shift[row] = setting->shift[row] + map[0][row];
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      map[1 << axis][row] += setting->sides.rows[row][axis];
    }
    const float straight = fabsf(map[1][row]) + fabsf(map[2][row]) + fabsf(map[4][row]);
    const float bent = fabsf(map[3][row]) + fabsf(map[5][row]) + fabsf(map[6][row]);
    const float reach =
        (straight + 0.5F * bent + 0.25F * fabsf(map[7][row])) * (0.5F + 3 * HB_SEAM);
    const float low = HB_CLAMP(mould->centre[row] - reach, -far, far);
    const float high = HB_CLAMP(mould->centre[row] + reach, -far, far);
    const int first = (int)low + ((float)(int)low < low);
    const int end = (int)high + ((float)(int)high <= high);
    box.from[row] = HB_MAX(first, clip->from[row] - setting->origin[row]);
    box.to[row] = HB_MIN(end, clip->to[row] - setting->origin[row]);
  }
  return box;
}

HB_SHARED void hb_finish_mould(float map[8][3], hb_mould *mould) {
  hb_matrix tangents;
  HB_UNROLL
  for (int item = 0; item < 9; ++item) {
    tangents.rows[item / 3][item % 3] = map[1 << item / 3][item % 3];
  }
  const hb_matrix cofactors = hb_cofactors(&tangents);
  const float determinant = hb_dot(tangents.rows[0], cofactors.rows[0]);
  const float scale = 1 / (determinant != 0 ? determinant : 1);
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    HB_UNROLL
    for (int row = 0; row < 3; ++row) {
      mould->inverse.rows[axis][row] = cofactors.rows[axis][row] * scale;
    }
    float bound = 0.5F;
    HB_UNROLL
    for (int term = 0; term < 4; ++term) {
      mould->twist[term][axis] = hb_dot(mould->inverse.rows[axis], map[7 & ~(1 << term)]);
      bound += fabsf(mould->twist[term][axis]) * (term < 3 ? 0.25F : 0.125F);
    }
    mould->bound[axis] = determinant != 0 ? bound * (1 + 6 * HB_SEAM) : -1;
  }
}

// Undoes the linear part at a place, and gives whether the hexahedron may cover it.
HB_SHARED int hb_aim(const hb_mould *mould, const float place[3], float target[3]) {
  const float from_centre[3] = {place[0] - mould->centre[0], place[1] - mould->centre[1],
                                place[2] - mould->centre[2]};
  hb_matrix_apply(&mould->inverse, from_centre, target);
  return (fabsf(target[0]) <= mould->bound[0]) & (fabsf(target[1]) <= mould->bound[1]) &
         (fabsf(target[2]) <= mould->bound[2]);
}

// The furthest that the twist moves a point of the cube.
HB_SHARED float hb_warp_of(const hb_mould *mould) {
  return hb_longest(mould->bound) - (0.5F + 3 * HB_SEAM);
}

// What is known of the point of the cube that maps to a target.
enum { HB_MISSED, HB_FOUND, HB_UNSURE };

// Guesses that point, by taking away the twist at the target.
HB_SHARED int hb_guess(const hb_mould *mould, const float target[3], float s[3]) {
  const float warp = hb_warp_of(mould);
  const float trust = warp < 0.25F ? 1.0F : 0.0F;
  float guess[3];
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const float xy = mould->twist[2][axis] + mould->twist[3][axis] * target[2];
    const float along_x = mould->twist[1][axis] * target[2] + xy * target[1];
    guess[axis] = target[axis] -
                  trust * (along_x * target[0] + mould->twist[0][axis] * (target[1] * target[2]));
    s[axis] = HB_CLAMP(guess[axis], -HB_CUBE_EDGE, HB_CUBE_EDGE);
  }
  const int verdict = hb_longest(guess) <= HB_CUBE_EDGE ? HB_FOUND : HB_MISSED;
  return 6 * warp * warp < HB_CLOSE_ENOUGH ? verdict : HB_UNSURE;
}

// One step of Newton's method, kept within the cube.
HB_SHARED int hb_improve(const hb_mould *mould, const float target[3], float s[3]) {
  hb_matrix tangents;
  float miss[3];
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const float yz = mould->twist[0][axis];
    const float zx = mould->twist[1][axis];
    const float xy = mould->twist[2][axis] + mould->twist[3][axis] * s[2];
    const float along_x = zx * s[2] + xy * s[1];
    tangents.rows[0][axis] = along_x;
    tangents.rows[1][axis] = yz * s[2] + xy * s[0];
    tangents.rows[2][axis] = yz * s[1] + (zx + mould->twist[3][axis] * s[1]) * s[0];
    tangents.rows[axis][axis] += 1;
    miss[axis] = target[axis] - s[axis] - along_x * s[0] - yz * (s[1] * s[2]);
  }
  const hb_matrix cofactors = hb_cofactors(&tangents);
  const float determinant = hb_dot(tangents.rows[0], cofactors.rows[0]);
  const float scale = 1 / (determinant != 0 ? determinant : 1);
  float step[3];
  float next[3];
  float taken[3];
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = hb_dot(cofactors.rows[axis], miss) * scale;
    next[axis] = s[axis] + step[axis];
    const float kept = HB_CLAMP(next[axis], -HB_CUBE_EDGE, HB_CUBE_EDGE);
    taken[axis] = kept - s[axis];
    s[axis] = kept;
  }
  // The error goes with the twist and the square of the step. A mild twist cannot fold the cube, so
  // the estimate also tells when the point lies outside.
  const float warp = hb_warp_of(mould);
  const float length = hb_longest(step);
  const float error = HB_MIN(12 * warp, 7.5F) * length * length;
  const float outside = hb_longest(next) - HB_CUBE_EDGE;
  const int is_close = error < HB_CLOSE_ENOUGH;
  const int is_stuck = hb_longest(taken) < 1e-3F;
  const int has_missed = is_close | is_stuck | ((warp < 0.125F) & (outside > error));
  const int verdict = (is_close & (outside <= 0)) != 0 ? HB_FOUND : HB_MISSED;
  return determinant == 0 ? HB_MISSED : has_missed != 0 ? verdict : HB_UNSURE;
}

// The parts of the claim (raster.h) on a place, for the point `s` of the cube.
HB_SHARED void hb_way_back(const hb_mould *mould, const hb_setting *setting, int fraction_bits,
                           const float place[3], const float s[3], int parts[3]) {
  HB_UNROLL
  for (int row = 0; row < 3; ++row) {
    const float back =
        hb_dot(setting->sides.rows[row], s) - (place[row] - mould->centre[row]) - mould->shift[row];
    const float steps = back * (float)(1 << fraction_bits);
    parts[row] = (int)(steps + (steps < 0 ? -0.5F : 0.5F)) + HB_CLAIM_BIAS;
  }
}

#endif
