#ifndef itkScanMaskImageFilter_h
#define itkScanMaskImageFilter_h

#include "itkHauberkMending.h"
#include "itkHauberkPipeline.h"
#include "itkImageToImageFilter.h"

namespace itk {

/** \class ScanMaskImageFilter
 * \brief A mask of 1 and 0 from a 3D scan: of a range of values, or of the patient.
 *
 * The mask is then confined, closed, filled, rid of small pieces and thickened, in that order; none
 * of these happens by default. The input may be an Image or a HauberkDeviceImage.
 * \ingroup Hauberk */
template <typename TInputImage>
class ITK_TEMPLATE_EXPORT ScanMaskImageFilter
    : public hauberk::Mending<ImageToImageFilter<TInputImage, Image<unsigned char, 3>>> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(ScanMaskImageFilter);
  using Self = ScanMaskImageFilter;
  using Superclass = hauberk::Mending<ImageToImageFilter<TInputImage, Image<unsigned char, 3>>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "ScanMaskImageFilter"; }

  /** The least and greatest value inside. Default: infinite. */
  itkSetMacro(LowerThreshold, double);
  itkGetConstMacro(LowerThreshold, double);
  itkSetMacro(UpperThreshold, double);
  itkGetConstMacro(UpperThreshold, double);

  /** Whether the mask is the patient, in place of the range. Default: off. */
  itkSetMacro(FindBody, bool);
  itkGetConstMacro(FindBody, bool);
  itkBooleanMacro(FindBody);

  /** Whether enclosed cavities are filled. Default: off. */
  itkSetMacro(FillHoles, bool);
  itkGetConstMacro(FillHoles, bool);
  itkBooleanMacro(FillHoles);

  /** The shared context by default. */
  itkHauberkContextMacro();

protected:
  ScanMaskImageFilter() = default;
  ~ScanMaskImageFilter() override = default;

  /** The inputs may lie on different grids, and every step needs them whole. */
  void VerifyInputInformation() const override {}
  void GenerateInputRequestedRegion() override { hauberk::RequestWholeInputs(*this); }
  void EnlargeOutputRequestedRegion(DataObject *output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }

  void GenerateData() override {
    hb_mask_options options = hb_mask_defaults();
    options.lower = m_LowerThreshold;
    options.upper = m_UpperThreshold;
    options.body = m_FindBody;
    options.fill_holes = m_FillHoles;
    this->PutMending(options);
    this->AllocateOutputs();
    const hb_volume scan = hauberk::VolumeOf(*this->GetInput());
    const hb_volume mask = hauberk::VolumeOf(*this->GetOutput());
    HauberkCall call(GetContext(), *this);
    call.Check(hb_make_mask(call.Get(), &scan, &options, &mask, nullptr));
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "LowerThreshold: " << m_LowerThreshold << '\n';
    os << indent << "UpperThreshold: " << m_UpperThreshold << '\n';
    os << indent << "FindBody: " << (m_FindBody ? "On" : "Off") << '\n';
    os << indent << "FillHoles: " << (m_FillHoles ? "On" : "Off") << '\n';
    os << indent << "Context: " << GetContext() << '\n';
  }

private:
  double m_LowerThreshold{hb_mask_defaults().lower};
  double m_UpperThreshold{hb_mask_defaults().upper};
  bool m_FindBody{false};
  bool m_FillHoles{false};
  HauberkContext::Pointer m_Context;
};

} // namespace itk

#endif
