// A segment's colour as DICOM states it: CIELab, in three numbers of 16 bits.
#pragma once

#include "io/image/images.h"

#undef RGB // a macro of Windows, and a variable in this header
#include <gdcmSurfaceHelper.h>

#include <algorithm>
#include <cmath>

namespace io {

// In steps of 1/255, which it nearly always had before it was converted.
inline Colour colour_of_lab(const std::vector<uint16_t> &lab) {
  const std::vector<float> shares =
      gdcm::SurfaceHelper::RecommendedDisplayCIELabToRGB<float, float>(lab, 255.F);
  Colour colour{};
  std::transform(shares.begin(), shares.end(), colour.begin(),
                 [](float share) { return std::round(std::clamp(share, 0.F, 255.F)) / 255.; });
  return colour;
}

inline std::vector<double> lab_of(const Colour &colour) {
  const std::vector<uint16_t> lab = gdcm::SurfaceHelper::RGBToRecommendedDisplayCIELab(
      std::vector<double>(colour.begin(), colour.end()), 1.);
  return {lab.begin(), lab.end()};
}

} // namespace io
