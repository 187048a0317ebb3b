// Flocking as the manual states it, in plain doubles; and the library's flock as vectors.
#pragma once

#include "Support/points.h"

namespace support {

struct Vector {
  double x = 0, y = 0, z = 0;

  Vector operator+(const Vector &other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  Vector operator-(const Vector &other) const { return *this + other * -1; }
  double length() const { return std::sqrt(x * x + y * y + z * z); }
  Vector at_most(double most) const { return length() > most ? *this * (most / length()) : *this; }
  std::array<float, 3> floats() const {
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  }
};

inline Vector vector_of(const std::array<float, 3> &floats) {
  return {floats[0], floats[1], floats[2]};
}

struct Agents {
  Points<float> positions;
  Points<float> velocities;

  hb_agents view() const {
    const auto data = [](const Points<float> &vectors) {
      return vectors.empty() ? nullptr : const_cast<float *>(vectors[0].data());
    };
    return {data(positions), data(velocities), HB_MEMORY_HOST,
            static_cast<int64_t>(positions.size())};
  }
  bool operator==(const Agents &other) const {
    return positions == other.positions && velocities == other.velocities;
  }
};

// One step without a mask. neighbours_of(agent) gives a Ranked.
template <typename Find>
Agents plain_step(const Agents &now, const hb_flock_options &options, const Find &neighbours_of) {
  Agents next = now;
  for (int agent = 0; agent < static_cast<int>(now.positions.size()); ++agent) {
    const Vector position = vector_of(now.positions[agent]);
    const Vector velocity = vector_of(now.velocities[agent]);
    const Ranked neighbours = neighbours_of(agent);
    const double share = 1.0 / static_cast<double>(neighbours.size());
    Vector away;
    Vector mean_velocity;
    Vector to_centre;
    for (const auto &neighbour : neighbours) {
      const Vector offset = vector_of(now.positions[neighbour.second]) - position;
      const double distance = offset.length();
      if (distance > 0 && distance < options.spacing) {
        away = away - offset * (1 / (distance * distance));
      }
      mean_velocity = mean_velocity + vector_of(now.velocities[neighbour.second]) * share;
      to_centre = to_centre + offset * share;
    }
    const auto steer = [&](const Vector &direction, double weight) {
      const double length = direction.length();
      return length > 0 ? (direction * (options.max_speed / length) - velocity) * weight : Vector{};
    };
    const Vector heading{options.heading[0], options.heading[1], options.heading[2]};
    const Vector force = steer(away, options.separation) + steer(mean_velocity, options.alignment) +
                         steer(to_centre, options.cohesion) + steer(heading, heading.length());
    const Vector new_velocity =
        (velocity + force.at_most(options.max_force)).at_most(options.max_speed);
    next.velocities[agent] = new_velocity.floats();
    next.positions[agent] = (position + new_velocity).floats();
  }
  return next;
}

// The greatest distance between matching vectors; NaN if there is one.
inline double greatest_gap(const Points<float> &a, const Points<float> &b) {
  double greatest = 0;
  for (size_t i = 0; i < a.size() && !std::isnan(greatest); ++i) {
    greatest = std::max(std::sqrt(squared_distance(a[i], b[i])), greatest);
  }
  return greatest;
}

inline hb_agents scattered(int64_t count) { return {nullptr, nullptr, HB_MEMORY_HOST, count}; }

inline Flock make_flock(hb_context *context, const hb_agents &start,
                        const hb_flock_options &options, const hb_volume *within = nullptr) {
  hb_flock *flock = nullptr;
  check(context, hb_flock_create(context, &start, within, &options, &flock));
  return Flock(flock);
}

inline Agents agents_of(hb_context *context, const Flock &flock) {
  const Points<float> zeros(hb_flock_count(flock.get()));
  Agents agents{zeros, zeros};
  const hb_agents view = agents.view();
  check(context, hb_flock_read(flock.get(), &view));
  return agents;
}

} // namespace support
