#include "picture_files.h"

#include "image_io.h"
#include "io/bytes.h"
#include "io/mesh/vtk_faults.h"
#include "io/paths.h"
#include "itk_files.h"
#include "stored_voxels.h"

#include <vtkXMLDataElement.h>
#include <vtkXMLUtilities.h>
#include <vtk_tiff.h>

#include <sstream>

namespace io {
namespace {

namespace fs = std::filesystem;

// Of a file's pixels, which may be single bits that are read as four bytes.
constexpr double most_widening = 32;

ImageFile open_picture(const Opening &opening, itk::ImageIOBase &io, double most_shrinking) {
  ImageFile file = open_as_read(opening, io);
  check_packed(opening.path, most_shrinking, bytes_of(io));
  forget_spacing(file);
  file.is_picture = true;
  file.several = Several::colours;
  return file;
}

void state_spacing(ImageFile &file, int axis, double mm) {
  if (mm > 0 && std::isfinite(mm)) {
    file.states_spacing[axis] = true;
    file.grid.spacing[axis] = mm;
  }
}

using Tiff = std::unique_ptr<TIFF, void (*)(TIFF *)>;

template <typename Value> Value field_of(const Tiff &tiff, uint32_t tag, Value value = {}) {
  TIFFGetField(tiff.get(), tag, &value);
  return value;
}

void check_pixels_are_stored(const Tiff &tiff, uintmax_t file_bytes) {
  const bool is_tiled = TIFFIsTiled(tiff.get()) != 0;
  const auto *starts =
      field_of<uint64_t *>(tiff, is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
  const auto *lengths =
      field_of<uint64_t *>(tiff, is_tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
  const uint32_t count = is_tiled ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
  for (uint32_t part = 0; part < count; ++part) {
    if (starts == nullptr || lengths == nullptr || starts[part] > file_bytes ||
        lengths[part] > file_bytes - starts[part]) {
      throw Refusal(too_short);
    }
  }
}

// ITK keeps the pages before one that is lost, and reads all as if they were like the first.
Tiff open_whole_tiff(Path path) {
  Tiff tiff(TIFFOpen(path.c_str(), "r"), TIFFClose);
  std::optional<std::array<uint32_t, 4>> first;
  for (bool more = true; more;) {
    if (!tiff) {
      throw Refusal(too_short);
    }
    check_pixels_are_stored(tiff, fs::file_size(path));
    const std::array<uint32_t, 4> shape{field_of<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                                        field_of<uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                                        field_of<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE, 1),
                                        field_of<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL, 1)};
    const auto kind = field_of<uint32_t>(tiff, TIFFTAG_SUBFILETYPE);
    if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      first = first.value_or(shape);
      if (shape != *first) {
        throw Refusal("its pages differ in size or pixel type");
      }
    }
    more = TIFFLastDirectory(tiff.get()) == 0;
    if (more && TIFFReadDirectory(tiff.get()) == 0) {
      throw Refusal(too_short);
    }
  }
  TIFFSetDirectory(tiff.get(), 0);
  return tiff;
}

// What a TIFF's pages are, by its description.
struct Pages {
  double slices = 1;
  double channels = 1;
  double times = 1;
  std::string order = "CZT"; // from the one that changes with each page
};

// Lines such as `unit=micron`. The resolution is then in pixels to that unit.
Pages read_imagej(const std::string &description, const double resolution[2], ImageFile &file) {
  std::map<std::string, std::string> fields;
  std::istringstream lines(description);
  for (std::string key, value; std::getline(lines, key, '=') && std::getline(lines, value);) {
    fields[key] = value;
  }
  const auto number = [&](const char *key, double other) {
    double value = 0;
    return read_number(fields[key], value) ? value : other;
  };
  if (number("images", 1) > 1 && file.dimension < 3) {
    throw Refusal("is an ImageJ stack that lists only its first page, as those over 4 GB do; save "
                  "it as OME-TIFF or as an image sequence");
  }
  const auto unit = [&](const char *key) {
    const std::string &word = fields[fields[key].empty() ? "unit" : key];
    return word.empty() ? 0 : millimetres_in(word);
  };
  state_spacing(file, 0, unit("unit") / resolution[0]);
  state_spacing(file, 1, unit("yunit") / resolution[1]);
  // ImageJ leaves out a spacing of 1, which is also its default.
  state_spacing(file, 2, unit("zunit") * std::fabs(number("spacing", resolution[0] == 1 ? 1 : 0)));
  return {number("slices", 1), number("channels", 1), number("frames", 1)};
}

Pages read_ome(const std::string &description, ImageFile &file) {
  const VtkFaults quiet(nullptr);
  const auto root = vtkSmartPointer<vtkXMLDataElement>::Take(
      vtkXMLUtilities::ReadElementFromString(description.c_str(), VTK_ENCODING_UTF_8));
  vtkXMLDataElement *pixels = root ? root->LookupElementWithName("Pixels") : nullptr;
  Pages pages;
  if (pixels == nullptr) {
    return pages;
  }
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = std::string("PhysicalSize") + "XYZ"[axis];
    const char *unit = pixels->GetAttribute((key + "Unit").c_str());
    if (double size = 0; pixels->GetScalarAttribute(key.c_str(), size) != 0) {
      state_spacing(file, axis, size * millimetres_in(unit == nullptr ? "um" : unit));
    }
  }
  pixels->GetScalarAttribute("SizeZ", pages.slices);
  pixels->GetScalarAttribute("SizeT", pages.times);
  if (file.count == 1) { // or else they are colours
    pixels->GetScalarAttribute("SizeC", pages.channels);
  }
  if (const char *order = pixels->GetAttribute("DimensionOrder")) {
    pages.order = order;
  }
  return pages;
}

