#ifndef itkFastBinaryThresholdImageFilterFactory_h
#define itkFastBinaryThresholdImageFilterFactory_h

#include "itkFastBinaryThresholdImageFilter.h"
#include "itkObjectFactoryBase.h"

namespace itk {

/** \class FastBinaryThresholdImageFilterFactory
 * \brief Makes BinaryThresholdImageFilter::New() give a FastBinaryThresholdImageFilter.
 *
 * ITK overrides each pair of image types apart, and keeps its own filter for any other pair.
 * \ingroup Hauberk */
class Hauberk_EXPORT FastBinaryThresholdImageFilterFactory : public ObjectFactoryBase {
public:
  ITK_DISALLOW_COPY_AND_MOVE(FastBinaryThresholdImageFilterFactory);
  using Self = FastBinaryThresholdImageFilterFactory;
  using Superclass = ObjectFactoryBase;
  using Pointer = SmartPointer<Self>;
  itkFactorylessNewMacro(Self);
  const char *GetNameOfClass() const override { return "FastBinaryThresholdImageFilterFactory"; }

  const char *GetITKSourceVersion() const override;
  const char *GetDescription() const override;

  /** Overrides the filter from unsigned char, short, unsigned short, int, float and double: to
   * unsigned char in 2D and 3D, and to the same type in 3D. */
  static void RegisterOneFactory();

  /** Overrides the filter for one more pair of image types. */
  template <typename TInputImage, typename TOutputImage> static void RegisterPair() {
    using Stock = BinaryThresholdImageFilter<TInputImage, TOutputImage>;
    using Fast = FastBinaryThresholdImageFilter<TInputImage, TOutputImage>;
    Override(typeid(Stock).name(), typeid(Fast).name(), CreateObjectFunction<Fast>::New());
  }

  /** Returns to ITK's own filter for every pair. */
  static void UnRegisterOneFactory();

protected:
  FastBinaryThresholdImageFilterFactory() = default;

private:
  static Self *FindRegistered();
  static void Override(const char *stock, const char *fast, CreateObjectFunctionBase *create);
};

} // namespace itk

#endif
