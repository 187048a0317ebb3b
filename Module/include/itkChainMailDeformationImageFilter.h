#ifndef itkChainMailDeformationImageFilter_h
#define itkChainMailDeformationImageFilter_h

#include "itkChainMailControls.h"
#include "itkTissueDeformationImageFilter.h"

namespace itk {

/** \class ChainMailDeformationImageFilter
 * \brief Pulls, presses and cuts the tissue of a 3D scan, with 3D ChainMail.
 *
 * TissueDeformationImageFilter has its inputs and outputs, and hauberk::ChainMailControls and its
 * base have its settings and actions.
 * \ingroup Hauberk */
template <typename TInputImage, typename TOutputImage = TInputImage,
          typename TLabelImage = Image<unsigned char, 3>>
class ITK_TEMPLATE_EXPORT ChainMailDeformationImageFilter
    : public TissueDeformationImageFilter<TInputImage, TOutputImage, TLabelImage,
                                          hauberk::ChainMailControls> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(ChainMailDeformationImageFilter);
  using Self = ChainMailDeformationImageFilter;
  using Superclass = TissueDeformationImageFilter<TInputImage, TOutputImage, TLabelImage,
                                                  hauberk::ChainMailControls>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "ChainMailDeformationImageFilter"; }

protected:
  ChainMailDeformationImageFilter() = default;
  ~ChainMailDeformationImageFilter() override = default;
};

} // namespace itk

#endif
