// One edge's collapse: what it costs, where the merged point goes, and whether it is allowed.
//
// The cost is Garland and Heckbert's quadric error (1997). The merged point takes the cheapest
// place among those that leave the enclosed volume as it was, as in Lindstrom and Turk (1998).
#ifndef HAUBERK_MESH_COLLAPSE_H
#define HAUBERK_MESH_COLLAPSE_H

#include "math/vector.h"
#include "mesh/fans.h"

// The weight of distance from the edge's middle, beside that from the planes. It settles the place
// on flat ground, and lets short edges go first there.
static const float hb_middle_weight = 1e-3F;

// A triangle may turn by an angle whose cosine is at least this.
static const float hb_least_turn_cosine = 0.25F;

// A triangle's shape is its height over its longest side. It may not fall below the first of these,
// unless it was there before; and never below the second, which float32 can still tell from 0.
static const float hb_fair_shape = 0.01F;
static const float hb_least_shape = 1e-5F;

HB_SHARED float hb_trace(const hb_quadric *q) { return q->xx + q->yy + q->zz; }

HB_SHARED void hb_square_times(const hb_quadric *q, const float x[3], float product[3]) {
  product[0] = q->xx * x[0] + q->xy * x[1] + q->xz * x[2];
  product[1] = q->xy * x[0] + q->yy * x[1] + q->yz * x[2];
  product[2] = q->xz * x[0] + q->yz * x[1] + q->zz * x[2];
}

// The same error, measured from the place `x`.
HB_SHARED hb_quadric hb_quadric_from(hb_quadric q, const float x[3]) {
  float product[3];
  hb_square_times(&q, x, product);
  q.constant += hb_dot(x, product) + 2 * hb_dot(x, q.linear);
  for (int axis = 0; axis < 3; ++axis) {
    q.linear[axis] += product[axis];
  }
  return q;
}

// The least cost along the edge's own line: a quick stand-in for that of the real place.
HB_SHARED float hb_edge_cost(const hb_site *a, const hb_site *b) {
  const float edge[3] = {b->at[0] - a->at[0], b->at[1] - a->at[1], b->at[2] - a->at[2]};
  float product[3];
  hb_square_times(&a->quadric, edge, product);
  const float curve_a = hb_dot(edge, product);
  hb_square_times(&b->quadric, edge, product);
  const float curve_b = hb_dot(edge, product);
  const float slope_b = hb_dot(edge, b->quadric.linear);
  const float fall = curve_b - slope_b - hb_dot(edge, a->quadric.linear);
  const float curve = curve_a + curve_b;
  const float along = fall / (fabsf(curve) + 1e-6F * fabsf(fall) + 1e-37F);
  const float within = 0.5F * (1 + fabsf(along) - fabsf(along - 1)); // from 0 to 1, with no branch
  const float error = a->quadric.constant + b->quadric.constant + curve_b - 2 * slope_b +
                      within * (within * curve - 2 * fall);
  return fabsf(error) + 0.25F * hb_middle_weight * (hb_trace(&a->quadric) + hb_trace(&b->quadric)) *
                            hb_dot(edge, edge);
}

// The points round an edge from a to b, which become the merged point's fan. The first and the
// `last_of_a` are neighbours of both ends.
typedef struct hb_rim {
  int32_t points[2 * HB_FAN_ROOM];
  int count;
  int last_of_a;
  int32_t a, b;
  int32_t age; // the greatest of these points'
  float edge[3];
  float x[HB_FAN_ROOM + 1], y[HB_FAN_ROOM + 1], z[HB_FAN_ROOM + 1]; // from a; the first comes again
} hb_rim;

