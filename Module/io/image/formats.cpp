#include "formats.h"

#include "image_io.h"
#include "io/parts.h"
#include "io/paths.h"
#include "itk_files.h"
#include "nifti.h"
#include "nrrd.h"
#include "rare_formats.h"

#include "itkMetaImageIO.h"

namespace io {

ImageFile open_image(const Opening &opening) {
  Path path = opening.path;
  if (!std::ifstream(path)) {
    throw Refusal(std::string("cannot be opened: ") + std::strerror(errno));
  }
  const std::string start = read_text(path, 4);
  if (start.empty()) {
    throw Refusal("is empty");
  }
  if (const std::optional<NiftiFiles> files = nifti_files(path)) {
    return open_nifti(opening, *files);
  }
  if (start == "NRRD") {
    return open_nrrd(opening);
  }
  if (const auto meta = itk::MetaImageIO::New(); meta->CanReadFile(path.c_str())) {
    meta->SetFileName(path);
    return open_meta(opening, *meta);
  }
  return IN_PART(images, open_rare_image)(opening);
}

bool names_a_picture(Path path) {
  return has_extension(path, {".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"});
}

bool names_a_volume(Path path) {
  return has_extension(path, {".nii", ".nii.gz", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd", ".mgz",
                              ".mgh", ".mnc", ".vti", ".gipl", ".mrc"});
}

} // namespace io
