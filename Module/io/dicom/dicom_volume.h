// Makes one phase of a series into a volume, by the rules of hauberk/slices.h.
#pragma once

#include "dicom_series.h"
#include "io/image/images.h"

namespace io {

Image read_series(itk::HauberkContext &context, int threads, const std::string &path,
                  const Shelf &shelf, Series series, const Reading &reading,
                  std::vector<std::string> &remarks);

} // namespace io
