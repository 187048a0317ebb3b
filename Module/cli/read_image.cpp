// Reads images through ImageIOBase, which needs no reader for each pixel type, and checks what ITK
// lets pass: short files, zero spacing, and DICOM slices that do not form a grid.
#include "failure.h"
#include "image_io.h"
#include "images.h"
#include "outputs.h"
#include "rare_formats.h"
#include "segments.h"

#include "itkGDCMImageIO.h"
#include "itkGDCMSeriesFileNames.h"
#include "itkHauberkContext.h"
#include "itkImageIOFactory.h"
#include "itkMetaDataObject.h"
#include "itkMetaImageIO.h"
#include "itkNiftiImageIO.h"
#include "itkNrrdImageIO.h"
#include "itkPNGImageIO.h"
#include "itkVTKImageIO.h"
#include "nifti1_io.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace cli {
namespace {

namespace fs = std::filesystem;
using Refusal = std::runtime_error;

const char *const too_short = "is truncated or damaged: it holds fewer voxels than its header says";

// How far a slice may lie from its place on the grid, in voxels: positions are often rounded.
constexpr double slice_tolerance = 0.05;

// Keeps what the readers and their C libraries print, which would spoil a one-line error.
class Remarks {
public:
  Remarks() {
    if (file_ && usual_ >= 0) {
      dup2(fileno(file_.get()), fileno(stderr));
    }
  }
  Remarks(const Remarks &) = delete;
  Remarks &operator=(const Remarks &) = delete;
  ~Remarks() {
    if (usual_ >= 0) {
      dup2(usual_, fileno(stderr));
      close(usual_);
    }
  }

  bool contain(const char *words) const { return all().find(words) != std::string::npos; }
  std::string last() const { return cause_of(all()); }

private:
  std::string all() const {
    std::string text;
    if (file_ && std::fseek(file_.get(), 0, SEEK_SET) == 0) {
      for (int letter = 0; (letter = std::fgetc(file_.get())) != EOF;) {
        text += static_cast<char>(letter);
      }
    }
    return text;
  }

