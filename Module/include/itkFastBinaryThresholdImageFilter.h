#ifndef itkFastBinaryThresholdImageFilter_h
#define itkFastBinaryThresholdImageFilter_h

#include "itkBinaryThresholdImageFilter.h"
#include "itkHauberkVolume.h"
#include "itkImageAlgorithm.h"
#include "itkSimpleDataObjectDecorator.h"

namespace itk {
namespace hauberk {

/** \class DeviceThresholdBase
 * \brief The settings of BinaryThresholdImageFilter, which cannot itself take a device image.
 * \ingroup Hauberk */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT DeviceThresholdBase
    : public ImageToImageFilter<TInputImage, TOutputImage> {
public:
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using InputPixelType = typename TInputImage::PixelType;
  using OutputPixelType = typename TOutputImage::PixelType;
  using InputPixelObjectType = SimpleDataObjectDecorator<InputPixelType>;

  /** Each bound is a value, or with `Input` after its name, the output of another filter. */
  void SetLowerThreshold(InputPixelType value) { SetValue("LowerThreshold", value); }
  void SetUpperThreshold(InputPixelType value) { SetValue("UpperThreshold", value); }
  void SetLowerThresholdInput(const InputPixelObjectType *bound) {
    SetBound("LowerThreshold", bound);
  }
  void SetUpperThresholdInput(const InputPixelObjectType *bound) {
    SetBound("UpperThreshold", bound);
  }
  const InputPixelObjectType *GetLowerThresholdInput() const { return Bound("LowerThreshold"); }
  const InputPixelObjectType *GetUpperThresholdInput() const { return Bound("UpperThreshold"); }
  InputPixelObjectType *GetLowerThresholdInput() { return Bound("LowerThreshold"); }
  InputPixelObjectType *GetUpperThresholdInput() { return Bound("UpperThreshold"); }
  InputPixelType GetLowerThreshold() const {
    const InputPixelObjectType *bound = GetLowerThresholdInput();
    return bound != nullptr ? bound->Get() : NumericTraits<InputPixelType>::NonpositiveMin();
  }
  InputPixelType GetUpperThreshold() const {
    const InputPixelObjectType *bound = GetUpperThresholdInput();
    return bound != nullptr ? bound->Get() : NumericTraits<InputPixelType>::max();
  }

  itkSetMacro(InsideValue, OutputPixelType);
  itkGetConstMacro(InsideValue, OutputPixelType);
  itkSetMacro(OutsideValue, OutputPixelType);
  itkGetConstMacro(OutsideValue, OutputPixelType);

protected:
  DeviceThresholdBase() {
    SetLowerThreshold(GetLowerThreshold());
    SetUpperThreshold(GetUpperThreshold());
  }

  /** Device images are not streamed. */
  void EnlargeOutputRequestedRegion(DataObject *output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "OutsideValue: " << +m_OutsideValue << '\n';
    os << indent << "InsideValue: " << +m_InsideValue << '\n';
    os << indent << "LowerThreshold: " << +GetLowerThreshold() << '\n';
    os << indent << "UpperThreshold: " << +GetUpperThreshold() << '\n';
  }

private:
  InputPixelObjectType *Bound(const char *name) const {
    return static_cast<InputPixelObjectType *>(
        const_cast<DataObject *>(this->ProcessObject::GetInput(name)));
  }

  void SetBound(const char *name, const InputPixelObjectType *bound) {
    this->ProcessObject::SetInput(name, const_cast<InputPixelObjectType *>(bound));
  }

  /** The present object may be another filter's, so it is replaced rather than written to. */
  void SetValue(const char *name, InputPixelType value) {
    const InputPixelObjectType *present = Bound(name);
    if (present == nullptr || present->GetSource() || present->Get() != value) {
      const auto bound = InputPixelObjectType::New();
      bound->Set(value);
      SetBound(name, bound);
    }
  }

  OutputPixelType m_InsideValue{NumericTraits<OutputPixelType>::max()};
  OutputPixelType m_OutsideValue{};
};

template <typename TInputImage, typename TOutputImage>
using ThresholdBase = std::conditional_t<IsOnDevice<TInputImage> || IsOnDevice<TOutputImage>,
                                         DeviceThresholdBase<TInputImage, TOutputImage>,
                                         BinaryThresholdImageFilter<TInputImage, TOutputImage>>;

} // namespace hauberk

/** \class FastBinaryThresholdImageFilter
 * \brief BinaryThresholdImageFilter, vectorised on the CPU or run on a CUDA card.
 *
 * It has the settings, defaults, errors and results of ITK's filter, from which it derives, in any
 * dimension, streamed or in place. Either image may also be a HauberkDeviceImage. What the kernels
 * do not cover, such as adaptors and bool pixels, is left to ITK's own code.
 *
 * \sa FastBinaryThresholdImageFilterFactory
 * \ingroup Hauberk */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT FastBinaryThresholdImageFilter
    : public hauberk::ThresholdBase<TInputImage, TOutputImage> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(FastBinaryThresholdImageFilter);
  using Self = FastBinaryThresholdImageFilter;
  using Superclass = hauberk::ThresholdBase<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "FastBinaryThresholdImageFilter"; }

  /** The shared context by default. */
  itkHauberkContextMacro();

