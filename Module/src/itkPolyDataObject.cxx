#include "itkPolyDataObject.h"

#include "itkEqualCells.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkTrivialProducer.h>
#include <vtkTypeInt32Array.h>
#include <vtkTypeInt64Array.h>
#include <vtkUnsignedIntArray.h>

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
    SetEqualCells(*triangles, 3, MakeArray<vtkTypeInt32Array>(mesh.triangles, 1, corners).Get());
  } else if (corners > 0) {
    SetEqualCells(*triangles, 3, MakeArray<vtkTypeInt64Array>(mesh.triangles, 1, corners).Get());
  }
  polyData.SetPolys(triangles);
}

// A mesh with no buffers yet. VTK's offsets into the corners have the corners' own type.
hb_mesh MeshOfSize(int64_t points, int64_t triangles) {
  const bool narrow = std::max(points, 3 * triangles) <= std::numeric_limits<int32_t>::max();
  return {nullptr,        nullptr, nullptr,  narrow ? HB_INT32 : HB_INT64,
          HB_MEMORY_HOST, points,  triangles};
}

void AddLabels(const std::vector<hb_part> &parts, vtkPolyData &polyData) {
  unsigned int *values = nullptr;
  const auto labels = MakeArray<vtkUnsignedIntArray>(values, 1, polyData.GetNumberOfPolys());
  for (const hb_part &part : parts) {
    values = std::fill_n(values, part.triangle_count, static_cast<unsigned int>(part.label));
  }
  labels->SetName("Label");
  polyData.GetCellData()->SetScalars(labels);
}

template <typename TAction> void WithCorners(const hb_mesh &mesh, TAction action) {
  mesh.index_type == HB_INT32 ? action(static_cast<int32_t *>(mesh.triangles))
                              : action(static_cast<int64_t *>(mesh.triangles));
}

void CopyPart(const MeshPart &from, const hb_mesh &to, int64_t firstPoint, int64_t firstTriangle) {
  const hb_part &part = from.part;
  std::copy_n(from.mesh.points + 3 * part.first_point, 3 * part.point_count,
              to.points + 3 * firstPoint);
  if (to.normals != nullptr) {
    std::copy_n(from.mesh.normals + 3 * part.first_point, 3 * part.point_count,
                to.normals + 3 * firstPoint);
  }
  WithCorners(from.mesh, [&](const auto *source) {
    WithCorners(to, [&](auto *target) {
      for (int64_t corner = 0; corner < 3 * part.triangle_count; ++corner) {
        target[3 * firstTriangle + corner] = static_cast<std::decay_t<decltype(*target)>>(
            source[3 * part.first_triangle + corner] - part.first_point + firstPoint);
      }
    });
  });
}

} // namespace

SurfaceMaker::SurfaceMaker(HauberkCall &call, const hb_volume &volume,
                           const hb_surface_options &options)
    : m_ByLabel(options.by_label), m_Result(vtkSmartPointer<vtkPolyData>::New()) {
  hb_surface *counted = nullptr;
  const hb_status status = hb_surface_count(call.Get(), &volume, &options, &counted);
  m_Surface.reset(counted);
  call.Check(status);
}

void SurfaceMaker::Write(HauberkCall &call, const hb_finish_options &finish, bool normals) {
  const auto surface = std::move(m_Surface);
  m_Mesh = MeshOfSize(hb_surface_points(surface.get()), hb_surface_triangles(surface.get()));
  m_Parts.resize(static_cast<size_t>(hb_surface_part_count(surface.get())));
  Assemble(m_Mesh, normals, *m_Result);
  call.Check(hb_surface_finish(surface.get(), &finish, &m_Mesh, m_Parts.data()));
}

void SurfaceMaker::Decimate(HauberkCall &call, const hb_decimate_options &options) {
  if (m_Mesh.triangle_count > 0) {
    call.Check(hb_mesh_decimate_with(call.Get(), &m_Mesh, m_Parts.data(),
                                     static_cast<int64_t>(m_Parts.size()), &options));
  }
}

void SurfaceMaker::Deliver(vtkPolyData &polyData) {
  if (m_Mesh.point_count < m_Result->GetNumberOfPoints() ||
      m_Mesh.triangle_count < m_Result->GetNumberOfPolys()) {
    const auto smaller = vtkSmartPointer<vtkPolyData>::New();
    hb_mesh mesh = MeshOfSize(m_Mesh.point_count, m_Mesh.triangle_count);
    Assemble(mesh, m_Mesh.normals != nullptr, *smaller);
    CopyPart({m_Mesh, {0, 0, 0, mesh.point_count, 0, mesh.triangle_count}}, mesh, 0, 0);
    m_Mesh = mesh;
    m_Result = smaller;
  }
  if (m_ByLabel) {
    AddLabels(m_Parts, *m_Result);
  }
  polyData.ShallowCopy(m_Result);
}

void JoinLabels(const std::vector<MeshPart> &parts, vtkPolyData &polyData) {
  std::vector<hb_part> joined;
  int64_t points = 0;
  int64_t triangles = 0;
  bool normals = true;
  for (const auto &[mesh, part] : parts) {
    joined.push_back(
        {part.label, part.voxels, points, part.point_count, triangles, part.triangle_count});
    points += part.point_count;
    triangles += part.triangle_count;
    normals = normals && (mesh.normals != nullptr || part.point_count == 0);
  }
  hb_mesh whole = MeshOfSize(points, triangles);
  Assemble(whole, normals, polyData);
  for (size_t number = 0; number < parts.size(); ++number) {
    CopyPart(parts[number], whole, joined[number].first_point, joined[number].first_triangle);
  }
  AddLabels(joined, polyData);
}

void ViewMesh(const hb_mesh &mesh, vtkPolyData &polyData) {
  hb_mesh view = mesh;
  Assemble(view, mesh.normals != nullptr, polyData);
}

} // namespace hauberk
} // namespace itk
