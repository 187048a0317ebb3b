#ifndef itkDepthViewSynthesisImageFilter_h
#define itkDepthViewSynthesisImageFilter_h

#include "itkHauberkPipeline.h"
#include "itkHauberkVolume.h"
#include "itkImageToImageFilter.h"
#include "itkRGBAPixel.h"
#include "itkRGBPixel.h"

#include <vector>

namespace itk {

/** \class DepthViewSynthesisImageFilter
 * \brief The pictures that other cameras would take, from a stereo pair with depth.
 *
 * Pixels are unsigned char, or an RGBPixel or RGBAPixel of it, and row 0 is the top. The maps hold
 * a rectified pair's disparities in pixels, or depths once SetCameras() is called; 0 and non-finite
 * values are unknown. The output is a stack with a slice for each view, or a quilt; a 2D output
 * holds a quilt or one view. Any image may be a HauberkDeviceImage, but then a map is of float.
 * \ingroup Hauberk */
template <typename TInputImage, typename TDepthImage = Image<float, 2>,
          typename TOutputImage = Image<typename TInputImage::PixelType, 3>>
class ITK_TEMPLATE_EXPORT DepthViewSynthesisImageFilter
    : public ImageToImageFilter<TInputImage, TOutputImage> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(DepthViewSynthesisImageFilter);
  using Self = DepthViewSynthesisImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using PixelType = typename TInputImage::PixelType;
  using DepthImageType = TDepthImage;
  using PositionListType = std::vector<double>;
  using CameraListType = std::vector<hb_camera>;
  static_assert(std::is_same_v<PixelType, uint8_t> ||
                    std::is_same_v<PixelType, RGBPixel<uint8_t>> ||
                    std::is_same_v<PixelType, RGBAPixel<uint8_t>>,
                "This needs grey, RGB or RGBA pixels of unsigned char.");
  static_assert(std::is_same_v<PixelType, typename TOutputImage::PixelType> &&
                    (TOutputImage::ImageDimension == 2 || TOutputImage::ImageDimension == 3),
                "The output has the pictures' pixels, in 2D or 3D.");
  static_assert(TInputImage::ImageDimension == 2 && TDepthImage::ImageDimension == 2 &&
                    hauberk::IsSupported<TDepthImage>,
                "This needs 2D pictures, and 2D maps of integers, float or double.");
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "DepthViewSynthesisImageFilter"; }

  itkSetInputMacro(LeftImage, TInputImage);
  itkGetInputMacro(LeftImage, TInputImage);
  itkSetInputMacro(RightImage, TInputImage);
  itkGetInputMacro(RightImage, TInputImage);
  itkSetInputMacro(LeftDepth, TDepthImage);
  itkGetInputMacro(LeftDepth, TDepthImage);

  /** Optional; with it, both pictures are warped and blended. */
  itkSetInputMacro(RightDepth, TDepthImage);
  itkGetInputMacro(RightDepth, TDepthImage);

  /** Multiplies both maps' values. Default: 1. */
  itkSetMacro(DepthScale, double);
  itkGetConstMacro(DepthScale, double);

  /** Makes the pair a calibrated one. A camera's pixel (0, 0) is the first of its image's region.
   */
  void SetCameras(const hb_camera &left, const hb_camera &right) {
    m_Cameras = {left, right};
    this->Modified();
  }
  void ClearCameras() {
    m_Cameras.clear();
    this->Modified();
  }
  itkGetConstReferenceMacro(Cameras, CameraListType);

  /** Evenly spaced from the left picture to the right; one, the default, is halfway. The last call
   * of this and the next two setters decides where the views are. */
  void SetNumberOfViews(int count) { Place(count, {}, {}); }
  itkGetConstMacro(NumberOfViews, int);

  /** From 0, the left picture, to 1, the right. */
  void SetPositions(const PositionListType &positions) { Place(CountOf(positions), positions, {}); }
  itkGetConstReferenceMacro(Positions, PositionListType);

  /** For a calibrated pair: any cameras. */
  void SetViewCameras(const CameraListType &cameras) { Place(CountOf(cameras), {}, cameras); }
  itkGetConstReferenceMacro(ViewCameras, CameraListType);

  /** 0, the default, for a stack. Otherwise the output is a quilt of this many columns, with view 0
   * at its bottom left. */
  itkSetMacro(QuiltColumns, int);
  itkGetConstMacro(QuiltColumns, int);

  /** The shared context by default. */
  itkHauberkContextMacro();

