// A mesh as the named and coloured objects of a scene.
#pragma once

#include "io/image/images.h"

#include <vtkType.h>

class vtkPolyData;

namespace io {

struct ScenePart {
  std::string name;
  Colour colour{};
  int picture = -1;
  std::vector<vtkIdType> points; // the mesh's numbers, rising
  std::vector<vtkIdType> cells;  // the mesh's number for each triangle
  std::vector<uint32_t> corners; // three places in `points` for each triangle
};

// A part for each label of a mesh of triangles, and for each of its first `pictures` pictures. A
// label with no name or colour is given them. Triangles with a corner twice are left out.
std::vector<ScenePart> parts_of(vtkPolyData &mesh, size_t pictures = 0);

} // namespace io
