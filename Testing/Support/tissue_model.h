// ChainMail as the manual states it, in doubles and millimetres along the lattice's axes: the
// oracle for the tests and the benchmark. It shares nothing with the library.
#pragma once

#include "Support/handles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <queue>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace support {

using Vector = std::array<double, 3>;
using Field = std::vector<Vector>; // one for each voxel

struct Kind {
  double stretch;
  double compress;
  double shear;
  double modulus = 1;
  bool fixed = false;
};

struct Grip {
  std::vector<int64_t> elements;
  Vector by{};
};

struct TissueModel {
  Image<uint8_t> image; // 0 for empty, or else a place in `kinds` from 1
  std::vector<Kind> kinds;
  std::set<std::pair<int64_t, int64_t>> severed{}; // links, by their lower and upper ends

  // A link from `lower` to the next voxel along `axis`.
  struct Link {
    int64_t lower;
    int64_t upper;
    int axis;
  };

  int64_t count() const { return static_cast<int64_t>(image.voxels.size()); }
  bool is_tissue(int64_t i) const { return image.voxels[i] != 0; }
  const Kind &kind(int64_t i) const { return kinds[image.voxels[i] - 1]; }
  bool is_fixed(int64_t i) const { return is_tissue(i) && kind(i).fixed; }

  Vector place(int64_t i) const {
    const int64_t *size = image.grid.size;
    const std::array<int64_t, 3> at{i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
    return {static_cast<double>(at[0]), static_cast<double>(at[1]), static_cast<double>(at[2])};
  }

  Vector physical(const Vector &along_axes) const {
    Vector result{};
    for (int row = 0; row < 3; ++row) {
      for (int axis = 0; axis < 3; ++axis) {
        result[row] += image.grid.direction[3 * row + axis] * along_axes[axis];
      }
    }
    return result;
  }

  Vector point(int64_t i) const {
    Vector result = place(i);
    for (int axis = 0; axis < 3; ++axis) {
      result[axis] *= image.grid.spacing[axis];
    }
    result = physical(result);
    for (int axis = 0; axis < 3; ++axis) {
      result[axis] += image.grid.origin[axis];
    }
    return result;
  }

  template <typename Visit> void each_link_of(int64_t i, Visit visit) const {
    int64_t step = 1;
    for (int axis = 0; axis < 3; step *= image.grid.size[axis++]) {
      const int64_t at = i / step % image.grid.size[axis];
      for (const Link link : {Link{i - step, i, axis}, Link{i, i + step, axis}}) {
        const bool inside = link.upper == i ? at > 0 : at + 1 < image.grid.size[axis];
        if (inside && is_tissue(link.lower) && is_tissue(link.upper) &&
            severed.count({link.lower, link.upper}) == 0) {
          visit(link, link.lower + link.upper - i);
        }
      }
    }
  }

  std::vector<Link> links() const {
    std::vector<Link> all;
    for (int64_t i = 0; i < count(); ++i) {
      each_link_of(i, [&](const Link &link, int64_t other) {
        if (other > i) {
          all.push_back(link);
        }
      });
    }
    return all;
  }

  // Severs the links that cross a disc, with the elements displaced by `u`.
  void cut(const Field &u, const Vector &centre, const Vector &normal, double radius) {
    for (const Link &link : links()) {
      Vector ends[2] = {point(link.lower), point(link.upper)};
      const Vector moves[2] = {physical(u[link.lower]), physical(u[link.upper])};
      double heights[2] = {0, 0};
      for (int end = 0; end < 2; ++end) {
        for (int row = 0; row < 3; ++row) {
          ends[end][row] += moves[end][row] - centre[row];
          heights[end] += ends[end][row] * normal[row];
        }
      }
      const double share = heights[0] / (heights[0] - heights[1]);
      const auto crossing = [&](int row) {
        return ends[0][row] + share * (ends[1][row] - ends[0][row]);
      };
      if ((heights[0] > 0) != (heights[1] > 0) &&
          std::hypot(crossing(0), crossing(1), crossing(2)) <= radius) {
        severed.emplace(link.lower, link.upper);
      }
    }
  }

  // The most that a component at one end of the link, `to`, may exceed that at the other.
  double slack(const Link &link, int64_t to, int component) const {
    const double Kind::*bound = component != link.axis ? &Kind::shear
                                : to == link.upper     ? &Kind::stretch
                                                       : &Kind::compress;
    return (kind(link.lower).*bound + kind(link.upper).*bound) / 2 * image.grid.spacing[link.axis];
  }

  double stiffness(const Link &link) const {
    const double *h = image.grid.spacing;
    return 2 / (1 / kind(link.lower).modulus + 1 / kind(link.upper).modulus) * h[0] * h[1] * h[2] /
           (h[link.axis] * h[link.axis]);
  }

  // Dijkstra's algorithm: the most (sign 1) or least (sign -1) that each element can be, with the
  // sources where `u` has them.
  std::vector<double> envelope(const Field &u, const std::vector<int64_t> &sources, int component,
                               int sign) const {
    using Entry = std::pair<double, int64_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
    std::vector<double> best(count(), HUGE_VAL);
    for (const int64_t source : sources) {
      open.emplace(best[source] = sign * u[source][component], source);
    }
    for (; !open.empty();) {
      const Entry nearest = open.top();
      open.pop();
      if (nearest.first == best[nearest.second]) {
        each_link_of(nearest.second, [&](const Link &link, int64_t other) {
          const double further =
              nearest.first + slack(link, sign > 0 ? other : nearest.second, component);
          if (further < best[other]) {
            open.emplace(best[other] = further, other);
          }
        });
      }
    }
    for (double &value : best) {
      value *= sign;
    }
    return best;
  }

  Grip fixed_grip() const {
    Grip grip;
    for (int64_t i = 0; i < count(); ++i) {
      if (is_fixed(i)) {
        grip.elements.push_back(i);
      }
    }
    return grip;
  }

  Grip grip(const Vector &centre, double radius) const {
    Grip found;
    for (int64_t i = 0; i < count(); ++i) {
      const Vector at = point(i);
      if (is_tissue(i) && !is_fixed(i) &&
          std::hypot(at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]) <= radius + 1e-9) {
        found.elements.push_back(i);
      }
    }
    return found;
  }

