// What a carried mesh needs to know of its cells, whether they are polygons or solids.
#pragma once

#include <vtkFloatArray.h>
#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

#include <cstdint>
#include <vector>

namespace itk::hauberk {

// Triangles that have all the cells' edges among their sides. Some are flat, and are only an edge.
struct CellTriangles {
  std::vector<int32_t> corners;
  std::vector<size_t> starts{0}; // each cell's first triangle, and the end
};
CellTriangles TrianglesToTear(vtkPointSet &mesh);

// The corners of the triangles of the polygons and strips.
std::vector<int32_t> SurfaceOf(vtkPolyData &mesh);

// Out of the solid cells at a point of their boundary, and zero at any other. Null if there is
// none.
vtkSmartPointer<vtkFloatArray> BoundaryNormals(vtkPointSet &mesh);

// `torn` has a byte for each cell. Points keep their numbers.
vtkSmartPointer<vtkPointSet> WithoutTornCells(vtkPointSet &mesh, const std::vector<uint8_t> &torn);

} // namespace itk::hauberk
