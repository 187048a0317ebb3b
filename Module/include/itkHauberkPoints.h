// ITK's point sets and VTK's points, seen as the C library's.
#ifndef itkHauberkPoints_h
#define itkHauberkPoints_h

#include "itkPolyDataObject.h"

#include <type_traits>
#include <vector>

namespace itk::hauberk {

/** \class Coordinates
 * \brief x, y and z of each point, with no digit lost.
 * \ingroup Hauberk */
class Hauberk_EXPORT Coordinates {
public:
  /** A view of the points where they are float or double, so they must outlive this. */
  explicit Coordinates(vtkPolyData &polyData);

  /** A copy of a PointSet's or Mesh's points, in the order of their identifiers. */
  template <typename TPointSet, typename = typename TPointSet::PointsContainer>
  explicit Coordinates(const TPointSet &set) {
    static_assert(TPointSet::PointDimension == 3, "This needs points in 3D.");
    if (const auto *points = set.GetPoints()) {
      m_Copy.reserve(3 * points->Size());
      for (auto point = points->Begin(); point != points->End(); ++point) {
        m_Copy.insert(m_Copy.end(), point.Value().Begin(), point.Value().End());
      }
    }
  }

  explicit Coordinates(const PolyDataObject &object) : Coordinates(*object.GetPolyData()) {}

  hb_points Get() const;

private:
  hb_points m_View{};
  std::vector<double> m_Copy;
};

/** Gives each point a vertex cell, without which a viewer draws nothing. */
Hauberk_EXPORT void AddVertices(vtkPolyData &polyData);

/** \class Flock
 * \brief A flock of the C library, which keeps its context alive.
 * \ingroup Hauberk */
class Hauberk_EXPORT Flock {
public:
  ITK_DISALLOW_COPY_AND_MOVE(Flock);

  /** The name of the point array that Deliver() writes. */
  static constexpr const char *VelocityName = "Velocity";

  Flock(HauberkCall &call, const hb_agents &start, const hb_volume *within,
        const hb_flock_options &options);
  ~Flock();

  void Step(HauberkCall &call, int64_t steps);

  /** Replaces the contents of `polyData` with a vertex for each agent, and its velocity. */
  void Deliver(HauberkCall &call, vtkPolyData &polyData) const;

private:
  HauberkContext::Pointer m_Context;
  hb_flock *m_Flock{};
};

} // namespace itk::hauberk

#endif
