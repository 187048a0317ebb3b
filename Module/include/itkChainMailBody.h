#ifndef itkChainMailBody_h
#define itkChainMailBody_h

#include "itkHauberkContext.h"

#include <vector>

class vtkPolyData;

namespace itk {

template <typename TParametersValueType, unsigned int VDimension> class DisplacementFieldTransform;

/** \class ChainMailBody
 * \brief Tissue and its present displacement: all of ChainMailDeformationImageFilter that does not
 * depend on the image types.
 *
 * Every method takes a call on the context that the body was made with.
 * \ingroup Hauberk */
class Hauberk_EXPORT ChainMailBody {
public:
  ITK_DISALLOW_COPY_AND_MOVE(ChainMailBody);
  using TransformType = DisplacementFieldTransform<double, 3>;
  using Materials = std::shared_ptr<const hb_materials>;

  static Materials PresetMaterials(HauberkCall &call, const std::string &name);
  static Materials ParseMaterials(HauberkCall &call, const std::string &json);

  /** A body at rest. */
  ChainMailBody(HauberkCall &call, const hb_volume &scan, const hb_body_options &options);
  ~ChainMailBody();

  HauberkContext *GetContext() const { return m_Context; }

  /** For the C interface. */
  hb_body *Get() const { return m_Body; }

  hb_deform_report Deform(HauberkCall &call, const std::vector<hb_pull> &pulls, int sweeps);

  /** Deforms `image` into `deformed`, with the background that suits it where tissue has left. */
  void Resample(HauberkCall &call, const hb_volume &image, hb_interpolation interpolation,
                const hb_volume &deformed);

  /** Gives `moved` the cells and arrays of `rest`, with points and normals that follow the tissue.
   */
  void Carry(HauberkCall &call, vtkPolyData &rest, vtkPolyData &moved);

  /** From deformed to rest, as ResampleImageFilter expects. */
  SmartPointer<TransformType> MakeTransform(HauberkCall &call);

private:
  HauberkContext::Pointer m_Context;
  hb_body *m_Body{};
};

} // namespace itk

#endif
