#include "itk_files.h"

#include "image_io.h"
#include "io/paths.h"
#include "stored_voxels.h"
#include "voxel_file.h"

#include "itkMetaImageIO.h"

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

// The reader would hold a compressed file whole, and take no notice of a fault in it.
void read_directly(const Opening &opening, MetaHeader &header, const itk::ImageIOBase &io,
                   ImageFile &file) {
  const std::string &path = header.data_file;
  const Packing packing = header.CompressedData() ? Packing::zlib : Packing::none;
  check_length(path, header.start, packing, bytes_of(io));
  check_voxels_fit(opening.path, bytes_of(io));
  const auto size = static_cast<int64_t>(fs::file_size(path));
  const MET_FieldRecordType *packed = header.stated("CompressedDataSize");
  if (header.CompressedData() && packed != nullptr &&
      packed->value[0] > static_cast<double>(size - header.start)) {
    throw Refusal(too_short);
  }
  const bool is_at_end = header.HeaderSize() == -1 && !header.CompressedData();
  const int64_t start = is_at_end ? size - static_cast<int64_t>(bytes_of(io)) : header.start;
  const Coding coding{file.pixel, header.BinaryDataByteOrderMSB() != MET_SystemByteOrderMSB()};
  file.read = in_turns(opening.context, file, run_of(io, file),
                       [&context = opening.context, path, start, packing, coding, file] {
                         return read_to_end(context, {path, start, packing}, 0, coding, file.grid,
                                            file.count);
                       });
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
    header.BinaryData() ? read_directly(opening, header, io, file)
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

} // namespace io