  std::unique_ptr<FILE, int (*)(FILE *)> file_{std::tmpfile(), std::fclose};
  int usual_ = dup(fileno(stderr));
};

hb_pixel pixel_of(const itk::ImageIOBase &io, unsigned layers = 1) {
  if (io.GetNumberOfComponents() != layers) {
    throw Refusal("has " + std::to_string(io.GetNumberOfComponents()) +
                  " values a voxel (colours or vectors), and a scan has one");
  }
  const bool wide = sizeof(long) == 8;
  if (io.GetComponentType() == itk::IOComponentEnum::LONG) {
    return wide ? HB_INT64 : HB_INT32;
  }
  if (io.GetComponentType() == itk::IOComponentEnum::ULONG) {
    return wide ? HB_UINT64 : HB_UINT32;
  }
  const auto *found =
      std::find(std::begin(component_types), std::end(component_types), io.GetComponentType());
  if (found == std::end(component_types)) {
    throw Refusal("has an unsupported pixel type");
  }
  return static_cast<hb_pixel>(found - component_types);
}

hb_grid grid_of(const itk::ImageIOBase &io) {
  const unsigned dimension = io.GetNumberOfDimensions();
  for (unsigned axis = 3; axis < dimension; ++axis) {
    if (io.GetDimensions(axis) != 1) {
      throw Refusal("is a " + std::to_string(dimension) + "D image of " +
                    std::to_string(io.GetDimensions(axis)) + " volumes; extract one of them");
    }
  }
  hb_grid grid = hb_grid_make(1, 1, 1);
  for (unsigned axis = 0; axis < std::min(dimension, 3U); ++axis) {
    const double sign = io.GetSpacing(axis) < 0 ? -1 : 1;
    grid.size[axis] = static_cast<int64_t>(io.GetDimensions(axis));
    grid.origin[axis] = io.GetOrigin(axis);
    grid.spacing[axis] = sign * io.GetSpacing(axis);
    for (unsigned row = 0; row < std::min(dimension, 3U); ++row) {
      grid.direction[3 * row + axis] = sign * io.GetDirection(axis)[row];
    }
  }
  return grid;
}

// ITK turns a spacing of zero or NaN into 1.
void check_nifti_spacing(const std::string &path) {
  const std::unique_ptr<nifti_1_header, void (*)(void *)> header(
      nifti_read_header(path.c_str(), nullptr, 0), std::free);
  if (!header) {
    throw Refusal("is truncated or damaged");
  }
  for (int axis = 1; axis <= std::min<int>(header->dim[0], 3); ++axis) {
    if (header->pixdim[axis] == 0 || !std::isfinite(header->pixdim[axis])) {
      throw Refusal(std::string("the spacing along ") + "xyz"[axis - 1] + " is zero or not finite");
    }
  }
}

// ITK fills a short file with zeros, and may do the same to NaN, so the voxels are read here.
void read_nifti_voxels(itk::ImageIOBase &io, void *voxels) {
  const std::unique_ptr<nifti_image, void (*)(nifti_image *)> header(
      nifti_image_read(io.GetFileName(), 0), nifti_image_free);
  znzFile file = header ? znzopen(header->iname, "rb", nifti_is_gzfile(header->iname)) : nullptr;
  if (file == nullptr) {
    throw Refusal("its voxels are missing");
  }
  const size_t bytes = nifti_get_volsize(header.get());
  // Scaled 64-bit integers become floats, which take less room.
  std::vector<char> wider(bytes > static_cast<size_t>(io.GetImageSizeInBytes()) ? bytes : 0);
  char beyond = 0; // reading on makes zlib verify its checksum
  const bool whole = znzseek(file, header->iname_offset, SEEK_SET) >= 0 &&
                     znzread(wider.empty() ? voxels : wider.data(), 1, bytes, file) == bytes &&
                     znzread(&beyond, 1, 1, file) <= 1;
  Xznzclose(&file);
  if (!whole) {
    throw Refusal(too_short);
  }
  const double slope = header->scl_slope == 0 ? 1 : header->scl_slope;
  const bool scaled = slope != 1 || header->scl_inter != 0;
  const bool single = header->datatype == NIFTI_TYPE_FLOAT32;
  if (scaled && !single && header->datatype != NIFTI_TYPE_FLOAT64) {
    io.Read(voxels); // which turns the integers into floats
    return;
  }
  if (header->swapsize > 1 && header->byteorder != nifti_short_order()) {
    nifti_swap_Nbytes(bytes / header->swapsize, header->swapsize, voxels);
  }
  const auto rescale = [&](auto *values) {
    for (size_t voxel = 0; scaled && voxel < header->nvox; ++voxel) {
      values[voxel] =
          static_cast<std::decay_t<decltype(*values)>>(values[voxel] * slope + header->scl_inter);
    }
  };
  single ? rescale(static_cast<float *>(voxels)) : rescale(static_cast<double *>(voxels));
}

// ITK repeats the last number of a text file that ends too soon.
void check_vtk_length(const itk::VTKImageIO &io) {
  std::ifstream file(io.GetFileName(), std::ios::binary);
  file.seekg(io.GetHeaderSize());
  if (io.GetFileType() == itk::IOFileEnum::ASCII) {
    std::string number;
    for (auto left = io.GetImageSizeInPixels(); left > 0 && file >> number; --left) {
    }
  } else {
    file.seekg(io.GetImageSizeInBytes() - 1, std::ios::cur).get();
  }
  if (file.fail()) {
    throw Refusal(too_short);
  }
}

// The rarer readers stop in silence where a file ends. What they leave unwritten differs between
// two readings into different backgrounds.
void read_twice(itk::ImageIOBase &io, void *voxels) {
  std::vector<char> again(static_cast<size_t>(io.GetImageSizeInBytes()), 1);
  std::memset(voxels, 0, again.size());
  io.Read(voxels);
  io.ReadImageInformation();
  io.Read(again.data());
  if (std::memcmp(voxels, again.data(), again.size()) != 0) {
    throw Refusal(too_short);
  }
}

// Null for a file of none of the common formats.
itk::ImageIOBase::Pointer reader_for(const std::string &path) {
  const itk::ImageIOBase::Pointer readers[] = {
      itk::NrrdImageIO::New().GetPointer(), itk::NiftiImageIO::New().GetPointer(),
      itk::MetaImageIO::New().GetPointer(), itk::PNGImageIO::New().GetPointer(),
      itk::VTKImageIO::New().GetPointer()};
  for (const auto &reader : readers) {
    if (reader->CanReadFile(path.c_str())) {
      return reader;
    }
  }
  const auto dicom = itk::GDCMImageIO::New(); // last, as it loads a dictionary
  return dicom->CanReadFile(path.c_str()) ? dicom.GetPointer() : nullptr;
}

itk::ImageIOBase::Pointer rare_reader_for(const std::string &path) {
  register_rare_formats();
  const auto io = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::ReadMode);
  if (!io) {
    throw Refusal(std::string("is truncated, or in none of the formats that can be read: ") +
                  "NRRD, NIfTI, MetaImage, DICOM, VTK, PNG" + rare_formats);
  }
  return io;
}