protected:
  DepthViewSynthesisImageFilter() {
    this->SetPrimaryInputName("LeftImage");
    this->AddRequiredInputName("RightImage", 1);
    this->AddRequiredInputName("LeftDepth", 2);
    this->AddOptionalInputName("RightDepth", 3);
  }
  ~DepthViewSynthesisImageFilter() override = default;

  /** Only the inputs' sizes matter, and the library checks those. */
  void VerifyInputInformation() const override {}

  /** A view has the left picture's geometry, so that it lies over it. */
  void GenerateOutputInformation() override {
    const hb_stereo stereo = Describe();
    const hb_views_options options = GetOptions();
    int64_t size[3];
    HauberkCall call(GetContext());
    call.Check(hb_views_size(call.Get(), &stereo, &options, size));
    if (TOutputImage::ImageDimension == 2 && size[2] > 1) {
      itkExceptionMacro(<< "A 2D output holds one view or a quilt, and not a stack of " << size[2]
                        << '.');
    }
    const TInputImage &left = *GetLeftImage();
    typename TOutputImage::RegionType region;
    typename TOutputImage::PointType origin;
    typename TOutputImage::SpacingType spacing;
    typename TOutputImage::DirectionType direction;
    direction.SetIdentity();
    for (unsigned int axis = 0; axis < TOutputImage::ImageDimension; ++axis) {
      region.SetSize(axis, static_cast<SizeValueType>(size[axis]));
      region.SetIndex(axis, axis < 2 ? left.GetLargestPossibleRegion().GetIndex(axis) : 0);
      origin[axis] = axis < 2 ? left.GetOrigin()[axis] : 0;
      spacing[axis] = axis < 2 ? left.GetSpacing()[axis] : 1;
      for (unsigned int row = 0; row < 2 && axis < 2; ++row) {
        direction(row, axis) = left.GetDirection()(row, axis);
      }
    }
    TOutputImage &output = *this->GetOutput();
    if (region != output.GetLargestPossibleRegion()) {
      output.SetLargestPossibleRegion(region);
      output.SetRequestedRegion(region); // the last output may have been larger
    }
    output.SetOrigin(origin);
    output.SetSpacing(spacing);
    output.SetDirection(direction);
  }

  /** Any pixel may move to any other, so nothing is streamed. */
  void GenerateInputRequestedRegion() override { hauberk::RequestWholeInputs(*this); }
  void EnlargeOutputRequestedRegion(DataObject *output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }

  void GenerateData() override {
    hb_stereo stereo = Describe();
    stereo.left.data = reinterpret_cast<const uint8_t *>(PixelsOf(*GetLeftImage()));
    stereo.right.data = reinterpret_cast<const uint8_t *>(PixelsOf(*GetRightImage()));
    std::vector<float> copies[2];
    stereo.left_depth.data = FloatsOf(*GetLeftDepth(), copies[0]);
    if (GetRightDepth() != nullptr) {
      stereo.right_depth.data = FloatsOf(*GetRightDepth(), copies[1]);
    }
    const hb_views_options options = GetOptions();
    TOutputImage &output = *this->GetOutput();
    hauberk::AllocateOutput(output, GetContext());
    auto *views = reinterpret_cast<uint8_t *>(const_cast<PixelType *>(PixelsOf(output)));
    HauberkCall call(GetContext(), *this);
    call.Check(hb_synthesise_views(call.Get(), &stereo, &options, views, MemoryOf<TOutputImage>));
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "DepthScale: " << m_DepthScale << '\n';
    os << indent << "Cameras: " << m_Cameras.size() << '\n';
    os << indent << "NumberOfViews: " << m_NumberOfViews << '\n';
    os << indent << "Positions:";
    for (const double position : m_Positions) {
      os << ' ' << position;
    }
    os << '\n';
    os << indent << "ViewCameras: " << m_ViewCameras.size() << '\n';
    os << indent << "QuiltColumns: " << m_QuiltColumns << '\n';
    os << indent << "Context: " << GetContext() << '\n';
  }

