#include "itkCarriedMesh.h"

#include "itkCarriedCells.h"

#include <vtkCellData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkUnstructuredGrid.h>

#include <algorithm>
#include <limits>

namespace itk {

void HauberkDeviceMesh::Initialize() {
  Superclass::Initialize();
  m_Buffers = {};
  m_Points = m_Normals = m_Triangles = nullptr;
}

void HauberkDeviceMesh::PrintSelf(std::ostream &os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "Points: " << m_Buffers.point_count << '\n';
  os << indent << "Triangles: " << m_Buffers.triangle_count << '\n';
  os << indent << "Memory: " << (m_Buffers.memory == HB_MEMORY_HOST ? "host" : "device") << '\n';
}

namespace hauberk {
namespace {

bool HasFaces(vtkPointSet &mesh) {
  for (vtkIdType cell = 0; cell < mesh.GetNumberOfCells(); ++cell) {
    const int type = mesh.GetCellType(cell);
    if (type >= VTK_TRIANGLE && type <= VTK_QUAD) {
      return true;
    }
  }
  return false;
}

vtkSmartPointer<vtkFloatArray> MakeVectors(const char *name, int64_t count) {
  auto vectors = vtkSmartPointer<vtkFloatArray>::New();
  vectors->SetName(name);
  vectors->SetNumberOfComponents(3);
  if (!vectors->SetNumberOfValues(3 * count)) {
    throw HauberkError(HB_ERROR_MEMORY, "out of memory for the mesh");
  }
  return vectors;
}

} // namespace

CarriedMesh::CarriedMesh(TissueBody &body, vtkPointSet &rest)
    : m_Body(body), m_Whole(vtkSmartPointer<vtkPointSet>::Take(rest.NewInstance())),
      m_Kept(m_Whole) {
  if (vtkPolyData::SafeDownCast(&rest) == nullptr &&
      vtkUnstructuredGrid::SafeDownCast(&rest) == nullptr) {
    throw HauberkError(HB_ERROR_ARGUMENT,
                       "a carried mesh is a vtkPolyData or a vtkUnstructuredGrid");
  }
  if (rest.GetNumberOfPoints() > std::numeric_limits<int32_t>::max()) {
    throw HauberkError(HB_ERROR_DATA, "a carried mesh has fewer than 2^31 points");
  }
  m_Whole->ShallowCopy(&rest);
  m_Whole->GetCellData()->SetNormals(nullptr); // they would not turn
  m_Rest.index_type = HB_INT32;
  m_Rest.memory = body.GetMemory();
  m_Rest.point_count = rest.GetNumberOfPoints();
  if (m_Rest.point_count > 0) {
    m_RestVectors = body.AllocateNear(6 * sizeof(float) * static_cast<size_t>(m_Rest.point_count),
                                      m_Rest.memory);
    m_Rest.points = static_cast<float *>(m_RestVectors.get());
    UploadVectors(m_Rest.points, *rest.GetPoints()->GetData());
    if (vtkDataArray *normals = rest.GetPointData()->GetNormals()) {
      SetRestNormals(*normals);
    }
  }
}

CarriedMesh::~CarriedMesh() = default;

void CarriedMesh::Upload(void *block, const void *values, size_t bytes) const {
  HauberkCall quiet(m_Body.GetContext());
  quiet.Check(hb_copy(quiet.Get(), block, m_Rest.memory, values, HB_MEMORY_HOST, bytes));
}

void CarriedMesh::UploadVectors(float *block, vtkDataArray &vectors) const {
  if (vectors.GetNumberOfValues() != 3 * m_Rest.point_count) {
    throw HauberkError(HB_ERROR_DATA, "the mesh has normals, but not one for each point");
  }
  vtkNew<vtkFloatArray> floats;
  floats->DeepCopy(&vectors);
  Upload(block, floats->GetPointer(0),
         static_cast<size_t>(floats->GetNumberOfValues()) * sizeof(float));
}

void CarriedMesh::SetRestNormals(vtkDataArray &normals) {
  float *block = m_Rest.points + 3 * m_Rest.point_count;
  UploadVectors(block, normals);
  m_Rest.normals = block;
}

void CarriedMesh::Tear(HauberkCall &call) {
  auto [triangles, starts] = TrianglesToTear(*m_Whole);
  if (triangles.empty()) {
    return;
  }
  vtkNew<vtkFloatArray> points;
  points->DeepCopy(m_Whole->GetPoints()->GetData());
  hb_mesh kept{points->GetPointer(0),
               nullptr,
               triangles.data(),
               HB_INT32,
               HB_MEMORY_HOST,
               m_Rest.point_count,
               static_cast<int64_t>(starts.back())};
  const auto normals = MakeVectors(nullptr, kept.point_count);
  normals->Fill(0); // lines alone have no sides
  vtkSmartPointer<vtkDataArray> given = m_Whole->GetPointData()->GetNormals();
  if (given == nullptr) {
    given = BoundaryNormals(*m_Whole);
  }
  if (given != nullptr) {
    normals->DeepCopy(given);
  }
  kept.normals = normals->GetPointer(0);
  hb_mesh rest = kept;
  if (given == nullptr && HasFaces(*m_Whole)) {
    rest.normals = nullptr;
  }
  std::vector<uint8_t> torn(starts.back());
  call.Check(hb_body_drop_torn(m_Body.Get(), &rest, &kept, torn.data()));
  SetRestNormals(*normals);
  m_Torn.resize(starts.size() - 1);
  for (size_t cell = 0; cell < m_Torn.size(); ++cell) {
    m_Torn[cell] = std::count(torn.data() + starts[cell], torn.data() + starts[cell + 1], 1) > 0;
  }
  m_Kept = WithoutTornCells(*m_Whole, m_Torn);
}

void CarriedMesh::FollowSurgery(HauberkCall &call) {
  const uint64_t surgery = hb_body_surgery(m_Body.Get());
  if (m_Surgery == surgery) {
    return;
  }
  m_Points = nullptr;
  m_Triangles = nullptr;
  m_Kept = m_Whole;
  m_Torn.clear();
  if (m_Whole->GetPointData()->GetNormals() == nullptr) {
    m_Rest.normals = nullptr;
  }
  if (surgery != 0) {
    Tear(call);
  }
  m_Surgery = surgery;
}

void CarriedMesh::Update(HauberkCall &call, vtkPointSet &moved) {
  if (moved.GetDataObjectType() != m_Whole->GetDataObjectType()) {
    throw HauberkError(HB_ERROR_ARGUMENT, "a mesh is carried into one of its own class");
  }
  FollowSurgery(call);
  if (moved.GetPoints() == nullptr || moved.GetPoints()->GetData() != m_Points.Get()) {
    vtkDataArray *normals = m_Whole->GetPointData()->GetNormals();
    m_Normals = normals != nullptr ? MakeVectors(normals->GetName(), m_Rest.point_count) : nullptr;
    m_Points = MakeVectors("Points", m_Rest.point_count);
    vtkNew<vtkPoints> points;
    points->SetData(m_Points);
    moved.ShallowCopy(m_Kept);
    moved.SetPoints(points);
    moved.GetPointData()->SetNormals(m_Normals);
  }
  hb_mesh view = m_Rest;
  view.memory = HB_MEMORY_HOST;
  view.points = m_Points->GetPointer(0);
  view.normals = m_Normals ? m_Normals->GetPointer(0) : nullptr;
  call.Check(hb_body_carry(m_Body.Get(), &m_Rest, &view));
  if (m_Normals) {
    m_Normals->Modified();
  }
  moved.GetPoints()->Modified();
  moved.Modified();
}

void CarriedMesh::Update(HauberkCall &call, HauberkDeviceMesh &moved) {
  if (vtkPolyData::SafeDownCast(m_Whole) == nullptr) {
    throw HauberkError(HB_ERROR_ARGUMENT, "only a vtkPolyData is carried on the device");
  }
  FollowSurgery(call);
  if (!m_Triangles || moved.m_Triangles != m_Triangles) {
    moved.Initialize();
    const std::vector<int32_t> triangles = SurfaceOf(*vtkPolyData::SafeDownCast(m_Kept));
    const bool normals = m_Whole->GetPointData()->GetNormals() != nullptr;
    const size_t bytes = 3 * sizeof(float) * static_cast<size_t>(m_Rest.point_count);
    moved.m_Points = m_Body.GetContext()->Allocate(m_Rest.memory, bytes);
    moved.m_Normals = normals ? m_Body.GetContext()->Allocate(m_Rest.memory, bytes) : nullptr;
    const size_t triangle_bytes = triangles.size() * sizeof(int32_t);
    m_Triangles = m_Body.GetContext()->Allocate(m_Rest.memory, triangle_bytes);
    Upload(m_Triangles.get(), triangles.data(), triangle_bytes);
    moved.m_Triangles = m_Triangles;
    moved.m_Buffers = m_Rest;
    moved.m_Buffers.points = static_cast<float *>(moved.m_Points.get());
    moved.m_Buffers.normals = static_cast<float *>(moved.m_Normals.get());
    moved.m_Buffers.triangles = m_Triangles.get();
    moved.m_Buffers.triangle_count = static_cast<int64_t>(triangles.size() / 3);
  }
  call.Check(hb_body_carry(m_Body.Get(), &m_Rest, &moved.m_Buffers));
}

} // namespace hauberk
} // namespace itk
