// A file of named points, which can be written again with them moved and all else as it was.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace io {

using Point = std::array<double, 3>;

// The middle of a plane or a box, and its axes, which are of unit length.
struct Pose {
  Point centre;
  std::array<Point, 3> axes;
};

// In LPS millimetres.
struct Places {
  std::vector<Point> points; // those that are placed, in the file's order
  std::vector<Pose> poses;
};

// What a file says of its points beside their places, for a file of another kind.
struct Listing {
  struct Row {
    bool is_placed;
    std::vector<std::string> values; // by column
  };
  std::vector<std::string> columns; // as in Slicer's tables, such as `label`, where they have one
  std::vector<Row> rows;
  std::vector<std::string> lost; // what no such list holds
};

class Landmarks {
public:
  Landmarks() = default;
  Landmarks(const Landmarks &) = delete;
  Landmarks &operator=(const Landmarks &) = delete;
  virtual ~Landmarks() = default;

  // The file's text with other places, in its own space and units.
  virtual std::string rewrite(const Places &moved) const = 0;
  virtual Listing list() const = 0;

  Places places;
};

} // namespace io
