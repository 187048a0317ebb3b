// Seeded point sets, and their nearest neighbours by brute force.
#pragma once

#include "Support/handles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <utility>

namespace support {

template <typename T> using Points = std::vector<std::array<T, 3>>;

inline const std::vector<std::string> point_kinds = {
    "uniform", "clustered", "sphere", "flat", "lattice", "duplicated", "one place", "outlier"};

template <typename T> Points<T> make_points(const std::string &kind, int count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(-100, 100);
  std::normal_distribution<double> normal;
  Points<double> centres(kind == "duplicated" ? count / 100 + 1 : 100);
  for (auto &centre : centres) {
    centre = {uniform(random), uniform(random), uniform(random)};
  }
  const auto side = static_cast<int>(std::cbrt(count)) + 1;
  Points<T> points(count);
  for (int i = 0; i < count; ++i) {
    const size_t centre = random() % centres.size();
    const std::array<double, 3> noise{normal(random), normal(random), normal(random)};
    const std::array<int, 3> cell{i % side, i / side % side, i / side / side};
    for (int axis = 0; axis < 3; ++axis) {
      double value = uniform(random);
      if (kind == "clustered") { // from a thousandth of a unit wide to one
        value = centres[centre][axis] + noise[axis] * std::pow(10, -static_cast<int>(centre % 4));
      } else if (kind == "sphere") {
        value = 100 * noise[axis] / std::hypot(noise[0], noise[1], noise[2]);
      } else if (kind == "lattice") {
        value = cell[axis];
      } else if (kind == "duplicated") {
        value = centres[centre][axis];
      } else if (kind == "one place" || (kind == "flat" && axis == 1)) {
        value = 7;
      } else if (kind == "outlier" && i == count / 2) {
        value *= 1e28;
      }
      points[i][axis] = static_cast<T>(value);
    }
  }
  return points;
}

template <typename T> hb_points view_of(const Points<T> &points) {
  return {points.data(), HB_MEMORY_HOST, pixel_of<T>(), static_cast<int64_t>(points.size())};
}

using Ranked = std::vector<std::pair<double, int32_t>>; // squared distance and index

template <typename T, typename Q>
double squared_distance(const std::array<T, 3> &a, const std::array<Q, 3> &b) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double difference = static_cast<double>(a[axis]) - static_cast<double>(b[axis]);
    sum += difference * difference;
  }
  return sum;
}

inline Ranked first_of(Ranked all, int k) {
  const size_t kept = std::min<size_t>(k, all.size());
  std::partial_sort(all.begin(), all.begin() + static_cast<ptrdiff_t>(kept), all.end());
  all.resize(kept);
  return all;
}

template <typename T, typename Q>
Ranked brute_force(const Points<T> &points, const std::array<Q, 3> &query, int k, int left_out) {
  Ranked all;
  all.reserve(points.size());
  for (int i = 0; i < static_cast<int>(points.size()); ++i) {
    if (i != left_out) {
      all.emplace_back(squared_distance(points[i], query), i);
    }
  }
  return first_of(std::move(all), k);
}

} // namespace support
