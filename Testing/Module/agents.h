// Agents to test on, and plain checks of where they went.
#pragma once

#include "Module/measures.h"
#include "Support/plain_flock.h"

#include <vtkDataArray.h>
#include <vtkPointData.h>
#include <vtkPoints.h>

namespace support {

template <typename T = float> Points<T> vectors_in(vtkDataArray *array) {
  if (array == nullptr) {
    return {};
  }
  Points<T> vectors(array->GetNumberOfTuples());
  for (size_t number = 0; number < vectors.size(); ++number) {
    std::copy_n(array->GetTuple3(vtkIdType(number)), 3, vectors[number].begin());
  }
  return vectors;
}

inline Agents agents_in(vtkPolyData &mesh) {
  return {vectors_in(mesh.GetPoints()->GetData()),
          vectors_in(mesh.GetPointData()->GetArray("Velocity"))};
}

// Near enough to each other for all three rules to act.
inline Agents crowd(int count) {
  Agents agents{make_points<float>("uniform", count, 1), make_points<float>("uniform", count, 2)};
  for (int agent = 0; agent < count; ++agent) {
    agents.positions[agent] = (vector_of(agents.positions[agent]) * 0.05).floats();
    agents.velocities[agent] = (vector_of(agents.velocities[agent]) * 0.004).floats();
  }
  return agents;
}

// No two values are alike and none is a default, so a setting that goes astray shows.
inline hb_flock_options unusual_steering() {
  return {sizeof(hb_flock_options), 7, 0.9, 0.6, 0.3, {0.2, -0.1, 0.4}, 1.7, 0.8, 0.7, 0};
}

// How far `after` is from one plain step of `before`.
inline double step_error(const Agents &before, const hb_flock_options &options,
                         const Agents &after) {
  const Agents expected = plain_step(before, options, [&](int agent) {
    return brute_force(before.positions, before.positions[agent], options.neighbours, agent);
  });
  return after.positions.size() != expected.positions.size() ||
                 after.velocities.size() != expected.velocities.size()
             ? HUGE_VAL
             : greatest_gap(expected.positions, after.positions) +
                   greatest_gap(expected.velocities, after.velocities);
}

// How many of the points have `value` in their nearest voxel, by ITK's reckoning.
template <typename TImage>
int count_on(const TImage &image, double value, const Points<float> &points) {
  return int(std::count_if(points.begin(), points.end(), [&](const auto &at) {
    const auto index = image.TransformPhysicalPointToIndex(point(at[0], at[1], at[2]));
    return image.GetBufferedRegion().IsInside(index) && image.GetPixel(index) == value;
  }));
}

} // namespace support
