// The settings that make a mask or a surface fit to print, for the filters that have them.
#ifndef itkHauberkMending_h
#define itkHauberkMending_h

#include "itkHauberkVolume.h"

namespace itk::hauberk {

/** \class Mending
 * \brief A filter's base, with the steps that confine, close, clean and thicken what is inside.
 * \ingroup Hauberk */
template <typename TBase> class ITK_TEMPLATE_EXPORT Mending : public TBase {
public:
  using MaskImageType = Image<unsigned char, 3>;

  /** Whether all but the patient, such as the table, is left out. Default: off. */
  itkSetMacro(WithinBody, bool);
  itkGetConstMacro(WithinBody, bool);
  itkBooleanMacro(WithinBody);

  /** Optional, and on any grid. What lies where it is 0 is left out. */
  itkSetInputMacro(WithinMask, MaskImageType);
  itkGetInputMacro(WithinMask, MaskImageType);

  /** Gaps of up to so many mm are bridged. Default: 0. */
  itkSetMacro(ClosedGap, double);
  itkGetConstMacro(ClosedGap, double);

  /** Connected pieces of fewer millilitres are dropped. Default: 0. */
  itkSetMacro(LeastVolume, double);
  itkGetConstMacro(LeastVolume, double);

  /** Thinner walls and rods are thickened to so many mm. Default: 0. */
  itkSetMacro(LeastWall, double);
  itkGetConstMacro(LeastWall, double);

protected:
  Mending() { this->AddOptionalInputName("WithinMask"); }

  /** The options last until the next call. */
  template <typename TOptions> void PutMending(TOptions &options) {
    if (const MaskImageType *mask = GetWithinMask()) {
      m_Within = VolumeOf(*mask);
      options.within = &m_Within;
    }
    options.within_body = m_WithinBody;
    options.close_mm = m_ClosedGap;
    options.min_ml = m_LeastVolume;
    options.thicken_mm = m_LeastWall;
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    TBase::PrintSelf(os, indent);
    os << indent << "WithinBody: " << (m_WithinBody ? "On" : "Off") << '\n';
    os << indent << "ClosedGap: " << m_ClosedGap << '\n';
    os << indent << "LeastVolume: " << m_LeastVolume << '\n';
    os << indent << "LeastWall: " << m_LeastWall << '\n';
  }

private:
  bool m_WithinBody{false};
  double m_ClosedGap{0};
  double m_LeastVolume{0};
  double m_LeastWall{0};
  hb_volume m_Within{};
};

} // namespace itk::hauberk

#endif
