// A mesh's colours and texture coordinates, in the arrays that all formats' readers and writers
// share.
#pragma once

#include <vtkCellArray.h>
#include <vtkPolyData.h>
#include <vtkSmartPointer.h>
#include <vtkUnsignedCharArray.h>

#include <array>

class vtkDataSetAttributes;

namespace io {

// Arrays of the cells: u and v for each corner in turn, and which picture they lie in, or -1.
inline constexpr const char *corner_array = "CornerTCoords";
inline constexpr const char *picture_array = "texnumber";

using Rgba = std::array<uint8_t, 4>; // sRGB

// The colours of points or of cells; or null.
vtkUnsignedCharArray *colours_of(vtkDataSetAttributes &arrays);
Rgba colour_at(vtkUnsignedCharArray &colours, vtkIdType number);

// `values` has 3 or 4 channels for each point or cell, from 0 to `full`.
void add_colours(vtkDataSetAttributes &arrays, const std::vector<double> &values, int channels,
                 double full);

// `values` has u and v for each corner of each polygon.
void add_corner_coordinates(const std::string &path, vtkPolyData &mesh,
                            const std::vector<float> &values);

// Gives the picture of any cell, or -1.
class PictureFinder {
public:
  PictureFinder(vtkPolyData &mesh, size_t picture_count);
  int operator()(vtkIdType cell) const;

private:
  vtkDataArray *numbers_;
  double count_;
};

// The mesh with its corners' texture coordinates, and if asked its faces' colours, at its points.
// A point where they differ keeps its number, and has copies at the end.
vtkSmartPointer<vtkPolyData> split_at_seams(vtkPolyData &mesh, bool by_colour = false);

// The same mesh, with triangles for its polygons and strips.
vtkSmartPointer<vtkPolyData> triangles_of(vtkPolyData &mesh);

// Calls visit(cell, count, corners) for each of `cells`, which are numbered from `first`.
template <typename Visit> void each_cell(vtkCellArray &cells, vtkIdType first, Visit visit) {
  vtkIdType count = 0;
  const vtkIdType *corners = nullptr;
  for (vtkIdType cell = 0, end = cells.GetNumberOfCells(); cell < end; ++cell) {
    cells.GetCellAtId(cell, count, corners);
    visit(first + cell, count, corners);
  }
}

template <typename Visit> void each_polygon(vtkPolyData &mesh, Visit visit) {
  each_cell(*mesh.GetPolys(), mesh.GetNumberOfVerts() + mesh.GetNumberOfLines(), visit);
}

} // namespace io