std::vector<Segment> segments_of(const itk::ImageIOBase &io) {
  std::map<std::string, std::string> header;
  for (const std::string &key : io.GetMetaDataDictionary().GetKeys()) {
    if (key.rfind("Segment", 0) == 0) {
      itk::ExposeMetaData(io.GetMetaDataDictionary(), key, header[key]);
    }
  }
  return read_segments(header, io.GetNumberOfComponents());
}

Image read_file(itk::HauberkContext &context, const std::string &path) {
  if (!std::ifstream(path)) {
    throw Refusal(std::string("cannot be opened: ") + std::strerror(errno));
  }
  nifti_set_debug_level(0);
  const itk::ImageIOBase::Pointer common = reader_for(path);
  const itk::ImageIOBase::Pointer io = common ? common : rare_reader_for(path);
  const bool nifti = dynamic_cast<itk::NiftiImageIO *>(io.GetPointer()) != nullptr;
  if (nifti) {
    check_nifti_spacing(path);
  }
  io->SetFileName(path);
  io->ReadImageInformation();
  const bool nrrd = dynamic_cast<itk::NrrdImageIO *>(io.GetPointer()) != nullptr;
  std::vector<Segment> segments = nrrd ? segments_of(*io) : std::vector<Segment>();
  const unsigned layers = segments.empty() ? 1 : io->GetNumberOfComponents();
  Image image = make_image(context, grid_of(*io), pixel_of(*io, layers), layers);
  image.segments = std::move(segments);
  image.layers = layers;
  image.dimension = std::min(io->GetNumberOfDimensions(), 3U);
  select_everything(*io);
  if (const auto *vtk = dynamic_cast<itk::VTKImageIO *>(io.GetPointer())) {
    check_vtk_length(*vtk);
  }
  if (nifti) {
    read_nifti_voxels(*io, image.volume.data);
  } else if (common) {
    io->Read(image.volume.data);
  } else {
    read_twice(*io, image.volume.data);
  }
  return image;
}

// The files of the folder's one series, in the order of their positions.
std::vector<std::string> series_in(const std::string &folder, std::vector<std::string> &warnings) {
  const auto finder = itk::GDCMSeriesFileNames::New();
  finder->SetUseSeriesDetails(false);
  finder->SetDirectory(folder);
  const std::vector<std::string> series = finder->GetSeriesUIDs();
  if (series.size() != 1) {
    throw Refusal(series.empty() ? "holds no DICOM images"
                                 : "holds " + std::to_string(series.size()) +
                                       " DICOM series; put each in a folder of its own");
  }
  std::vector<std::string> files = finder->GetFileNames(series[0]);
  for (const fs::directory_entry &entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    const auto is_it = [&](const fs::path &file) { return file.filename() == name; };
    if (entry.is_regular_file() && name != "DICOMDIR" &&
        std::none_of(files.begin(), files.end(), is_it)) {
      char start[132] = {};
      std::ifstream(entry.path(), std::ios::binary).read(start, sizeof start);
      if (std::memcmp(start + 128, "DICM", 4) == 0) {
        warnings.push_back(entry.path().string() + " was left out: it is damaged, or no image");
      }
    }
  }
  return files;
}

