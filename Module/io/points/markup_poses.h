// The coordinates of one of Slicer's markups, and the pose of one that is a plane or a box.
//
// Whatever refuses a file here throws std::invalid_argument, or an exception of the JSON library.
#pragma once

#include "io/text.h"
#include "landmarks.h"

#include <nlohmann/json.hpp>

#include <optional>

namespace io::markups {

using Json = nlohmann::ordered_json;

// A markup's own coordinates.
struct Space {
  explicit Space(const Json &markup) {
    const std::string name = markup.value("coordinateSystem", "LPS");
    const Json given = markup.value("coordinateUnits", Json("mm")); // or a code that starts so
    const Json &unit = given.is_array() ? given.at(0) : given;
    if (name != "LPS" && name != "RAS") {
      throw std::invalid_argument("its coordinateSystem is " + name + ", and not LPS or RAS");
    }
    if (unit != "mm" && unit != "um") {
      throw std::invalid_argument("its coordinateUnits are " + unit.dump() + ", and not mm or um");
    }
    sign = name == "RAS" ? -1 : 1;
    per_mm = unit == "um" ? 1000 : 1;
  }

  Point turn(const Point &vector) const {
    return {sign * vector[0] + 0.0, sign * vector[1] + 0.0, vector[2]};
  }
  Point to_lps(const Point &own) const {
    return turn({own[0] / per_mm, own[1] / per_mm, own[2] / per_mm});
  }
  Point from_lps(const Point &lps) const {
    return turn({lps[0] * per_mm, lps[1] * per_mm, lps[2] * per_mm});
  }

  double sign;
  double per_mm;
};

template <size_t Count> std::array<double, Count> numbers(const Json &object, const char *key) {
  const Json &list = object.at(key);
  if (!list.is_array() || list.size() != Count ||
      !std::all_of(list.begin(), list.end(), [](const Json &one) { return one.is_number(); })) {
    throw std::invalid_argument(
        format("its %s %s is not %zu numbers", key, list.dump().substr(0, 80).c_str(), Count));
  }
  return list.get<std::array<double, Count>>();
}

// None for another kind of markup, or one that is not yet placed. `points` are its own.
std::optional<Pose> pose_of(const Json &markup, const std::vector<Point> &points);

// Moves its centre, normal and matrices as its own points and pose have moved. Its size stays.
void move_pose(Json &markup, const Places &before, const Places &after);

} // namespace io::markups
