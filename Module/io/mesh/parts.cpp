#include "parts.h"

#include "appearance.h"
#include "io/image/segments.h"
#include "mesh_labels.h"

#include <vtkCellData.h>
#include <vtkMath.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace io {
namespace {

constexpr Colour ivory{0.89, 0.85, 0.76};

// Steps of the golden ratio round the hues keep any run of labels far apart.
Colour colour_for(int64_t label) {
  const double turns = 0.6180339887498949 * static_cast<double>(label - 1);
  const double hsv[3] = {turns - std::floor(turns), label % 2 == 0 ? 0.5 : 0.7,
                         0.95 - 0.12 * static_cast<double>(std::abs(label) % 3)};
  Colour colour{};
  vtkMath::HSVToRGB(hsv, colour.data());
  return colour;
}

void describe(ScenePart &part, int64_t label, const Segment *segment) {
  part.name = segment != nullptr && !segment->name.empty() ? segment->name
                                                           : "label " + std::to_string(label);
  const Colour given = segment == nullptr ? no_colour : segment->colour.value_or(no_colour);
  part.colour = given == no_colour ? colour_for(label) : given;
}

// `places` has an entry for each of the mesh's points, which is `none` before and after.
void renumber(ScenePart &part, std::vector<uint32_t> &places, uint32_t none) {
  for (const uint32_t corner : part.corners) {
    if (std::exchange(places[corner], 0) == none) {
      part.points.push_back(corner);
    }
  }
  std::sort(part.points.begin(), part.points.end());
  for (size_t place = 0; place < part.points.size(); ++place) {
    places[part.points[place]] = static_cast<uint32_t>(place);
  }
  for (uint32_t &corner : part.corners) {
    corner = places[corner];
  }
  for (const vtkIdType point : part.points) {
    places[point] = none;
  }
}

} // namespace

std::vector<ScenePart> parts_of(vtkPolyData &mesh, size_t pictures) {
  if (mesh.GetNumberOfPoints() > INT32_MAX) {
    throw std::runtime_error("this format holds fewer than 2^31 points");
  }
  vtkDataArray *labels = mesh.GetCellData()->GetArray(label_array);
  const PictureFinder picture_of(mesh, pictures);
  std::map<std::pair<int64_t, int>, ScenePart> found;
  auto last = found.end();
  each_polygon(mesh, [&](vtkIdType cell, vtkIdType, const vtkIdType *corners) {
    if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0]) {
      return;
    }
    const std::pair<int64_t, int> key(
        labels == nullptr ? 0 : std::llround(labels->GetComponent(cell, 0)), picture_of(cell));
    if (last == found.end() || last->first != key) {
      last = found.try_emplace(key).first;
    }
    last->second.cells.push_back(cell);
    for (int corner = 0; corner < 3; ++corner) {
      last->second.corners.push_back(static_cast<uint32_t>(corners[corner]));
    }
  });

  const std::vector<Segment> segments = named_labels(mesh);
  std::vector<uint32_t> places(mesh.GetNumberOfPoints(), UINT32_MAX);
  std::vector<ScenePart> parts;
  for (auto &[key, part] : found) {
    part.name = "surface";
    part.colour = ivory;
    part.picture = key.second;
    if (labels != nullptr) {
      describe(part, key.first, find_segment(segments, key.first));
    }
    renumber(part, places, UINT32_MAX);
    parts.push_back(std::move(part));
  }
  return parts;
}

} // namespace io
