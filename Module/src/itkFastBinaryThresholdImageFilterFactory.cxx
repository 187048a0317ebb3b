#include "itkFastBinaryThresholdImageFilterFactory.h"

#include "itkVersion.h"

namespace itk {
namespace {

using Factory = FastBinaryThresholdImageFilterFactory;

template <typename... TPixels> void RegisterPixels() {
  (Factory::RegisterPair<Image<TPixels, 2>, Image<unsigned char, 2>>(), ...);
  (Factory::RegisterPair<Image<TPixels, 3>, Image<unsigned char, 3>>(), ...);
  (Factory::RegisterPair<Image<TPixels, 3>, Image<TPixels, 3>>(), ...);
}

} // namespace

const char *Factory::GetITKSourceVersion() const { return ITK_SOURCE_VERSION; }

const char *Factory::GetDescription() const { return "Hauberk's binary threshold"; }

void Factory::RegisterOneFactory() {
  RegisterPixels<unsigned char, short, unsigned short, int, float, double>();
}

void Factory::UnRegisterOneFactory() {
  if (Self *factory = FindRegistered()) {
    UnRegisterFactory(factory);
  }
}

Factory *Factory::FindRegistered() {
  for (ObjectFactoryBase *registered : GetRegisteredFactories()) {
    if (auto *factory = dynamic_cast<Self *>(registered)) {
      return factory;
    }
  }
  return nullptr;
}

void Factory::Override(const char *stock, const char *fast, CreateObjectFunctionBase *create) {
  Pointer factory = FindRegistered();
  if (!factory) {
    factory = New();
    RegisterFactory(factory);
  }
  if (!factory->GetEnableFlag(stock, fast)) {
    factory->RegisterOverride(stock, fast, factory->GetDescription(), true, create);
  }
}

} // namespace itk
