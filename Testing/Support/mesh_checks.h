// Meshes in host memory, and checks of what every mesh promises.
#pragma once

#include "Support/handles.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace support {

using Vector = std::array<double, 3>;

inline Vector minus(const Vector &a, const Vector &b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline double dot(const Vector &a, const Vector &b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Vector cross(const Vector &a, const Vector &b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

struct Mesh {
  std::vector<float> points;
  std::vector<float> normals; // may be empty
  std::vector<int64_t> triangles;
  std::vector<hb_part> parts{};

  int64_t point_count() const { return static_cast<int64_t>(points.size() / 3); }
  int64_t triangle_count() const { return static_cast<int64_t>(triangles.size() / 3); }
  Vector point(int64_t i) const { return {points[3 * i], points[3 * i + 1], points[3 * i + 2]}; }
  Vector normal(int64_t i) const {
    return {normals[3 * i], normals[3 * i + 1], normals[3 * i + 2]};
  }
  Vector corner(int64_t triangle, int which) const {
    return point(triangles[3 * triangle + which]);
  }

  // Twice the triangle's area, along its normal.
  Vector facing(int64_t triangle) const {
    const Vector first = corner(triangle, 0);
    return cross(minus(corner(triangle, 1), first), minus(corner(triangle, 2), first));
  }

  double signed_volume() const {
    double sum = 0;
    for (int64_t triangle = 0; triangle < triangle_count(); ++triangle) {
      sum += dot(minus(corner(triangle, 0), point(0)), facing(triangle));
    }
    return sum / 6;
  }

  // One part, as a mesh of its own.
  Mesh part(const hb_part &of) const {
    const auto cut = [](const auto &all, int64_t first, int64_t count) {
      return all.empty() ? all
                         : std::decay_t<decltype(all)>(all.begin() + 3 * first,
                                                       all.begin() + 3 * (first + count));
    };
    Mesh alone{cut(points, of.first_point, of.point_count),
               cut(normals, of.first_point, of.point_count),
               cut(triangles, of.first_triangle, of.triangle_count)};
    for (int64_t &corner : alone.triangles) {
      corner -= of.first_point;
    }
    return alone;
  }

  hb_mesh view() {
    return {points.data(),    normals.empty() ? nullptr : normals.data(),
            triangles.data(), HB_INT64,
            HB_MEMORY_HOST,   point_count(),
            triangle_count()};
  }
};

// The marching-cubes surface of a volume, with normals.
inline Mesh surface_of(hb_context *context, const hb_volume &volume,
                       const hb_surface_options &options) {
  hb_surface *counted = nullptr;
  check(context, hb_surface_count(context, &volume, &options, &counted));
  const Surface surface(counted);
  Mesh mesh;
  mesh.points.resize(3 * hb_surface_points(counted), NAN);
  mesh.normals = mesh.points;
  mesh.parts.assign(hb_surface_parts(counted),
                    hb_surface_parts(counted) + hb_surface_part_count(counted));
  mesh.triangles.resize(3 * hb_surface_triangles(counted), -1);
  const hb_mesh view = mesh.view();
  check(context, hb_surface_write(counted, &view));
  return mesh;
}

// Whether the triangles round each point form one fan that closes, all turning the same way. Every
// edge then has exactly two triangles, one in each direction, and no point is unused.
inline testing::AssertionResult is_closed_manifold(const Mesh &mesh) {
  using Rim = std::array<int64_t, 3>; // a point, and the far side of one of its triangles
  std::vector<Rim> rims;
  for (int64_t at = 0; at < 3 * mesh.triangle_count(); ++at) {
    const int64_t *triangle = &mesh.triangles[at - at % 3];
    const Rim rim{triangle[at % 3], triangle[(at + 1) % 3], triangle[(at + 2) % 3]};
    if (rim[0] < 0 || rim[0] >= mesh.point_count() || rim[0] == rim[1]) {
      return testing::AssertionFailure() << "triangle " << at / 3 << " has the point " << rim[0];
    }
    rims.push_back(rim);
  }
  std::sort(rims.begin(), rims.end());
  auto end = rims.begin();
  for (int64_t point = 0; point < mesh.point_count(); ++point) {
    const auto begin = end;
    end = std::find_if(begin, rims.end(), [&](const Rim &rim) { return rim[0] != point; });
    auto at = begin;
    int64_t walked = 0;
    while (at != end && walked < end - begin && (walked == 0 || at != begin)) {
      const int64_t next = (*at)[2];
      at = std::find_if(begin, end, [&](const Rim &rim) { return rim[1] == next; });
      ++walked;
    }
    if (at != begin || walked != end - begin || walked < 3) {
      return testing::AssertionFailure() << "the " << end - begin << " triangles at point " << point
                                         << " are not one closed fan";
    }
  }
  return testing::AssertionSuccess();
}

// Whether every triangle has an area, and no two points coincide, so that an STL file welds back.
inline testing::AssertionResult is_not_degenerate(const Mesh &mesh) {
  for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    const Vector facing = mesh.facing(triangle);
    if (!(dot(facing, facing) > 0)) {
      return testing::AssertionFailure() << "triangle " << triangle << " has no area";
    }
  }
  std::vector<Vector> points(mesh.point_count());
  for (int64_t point = 0; point < mesh.point_count(); ++point) {
    points[point] = mesh.point(point);
  }
  std::sort(points.begin(), points.end());
  const auto twin = std::adjacent_find(points.begin(), points.end());
  if (twin != points.end()) {
    return testing::AssertionFailure() << "two points lie at " << testing::PrintToString(*twin);
  }
  return testing::AssertionSuccess();
}

// All of the above, with triangles that face outward and normals of unit length.
inline testing::AssertionResult is_sound(const Mesh &mesh) {
  for (const auto holds : {is_closed_manifold, is_not_degenerate}) {
    if (testing::AssertionResult result = holds(mesh); !result) {
      return result;
    }
  }
  if (mesh.triangle_count() > 0 && !(mesh.signed_volume() > 0)) {
    return testing::AssertionFailure() << "the signed volume is " << mesh.signed_volume();
  }
  for (int64_t point = 0; !mesh.normals.empty() && point < mesh.point_count(); ++point) {
    if (!(std::abs(dot(mesh.normal(point), mesh.normal(point)) - 1) < 1e-5)) {
      return testing::AssertionFailure() << "normal " << point << " is not of unit length";
    }
  }
  return testing::AssertionSuccess();
}

} // namespace support
