// How far one mesh lies from another, by brute force.
#pragma once

#include "Support/mesh_checks.h"

namespace support {

inline double squared_distance(const Vector &point, const Mesh &mesh, int64_t triangle) {
  const Vector facing = mesh.facing(triangle);
  double to_sides = HUGE_VAL;
  bool over = true;
  for (int corner = 0; corner < 3; ++corner) {
    const Vector start = mesh.corner(triangle, corner);
    const Vector side = minus(mesh.corner(triangle, (corner + 1) % 3), start);
    const Vector offset = minus(point, start);
    const double along = std::clamp(dot(offset, side) / dot(side, side), 0.0, 1.0);
    const Vector gap = minus(offset, {along * side[0], along * side[1], along * side[2]});
    to_sides = std::min(to_sides, dot(gap, gap));
    over = over && dot(cross(side, offset), facing) > 0;
  }
  return over ? std::pow(dot(minus(point, mesh.corner(triangle, 0)), facing), 2) /
                    dot(facing, facing)
              : to_sides;
}

struct Distance {
  double mean = 0;
  double most = 0;
};

// From about `samples` of the points of one mesh to the triangles of another.
inline Distance distance(const Mesh &from, const Mesh &to, int64_t samples) {
  std::vector<double> radii; // of balls round the triangles' first corners
  for (int64_t triangle = 0; triangle < to.triangle_count(); ++triangle) {
    const Vector u = minus(to.corner(triangle, 1), to.corner(triangle, 0));
    const Vector v = minus(to.corner(triangle, 2), to.corner(triangle, 0));
    radii.push_back(std::sqrt(std::max(dot(u, u), dot(v, v))));
  }
  Distance found;
  int taken = 0;
  for (int64_t i = 0; i < from.point_count(); i += from.point_count() / samples + 1, ++taken) {
    const float *at = from.points.data() + 3 * i;
    const float *points = to.points.data();
    const int64_t *corners = to.triangles.data();
    double least = HUGE_VAL;
    int64_t triangle = 0;
    for (const double radius : radii) {
      const float *first = points + 3 * corners[3 * triangle];
      const double x = first[0] - at[0], y = first[1] - at[1], z = first[2] - at[2];
      if (x * x + y * y + z * z < (least + radius) * (least + radius)) {
        least = std::min(least, std::sqrt(squared_distance(from.point(i), to, triangle)));
      }
      ++triangle;
    }
    found.mean += least;
    found.most = std::max(found.most, least);
  }
  found.mean /= taken;
  return found;
}

} // namespace support
