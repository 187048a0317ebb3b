// Stereo pairs in host memory, and a ray-caster that renders them, for tests and benchmarks.
#pragma once

#include "Support/handles.h"

#include <array>
#include <cmath>
#include <optional>

namespace support {

using Pixels = std::vector<uint8_t>;

struct Shot {
  Pixels pixels;
  std::vector<float> map; // depth or disparity; the right one may be empty
  std::optional<hb_camera> camera;
};

struct Pair {
  int64_t width = 0;
  int64_t height = 0;
  int channels = 3;
  Shot left;
  Shot right;

  size_t bytes() const { return size_t(width * height * channels); }

  hb_stereo view() const {
    const auto picture = [&](const Shot &shot) {
      return hb_picture{shot.pixels.data(), HB_MEMORY_HOST, width, height, channels};
    };
    const auto map = [&](const Shot &shot) {
      return hb_depth_map{shot.map.empty() ? nullptr : shot.map.data(), HB_MEMORY_HOST, width,
                          height};
    };
    const auto camera = [](const Shot &shot) { return shot.camera ? &*shot.camera : nullptr; };
    return {picture(left), picture(right), map(left), map(right), camera(left), camera(right)};
  }

  Pair left_map_only() const {
    Pair pair = *this;
    pair.right.map.clear();
    return pair;
  }
};

// A copy of a pair in host or device memory. The pair outlives it.
class ResidentPair {
public:
  ResidentPair(hb_context *context, hb_memory memory, const Pair &pair)
      : stereo(pair.view()), left_(context, memory, pair.left.pixels),
        right_(context, memory, pair.right.pixels), left_map_(context, memory, pair.left.map) {
    stereo.left.data = left_.data();
    stereo.right.data = right_.data();
    stereo.left_depth.data = left_map_.data();
    if (!pair.right.map.empty()) {
      stereo.right_depth.data = right_map_.emplace(context, memory, pair.right.map).data();
    }
    stereo.left.memory = stereo.right.memory = memory;
    stereo.left_depth.memory = stereo.right_depth.memory = memory;
  }

  hb_stereo stereo;

private:
  Buffer<uint8_t> left_;
  Buffer<uint8_t> right_;
  Buffer<float> left_map_;
  std::optional<Buffer<float>> right_map_;
};

inline hb_views_options views_of(int count, int columns = 0) {
  hb_views_options options = hb_views_defaults();
  options.count = count;
  options.columns = columns;
  return options;
}

inline Pixels synthesise(hb_context *context, const Pair &pair,
                         const hb_views_options &options = hb_views_defaults()) {
  const hb_stereo stereo = pair.view();
  Pixels views(pair.bytes() * size_t(options.count), 0xA5);
  check(context, hb_synthesise_views(context, &stereo, &options, views.data(), HB_MEMORY_HOST));
  return views;
}

// Peak signal to noise in dB, over every channel of every pixel of `truth`.
inline double psnr(const Pixels &truth, const uint8_t *pixels) {
  double squares = 0;
  for (size_t at = 0; at < truth.size(); ++at) {
    squares += std::pow(double(truth[at]) - pixels[at], 2);
  }
  return 10 * std::log10(255.0 * 255.0 * double(truth.size()) / squares);
}

// Marbled balls between a floor and a wall, 3 to 8 units ahead of the origin.
class BallScene {
public:
  using Point = std::array<double, 3>;

  BallScene(int64_t width, int64_t height) : width_(width), height_(height) {}

  // A camera at `eye` that turns right by `pan` radians, and then rolls by `roll`.
  hb_camera camera(const Point &eye, double pan = 0, double roll = 0, double zoom = 1) const {
    const double focal = zoom * double(width_);
    const Point level = {std::cos(pan), 0, -std::sin(pan)};
    const double c = std::cos(roll);
    const double s = std::sin(roll);
    hb_camera made = {{focal, focal},
                      {0.5 * double(width_ - 1), 0.5 * double(height_ - 1)},
                      {c * level[0], s, c * level[2], -s * level[0], c, -s * level[2],
                       std::sin(pan), 0, std::cos(pan)},
                      {}};
    for (int at = 0; at < 9; ++at) {
      made.translation[at / 3] -= made.rotation[at] * eye[at % 3];
    }
    return made;
  }

