#include "itk_files.h"

#include "image_io.h"
#include "io/bytes.h"
#include "io/paths.h"
#include "stored_voxels.h"

#include "itkMetaDataObject.h"
#include "itkMetaImageIO.h"
#include "itkVTKImageIO.h"
#include "itk_H5Cpp.h"
#include "itk_zlib.h"
#ifdef WITH_ITKIOMRC
#include "itkMRCImageIO.h"
#endif

namespace io {
namespace {

namespace fs = std::filesystem;

struct MetaHeader : MetaImage {
  explicit MetaHeader(Path path) {
    std::ifstream file(path, std::ios::binary);
    is_valid = ReadStream(0, &file, false);
    const bool is_local = lower_case(ElementDataFileName()) == "local";
    data_file = is_local ? path : (fs::path(path).parent_path() / ElementDataFileName()).string();
    start = HeaderSize() > 0 ? HeaderSize() : is_local ? std::max<int64_t>(file.tellg(), 0) : 0;
  }

  // Null unless the file has it. The library's own values have defaults.
  const MET_FieldRecordType *stated(const char *name) {
    const MET_FieldRecordType *field = MET_GetFieldRecord(name, &m_Fields);
    return field != nullptr && field->defined ? field : nullptr;
  }

  bool is_valid = false;
  std::string data_file;
  int64_t start = 0;
};

// The reader stops in silence where one of several files ends. What it leaves unwritten differs
// between two readings into different backgrounds.
Image load_twice(itk::HauberkContext &context, itk::ImageIOBase &io, const ImageFile &file) {
  const auto bytes = static_cast<size_t>(io.GetImageSizeInBytes());
  Image loaded[2];
  for (const int background : {0, 1}) {
    loaded[background] = make_image(context, file.grid, file.pixel, file.count);
    std::memset(loaded[background].volume.data, background, bytes);
    select_everything(io);
    io.Read(loaded[background].volume.data);
  }
  if (std::memcmp(loaded[0].volume.data, loaded[1].volume.data, bytes) != 0) {
    throw Refusal(too_short);
  }
  return loaded[0];
}

int64_t run_of(const itk::ImageIOBase &io, const ImageFile &file) {
  return io.GetNumberOfComponents() > 1 ? 1 : hb_grid_voxels(&file.grid);
}

// Each of MINC's axes names its own unit, and the origin is a sum of lengths along them.
std::array<double, 3> minc_units(Path path) {
  std::array<double, 3> units{1, 1, 1};
  const H5::H5File file(path, H5F_ACC_RDONLY);
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = std::string("/minc-2.0/dimensions/") + "xyz"[axis] + "space";
    if (H5Aexists_by_name(file.getId(), name.c_str(), "units", H5P_DEFAULT) > 0) {
      const H5::Attribute attribute = file.openDataSet(name).openAttribute("units");
      std::string unit;
      attribute.read(attribute.getStrType(), unit);
      units[axis] = millimetres_in(unit.substr(0, unit.find('\0')));
    }
  }
  return units;
}

} // namespace

double bytes_of(const itk::ImageIOBase &io) {
  return values_of(io) * static_cast<double>(hb_pixel_size(pixel_of(io)));
}

Image load_all(itk::HauberkContext &context, itk::ImageIOBase &io, const ImageFile &file) {
  check_voxels_fit(io.GetFileName(), bytes_of(io));
  Image image = make_image(context, file.grid, file.pixel, static_cast<unsigned>(file.count));
  select_everything(io);
  io.Read(image.volume.data);
  return image;
}

ImageFile open_as_read(const Opening &opening, itk::ImageIOBase &io) {
  io.ReadImageInformation();
  ImageFile file;
  file.count = io.GetNumberOfComponents();
  const bool is_colour =
      io.GetPixelType() == itk::IOPixelEnum::RGB || io.GetPixelType() == itk::IOPixelEnum::RGBA;
  file.several = is_colour ? Several::colours : file.count > 1 ? Several::values : Several::volumes;
  file.pixel = pixel_of(io);
  file.grid = grid_of(io);
  file.dimension = std::min(io.GetNumberOfDimensions(), 3U);
  for (unsigned axis = 3; axis < io.GetNumberOfDimensions(); ++axis) {
    if (io.GetDimensions(axis) != 1 && file.count > 1) {
      throw Refusal("has several values for each of several volumes, which cannot be read; extract "
                    "one volume");
    }
    file.count *= static_cast<int64_t>(io.GetDimensions(axis));
  }
  if (values_of(io) > 0x1p60) {
    throw Refusal(too_short);
  }
  file.read = in_turns(opening.context, file, run_of(io, file),
                       [&context = opening.context, held = itk::ImageIOBase::Pointer(&io), file] {
                         return load_all(context, *held, file);
                       });
  return file;
}

