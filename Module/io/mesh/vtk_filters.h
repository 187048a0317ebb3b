// The filters of VTK that some formats need.
#pragma once

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

namespace io {

vtkSmartPointer<vtkPolyData> triangulated(vtkPolyData &mesh);

// The same cells, in a vtkUnstructuredGrid.
vtkSmartPointer<vtkPointSet> as_grid(vtkPolyData &mesh);

} // namespace io
