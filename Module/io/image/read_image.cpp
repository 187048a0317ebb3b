// Reads whatever holds an image, and gives it the spacing that is asked for.
#include "folders.h"
#include "formats.h"
#include "image_io.h"
#include "io/dicom/dicom.h"
#include "io/paths.h"
#include "itk_files.h"
#include "nifti.h"
#include "nrrd.h"
#include "volumes.h"

#include "gdcmException.h"
#include "itkHauberkContext.h"
#include "itkOutputWindow.h"

#include <hauberk/labels.h>

namespace io {
namespace {

namespace fs = std::filesystem;

// Keeps the last warning of ITK's readers.
struct LastWarning : itk::OutputWindow {
  void DisplayText(const char *report) override { text = cause_of(report); }
  std::string text;
};

// A spacing that is given fills in for one that is not stated. It also replaces a picture's, which
// is often some program's default.
void settle_spacing(const Opening &opening, const ImageFile &file, const Reading &reading,
                    Image &image) {
  const auto &states = file.states_spacing;
  image.has_spacing = std::all_of(states.begin(), states.begin() + image.dimension,
                                  [](bool is_stated) { return is_stated; });
  if (!reading.spacing || (image.has_spacing && !file.is_picture)) {
    return;
  }
  double *spacing = image.volume.grid.spacing;
  std::string replaced;
  for (unsigned axis = 0; axis < image.dimension; ++axis) {
    if (states[axis] && std::fabs(spacing[axis] / (*reading.spacing)[axis] - 1) > 1e-3) {
      replaced = names_of({replaced, format("%g mm along %c", spacing[axis], "xyz"[axis])});
    }
  }
  if (!replaced.empty()) {
    opening.remarks.push_back("--spacing replaces what it states: " + replaced);
  }
  std::copy_n(reading.spacing->begin(), 3, spacing);
  image.has_spacing = true;
  image.forms = nullptr;
}

Image read_other(const Opening &opening, const Reading &reading) {
  const bool is_folder = fs::is_directory(opening.path);
  const Folder folder = is_folder ? list_folder(opening.path) : Folder();
  if (is_folder && folder.pictures.empty() && folder.volumes.empty()) {
    throw Refusal("holds no DICOM files, numbered pictures or masks");
  }
  ImageFile file = !is_folder              ? open_image(opening)
                   : !folder.holds_masks() ? open_slices(opening, folder.pictures)
                                           : ImageFile();
  if (!reading.series.empty()) {
    throw WrongRequest(opening.path, "is not DICOM, and has no series; leave out --series");
  }
  Image image;
  if (!folder.holds_masks()) {
    image = read_volume(opening, file, reading.phase);
  } else if (reading.phase > 0) {
    throw WrongRequest(opening.path, "has no phases or time points; leave out --phase");
  } else {
    image = read_masks(opening, folder.volumes);
    file.states_spacing.fill(image.has_spacing);
  }
  settle_spacing(opening, file, reading, image);
  if (image.layers == 1 && (opening.wants_labels || !image.segments.empty())) {
    itk::HauberkCall call(&opening.context);
    int64_t background = 0;
    call.Check(hb_labels_tidy(call.Get(), &image.volume, &background));
    if (background != 0) {
      opening.remarks.push_back("the value " + std::to_string(background) +
                                " is taken as background");
    }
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

std::vector<std::string> files_of_image(const std::string &path) try {
  std::vector<std::string> files;
  const std::string extension = extension_of(path);
  if (fs::is_directory(path)) {
    // A volume or two beside a scan's slices are earlier outputs.
    const Folder folder = list_folder(path);
    if (!folder.holds_masks()) {
      files = folder.pictures;
    } else if (folder.volumes.size() > 1 && 2 * folder.volumes.size() >= folder.entries) {
      files = folder.volumes;
    }
  } else if (const std::optional<NiftiFiles> pair = nifti_files(path)) {
    files = {pair->header, pair->voxels};
  } else if (fs::is_regular_file(path)) {
    files = extension == ".nrrd" || extension == ".nhdr" ? nrrd_data_files(path)
            : extension == ".mha" || extension == ".mhd" ? meta_data_files(path)
                                                         : files;
  }
  files.push_back(path);
  return files;
} catch (const fs::filesystem_error &) { // which comes again when it is read
  return {path};
}

Image read_image(itk::HauberkContext &context, const std::string &path, const Reading &reading,
                 std::vector<std::string> &warnings) {
  const itk::SmartPointer<LastWarning> last = new LastWarning;
  last->UnRegister();
  itk::OutputWindow::SetInstance(last);
  try {
    std::vector<std::string> own;
    std::optional<Image> dicom = read_any_dicom(context, path, reading, own);
    Image image =
        dicom ? std::move(*dicom) : read_other({context, path, reading.wants_labels, own}, reading);
    if (own.empty() && !last->text.empty()) {
      own.push_back(last->text);
    }
    for (const std::string &remark : own) {
      warnings.push_back((path + ": ").append(remark));
    }
    return image;
  } catch (const gdcm::Exception &error) {
    throw FileFailure(path, std::string("is damaged or unsupported: ") + error.GetDescription());
  } catch (...) {
    rethrow_for(path);
  }
}

} // namespace io
