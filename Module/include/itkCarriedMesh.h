#ifndef itkCarriedMesh_h
#define itkCarriedMesh_h

#include "itkHauberkDeviceMesh.h"
#include "itkTissueBody.h"

#include <vtkFloatArray.h>
#include <vtkPolyData.h>

namespace itk::hauberk {

/** \class CarriedMesh
 * \brief A mesh that follows a body. It is copied to the body's device once, and its cells are
 * looked at again only after surgery, which drops those that span a cut or touch carved tissue.
 * \ingroup Hauberk */
class Hauberk_EXPORT CarriedMesh {
public:
  ITK_DISALLOW_COPY_AND_MOVE(CarriedMesh);

  /** The body must outlive this. `rest` is a vtkPolyData, or a vtkUnstructuredGrid of any cells. */
  CarriedMesh(TissueBody &body, vtkPointSet &rest);
  ~CarriedMesh();

  /** Gives `moved`, of the same class, the rest shape's cells and arrays, with points and normals
   * that follow the tissue. Those two are written over where `moved` has them from the last call.
   */
  void Update(HauberkCall &call, vtkPointSet &moved);
  void Update(HauberkCall &call, HauberkDeviceMesh &moved);

  /** For each cell of the rest shape, 1 if the last update left it out. Empty before surgery. */
  const std::vector<uint8_t> &GetTornCells() const { return m_Torn; }

private:
  void Upload(void *block, const void *values, size_t bytes) const;
  void UploadVectors(float *block, vtkDataArray &vectors) const;
  void SetRestNormals(vtkDataArray &normals);
  void Tear(HauberkCall &call);
  void FollowSurgery(HauberkCall &call);

  TissueBody &m_Body;
  vtkSmartPointer<vtkPointSet> m_Whole;
  vtkSmartPointer<vtkPointSet> m_Kept; // the same without its torn cells
  std::vector<uint8_t> m_Torn;
  uint64_t m_Surgery{0};

  hb_mesh m_Rest{};                    // with no triangles
  std::shared_ptr<void> m_RestVectors; // its points, then room for its normals

  // What the last results were given, by which they are known again.
  vtkSmartPointer<vtkFloatArray> m_Points;
  vtkSmartPointer<vtkFloatArray> m_Normals;
  std::shared_ptr<void> m_Triangles;
};

/** How many solid cells of `moved` have a part that is the other way out than on `rest`'s points.
 */
Hauberk_EXPORT int64_t CountInvertedCells(vtkPoints &rest, vtkPointSet &moved);

} // namespace itk::hauberk

#endif