void forget_spacing(ImageFile &file) {
  file.states_spacing = {false, false, false};
  std::fill_n(file.grid.spacing, 3, 1);
}

ImageFile open_meta(const Opening &opening, itk::ImageIOBase &io) {
  MetaHeader header(opening.path);
  if (!header.is_valid) {
    throw Refusal("is truncated or damaged: its header is not whole, or not valid");
  }
  ImageFile file = open_as_read(opening, io);
  const std::string name = header.ElementDataFileName();
  if (name.rfind("LIST", 0) == 0 || name.find('%') != std::string::npos) {
    check_voxels_fit(opening.path, 2 * bytes_of(io));
    file.read = in_turns(opening.context, file, run_of(io, file),
                         [&context = opening.context, held = itk::ImageIOBase::Pointer(&io), file] {
                           return load_twice(context, *held, file);
                         });
  } else if (fs::exists(header.data_file)) {
    header.BinaryData()
        ? check_length(header.data_file, header.start,
                       header.CompressedData() ? Packing::zlib : Packing::none, bytes_of(io))
        : check_numbers(header.data_file, header.start, values_of(io));
  } else if (!fs::exists(header.data_file + ".gz")) { // which the reader finds by itself
    throw Refusal("its voxels are missing: there is no " + header.data_file);
  }
  const MET_FieldRecordType *unit = header.stated("DistanceUnits");
  const double mm =
      millimetres_in(unit == nullptr ? "" : reinterpret_cast<const char *>(unit->value));
  scale_grid(file.grid, mm > 0 ? mm : 1); // `?` is the library's default
  if (header.stated("ElementSpacing") == nullptr && header.stated("ElementSize") == nullptr) {
    forget_spacing(file);
  }
  return file;
}

std::vector<std::string> meta_data_files(Path path) {
  const MetaHeader header(path);
  return header.is_valid ? std::vector{header.data_file} : std::vector<std::string>();
}

ImageFile open_vtk(const Opening &opening, itk::ImageIOBase &io) {
  const std::string text = lower_case(read_text(opening.path, 4096));
  if (text.find("structured_points") == std::string::npos) {
    throw Refusal("holds no VTK image that can be read");
  }
  if (text.find("point_data") == std::string::npos && text.find("cell_data") != std::string::npos) {
    throw Refusal("has its values on cells, which cannot be read from a .vtk; save it as .vti");
  }
  // The line after the count of points names the values.
  if (text.find('\n', text.find('\n', text.find("point_data")) + 1) == std::string::npos ||
      text.find("point_data") == std::string::npos) {
    throw Refusal(short_header);
  }
  ImageFile file = open_as_read(opening, io);
  const int64_t start = static_cast<itk::VTKImageIO &>(io).GetHeaderSize();
  io.GetFileType() == itk::IOFileEnum::ASCII
      ? check_numbers(opening.path, start, values_of(io))
      : check_length(opening.path, start, Packing::none, bytes_of(io));
  if (text.find("\nspacing") == std::string::npos &&
      text.find("\naspect_ratio") == std::string::npos) {
    forget_spacing(file);
  }
  return file;
}

// The reader does not tell whether the header's geometry is marked as valid.
ImageFile open_mgh(const Opening &opening, itk::ImageIOBase &io) {
  char header[284];
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(opening.path.c_str(), "rb"),
                                                          gzclose);
  const int bytes = gzread(stream.get(), header, sizeof header);
  if (bytes >= 4 && number_at(header, 4, true) != 1) {
    throw Refusal("is no MGH file");
  }
  if (bytes != sizeof header) {
    throw Refusal(short_header);
  }
  if (const uint32_t type = number_at(header + 20, 4, true); type == 2 || type > 4) {
    throw Refusal("has a pixel type that ITK's reader lacks, such as ushort; convert it with "
                  "mri_convert -odt float");
  }
  ImageFile file = open_as_read(opening, io);
  file.several = Several::volumes;
  check_length(opening.path, 0, Packing::gzip, sizeof header + bytes_of(io));
  if (number_at(header + 28, 2, true) == 0) {
    forget_spacing(file);
  }
  return file;
}

