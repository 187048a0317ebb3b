// Reads images through ImageIOBase, which needs no reader for each pixel type.
#include "formats.h"
#include "image_io.h"
#include "io/dicom/dicom.h"
#include "io/paths.h"
#include "nifti.h"
#include "segments.h"
#include "stored_voxels.h"

#include "gdcmException.h"
#include "itkHauberkContext.h"
#include "itkMetaDataObject.h"
#include "itkOutputWindow.h"

namespace io {
namespace {

namespace fs = std::filesystem;

// The rarer readers stop in silence where a file ends. What they leave unwritten differs between
// two readings into different backgrounds.
void read_twice(itk::ImageIOBase &io, void *voxels) {
  const auto bytes = static_cast<size_t>(io.GetImageSizeInBytes());
  std::memset(voxels, 0, bytes);
  io.Read(voxels);
  std::vector<char> again(bytes, 1);
  io.ReadImageInformation();
  io.Read(again.data());
  if (std::memcmp(voxels, again.data(), again.size()) != 0) {
    throw Refusal(too_short);
  }
}

// Keeps the last warning of ITK's readers.
struct LastWarning : itk::OutputWindow {
  void DisplayText(const char *report) override { text = cause_of(report); }
  std::string text;
};

bool is_reader(const itk::ImageIOBase &io, std::string_view name) {
  return io.GetNameOfClass() == name;
}

std::vector<Segment> segments_of(itk::HauberkContext &context, const itk::ImageIOBase &io) {
  std::map<std::string, std::string> header;
  for (const std::string &key : io.GetMetaDataDictionary().GetKeys()) {
    if (key.rfind("Segment", 0) == 0) {
      itk::ExposeMetaData(io.GetMetaDataDictionary(), key, header[key]);
    }
  }
  return read_segments(context, header, io.GetNumberOfComponents());
}

Image read_voxels(itk::HauberkContext &context, itk::ImageIOBase &io) try {
  io.ReadImageInformation();
  std::vector<Segment> segments =
      is_reader(io, "NrrdImageIO") ? segments_of(context, io) : std::vector<Segment>();
  const unsigned layers = segments.empty() ? 1 : io.GetNumberOfComponents();
  const hb_grid grid = grid_of(io);
  const hb_pixel pixel = pixel_of(io, layers);
  const bool checked = check_stored_voxels(io);
  check_voxels_fit(io.GetFileName(), values_of(io) * io.GetComponentSize() * (checked ? 1 : 2));
  Image image = make_image(context, grid, pixel, layers);
  image.segments = std::move(segments);
  image.layers = layers;
  select_everything(io);
  checked ? io.Read(image.volume.data) : read_twice(io, image.volume.data);
  image.dimension = std::min(io.GetNumberOfDimensions(), 3U);
  return image;
} catch (const itk::HauberkError &) {
  throw;
} catch (const itk::ExceptionObject &) {
  if (is_reader(io, "MetaImageIO")) { // which gives no cause but a stale errno
    throw Refusal("is truncated, damaged or unsupported, or lacks a data file");
  }
  throw;
}

Image read_file(itk::HauberkContext &context, const std::string &path,
                std::vector<std::string> &remarks) {
  if (!std::ifstream(path)) {
    throw Refusal(std::string("cannot be opened: ") + std::strerror(errno));
  }
  if (const std::optional<NiftiFiles> files = nifti_files(path)) {
    return read_nifti(context, *files, remarks);
  }
  const itk::ImageIOBase::Pointer io = reader_for(path);
  if (!io) {
    throw Refusal("is truncated, or in none of the formats that can be read: DICOM, NIfTI, " +
                  format_names());
  }
  io->SetFileName(path);
  return read_voxels(context, *io);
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

std::vector<std::string> files_of_image(const std::string &path) {
  if (const std::optional<NiftiFiles> files = nifti_files(path)) {
    return {files->header, files->voxels};
  }
  std::vector<std::string> files = data_files_of(path);
  files.push_back(path);
  return files;
}

Image read_image(itk::HauberkContext &context, const std::string &path, const Reading &reading,
                 std::vector<std::string> &warnings) {
  const itk::SmartPointer<LastWarning> last = new LastWarning;
  last->UnRegister();
  itk::OutputWindow::SetInstance(last);
  try {
    std::vector<std::string> own;
    std::optional<Image> dicom = read_any_dicom(context, path, reading, own);
    Image image = dicom ? std::move(*dicom) : read_file(context, path, own);
    if (own.empty() && !last->text.empty()) {
      own.push_back(last->text);
    }
    for (const std::string &remark : own) {
      warnings.push_back((path + ": ").append(remark));
    }
    return image;
  } catch (const itk::HauberkError &error) {
    throw FileFailure(path, error.GetDescription());
  } catch (const itk::ExceptionObject &error) {
    throw FileFailure(path,
                      "is truncated, damaged or unsupported: " + cause_of(error.GetDescription()));
  } catch (const gdcm::Exception &error) {
    throw FileFailure(path, std::string("is damaged or unsupported: ") + error.GetDescription());
  } catch (const FileFailure &) {
    throw;
  } catch (const std::bad_alloc &) {
    throw FileFailure(path, "is damaged, or too large for the memory");
  } catch (const fs::filesystem_error &error) {
    throw FileFailure(path, "cannot be read: " + error.code().message());
  } catch (const Refusal &refusal) {
    throw FileFailure(path, refusal.what());
  }
}

} // namespace io
