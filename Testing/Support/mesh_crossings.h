// Which triangles of a mesh cross or touch, in exact arithmetic.
//
// Two triangles meet beyond the corners that they share just when a side of one meets the other
// beyond those. Corners at one place are shared, as they are to a reader of an STL file.
#pragma once

#include "Support/mesh_checks.h"

#include <tuple>

namespace support {

// The sign of the determinant of the rows b - a, c - a and d - a. Where doubles leave a doubt, it
// is the sign of a sum of products of three floats, each kept in two doubles, and added without
// loss.
inline int orientation(const Vector &a, const Vector &b, const Vector &c, const Vector &d) {
  const Vector u = minus(b, a), v = minus(c, a), w = minus(d, a);
  const double rough = dot(u, cross(v, w));
  if (rough * rough > 1e-26 * dot(u, u) * dot(v, v) * dot(w, w)) {
    return rough > 0 ? 1 : -1;
  }
  std::array<double, 49> pieces; // of the sum, rising in size
  size_t count = 0;
  const auto add = [&](double term) {
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      const double sum = term + pieces[i];
      const double taken = sum - term;
      const double lost = (term - (sum - taken)) + (pieces[i] - taken);
      pieces[kept] = lost;
      kept += lost != 0;
      term = sum;
    }
    pieces[kept] = term;
    count = kept + (term != 0);
  };
  const auto add_minor = [&](const Vector &p, const Vector &q, const Vector &r) {
    for (int i = 0; i < 6; ++i) {
      const int turn = i < 3 ? 1 : 2;
      const double two = (i < 3 ? 1 : -1) * p[i % 3] * q[(i + turn) % 3];
      const double third = r[(i + 2 * turn) % 3];
      const volatile double rounded = two * third; // so that it is fused with nothing
      add(rounded);
      add(std::fma(two, third, -rounded));
    }
  };
  add_minor(b, c, d);
  add_minor(a, d, c);
  add_minor(a, b, d);
  add_minor(a, c, b);
  return count == 0 ? 0 : pieces[count - 1] > 0 ? 1 : -1;
}

using Corners = std::array<Vector, 3>;

// A place with float coordinates off the triangle's plane, from which turns within it are seen.
inline Vector lookout(const Corners &of) {
  for (int axis = 0;; ++axis) {
    Vector place = of[0];
    place[axis] = place[axis] == 0 ? 1 : 0;
    if (axis == 2 || orientation(of[0], of[1], of[2], place) != 0) {
      return place;
    }
  }
}

inline bool side_meets(const Vector &p, const Vector &q, const Corners &of) {
  const int from = orientation(of[0], of[1], of[2], p);
  const int to = orientation(of[0], of[1], of[2], q);
  if (from * to > 0) {
    return false;
  }
  const bool level = from == 0 && to == 0;
  const Vector eye = level ? lookout(of) : Vector{};
  const int inward = level ? orientation(of[0], of[1], of[2], eye) : 0;
  bool left = false, right = false, on = false;
  for (int i = 0; i < 3; ++i) {
    const Vector &a = of[i], &b = of[(i + 1) % 3];
    if (level && orientation(a, b, p, eye) == -inward && orientation(a, b, q, eye) == -inward) {
      return false;
    }
    const int turn = orientation(p, q, a, level ? eye : b);
    left |= turn > 0;
    right |= turn < 0;
    on |= turn == 0;
  }
  return level ? on || (left && right) : !(left && right);
}

// Neighbours count when they lie within `fold` degrees of each other. Two sides of a wall do not.
inline bool triangles_meet(Corners one, Corners other, double fold) {
  int shared = 0;
  for (int i = 0; i < 3; ++i) {
    const auto found = std::find(other.begin() + shared, other.end(), one[i]);
    if (found != other.end()) {
      std::swap(*found, other[shared]);
      std::swap(one[i], one[shared++]);
    }
  }
  if (shared == 2) {
    const Vector hinge = minus(one[1], one[0]);
    const Vector m = cross(hinge, minus(one[2], one[0])), n = cross(hinge, minus(other[2], one[0]));
    return dot(m, n) > 0 &&
           (orientation(one[0], one[1], one[2], other[2]) == 0 ||
            std::sqrt(dot(cross(m, n), cross(m, n))) < std::tan(fold * M_PI / 180) * dot(m, n));
  }
  bool meet = false;
  for (int i = shared; i < 3 - shared && !meet; ++i) {
    meet = side_meets(one[i], one[(i + 1) % 3], other) ||
           side_meets(other[i], other[(i + 1) % 3], one);
  }
  return meet;
}

// Tries every pair whose boxes overlap.
inline int64_t crossing_pairs(const Mesh &mesh, double fold = 1) {
  struct Boxed {
    Vector low, high;
    Corners corners;
  };
  std::vector<Boxed> all(mesh.triangle_count());
  for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    Boxed &one = all[triangle];
    one.corners = {mesh.corner(triangle, 0), mesh.corner(triangle, 1), mesh.corner(triangle, 2)};
    for (int axis = 0; axis < 3; ++axis) {
      std::tie(one.low[axis], one.high[axis]) =
          std::minmax({one.corners[0][axis], one.corners[1][axis], one.corners[2][axis]});
    }
  }
  std::sort(all.begin(), all.end(),
            [](const Boxed &a, const Boxed &b) { return a.low[0] < b.low[0]; });
  int64_t count = 0;
  for (auto one = all.begin(); one != all.end(); ++one) {
    for (auto other = one + 1; other != all.end() && other->low[0] <= one->high[0]; ++other) {
      count += one->low[1] <= other->high[1] && other->low[1] <= one->high[1] &&
               one->low[2] <= other->high[2] && other->low[2] <= one->high[2] &&
               triangles_meet(one->corners, other->corners, fold);
    }
  }
  return count;
}

inline int64_t crossing_pairs_within_parts(const Mesh &mesh, double fold = 1) {
  int64_t count = 0;
  for (const hb_part &part : mesh.parts) {
    count += crossing_pairs(mesh.part(part), fold);
  }
  return count;
}

} // namespace support
