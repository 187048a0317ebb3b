// Pictures as slices of a scan, through ITK's readers. A resolution for screens or for print says
// nothing of the subject, and is not taken for a spacing.
#pragma once

#include "image_file.h"

#include "itkImageIOBase.h"

namespace io {

ImageFile open_png(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_jpeg(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_bmp(const Opening &opening, itk::ImageIOBase &io);

// Its pages are slices, or what ImageJ's or OME's description says.
ImageFile open_tiff(const Opening &opening, itk::ImageIOBase &io);

// Refuses a file that starts as TIFF does, and lacks a page or some of its pixels.
void check_if_tiff(const std::string &path);

} // namespace io
