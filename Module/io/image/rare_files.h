// The rarer volumes that ITK's readers serve. Each function adds what its reader leaves out: a
// check of the file's length, and its units.
#pragma once

#include "image_file.h"

#include "itkImageIOBase.h"

namespace io {

ImageFile open_vtk(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_mgh(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_gipl(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_minc(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_mrc(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_hdf5(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_bio_rad(const Opening &opening, itk::ImageIOBase &io);

// Refuses a file that starts as HDF5 does, and cannot be opened.
void check_if_hdf5(const std::string &path);

} // namespace io
