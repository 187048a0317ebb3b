#include "itkHauberkPoints.h"

#include "itkEqualCells.h"

#include <vtkCellArray.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkTypeInt32Array.h>

#include <numeric>

namespace itk::hauberk {
namespace {

template <typename TArray> auto *Allocate(TArray &array, int components, int64_t tuples) {
  array.SetNumberOfComponents(components);
  if (!array.SetNumberOfValues(components * tuples)) {
    throw HauberkError(HB_ERROR_MEMORY, "out of memory for the points");
  }
  return array.GetPointer(0);
}

} // namespace

Coordinates::Coordinates(vtkPolyData &polyData) {
  const int64_t count = polyData.GetNumberOfPoints();
  vtkDataArray *points = count > 0 ? polyData.GetPoints()->GetData() : nullptr;
  if (auto *floats = vtkFloatArray::FastDownCast(points)) {
    m_View = {floats->GetPointer(0), HB_MEMORY_HOST, HB_FLOAT32, count};
  } else if (auto *doubles = vtkDoubleArray::FastDownCast(points)) {
    m_View = {doubles->GetPointer(0), HB_MEMORY_HOST, HB_FLOAT64, count};
  } else {
    m_Copy.resize(static_cast<size_t>(3 * count));
    for (int64_t number = 0; number < count; ++number) {
      polyData.GetPoint(number, &m_Copy[3 * number]);
    }
  }
}

hb_points Coordinates::Get() const {
  const auto count = static_cast<int64_t>(m_Copy.size() / 3);
  return m_View.data != nullptr ? m_View
                                : hb_points{m_Copy.data(), HB_MEMORY_HOST, HB_FLOAT64, count};
}

void AddVertices(vtkPolyData &polyData) {
  const int64_t count = polyData.GetNumberOfPoints();
  vtkNew<vtkCellArray> vertices;
  if (count > 0) {
    vtkNew<vtkTypeInt32Array> numbers;
    auto *first = Allocate(*numbers, 1, count);
    std::iota(first, first + count, 0);
    SetEqualCells(*vertices, 1, numbers.Get());
  }
  polyData.SetVerts(vertices);
}

Flock::Flock(HauberkCall &call, const hb_agents &start, const hb_volume *within,
             const hb_flock_options &options)
    : m_Context(call.GetContext()) {
  const hb_status status = hb_flock_create(call.Get(), &start, within, &options, &m_Flock);
  std::unique_ptr<hb_flock, void (*)(hb_flock *)> made(m_Flock, hb_flock_destroy);
  call.Check(status); // an observer may throw after a success
  m_Flock = made.release();
}

Flock::~Flock() {
  const HauberkCall turn(m_Context);
  hb_flock_destroy(m_Flock);
}

void Flock::Step(HauberkCall &call, int64_t steps) { call.Check(hb_flock_step(m_Flock, steps)); }

void Flock::Deliver(HauberkCall &call, vtkPolyData &polyData) const {
  const int64_t count = hb_flock_count(m_Flock);
  vtkNew<vtkFloatArray> positions;
  vtkNew<vtkFloatArray> velocities;
  const hb_agents agents{Allocate(*positions, 3, count), Allocate(*velocities, 3, count),
                         HB_MEMORY_HOST, count};
  call.Check(hb_flock_read(m_Flock, &agents));

  polyData.Initialize();
  vtkNew<vtkPoints> points;
  points->SetData(positions);
  polyData.SetPoints(points);
  velocities->SetName(VelocityName);
  polyData.GetPointData()->SetVectors(velocities);
  AddVertices(polyData);
}

} // namespace itk::hauberk