  double reached(const Field &u, std::vector<Grip> grips) const {
    grips.push_back(fixed_grip());
    double fraction = 1;
    for (const Grip &from : grips) {
      for (int component = 0; component < 3; ++component) {
        const std::vector<double> most = envelope(u, from.elements, component, 1);
        for (const Grip &to : grips) {
          const double closing = to.by[component] - from.by[component];
          for (const int64_t i : to.elements) {
            if (closing > 0) {
              fraction = std::min(fraction, std::max(most[i] - u[i][component], 0.0) / closing);
            }
          }
        }
      }
    }
    return fraction;
  }

  // The least movement that takes the grips `fraction` of their way.
  Field pulled(const Field &u, const std::vector<Grip> &grips, double fraction) const {
    Field targets = u;
    std::vector<int64_t> sources;
    for (const Grip &grip : grips) {
      for (const int64_t i : grip.elements) {
        sources.push_back(i);
        for (int component = 0; component < 3; ++component) {
          targets[i][component] = u[i][component] + fraction * grip.by[component];
        }
      }
    }
    Field result = u;
    for (int component = 0; component < 3; ++component) {
      const std::vector<double> most = envelope(targets, sources, component, 1);
      const std::vector<double> least = envelope(targets, sources, component, -1);
      for (int64_t i = 0; i < count(); ++i) {
        result[i][component] = std::min(std::max(u[i][component], least[i]), most[i]);
      }
    }
    return result;
  }

  // How far the worst link is out of bounds; 0 when none is.
  double violation(const Field &u) const {
    double worst = 0;
    for (const Link &link : links()) {
      for (int component = 0; component < 3; ++component) {
        const double rise = u[link.upper][component] - u[link.lower][component];
        worst = std::max({worst, rise - slack(link, link.upper, component),
                          -rise - slack(link, link.lower, component)});
      }
    }
    return worst;
  }

  double energy(const Field &u) const {
    double sum = 0;
    for (const Link &link : links()) {
      for (int component = 0; component < 3; ++component) {
        sum +=
            stiffness(link) / 2 * std::pow(u[link.upper][component] - u[link.lower][component], 2);
      }
    }
    return sum;
  }

  std::string materials_file() const {
    std::ostringstream text;
    text << R"({"version": 1, "materials": [)" << std::boolalpha;
    for (size_t i = 0; i < kinds.size(); ++i) {
      text << (i > 0 ? "," : "") << R"({"range": [)" << i + 1 << ',' << i + 1 << R"(], "stretch": )"
           << kinds[i].stretch << R"(, "compress": )" << kinds[i].compress << R"(, "shear": )"
           << kinds[i].shear << R"(, "modulus_kpa": )" << kinds[i].modulus << R"(, "fixed": )"
           << kinds[i].fixed << '}';
    }
    return text.str() + "]}";
  }
};

inline double distance(const Field &a, const Field &b) {
  double worst = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    for (int component = 0; component < 3; ++component) {
      const double apart = std::fabs(a[i][component] - b[i][component]);
      worst = std::isnan(apart) ? HUGE_VAL : std::max(worst, apart);
    }
  }
  return worst;
}

} // namespace support
