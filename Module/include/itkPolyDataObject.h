#ifndef itkPolyDataObject_h
#define itkPolyDataObject_h

#include "itkDataObject.h"
#include "itkHauberkContext.h"

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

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
  itkTypeMacro(PolyDataObject, DataObject);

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

/** Replaces the contents of `polyData` with the volume's surface, which the kernels write straight
 * into VTK's arrays. Returns a view of those arrays. */
Hauberk_EXPORT hb_mesh ExtractSurface(HauberkCall &call, const hb_volume &volume,
                                      const hb_surface_options &options, bool normals,
                                      vtkPolyData &polyData);

/** Makes `polyData` a view of a mesh in host memory, which must outlive it. */
Hauberk_EXPORT void ViewMesh(const hb_mesh &mesh, vtkPolyData &polyData);

} // namespace hauberk
} // namespace itk

#endif
