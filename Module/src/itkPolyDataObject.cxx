#include "itkPolyDataObject.h"

#include <vtkCellArray.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkTrivialProducer.h>
#include <vtkTypeInt32Array.h>
#include <vtkTypeInt64Array.h>

#include <algorithm>
#include <limits>

namespace itk {

PolyDataObject::PolyDataObject()
    : m_PolyData(vtkSmartPointer<vtkPolyData>::New()),
      m_Producer(vtkSmartPointer<vtkTrivialProducer>::New()) {
  m_Producer->SetOutput(m_PolyData);
}

PolyDataObject::~PolyDataObject() = default;

vtkAlgorithmOutput *PolyDataObject::GetOutputPort() const { return m_Producer->GetOutputPort(); }

void PolyDataObject::Initialize() {
  Superclass::Initialize();
  m_PolyData->Initialize();
}

void PolyDataObject::Graft(const DataObject *data) {
  const auto *other = dynamic_cast<const Self *>(data);
  if (other == nullptr) {
    itkExceptionMacro(<< "Only a PolyDataObject can be grafted.");
  }
  m_PolyData->ShallowCopy(other->m_PolyData);
}

void PolyDataObject::PrintSelf(std::ostream &os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "Points: " << m_PolyData->GetNumberOfPoints() << '\n';
  os << indent << "Polygons: " << m_PolyData->GetNumberOfPolys() << '\n';
}

namespace hauberk {
namespace {

// An array over `values`; when they are null, a new array that they then point into.
template <typename TArray, typename TPointer>
vtkSmartPointer<TArray> MakeArray(TPointer *&values, int components, int64_t tuples) {
  auto array = vtkSmartPointer<TArray>::New();
  array->SetNumberOfComponents(components);
  if (values != nullptr) {
    array->SetArray(static_cast<typename TArray::ValueType *>(values), components * tuples, 1);
  } else if (array->SetNumberOfValues(components * tuples)) {
    values = array->GetPointer(0);
  } else {
    throw HauberkError(HB_ERROR_MEMORY, "out of memory for the mesh");
  }
  return array;
}

// Puts the mesh's buffers into `polyData`, and allocates those that are null.
void Assemble(hb_mesh &mesh, bool normals, vtkPolyData &polyData) {
  polyData.Initialize();
  vtkNew<vtkPoints> points;
  points->SetData(MakeArray<vtkFloatArray>(mesh.points, 3, mesh.point_count));
  polyData.SetPoints(points);
  if (normals) {
    const auto array = MakeArray<vtkFloatArray>(mesh.normals, 3, mesh.point_count);
    array->SetName("Normals");
    polyData.GetPointData()->SetNormals(array);
  }
  vtkNew<vtkCellArray> triangles;
  const int64_t corners = 3 * mesh.triangle_count;
  if (corners > 0 && mesh.index_type == HB_INT32) {
    triangles->SetData(3, MakeArray<vtkTypeInt32Array>(mesh.triangles, 1, corners));
  } else if (corners > 0) {
    triangles->SetData(3, MakeArray<vtkTypeInt64Array>(mesh.triangles, 1, corners));
  }
  polyData.SetPolys(triangles);
}

} // namespace

hb_mesh ExtractSurface(HauberkCall &call, const hb_volume &volume,
                       const hb_surface_options &options, bool normals, vtkPolyData &polyData) {
  hb_surface *counted = nullptr;
  call.SetStage(0, 0.5);
  const hb_status status = hb_surface_count(call.Get(), &volume, &options, &counted);
  const std::unique_ptr<hb_surface, void (*)(hb_surface *)> surface(counted, hb_surface_destroy);
  call.Check(status);

  hb_mesh mesh{};
  mesh.memory = HB_MEMORY_HOST;
  mesh.point_count = hb_surface_points(counted);
  mesh.triangle_count = hb_surface_triangles(counted);
  // VTK's offsets into the corners have the corners' own type.
  const int64_t largest = std::max(mesh.point_count, 3 * mesh.triangle_count);
  mesh.index_type = largest <= std::numeric_limits<int32_t>::max() ? HB_INT32 : HB_INT64;

  vtkNew<vtkPolyData> result; // apart, so that a failure leaves no half-written mesh
  Assemble(mesh, normals, *result);
  call.SetStage(0.5, 1);
  call.Check(hb_surface_write(counted, &mesh));
  polyData.ShallowCopy(result);
  return mesh;
}

void ViewMesh(const hb_mesh &mesh, vtkPolyData &polyData) {
  hb_mesh view = mesh;
  Assemble(view, mesh.normals != nullptr, polyData);
}

} // namespace hauberk
} // namespace itk