// False when the collapse would break the manifold, leave less than a tetrahedron, or overfill a
// fan.
HB_SHARED bool hb_find_rim(const hb_fans *fans, int32_t a, int32_t b, hb_rim *rim) {
  const int of_a = fans->bids[a].valence;
  const int of_b = fans->bids[b].valence;
  HB_ASSERT(a != b && of_a <= HB_FAN_ROOM && of_b <= HB_FAN_ROOM);
  rim->a = a;
  rim->b = b;
  rim->count = of_a + of_b - 4;
  rim->last_of_a = of_a - 2;
  if (rim->count < 3 || rim->count > HB_FAN_ROOM) {
    return false;
  }
  int32_t twice[3 * HB_FAN_ROOM];
  memcpy(twice, fans->fans[a], sizeof(hb_fan));
  memcpy(twice + of_a, fans->fans[a], sizeof(hb_fan));
  memcpy(rim->points, twice + hb_place_in(fans->fans[a], b) + 1, sizeof(hb_fan));
  memcpy(twice, fans->fans[b], sizeof(hb_fan));
  memcpy(twice + of_b, fans->fans[b], sizeof(hb_fan));
  memcpy(rim->points + of_a - 1, twice + hb_place_in(fans->fans[b], a) + 2, sizeof(hb_fan));
  uint32_t shared = 0;
  for (int i = of_a - 1; i < rim->count; ++i) {
    shared |= hb_places_within(fans->fans[a], rim->points[i], rim->points[i]);
  }
  return (shared & ((1U << of_a) - 1)) == 0;
}

// The places `x`, from a, at which the merged point keeps the volume: normal . x = level.
typedef struct hb_level_plane {
  double normal[3];
  double level;
} hb_level_plane;

HB_SHARED hb_level_plane hb_measure_rim(const hb_fans *fans, hb_rim *rim) {
  const int32_t a = rim->a;
  const int32_t b = rim->b;
  int32_t age = HB_MAX(fans->sites[a].age, fans->sites[b].age);
  const float *origin = fans->sites[a].at;
  double sums[2][3] = {{0, 0, 0}, {0, 0, 0}}; // over a's triangles, and over b's
  double u[3];
  double edge[3];
  for (int axis = 0; axis < 3; ++axis) {
    u[axis] = (double)fans->sites[rim->points[0]].at[axis] - origin[axis];
    edge[axis] = (double)fans->sites[b].at[axis] - origin[axis];
    rim->edge[axis] = (float)edge[axis];
  }
  rim->points[rim->count] = rim->points[0];
  int i = 1;
  HB_UNROLL
  for (int end = 0; end < 2; ++end) {
    for (; i <= (end == 0 ? rim->last_of_a : rim->count); ++i) {
      const float *at = fans->sites[rim->points[i]].at;
      age = HB_MAX(age, fans->sites[rim->points[i]].age);
      const double v[3] = {(double)at[0] - origin[0], (double)at[1] - origin[1],
                           (double)at[2] - origin[2]};
      double facing[3];
      hb_cross_d(u, v, facing);
      hb_add_scaled_d(sums[end], facing, 1);
      rim->x[i] = (float)(u[0] = v[0]);
      rim->y[i] = (float)(u[1] = v[1]);
      rim->z[i] = (float)(u[2] = v[2]);
    }
  }
  rim->age = age;
  rim->x[0] = (float)u[0];
  rim->y[0] = (float)u[1];
  rim->z[0] = (float)u[2];
  return (hb_level_plane){
      {sums[0][0] + sums[1][0], sums[0][1] + sums[1][1], sums[0][2] + sums[1][2]},
      hb_dot_d(edge, sums[1])};
}

// Both ends' quadrics, measured from a.
HB_SHARED hb_quadric hb_edge_quadric(const hb_site *a, const hb_site *b, const float edge[3]) {
  const hb_quadric p = a->quadric;
  const hb_quadric q = hb_quadric_from(b->quadric, (const float[]){-edge[0], -edge[1], -edge[2]});
  return (hb_quadric){
      p.xx + q.xx,
      p.xy + q.xy,
      p.xz + q.xz,
      p.yy + q.yy,
      p.yz + q.yz,
      p.zz + q.zz,
      {p.linear[0] + q.linear[0], p.linear[1] + q.linear[1], p.linear[2] + q.linear[2]},
      p.constant + q.constant};
}

