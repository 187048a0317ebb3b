#include "image_output.h"

#include "io/dicom/objects/writers.h"
#include "io/parts.h"

namespace cli {
namespace {

// DICOM's writers name no file.
void blaming(Path path, const std::function<void()> &work) {
  try {
    work();
  } catch (const FileFailure &) {
    throw;
  } catch (const WrongCall &) {
    throw;
  } catch (const std::runtime_error &refusal) {
    throw FileFailure(path, refusal.what());
  }
}

// A series lies on the study that its values came from, if they came from one.
Image source_of(Session &session, const Image &like) { return like.study ? like : session.scan(); }

void put_series(Session &session, Outputs &outputs, Path folder, const hb_volume &volume,
                const Image &scan, const char *made, std::vector<std::string> &remarks) {
  const auto write = [&](const std::string &name, const std::string &bytes) {
    const std::string path = (std::filesystem::path(folder) / name).string();
    outputs.plan(path);
    outputs.write(path, [&](Path file) { write_text(file, bytes); });
  };
  const NewSeries series{made + std::string(" by Hauberk"), outputs.number_of_set(folder), write};
  blaming(folder,
          [&] { IN_PART(dicom, write_series)(session.context(), series, volume, scan, remarks); });
}

} // namespace

bool names_a_series(Path path) {
  std::error_code ignored;
  return !path.empty() && (!std::filesystem::path(path).has_filename() ||
                           std::filesystem::is_directory(path, ignored));
}

bool names_a_seg(Path path) { return !names_a_series(path) && extension_of(path) == ".dcm"; }

void plan_image(Outputs &outputs, Path path, Content content) {
  if (names_a_series(path)) {
    if (content == Content::labels) {
      throw WrongRequest(path, "a folder takes a scan as a DICOM series; labels need a file, such "
                               "as a .dcm for a SEG");
    }
    outputs.replace_series(path);
    return;
  }
  if (!names_a_seg(path)) {
    check_image_name(path);
  } else if (content == Content::values) {
    throw WrongRequest(path, "a .dcm takes labels as a SEG; for a DICOM series name a folder, such "
                             "as out/");
  }
  outputs.plan(path);
}

void check_image(Session &session, Path path, const Image &like) {
  if (!names_a_series(path) && !names_a_seg(path)) {
    check_grid_fits(path, like.volume.grid);
    return;
  }
  const Image &scan = names_a_seg(path) ? session.scan() : source_of(session, like);
  blaming(path, [&] {
    if (names_a_seg(path)) {
      IN_PART(dicom, check_segmentation_source)(scan);
    } else {
      IN_PART(dicom, check_series_source)(scan);
      IN_PART(dicom, check_series_folder)(path, scan);
    }
    IN_PART(dicom, check_dicom_grid)(like.volume.grid);
  });
}

void put_image(Session &session, Outputs &outputs, Path path, Content content,
               const hb_volume &volume, const Image &like, const char *made) {
  std::vector<std::string> remarks;
  session.stage("write", path, [&](itk::HauberkCall &) {
    if (names_a_series(path)) {
      put_series(session, outputs, path, volume, source_of(session, like), made, remarks);
      return;
    }
    outputs.write(path, [&](Path file) {
      if (names_a_seg(path)) {
        IN_PART(dicom, write_segmentation)(session.context(), file, volume, like, session.scan(),
                                           content == Content::binary_labels, remarks);
      } else if (content == Content::labels) {
        write_labels(file, volume, like, session.threads());
      } else {
        write_image(file, volume, like, session.threads(), Deflating::if_sparse);
      }
    });
  });
  for (const std::string &remark : remarks) {
    session.warn((path + ": ").append(remark));
  }
}

} // namespace cli
