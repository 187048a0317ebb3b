// What cannot be read is refused by a runtime_error that names no file. `scan` may be null.
#pragma once

#include "io/dicom/dicom_stream.h"
#include "io/image/images.h"

namespace io {

// `content` is the stream's, up to its pixels.
Image read_segmentation(itk::HauberkContext &context, DicomStream &stream,
                        const DicomContent &content, const Image *scan,
                        std::vector<std::string> &remarks);

Image read_structures(itk::HauberkContext &context, const gdcm::DataSet &set, const Image *scan,
                      std::vector<std::string> &remarks);

} // namespace io