void read_resolution(const Tiff &tiff, const double resolution[2], ImageFile &file) {
  const auto unit = field_of<uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  const double mm = unit == RESUNIT_INCH ? 25.4 : unit == RESUNIT_CENTIMETER ? 10 : 0;
  const auto is_default = [&](double dpi) {
    return std::fabs(25.4 * resolution[0] / mm / dpi - 1) < 1e-3;
  };
  const double defaults[] = {1, 25.4, 72, 96, 150, 300}; // ITK writes 25.4 for none
  for (int axis = 0; axis < 2 && std::none_of(defaults, std::end(defaults), is_default); ++axis) {
    state_spacing(file, axis, mm / resolution[axis]);
  }
}

// Programs that are not told what a plain stack's pages are call them channels or times, so pages
// are slices unless there are several of two kinds.
void sort_pages(const Opening &opening, itk::ImageIOBase &io, const Pages &pages, ImageFile &file) {
  const double volumes = pages.channels * pages.times;
  if (file.dimension < 3 || volumes <= 1 ||
      (pages.slices <= 1 && std::min(pages.channels, pages.times) <= 1)) {
    return;
  }
  int64_t *size = file.grid.size;
  if (file.count > 1 || std::min(pages.channels, pages.times) != 1 ||
      volumes * pages.slices != static_cast<double>(size[2]) || volumes != std::floor(volumes) ||
      pages.slices != std::floor(pages.slices)) {
    throw Refusal("has both channels and time points, or its pages lie in several files; save one "
                  "volume by itself");
  }
  file.count = static_cast<int64_t>(volumes);
  file.several = Several::volumes;
  size[2] /= file.count;
  const bool by_volume = pages.order.find('Z') < pages.order.find(pages.times > 1 ? 'T' : 'C');
  file.read = in_turns(opening.context, file, size[0] * size[1] * (by_volume ? size[2] : 1),
                       [&context = opening.context, held = itk::ImageIOBase::Pointer(&io), file] {
                         return load_all(context, *held, file);
                       });
}

} // namespace

// The reader gives an sCAL chunk's metres as they stand. Its writer puts millimetres there, which
// would mostly make pixels of over a centimetre.
ImageFile open_png(const Opening &opening, itk::ImageIOBase &io) {
  ImageFile file = open_picture(opening, io, most_widening * most_deflation);
  if (read_text(opening.path).rfind("IEND") == std::string::npos) {
    throw Refusal(too_short);
  }
  for (int axis = 0; axis < 2 && io.GetSpacing(0) < 0.01; ++axis) {
    state_spacing(file, axis, 1000 * io.GetSpacing(axis));
  }
  return file;
}

// The library fills a short file with grey. A whole one has the marker of its end after that of its
// last scan.
ImageFile open_jpeg(const Opening &opening, itk::ImageIOBase &io) {
  const std::string bytes = read_text(opening.path);
  if (bytes.rfind("\xff\xd8", 0) == 0 &&
      bytes.find("\xff\xd9", bytes.rfind("\xff\xda")) == std::string::npos) {
    throw Refusal(too_short);
  }
  return open_picture(opening, io, most_deflation);
}

ImageFile open_bmp(const Opening &opening, itk::ImageIOBase &io) {
  const std::string start = read_text(opening.path, 6);
  if (start.size() == 6 && start.rfind("BM", 0) == 0) {
    check_length(opening.path, 0, Packing::none, number_at(&start[2], 4));
  }
  return open_picture(opening, io, most_deflation);
}

ImageFile open_tiff(const Opening &opening, itk::ImageIOBase &io) {
  const Tiff tiff = open_whole_tiff(opening.path);
  if (field_of<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) > 1 &&
      field_of<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_MINISBLACK) {
    throw Refusal("has several grey values a pixel, such as alpha, which cannot be read; save it "
                  "with one");
  }
  io.SetExpandRGBPalette(false); // a palette only says how the values are shown
  const bool is_packed =
      field_of<uint16_t>(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) != COMPRESSION_NONE;
  ImageFile file = open_picture(opening, io, is_packed ? most_compression : most_widening);
  const std::string description = field_of<const char *>(tiff, TIFFTAG_IMAGEDESCRIPTION, "");
  const double resolution[] = {field_of<float>(tiff, TIFFTAG_XRESOLUTION),
                               field_of<float>(tiff, TIFFTAG_YRESOLUTION)};
  read_resolution(tiff, resolution, file);
  if (description.rfind("ImageJ=", 0) == 0) {
    sort_pages(opening, io, read_imagej(description, resolution, file), file);
  } else if (description.find("<OME") != std::string::npos) {
    sort_pages(opening, io, read_ome(description, file), file);
  }
  return file;
}

void check_if_tiff(Path path) {
  const std::string start = read_text(path, 4);
  if (start.rfind("II*", 0) == 0 || start.rfind("II+", 0) == 0 ||
      start.rfind(std::string("MM\0", 3), 0) == 0) {
    open_whole_tiff(path);
  }
}

} // namespace io
