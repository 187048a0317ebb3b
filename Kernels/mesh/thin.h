// Keeping the girth of vessels and spurs, which the filter would draw into lines.
//
// A place is thin when the normals round it cancel. There, the share of its area that smoothing
// takes, seen along the normal so that steps count for nothing, is the share of its radius. It
// retreats towards its unsmoothed points until that is small. Neither measure has a unit.
#ifndef HAUBERK_MESH_THIN_H
#define HAUBERK_MESH_THIN_H

#include "mesh/clash.h"
#include "mesh/rings.h"

// The length of the mean normal from which a place is thick, and that up to which it is wholly
// thin. A rod of radius 2 voxels has about 0.7, and a ball of radius 5 about 0.9.
#define HB_THICK_NORMAL 0.82F
#define HB_THIN_NORMAL 0.72F

// Marching cubes has already taken some 6 % from the radius of a vessel two voxels wide.
#define HB_GIRTH_SPARED 0.025F

typedef struct hb_thinning {
  hb_rings rings;         // without leaders
  const int32_t *leaders; // may be null
  float *moved;
  hb_shift *last; // the normal, and the share of the area that is lost
  hb_shift *next;
  int32_t *retreats; // for each leader, in 1024ths
} hb_thinning;

// Corrects `moved`. Stronger smoothing reaches thicker things, so the measures spread further.
HB_EXTERN hb_status hb_keep_girths(hb_context *context, const hb_rings *rings,
                                   const int32_t *leaders, double factor, float *moved);

typedef hb_thinning hb_measure_loss_step;
HB_SHARED void hb_measure_loss(const hb_thinning *work, int64_t point) {
  const hb_rings *rings = &work->rings;
  float areas[2][3] = {{0, 0, 0}, {0, 0, 0}}; // before and after
  for (int32_t at = rings->first[point]; at < rings->first[point + 1]; ++at) {
    const int32_t behind = hb_corner_point(&rings->mesh, hb_corner_behind(rings->corners[at]));
    HB_UNROLL
    for (int after = 0; after < 2; ++after) {
      const float *points = after ? work->moved : rings->mesh.points;
      float sides[2][3];
      float facing[3];
      hb_minus(hb_point_at(points, rings->ahead[at]), hb_point_at(points, point), sides[0]);
      hb_minus(hb_point_at(points, behind), hb_point_at(points, point), sides[1]);
      hb_cross(sides[0], sides[1], facing);
      for (int axis = 0; axis < 3; ++axis) {
        areas[after][axis] += facing[axis];
      }
    }
  }
  const float unit = 1 / (hb_taxi_length(areas[0]) + hb_taxi_length(areas[1]) + 1e-30F);
  for (int i = 0; i < 6; ++i) {
    areas[i / 3][i % 3] *= unit;
  }
  const float is = sqrtf(hb_dot(areas[1], areas[1]) + 1e-30F);
  const float was = fabsf(hb_dot(areas[0], areas[1])) / is;
  const hb_shift measured = {
      {areas[1][0] / is, areas[1][1] / is, areas[1][2] / is, (was - is) / HB_MAX(was, is)}};
  work->last[point] = measured;
  work->retreats[point] = 0;
}

typedef hb_thinning hb_spread_loss_step;
HB_SHARED void hb_spread_loss(const hb_thinning *work, int64_t point) {
  const int32_t count = work->rings.first[point + 1] - work->rings.first[point];
  const float weight = 1 / (float)HB_MAX(count, 1);
  hb_shift mean = hb_sum_round(&work->rings, work->last, point);
  for (int lane = 0; lane < 4; ++lane) {
    mean.along[lane] *= weight;
  }
  work->next[point] = mean;
}

typedef hb_thinning hb_judge_girth_step;
HB_SHARED void hb_judge_girth(const hb_thinning *work, int64_t point) {
  const hb_shift mean = work->last[point];
  const float thin = (HB_THICK_NORMAL - sqrtf(hb_dot(mean.along, mean.along))) /
                     (HB_THICK_NORMAL - HB_THIN_NORMAL);
  if (thin > 0 && mean.along[3] > HB_GIRTH_SPARED) {
    const float retreat = HB_MIN(thin, 1) * (1 - HB_GIRTH_SPARED / mean.along[3]);
    hb_raise_to(&work->retreats[work->leaders != NULL ? work->leaders[point] : point],
                (int32_t)(1024 * retreat));
  }
}

typedef hb_thinning hb_restore_girth_step;
HB_SHARED void hb_restore_girth(const hb_thinning *work, int64_t point) {
  const int32_t retreat = work->retreats[work->leaders != NULL ? work->leaders[point] : point];
  for (int64_t at = 3 * point; retreat > 0 && at < 3 * point + 3; ++at) {
    const float from = work->rings.mesh.points[at];
    work->moved[at] = from + (float)(1024 - retreat) / 1024 * (work->moved[at] - from);
  }
}

#define HB_THIN_STEPS(X) X(hb_measure_loss) X(hb_spread_loss) X(hb_judge_girth) X(hb_restore_girth)
HB_THIN_STEPS(HB_DECLARE_MAP)

#endif