ImageFile open_gipl(const Opening &opening, itk::ImageIOBase &io) {
  ImageFile file = open_as_read(opening, io);
  check_length(opening.path, 0, Packing::gzip, 256 + bytes_of(io));
  return file;
}

void check_if_hdf5(Path path) try {
  H5::Exception::dontPrint();
  if (read_text(path, 4) == "\x89HDF") {
    const H5::H5File opened(path, H5F_ACC_RDONLY);
  }
} catch (const H5::Exception &) {
  throw Refusal("is truncated or damaged: HDF5 cannot open it");
}

ImageFile open_hdf5(const Opening &opening, itk::ImageIOBase &io) {
  check_if_hdf5(opening.path);
  ImageFile file = open_as_read(opening, io);
  check_packed(opening.path, most_compression, bytes_of(io));
  return file;
}

ImageFile open_minc(const Opening &opening, itk::ImageIOBase &io) try {
  if (read_text(opening.path, 3) == "CDF") {
    throw Refusal("is a MINC 1 file, and only MINC 2 can be read; convert it with mincconvert -2");
  }
  check_if_hdf5(opening.path);
  const std::array<double, 3> units = minc_units(opening.path);
  ImageFile file = open_hdf5(opening, io);
  hb_grid &grid = file.grid;
  const double zero[3] = {0, 0, 0};
  double steps[3]; // from the first voxel to the world's origin
  hb_grid_to_index(&grid, zero, steps);
  for (int axis = 0; axis < 3; ++axis) {
    file.states_spacing[axis] = units[axis] > 0;
    grid.spacing[axis] = units[axis] > 0 ? units[axis] * grid.spacing[axis] : 1;
    steps[axis] = -steps[axis];
  }
  if (units != std::array<double, 3>{1, 1, 1}) {
    std::fill_n(grid.origin, 3, 0);
    hb_grid_to_point(&grid, steps, steps);
    std::copy_n(steps, 3, grid.origin);
  }
  mirror_grid(grid, true, true);
  return file;
} catch (const H5::Exception &) {
  throw Refusal("is no MINC 2 file");
}

#ifdef WITH_ITKIOMRC
// The cell's sides are in angstroms, along x, y and z, and the voxels' axes may be in any order.
ImageFile open_mrc(const Opening &opening, itk::ImageIOBase &io) {
  ImageFile file = open_as_read(opening, io);
  itk::MRCHeaderObject::ConstPointer object;
  itk::ExposeMetaData(io.GetMetaDataDictionary(), itk::MRCImageIO::m_MetaDataHeaderName, object);
  const auto &header = object->GetHeader();
  check_length(opening.path,
               static_cast<int64_t>(object->GetHeaderSize() + object->GetExtendedHeaderSize()),
               Packing::none, bytes_of(io));
  const double steps[] = {double{header.xlen} / header.mx, double{header.ylen} / header.my,
                          double{header.zlen} / header.mz};
  const std::array order{header.mapc, header.mapr, header.maps};
  const bool is_ordered =
      std::is_permutation(order.begin(), order.end(), std::array{1, 2, 3}.data());
  const double angstrom = 1e-7;
  scale_grid(file.grid, angstrom);
  std::fill_n(file.grid.direction, 9, 0);
  for (int axis = 0; axis < 3; ++axis) {
    const int row = is_ordered && file.dimension == 3 ? order[axis] - 1 : axis;
    file.grid.direction[3 * row + axis] = 1;
    file.states_spacing[axis] = steps[row] > 0 && std::isfinite(steps[row]);
    file.grid.spacing[axis] = file.states_spacing[axis] ? angstrom * steps[row] : 1;
  }
  return file;
}
#endif

// The reader takes its microns for metres, and makes a spacing up where there is none.
ImageFile open_bio_rad(const Opening &opening, itk::ImageIOBase &io) {
  ImageFile file = open_as_read(opening, io);
  check_length(opening.path, 76, Packing::none, bytes_of(io));
  forget_spacing(file);
  return file;
}

} // namespace io