// The grid that the slices form, if they form one.
hb_grid stack(const std::vector<hb_grid> &slices) {
  hb_grid grid = slices.front();
  if (slices.size() == 1) {
    return grid;
  }
  grid.spacing[2] = 1; // so that the third index is the height in mm
  double last[3];
  hb_grid_to_index(&grid, slices.back().origin, last);
  const double step = last[2] / static_cast<double>(slices.size() - 1);
  const auto alike = [](double a, double b) { return std::fabs(a - b) < 1e-3; };
  for (size_t number = 0; number < slices.size(); ++number) {
    const hb_grid &slice = slices[number];
    if (slice.size[0] != grid.size[0] || slice.size[1] != grid.size[1] || slice.size[2] != 1 ||
        !std::equal(slice.spacing, slice.spacing + 2, grid.spacing, alike) ||
        !std::equal(slice.direction, slice.direction + 9, grid.direction, alike)) {
      throw Refusal("its slices differ in size, spacing or orientation");
    }
    double place[3];
    hb_grid_to_index(&grid, slice.origin, place);
    if (std::hypot(place[0], place[1]) > 10 * slice_tolerance) {
      throw Refusal("its slices are shifted sideways, as by a gantry tilt; resample it first");
    }
    if (!(std::fabs(place[2] / step - static_cast<double>(number)) <= slice_tolerance)) {
      throw Refusal("its slices are unevenly spaced, or one is missing, damaged or repeated");
    }
  }
  grid.size[2] = static_cast<int64_t>(slices.size());
  grid.spacing[2] = std::fabs(step);
  for (int row = 0; row < 3; ++row) {
    grid.direction[3 * row + 2] *= step < 0 ? -1 : 1;
  }
  return grid;
}

Image read_series(itk::HauberkContext &context, const std::string &folder,
                  std::vector<std::string> &warnings) {
  std::vector<itk::GDCMImageIO::Pointer> readers;
  std::vector<hb_grid> slices;
  for (const std::string &file : series_in(folder, warnings)) {
    stop_if_interrupted();
    const auto &io = readers.emplace_back(itk::GDCMImageIO::New());
    io->SetFileName(file);
    io->ReadImageInformation();
    slices.push_back(grid_of(*io));
    if (pixel_of(*io) != pixel_of(*readers.front())) {
      throw Refusal("its slices differ in pixel type");
    }
  }
  Image image = make_image(context, stack(slices), pixel_of(*readers.front()));
  auto *voxels = static_cast<char *>(image.volume.data);
  for (const auto &io : readers) {
    stop_if_interrupted();
    io->Read(voxels);
    voxels += io->GetImageSizeInBytes();
  }
  return image;
}

} // namespace

Image make_image(itk::HauberkContext &context, const hb_grid &grid, hb_pixel pixel,
                 unsigned components) {
  itk::HauberkCall call(&context);
  call.Check(hb_grid_check(call.Get(), &grid));
  Image image;
  const auto values = static_cast<size_t>(hb_grid_voxels(&grid)) * components;
  image.storage = context.Allocate(HB_MEMORY_HOST, values * hb_pixel_size(pixel));
  image.volume = {image.storage.get(), HB_MEMORY_HOST, pixel, grid};
  return image;
}

Image read_image(itk::HauberkContext &context, const std::string &path,
                 std::vector<std::string> &warnings) {
  const Remarks remarks;
  try {
    Image image =
        fs::is_directory(path) ? read_series(context, path, warnings) : read_file(context, path);
    if (remarks.contain("Failed to read directory")) { // TIFF's words; ITK keeps the pages before
      throw Refusal(too_short);
    }
    if (!remarks.last().empty()) {
      warnings.push_back(path + ": " + remarks.last());
    }
    return image;
  } catch (const itk::HauberkError &error) {
    throw FileFailure(path, error.GetDescription());
  } catch (const itk::ExceptionObject &error) {
    if (remarks.contain("not read completely")) { // MetaImage's words
      throw FileFailure(path, too_short);
    }
    const std::string cause =
        remarks.last().empty() ? cause_of(error.GetDescription()) : remarks.last();
    throw FileFailure(path, "is truncated, damaged or unsupported: " + cause);
  } catch (const Refusal &refusal) {
    throw FileFailure(path, refusal.what());
  }
}

} // namespace cli
