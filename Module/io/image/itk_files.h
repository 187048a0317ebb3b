// Volumes that ITK's readers serve, through ImageIOBase, which needs no reader for each pixel type.
// Each function adds what its reader leaves out: a check of the file's length, and its units.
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
ImageFile open_vtk(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_mgh(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_gipl(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_minc(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_mrc(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_hdf5(const Opening &opening, itk::ImageIOBase &io);
ImageFile open_bio_rad(const Opening &opening, itk::ImageIOBase &io);

// Refuses a file that starts as HDF5 does, and cannot be opened.
void check_if_hdf5(const std::string &path);

// The other file in which a MetaImage header says that its voxels are.
std::vector<std::string> meta_data_files(const std::string &path);

} // namespace io
