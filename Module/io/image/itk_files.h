// Volumes that ITK's readers serve, through ImageIOBase, which needs no reader for each pixel type.
#pragma once

#include "image_file.h"

#include "itkImageIOBase.h"

namespace io {

// Reads the header, and takes the reader's word for all in it.
ImageFile open_as_read(const Opening &opening, itk::ImageIOBase &io);

// All of the file's values, with `file`'s grid and count.
Image load_all(itk::HauberkContext &context, itk::ImageIOBase &io, const ImageFile &file);

// How many the header claims.
double bytes_of(const itk::ImageIOBase &io);

// For a file whose reader makes a spacing up.
void forget_spacing(ImageFile &file);

ImageFile open_meta(const Opening &opening, itk::ImageIOBase &io);

// The other file in which a MetaImage header says that its voxels are.
std::vector<std::string> meta_data_files(const std::string &path);

} // namespace io
