#include "rare_files.h"

#include "image_io.h"
#include "io/bytes.h"
#include "io/paths.h"
#include "itk_files.h"
#include "stored_voxels.h"
#include "voxel_file.h"

#include "itkMetaDataObject.h"
#include "itkVTKImageIO.h"
#include "itk_H5Cpp.h"
#ifdef WITH_ITKIOMRC
#include "itkMRCImageIO.h"
#endif

namespace io {
namespace {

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
  constexpr size_t header_bytes = 284;
  const std::string start = VoxelFile(opening.path, 0, Packing::gzip).text_at(0, header_bytes);
  const char *header = start.data();
  if (start.size() >= 4 && number_at(header, 4, true) != 1) {
    throw Refusal("is no MGH file");
  }
  if (start.size() != header_bytes) {
    throw Refusal(short_header);
  }
  if (const uint32_t type = number_at(header + 20, 4, true); type == 2 || type > 4) {
    throw Refusal("has a pixel type that ITK's reader lacks, such as ushort; convert it with "
                  "mri_convert -odt float");
  }
  ImageFile file = open_as_read(opening, io);
  file.several = Several::volumes;
  check_length(opening.path, 0, Packing::gzip, header_bytes + bytes_of(io));
  check_voxels_fit(opening.path, bytes_of(io));
  file.read = in_turns(opening.context, file, hb_grid_voxels(&file.grid),
                       [&context = opening.context, path = opening.path, file] {
                         return read_to_end(context, {path, 0, Packing::gzip}, header_bytes,
                                            {file.pixel, true}, file.grid, file.count);
                       });
  if (number_at(header + 28, 2, true) == 0) {
    forget_spacing(file);
  }
  return file;
}

ImageFile open_gipl(const Opening &opening, itk::ImageIOBase &io) {
  ImageFile file = open_as_read(opening, io);
  check_length(opening.path, 0, Packing::gzip, 256 + bytes_of(io));
  VoxelFile stored(opening.path, 0, Packing::gzip); // whose end the reader would not notice
  if (stored.text_at(255 + static_cast<uint64_t>(bytes_of(io)), 1).empty()) {
    throw Refusal(too_short);
  }
  stored.finish();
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
