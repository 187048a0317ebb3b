#ifndef itkHauberkDeviceMesh_h
#define itkHauberkDeviceMesh_h

#include "itkDataObject.h"
#include "itkHauberkContext.h"

namespace itk {

namespace hauberk {
class CarriedMesh;
}

/** \class HauberkDeviceMesh
 * \brief Triangles that stay where they were computed, for a renderer or for kernels of your own.
 * \ingroup Hauberk */
class Hauberk_EXPORT HauberkDeviceMesh : public DataObject {
public:
  ITK_DISALLOW_COPY_AND_MOVE(HauberkDeviceMesh);
  using Self = HauberkDeviceMesh;
  using Superclass = DataObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "HauberkDeviceMesh"; }

  /** Points, normals and int32 triangles, to be read only. Their `memory` is the card's, or the
   * host's when the CPU did the work. An update may replace them. */
  const hb_mesh &GetBuffers() const { return m_Buffers; }

  void Initialize() override;

protected:
  HauberkDeviceMesh() = default;
  ~HauberkDeviceMesh() override = default;
  void PrintSelf(std::ostream &os, Indent indent) const override;

private:
  friend class hauberk::CarriedMesh;
  hb_mesh m_Buffers{};
  std::shared_ptr<void> m_Points;
  std::shared_ptr<void> m_Normals;
  std::shared_ptr<void> m_Triangles;
};

} // namespace itk

#endif
