#ifndef itkPolyDataObject_h
#define itkPolyDataObject_h

#include "itkDataObject.h"
#include "itkHauberkContext.h"

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

#include <vector>

class vtkAlgorithmOutput;
class vtkTrivialProducer;

namespace itk {

/** \class PolyDataObject
 * \brief One lasting vtkPolyData, as a step in an ITK pipeline.
 *
 * Each update fills the same vtkPolyData.
 * After changing the vtkPolyData yourself, call Modified().
 * \ingroup Hauberk */
class Hauberk_EXPORT PolyDataObject : public DataObject {
public:
  ITK_DISALLOW_COPY_AND_MOVE(PolyDataObject);
  using Self = PolyDataObject;
  using Superclass = DataObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "PolyDataObject"; }

  vtkPolyData *GetPolyData() const { return m_PolyData; }

  /** For a VTK filter's SetInputConnection(). It follows this object, but does not update it. */
  vtkAlgorithmOutput *GetOutputPort() const;

  void Initialize() override;
  void Graft(const DataObject *data) override;

protected:
  PolyDataObject();
  ~PolyDataObject() override;
  void PrintSelf(std::ostream &os, Indent indent) const override;

private:
  vtkSmartPointer<vtkPolyData> m_PolyData;
  vtkSmartPointer<vtkTrivialProducer> m_Producer;
};

namespace hauberk {

/** \class SurfaceMaker
 * \brief The steps from a volume to a vtkPolyData, whose arrays the kernels write straight into.
 * \ingroup Hauberk */
class Hauberk_EXPORT SurfaceMaker {
public:
  /** Counts the surface. The voxels must stay unchanged until Write(), which comes next, once. */
  SurfaceMaker(HauberkCall &call, const hb_volume &volume, const hb_surface_options &options);
  void Write(HauberkCall &call, const hb_finish_options &finish, bool normals);
  void Decimate(HauberkCall &call, const hb_decimate_options &options);

  /** Replaces the contents of `polyData`. Labels go into the cell scalars `Label`. */
  void Deliver(vtkPolyData &polyData);

  /** After Deliver(), a view of that vtkPolyData's arrays. */
  const hb_mesh &GetMesh() const { return m_Mesh; }
  const std::vector<hb_part> &GetParts() const { return m_Parts; }

private:
  std::unique_ptr<hb_surface, void (*)(hb_surface *)> m_Surface{nullptr, hb_surface_destroy};
  bool m_ByLabel;
  hb_mesh m_Mesh{};
  std::vector<hb_part> m_Parts;
  vtkSmartPointer<vtkPolyData> m_Result; // apart, so that a failure leaves no half-written mesh
};

/** One part of a mesh in host memory. */
struct MeshPart {
  hb_mesh mesh;
  hb_part part;
};

/** Replaces the contents of `polyData` with copies of the parts, and the cell scalars `Label`. */
Hauberk_EXPORT void JoinLabels(const std::vector<MeshPart> &parts, vtkPolyData &polyData);

/** Makes `polyData` a view of a mesh in host memory, which must outlive it. */
Hauberk_EXPORT void ViewMesh(const hb_mesh &mesh, vtkPolyData &polyData);

} // namespace hauberk
} // namespace itk

#endif
