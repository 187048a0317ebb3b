#include "vtk_filters.h"

#include <vtkAppendFilter.h>
#include <vtkNew.h>
#include <vtkTriangleFilter.h>
#include <vtkUnstructuredGrid.h>

namespace io {

vtkSmartPointer<vtkPolyData> triangulated(vtkPolyData &mesh) {
  vtkNew<vtkTriangleFilter> filter;
  filter->SetInputData(&mesh);
  filter->Update();
  return filter->GetOutput();
}

vtkSmartPointer<vtkPointSet> as_grid(vtkPolyData &mesh) {
  vtkNew<vtkAppendFilter> filter;
  filter->AddInputData(&mesh);
  filter->Update();
  return filter->GetOutput();
}

} // namespace io