  // Colour is the mean of four rays in each pixel, and depth is that of its middle.
  Shot render(const hb_camera &from) const {
    Shot shot{{}, {}, from};
    for (int64_t y = 0; y < height_; ++y) {
      for (int64_t x = 0; x < width_; ++x) {
        Point sum{};
        for (const double down : {-0.25, 0.25}) {
          for (const double across : {-0.25, 0.25}) {
            add_colour(cast(from, double(x) + across, double(y) + down), sum);
          }
        }
        for (const double channel : sum) {
          shot.pixels.push_back(uint8_t(std::lround(channel / 4)));
        }
        shot.map.push_back(float(cast(from, double(x), double(y)).depth));
      }
    }
    return shot;
  }

  Pair pair(const hb_camera &left, const hb_camera &right) const {
    return {width_, height_, 3, render(left), render(right)};
  }

  // The cameras of two pairs, at a position from 0 to 1. The second's turn inwards, roll, rise and
  // zoom. Over angles so small, mixing the pans and the rolls is nearly an even turn.
  hb_camera parallel(double position) const { return camera({baseline * (position - 0.5), 0, 0}); }
  hb_camera turned(double position) const {
    const double side = position - 0.5;
    return camera({baseline * side, -0.1 * side, 0.1 * side}, -0.08 * side, 0.06 * side,
                  1 + 0.04 * side);
  }

  Pair calibrated() const { return pair(turned(0), turned(1)); }

  Pair rectified() const {
    Pair made = pair(parallel(0), parallel(1));
    for (Shot *shot : {&made.left, &made.right}) {
      shot->camera.reset();
      for (float &value : shot->map) {
        value = float(baseline * double(width_) / value);
      }
    }
    return made;
  }

  static constexpr double baseline = 0.3;

private:
  struct Hit {
    double depth;
    Point point;
    int object;
  };

  static Hit cast(const hb_camera &from, double x, double y) {
    const Point own = {(x - from.centre[0]) / from.focal[0], (y - from.centre[1]) / from.focal[1],
                       1};
    Point eye{};
    Point ray{};
    for (int at = 0; at < 9; ++at) {
      eye[at % 3] -= from.rotation[at] * from.translation[at / 3];
      ray[at % 3] += from.rotation[at] * own[at / 3];
    }
    Hit hit = {(8 - eye[2]) / ray[2], {}, 0};
    const auto offer = [&](double depth, int object) {
      if (depth > 0 && depth < hit.depth) {
        hit = {depth, {}, object};
      }
    };
    offer((1.4 - eye[1]) / ray[1], 1);
    constexpr double balls[][4] = {{-1.1, 0.6, 5, 0.8},
                                   {0.2, 0.1, 3.5, 0.45},
                                   {0.9, -0.3, 6, 1.0},
                                   {1.3, 0.9, 4.2, 0.3},
                                   {-0.8, -0.7, 3.2, 0.12}};
    int object = 2;
    for (const auto &ball : balls) {
      const Point to = {ball[0] - eye[0], ball[1] - eye[1], ball[2] - eye[2]};
      const double along = dot(to, ray);
      const double square = along * along - dot(ray, ray) * (dot(to, to) - ball[3] * ball[3]);
      if (square > 0) {
        offer((along - std::sqrt(square)) / dot(ray, ray), object);
      }
      ++object;
    }
    for (int axis = 0; axis < 3; ++axis) {
      hit.point[axis] = eye[axis] + hit.depth * ray[axis];
    }
    return hit;
  }

  static void add_colour(const Hit &hit, Point &sum) {
    const double fine = std::sin(dot({17, 9, 3}, hit.point));
    const double coarse = std::sin(dot({-5, 8, 2}, hit.point));
    for (int channel = 0; channel < 3; ++channel) {
      const int tint = (hit.object * (channel + 2) + channel) % 5;
      sum[channel] += 70 + 28 * tint + (35 - 10 * channel) * fine + (10 + 10 * channel) * coarse;
    }
  }

  static double dot(const Point &a, const Point &b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  int64_t width_;
  int64_t height_;
};

} // namespace support