protected:
  FastBinaryThresholdImageFilter() = default;
  ~FastBinaryThresholdImageFilter() override = default;

  void GenerateData() override {
    if constexpr (!hauberk::IsSupported<TInputImage> || !hauberk::IsSupported<TOutputImage> ||
                  unsigned{TInputImage::ImageDimension} != TOutputImage::ImageDimension) {
      Superclass::GenerateData();
    } else if constexpr (hauberk::IsOnDevice<TInputImage> || hauberk::IsOnDevice<TOutputImage>) {
      hauberk::AllocateOutput(*this->GetOutput(), GetContext());
      Threshold(*this->GetInput());
    } else {
      GenerateOnHost();
    }
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "Context: " << GetContext() << '\n';
  }

private:
  void GenerateOnHost() {
    const auto region = this->GetOutput()->GetRequestedRegion();
    if (region.GetNumberOfPixels() == 0 ||
        !(this->GetLowerThreshold() <= this->GetUpperThreshold())) {
      Superclass::GenerateData(); // ITK's own error for crossed bounds, and its answer to NaN
      return;
    }
    this->AllocateOutputs();
    const TInputImage &input = *this->GetInput();
    const auto span =
        input.ComputeOffset(region.GetUpperIndex()) - input.ComputeOffset(region.GetIndex()) + 1;
    if (static_cast<SizeValueType>(span) == region.GetNumberOfPixels()) {
      Threshold(input);
      return;
    }
    auto packed = Image<typename TInputImage::PixelType, TInputImage::ImageDimension>::New();
    packed->SetRegions(region);
    packed->Allocate();
    ImageAlgorithm::Copy(&input, packed.GetPointer(), region, region);
    Threshold(*packed);
  }

  /** The output's region must be one run of pixels in `input`. */
  template <typename TImage> void Threshold(const TImage &input) {
    const TOutputImage &output = *this->GetOutput();
    const auto &region = output.GetBufferedRegion();
    const hb_grid run = hb_grid_make(static_cast<int64_t>(region.GetNumberOfPixels()), 1, 1);
    const hb_volume from = hauberk::VolumeOf(input, run, input.ComputeOffset(region.GetIndex()));
    const hb_volume to = hauberk::VolumeOf(output, run);
    const auto lower = this->GetLowerThreshold();
    const auto upper = this->GetUpperThreshold();
    const auto inside = this->GetInsideValue();
    const auto outside = this->GetOutsideValue();
    HauberkCall call(GetContext(), *this);
    call.Check(hb_threshold_typed(call.Get(), &from, &lower, &upper, &inside, &outside, &to));
  }

  HauberkContext::Pointer m_Context;
};

} // namespace itk

#endif
