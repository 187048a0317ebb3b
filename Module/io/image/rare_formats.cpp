#include "rare_formats.h"

#include "image_io.h"
#include "io/paths.h"
#include "itk_files.h"
#include "picture_files.h"
#include "rare_files.h"
#include "stored_voxels.h"
#include "vti.h"

#include "itkMetaImageIO.h"
#include "itkPNGImageIO.h"
#include "itkVTKImageIO.h"
#ifdef WITH_ITKIOTIFF
#include "itkTIFFImageIO.h"
#endif
#ifdef WITH_ITKIOJPEG
#include "itkJPEGImageIO.h"
#endif
#ifdef WITH_ITKIOBMP
#include "itkBMPImageIO.h"
#endif
#ifdef WITH_MGHIO
#include "itkMGHImageIO.h"
#endif
#ifdef WITH_ITKIOGIPL
#include "itkGiplImageIO.h"
#endif
#ifdef WITH_ITKIOMINC
#include "itkMINCImageIO.h"
#endif
#ifdef WITH_ITKIOMRC
#include "itkMRCImageIO.h"
#endif
#ifdef WITH_ITKIOHDF5
#include "itkHDF5ImageIO.h"
#endif
#ifdef WITH_ITKIOBioRad
#include "itkBioRadImageIO.h"
#endif

namespace io {
namespace {

using Reader = itk::ImageIOBase::Pointer;

struct Format {
  const char *name;
  Reader (*make)();
  ImageFile (*open)(const Opening &, itk::ImageIOBase &);
  std::vector<std::string> extensions;
  uintmax_t header_bytes = 0; // that every such file has
};

template <typename Kind> Reader make() { return Kind::New().GetPointer(); }

// A palette of greys gives the values. With any other, they are the pixels' own numbers: labels,
// or measurements that are shown in false colours.
template <typename Kind, ImageFile (*open)(const Opening &, itk::ImageIOBase &)>
ImageFile open_with_palette(const Opening &opening, itk::ImageIOBase &io) {
  io.SetExpandRGBPalette(false);
  ImageFile file = open(opening, io);
  const auto &palette = static_cast<Kind &>(io).GetColorPalette();
  const auto is_grey = [](const auto &rgb) { return rgb[0] == rgb[1] && rgb[1] == rgb[2]; };
  if (!io.GetIsReadAsScalarPlusPalette() || !std::all_of(palette.begin(), palette.end(), is_grey)) {
    return file;
  }
  const Reader again = make<Kind>();
  again->SetFileName(opening.path);
  return open(opening, *again);
}

// Later versions of ITK can convert MINC's space themselves.
template <typename Kind> auto keep_ras(Kind &io, int) -> decltype(io.SetRAStoLPS(false)) {
  io.SetRAStoLPS(false);
}
template <typename Kind> void keep_ras(Kind &, long) {}

const Format formats[] = {
    {"MetaImage", make<itk::MetaImageIO>, open_meta, {".mha", ".mhd"}},
    {"VTK", make<itk::VTKImageIO>, open_vtk, {".vtk"}},
    {"PNG", make<itk::PNGImageIO>, open_with_palette<itk::PNGImageIO, open_png>, {".png"}, 57},
#ifdef WITH_ITKIOTIFF
    {"TIFF", make<itk::TIFFImageIO>, open_tiff, {".tif", ".tiff"}},
#endif
#ifdef WITH_ITKIOJPEG
    {"JPEG", make<itk::JPEGImageIO>, open_jpeg, {".jpg", ".jpeg"}},
#endif
#ifdef WITH_ITKIOBMP
    {"BMP", make<itk::BMPImageIO>, open_with_palette<itk::BMPImageIO, open_bmp>, {".bmp"}, 26},
#endif
#ifdef WITH_MGHIO
    {"MGH", make<itk::MGHImageIO>, open_mgh, {".mgz", ".mgh", ".mgh.gz"}},
#endif
#ifdef WITH_ITKIOGIPL
    {"GIPL", make<itk::GiplImageIO>, open_gipl, {".gipl"}, 256},
#endif
#ifdef WITH_ITKIOMINC
    {"MINC",
     [] {
       const auto io = itk::MINCImageIO::New();
       keep_ras(*io, 0);
       return Reader(io.GetPointer());
     },
     open_minc,
     {".mnc", ".mnc2"}},
#endif
#ifdef WITH_ITKIOMRC
    {"MRC", make<itk::MRCImageIO>, open_mrc, {".mrc", ".rec"}, 1024},
#endif
#ifdef WITH_ITKIOHDF5
    {"HDF5", make<itk::HDF5ImageIO>, open_hdf5, {".h5", ".hdf5"}},
#endif
#ifdef WITH_ITKIOBioRad
    {"Bio-Rad", make<itk::BioRadImageIO>, open_bio_rad, {".pic"}, 76},
#endif
};

// Asked whether it can read a file, a reader knows its extensions in lower case only.
const Format *format_of(Path path, Reader &io) {
  const std::string extension = extension_of(path);
  const bool has_capitals = path.substr(path.size() - extension.size()) != extension;
  for (const Format &format : formats) {
    io = format.make();
    if ((has_capitals && has_extension(path, format.extensions)) || io->CanReadFile(path.c_str())) {
      return &format;
    }
  }
  return nullptr;
}

void check_header_fits(Path path, const Format &format) {
  if (std::filesystem::file_size(path) < format.header_bytes && read_text(path, 2) != "\x1f\x8b") {
    throw Refusal(short_header);
  }
}

[[noreturn]] void refuse_unknown(Path path) {
  check_if_tiff(path);
  check_if_hdf5(path);
  std::string names = "DICOM, NIfTI, NRRD, VTI";
  for (const Format &format : formats) {
    if (has_extension(path, format.extensions)) {
      check_header_fits(path, format);
      throw Refusal(std::string("holds no ") + format.name + " image that can be read");
    }
    names = names_of({names, format.name});
  }
  throw Refusal("is in none of the formats that can be read: " + names);
}

} // namespace

ImageFile open_rare_image(const Opening &opening) {
  Path path = opening.path;
  if (extension_of(path) == ".vti") {
    return open_vti(opening);
  }
  Reader io;
  const Format *format = format_of(path, io);
  if (format == nullptr) {
    refuse_unknown(path);
  }
  check_header_fits(path, *format);
  io->SetFileName(path);
  return format->open(opening, *io);
}

} // namespace io