// The cheapest place in the plane, from a. It is not finite where the rim encloses no area. It is
// also in the `second` plane, unless that is null.
HB_SHARED void hb_best_place(const hb_quadric *q, const float edge[3], const hb_level_plane *plane,
                             const hb_level_plane *second, double place[3]) {
  const double pull = (double)hb_middle_weight * hb_trace(q);
  const double xx = q->xx + pull, yy = q->yy + pull, zz = q->zz + pull;
  const double xy = q->xy, xz = q->xz, yz = q->yz;
  const double adjugate[3][3] = {{yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy},
                                 {xz * yz - xy * zz, xx * zz - xz * xz, xy * xz - xx * yz},
                                 {xy * yz - xz * yy, xy * xz - xx * yz, xx * yy - xy * xy}};
  const double scale = 1 / (xx * adjugate[0][0] + xy * adjugate[0][1] + xz * adjugate[0][2]);
  double way[3]; // in which leaving the cheapest place of all costs least
  double short_by = plane->level;
  double gain = 0;
  for (int row = 0; row < 3; ++row) {
    place[row] = way[row] = 0;
    for (int axis = 0; axis < 3; ++axis) {
      place[row] += adjugate[row][axis] * (0.5 * pull * edge[axis] - q->linear[axis]);
      way[row] += adjugate[row][axis] * plane->normal[axis];
    }
    place[row] *= scale;
    short_by -= plane->normal[row] * place[row];
    gain += plane->normal[row] * way[row];
  }
  const double step = short_by / gain;
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] += step * way[axis];
  }
  if (second != NULL) {
    double along[3]; // the first plane
    for (int row = 0; row < 3; ++row) {
      along[row] = hb_dot_d(adjugate[row], second->normal);
    }
    hb_add_scaled_d(along, way, -hb_dot_d(plane->normal, along) / gain);
    hb_add_scaled_d(place, along,
                    (second->level - hb_dot_d(second->normal, place)) /
                        hb_dot_d(second->normal, along));
  }
}

// The same for twins, which keep the volumes on both sides of their wall. Only where the two
// surfaces part does that take two planes.
HB_SHARED void hb_best_twin_place(const hb_quadric *q, const float edge[3],
                                  const hb_level_plane planes[2], double place[3]) {
  hb_level_plane wall = planes[0];
  hb_level_plane gap = planes[0];
  hb_add_scaled_d(wall.normal, planes[1].normal, -1);
  hb_add_scaled_d(gap.normal, planes[1].normal, 1);
  wall.level -= planes[1].level;
  gap.level += planes[1].level;
  double seam[3];
  hb_cross_d(wall.normal, gap.normal, seam);
  const bool parting = hb_length_d(seam) > 0.02 * hb_squared_length_d(wall.normal);
  hb_best_place(q, edge, &wall, parting ? &gap : NULL, place);
}