private:
  template <typename TImage>
  static constexpr hb_memory MemoryOf =
      hauberk::IsOnDevice<TImage> ? HB_MEMORY_DEVICE : HB_MEMORY_HOST;

  template <typename TList> static int CountOf(const TList &list) {
    return static_cast<int>(std::min<size_t>(list.size(), NumericTraits<int>::max()));
  }

  void Place(int count, const PositionListType &positions, const CameraListType &cameras) {
    if (count != m_NumberOfViews || positions != m_Positions || !cameras.empty() ||
        !m_ViewCameras.empty()) {
      m_NumberOfViews = count;
      m_Positions = positions;
      m_ViewCameras = cameras;
      this->Modified();
    }
  }

  template <typename TImage> const typename TImage::PixelType *PixelsOf(const TImage &image) const {
    if (image.GetBufferedRegion() != image.GetLargestPossibleRegion()) {
      itkExceptionMacro(<< "An input is not wholly in memory.");
    }
    if constexpr (hauberk::IsOnDevice<TImage>) {
      return image.GetDevicePointer();
    } else {
      return image.GetBufferPointer();
    }
  }

  const float *FloatsOf(const TDepthImage &map, std::vector<float> &copy) const {
    const auto *values = PixelsOf(map);
    if constexpr (std::is_same_v<typename TDepthImage::PixelType, float>) {
      return values;
    } else {
      static_assert(!hauberk::IsOnDevice<TDepthImage>, "A map on the device must be of float.");
      copy.assign(values, values + map.GetBufferedRegion().GetNumberOfPixels());
      return copy.data();
    }
  }

  /** The inputs' sizes are known before their pixels are, so the pointers only mark what is set. */
  hb_stereo Describe() const {
    static const uint8_t somePixel = 0;
    static const float someDepth = 0;
    const auto side = [](const ImageBase<2> *image, unsigned int axis) {
      return static_cast<int64_t>(image->GetLargestPossibleRegion().GetSize(axis));
    };
    const auto picture = [&](const TInputImage *image) {
      return hb_picture{&somePixel, MemoryOf<TInputImage>, side(image, 0), side(image, 1),
                        sizeof(PixelType)};
    };
    const auto map = [&](const TDepthImage *image) {
      return image == nullptr
                 ? hb_depth_map{}
                 : hb_depth_map{&someDepth, MemoryOf<TDepthImage>, side(image, 0), side(image, 1)};
    };
    const bool calibrated = !m_Cameras.empty();
    return {picture(GetLeftImage()),
            picture(GetRightImage()),
            map(GetLeftDepth()),
            map(GetRightDepth()),
            calibrated ? &m_Cameras.front() : nullptr,
            calibrated ? &m_Cameras.back() : nullptr};
  }

  hb_views_options GetOptions() const {
    hb_views_options options = hb_views_defaults();
    options.count = m_NumberOfViews;
    options.positions = m_Positions.empty() ? nullptr : m_Positions.data();
    options.cameras = m_ViewCameras.empty() ? nullptr : m_ViewCameras.data();
    options.columns = m_QuiltColumns;
    options.depth_scale = m_DepthScale;
    return options;
  }

  double m_DepthScale{1};
  CameraListType m_Cameras; // none, or the left and the right
  int m_NumberOfViews{1};
  PositionListType m_Positions;
  CameraListType m_ViewCameras;
  int m_QuiltColumns{0};
  HauberkContext::Pointer m_Context;
};

} // namespace itk

#endif
