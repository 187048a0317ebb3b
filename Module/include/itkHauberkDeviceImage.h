#ifndef itkHauberkDeviceImage_h
#define itkHauberkDeviceImage_h

#include "itkHauberkContext.h"
#include "itkImage.h"

namespace itk {

/** \class HauberkDeviceImage
 * \brief An image whose pixels are in a CUDA card's memory.
 *
 * Hauberk's filters take it as input or output in place of itk::Image, so that a chain of them
 * uploads once. It is no itk::Image and has no pixel access, so a stock filter that is given one
 * does not compile, where it would otherwise read stale memory.
 * \ingroup Hauberk */
template <typename TPixel, unsigned int VDimension = 3>
class ITK_TEMPLATE_EXPORT HauberkDeviceImage : public ImageBase<VDimension> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(HauberkDeviceImage);
  using Self = HauberkDeviceImage;
  using Superclass = ImageBase<VDimension>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using PixelType = TPixel;
  using HostImageType = Image<TPixel, VDimension>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "HauberkDeviceImage"; }

  /** The context that allocates and copies; the shared one by default. */
  itkHauberkContextMacro();

  /** Takes the geometry of `image`, and a copy of its buffered pixels. */
  void Upload(const HostImageType *image) {
    this->CopyInformation(image);
    this->SetBufferedRegion(image->GetBufferedRegion());
    this->SetRequestedRegion(image->GetBufferedRegion());
    Allocate();
    Copy(m_Pixels.get(), HB_MEMORY_DEVICE, image->GetBufferPointer(), HB_MEMORY_HOST);
    this->Modified();
  }

  /** A new image on the host, with this one's geometry and pixels. */
  typename HostImageType::Pointer Download() const {
    auto image = HostImageType::New();
    image->CopyInformation(this);
    image->SetBufferedRegion(this->GetBufferedRegion());
    image->SetRequestedRegion(this->GetBufferedRegion());
    image->Allocate();
    Copy(image->GetBufferPointer(), HB_MEMORY_HOST, m_Pixels.get(), HB_MEMORY_DEVICE);
    return image;
  }

  /** Uses the caller's device memory for the buffered region. The caller keeps owning it. */
  void SetDevicePointer(TPixel *pixels) {
    m_Pixels = std::shared_ptr<void>(pixels, [](void *) {});
    this->Modified();
  }
  TPixel *GetDevicePointer() const { return static_cast<TPixel *>(m_Pixels.get()); }

  void Allocate(bool initialize = false) override {
    m_Pixels.reset();
    m_Pixels = GetContext()->Allocate(HB_MEMORY_DEVICE, GetBytes());
    if (initialize) {
      const std::vector<char> zeros(GetBytes());
      Copy(m_Pixels.get(), HB_MEMORY_DEVICE, zeros.data(), HB_MEMORY_HOST);
    }
  }

  void Initialize() override {
    Superclass::Initialize();
    m_Pixels.reset();
  }

  /** Shares the pixels of another device image, and takes its geometry. Null is ignored. */
  void Graft(const Superclass *image) override { Graft(static_cast<const DataObject *>(image)); }
  void Graft(const DataObject *data) override {
    if (data == nullptr) {
      return;
    }
    const auto *image = dynamic_cast<const Self *>(data);
    if (image == nullptr) {
      itkExceptionMacro(<< "Only a device image of the same type can be grafted.");
    }
    Superclass::Graft(static_cast<const Superclass *>(image));
    m_Context = image->m_Context;
    m_Pixels = image->m_Pixels;
  }

protected:
  HauberkDeviceImage() = default;
  ~HauberkDeviceImage() override = default;

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "DevicePointer: " << m_Pixels.get() << '\n';
  }

private:
  size_t GetBytes() const { return this->GetBufferedRegion().GetNumberOfPixels() * sizeof(TPixel); }

  void Copy(void *to, hb_memory toMemory, const void *from, hb_memory fromMemory) const {
    HauberkCall call(GetContext());
    call.Check(hb_copy(call.Get(), to, toMemory, from, fromMemory, GetBytes()));
  }

  HauberkContext::Pointer m_Context;
  std::shared_ptr<void> m_Pixels;
};

} // namespace itk

#endif