// Whether every triangle keeps its side and a shape, when its end of the edge moves to `place`.
// `facing` is the fan's summed normal: a triangle that turned away from that would make a fold.
HB_SHARED bool hb_triangles_hold(const hb_rim *rim, const float place[3], const double facing[3]) {
  // Lengths reach the eighth power below, so they are taken in units of the rim's size.
  const float unit = 1 / (fabsf(rim->x[0]) + fabsf(rim->y[0]) + fabsf(rim->z[0]) +
                          fabsf(rim->edge[0]) + fabsf(rim->edge[1]) + fabsf(rim->edge[2]));
  const float up[3] = {(float)(facing[0] * unit), (float)(facing[1] * unit),
                       (float)(facing[2] * unit)};
  const float fair = hb_fair_shape * hb_fair_shape;
  int32_t broken = 0;
  for (int first = 0; first < rim->count; first += 8) {
    HB_AS_VECTORS
    for (int lane = 0; lane < 8; ++lane) {
      const int i = first + lane;
      const float side[3] = {(rim->x[i + 1] - rim->x[i]) * unit, (rim->y[i + 1] - rim->y[i]) * unit,
                             (rim->z[i + 1] - rim->z[i]) * unit};
      const float of_b = i >= rim->last_of_a ? 1.0F : 0.0F;
      float normals[2][3]; // before and after
      float longest[2];    // squared
      HB_UNROLL
      for (int after = 0; after < 2; ++after) {
        const float u[3] = {(rim->x[i] - (after ? place[0] : of_b * rim->edge[0])) * unit,
                            (rim->y[i] - (after ? place[1] : of_b * rim->edge[1])) * unit,
                            (rim->z[i] - (after ? place[2] : of_b * rim->edge[2])) * unit};
        const float v[3] = {u[0] + side[0], u[1] + side[1], u[2] + side[2]};
        hb_cross(u, side, normals[after]);
        const float spoke = HB_MAX(hb_dot(u, u), hb_dot(v, v));
        longest[after] = HB_MAX(spoke, hb_dot(side, side));
      }
      const float was = hb_dot(normals[0], normals[0]);
      const float is = hb_dot(normals[1], normals[1]);
      const float turn = hb_dot(normals[0], normals[1]);
      const float leans[2] = {hb_dot(normals[0], up), hb_dot(normals[1], up)};
      const float shape = is / (longest[1] * longest[1]); // squared
      const int32_t holds =
          (turn * fabsf(turn) >= hb_least_turn_cosine * hb_least_turn_cosine * was * is) &
          (shape > hb_least_shape * hb_least_shape) &
          ((shape > fair) | (was <= fair * longest[0] * longest[0])) &
          ((leans[1] > 0) | (leans[0] <= 0));
      broken |= (i < rim->count) & !holds;
    }
  }
  return broken == 0;
}

// Makes `a` the merged point of the rim, and takes `b` out of every fan.
HB_SHARED void hb_merge_fans(const hb_fans *fans, const hb_rim *rim, const float at[3],
                             const hb_quadric *quadric, int32_t age) {
  const int32_t kept = rim->a;
  const int32_t gone = rim->b;
  hb_site *site = &fans->sites[kept];
  const hb_record record = {{site->at[0], site->at[1], site->at[2]},
                            site->quadric,
                            rim->points[rim->last_of_a],
                            site->age,
                            site->absorbed};
  static_assert(sizeof record <= sizeof(hb_fan), "a record takes the room of a fan");
  memcpy(fans->fans[gone], &record, sizeof record);
  *site = (hb_site){{at[0], at[1], at[2]}, *quadric, site->leeway, age, gone};
  for (int i = 0; i < rim->count; ++i) {
    hb_bid *bid = &fans->bids[rim->points[i]];
    int32_t *fan = fans->fans[rim->points[i]];
    if (bid->state == HB_STUCK) {
      continue;
    }
    bid->state = HB_MIN(bid->state, HB_STALE);
    bid->refused = 0;
    if (i == 0 || i == rim->last_of_a) {
      int32_t before[HB_FAN_ROOM + 1] = {0};
      memcpy(before, fan, sizeof(hb_fan));
      const int place = hb_place_in(fan, gone);
      HB_AS_VECTORS
      for (int j = 0; j < HB_FAN_ROOM; ++j) {
        const int32_t here = before[j];
        const int32_t next = before[j + 1];
        fan[j] = j < place ? here : next;
      }
      --bid->valence;
    } else {
      HB_AS_VECTORS
      for (int j = 0; j < HB_FAN_ROOM; ++j) {
        fan[j] ^= -(fan[j] == gone) & (gone ^ kept);
      }
    }
  }
  memcpy(fans->fans[kept], rim->points, sizeof(hb_fan));
  fans->bids[kept] = (hb_bid){.valence = (uint8_t)rim->count, .state = HB_MERGED};
  fans->bids[gone] = (hb_bid){.partner = rim->points[0], .state = HB_GONE};
}

#endif
