#include "dicom.h"

#include "dicom_series.h"
#include "io/image/formats.h"
#include "io/image/image_io.h"
#include "io/image/nifti.h"
#include "io/image/stored_voxels.h"
#include "io/paths.h"

#include "itkGDCMImageIO.h"

namespace io {
namespace {

itk::GDCMImageIO::Pointer reader_of(const DicomFile &file) {
  const auto io = itk::GDCMImageIO::New();
  io->SetFileName(file.path);
  io->ReadImageInformation();
  if (values_of(*io) != 1. * file.columns * file.rows * file.frames * io->GetNumberOfComponents()) {
    throw Refusal("is damaged: its pixels have another size than its header says");
  }
  return io;
}

// ITK knows where other kinds of image, such as a dose or a radiograph, keep their geometry.
hb_grid grid_of_one(const DicomFile &file, std::vector<std::string> &remarks) {
  const hb_grid grid = grid_of(*reader_of(file));
  if (file.spacing.empty() && grid.spacing[0] == 1 && grid.spacing[1] == 1) {
    remarks.emplace_back("it has no valid Pixel Spacing, so its pixels are taken as 1 mm");
  } else if (file.frames > 1 && grid.spacing[2] == 1) {
    remarks.emplace_back("its frames have no positions, and are taken as 1 mm apart");
  }
  return grid;
}

Image read_dicom(itk::HauberkContext &context, const std::string &path,
                 std::vector<DicomFile> files, std::vector<std::string> &remarks) {
  const DicomFile &any = files.front();
  if (!any.fault.empty() || any.columns == 0) {
    throw Refusal(any.fault.empty() ? "is a DICOM file that is truncated, or no image" : any.fault);
  }
  if (any.inverted) {
    remarks.emplace_back("it is MONOCHROME1, whose values ITK inverts, so they are no longer HU");
  }
  const bool placed = files.size() > 1 ||
                      (any.frames > 1 && any.positions.size() == static_cast<size_t>(any.frames));
  const hb_grid grid = placed ? stack_slices(files, remarks) : grid_of_one(any, remarks);

  // ITK chooses each slice's type by its own slope and intercept.
  std::vector<itk::GDCMImageIO::Pointer> readers;
  hb_pixel pixel = HB_UINT8;
  for (const DicomFile &file : files) {
    const hb_pixel own = pixel_of(*readers.emplace_back(reader_of(file)));
    pixel = readers.size() == 1 || own == pixel ? own : HB_FLOAT64;
  }
  check_voxels_fit(path, values_of(*readers.front()) *
                             static_cast<double>(files.size() * hb_pixel_size(pixel)));
  const Image image = make_image(context, grid, pixel);
  hb_volume part = image.volume;
  part.grid.size[2] = files.front().frames;
  for (const auto &io : readers) {
    if (pixel_of(*io) == pixel) {
      io->Read(part.data);
    } else {
      const Image own = make_image(context, part.grid, pixel_of(*io));
      io->Read(own.volume.data);
      rescale(own.volume, 1, 0, part);
    }
    part.data = static_cast<char *>(part.data) + hb_grid_voxels(&part.grid) * hb_pixel_size(pixel);
  }
  return image;
}

} // namespace

std::optional<Image> read_any_dicom(itk::HauberkContext &context, const std::string &path,
                                    const Reading &reading, std::vector<std::string> &remarks) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    return read_dicom(context, path, find_series(path, reading.series, remarks), remarks);
  }
  const itk::ImageIOBase::Pointer io = reader_for(path);
  if (nifti_files(path) ||
      (io && io->GetNameOfClass() != std::string_view("TIFFImageIO"))) { // a preamble may be TIFF's
    return std::nullopt;
  }
  const std::optional<DicomFile> file = describe_dicom(path);
  return file ? std::optional(read_dicom(context, path, {*file}, remarks)) : std::nullopt;
}

} // namespace io
