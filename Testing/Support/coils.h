// Long, thin tissue, as vessels and bowel are, for the tests and the benchmark.
#pragma once

#include "Support/tissue_model.h"

namespace support {

struct Coil {
  TissueModel model;
  std::vector<Vector> path; // voxels of its middle line, from end to end
};

// A tube of so many voxels square, which winds to and fro through a cube, a voxel from itself.
inline Coil winding_tube(int side, int thickness) {
  Coil coil{{Image<uint8_t>(side, side, side), {{0.3, 0.3, 0.3}}}, {}};
  const int pitch = thickness + 1;
  const int runs = side / pitch;
  const int last = (runs - 1) * pitch;
  std::array<int, 3> at{};
  const auto lay = [&] {
    coil.path.push_back({1.0 * at[0], 1.0 * at[1], 1.0 * at[2]});
    for (int i = 0; i < thickness * thickness * thickness; ++i) {
      coil.model.image.at(at[0] + i % thickness, at[1] + i / thickness % thickness,
                          at[2] + i / thickness / thickness) = 1;
    }
  };
  const auto go = [&](int axis, int by) {
    for (int step = 0; step < std::abs(by); ++step) {
      at[axis] += by > 0 ? 1 : -1;
      lay();
    }
  };
  lay();
  for (int run = 0; run < runs * runs; ++run) {
    if (run % runs != 0) {
      go(1, run / runs % 2 == 0 ? pitch : -pitch);
    } else if (run > 0) {
      go(2, pitch);
    }
    go(0, run % 2 == 0 ? last : -last);
  }
  return coil;
}

// A round tube 4 voxels thick, wound with a radius of 20 and a pitch of 6.
inline Coil helix(int turns) {
  Coil coil{{Image<uint8_t>(48, 48, 6 * turns + 8), {{0.3, 0.3, 0.3}}}, {}};
  constexpr int steps = 400; // in a turn
  for (int step = 0; step <= turns * steps; ++step) {
    const double angle = 2 * M_PI * step / steps;
    const Vector middle{24 + 20 * std::cos(angle), 24 + 20 * std::sin(angle),
                        4 + 6.0 * step / steps};
    const Vector voxel{std::round(middle[0]), std::round(middle[1]), std::round(middle[2])};
    coil.path.push_back(voxel);
    for (int i = 0; i < 125; ++i) {
      const std::array<int, 3> at{static_cast<int>(voxel[0]) + i % 5 - 2,
                                  static_cast<int>(voxel[1]) + i / 5 % 5 - 2,
                                  static_cast<int>(voxel[2]) + i / 25 - 2};
      if (std::hypot(at[0] - middle[0], at[1] - middle[1], at[2] - middle[2]) <= 2) {
        coil.model.image.at(at[0], at[1], at[2]) = 1;
      }
    }
  }
  return coil;
}

} // namespace support
