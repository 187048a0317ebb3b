#include "dicom.h"

#include "dicom_directory.h"
#include "dicom_volume.h"
#include "io/archive.h"
#include "io/parts.h"
#include "io/text.h"
#include "objects/objects.h"
#include "tags.h"

#include "itkHauberkContext.h"

#include <filesystem>
#include <fstream>

namespace io {
namespace {

namespace fs = std::filesystem;
using Refusal = std::runtime_error;
using Kind = DicomFile::Kind;
using Files = std::vector<DicomFile>;

bool is_archive(const std::string &path) {
  char start[4] = {};
  std::ifstream(path, std::ios::binary).read(start, sizeof start);
  return std::memcmp(start, "PK\3\4", 4) == 0 || std::memcmp(start, "PK\5\6", 4) == 0;
}

const DicomFile *first_of_kind(const Files &files, Kind kind) {
  const auto found = std::find_if(files.begin(), files.end(),
                                  [&](const DicomFile &file) { return file.kind == kind; });
  return found == files.end() ? nullptr : &*found;
}

// A file of many frames is a volume in itself, unless it says that it is a part of one.
bool stands_for_series(const DicomFile &file) {
  const gdcm::DataSet &set = file.content.set;
  return file.frames > 1 ? set.FindDataElement(gdcm::Tag(0x0020, 0x9161))
                         : !text_of(set, {0x0020, 0x0032}).empty() ||
                               set.FindDataElement(gdcm::Tag(0x5200, 0x9230));
}

struct Reader {
  itk::HauberkContext &context;
  const std::string &path;
  const Reading &reading;
  std::vector<std::string> &remarks;
  int threads;
  std::map<std::string, std::string> missing{}; // as in DicomDirectory

  Image read_scan(const Shelf &shelf, const Series &series, const Reading &how) const {
    if (const auto lack = missing.find(series[0]->series); lack != missing.end()) {
      throw Refusal("a slice is missing: DICOMDIR lists " + lack->second + ", which is not there");
    }
    return read_series(context, threads, path, shelf, series, how, remarks);
  }

  Image read_segments(const Shelf &shelf, const DicomFile &file,
                      const std::vector<Series> &scans) const {
    if (reading.phase > 1) {
      throw WrongRequest(path, format("is a segmentation, so it has no phase %d", reading.phase));
    }
    // Contours need a grid, which the only scan beside them can give.
    Reading how = reading;
    std::optional<Image> scan;
    std::vector<Series> drawn_on;
    std::copy_if(scans.begin(), scans.end(), std::back_inserter(drawn_on),
                 [](const Series &series) { return series.size() > 2; });
    if (reading.scan == nullptr && file.rows == 0 && drawn_on.size() == 1) {
      how.scan = &scan.emplace(read_scan(shelf, drawn_on[0], {}));
    }
    std::optional<Image> image;
    shelf.visit(1, {file.index}, [&](size_t, const Shelf::Open &open) {
      image = IN_PART(dicom, read_dicom_object)(context, open(), how, remarks);
    });
    if (!image) {
      throw Refusal("was changed while it was read");
    }
    return *image;
  }

  void remark_on_rest(const Files &files) const {
    Series others;
    for (const DicomFile &file : files) {
      if (file.kind == Kind::unreadable) {
        remarks.push_back(file.name + " was left out: it " + file.fault);
      } else if (file.kind == Kind::other) {
        others.push_back(&file);
      }
    }
    if (!others.empty()) {
      remarks.push_back(
          others.size() == 1
              ? others[0]->name + " was left out: it is no image"
              : format("%zu DICOM files were left out, for being no images", others.size()));
    }
  }

  Image read_shelf(const Shelf &shelf, const Files &files) const {
    const std::vector<Series> scans = image_series(files);
    const std::vector<Series> segments = segment_series(files);
    remark_on_rest(files);
    if (scans.empty() && segments.empty()) {
      throw Refusal("holds no DICOM images" + (remarks.empty() ? "" : "; " + remarks.front()));
    }
    const bool takes_segments =
        scans.empty() || (!series_called(segments, reading.series).empty() &&
                          (reading.wants_labels || series_called(scans, reading.series).empty()));
    const Series series = choose_series(path, takes_segments ? segments : scans, reading.series);
    return takes_segments ? read_segments(shelf, *series[0], scans)
                          : read_scan(shelf, series, reading);
  }

  std::optional<Image> read_folder() {
    Shelf shelf = Shelf::of_folder(path, false);
    Files files = describe_dicom(threads, shelf);
    const DicomFile *index = first_of_kind(files, Kind::directory);
    if (index != nullptr) {
      missing = read_directory(path, *index).missing;
    }
    if (index != nullptr || (first_of_kind(files, Kind::image) == nullptr &&
                             !(reading.wants_labels && first_of_kind(files, Kind::segments)))) {
      if (Shelf all = Shelf::of_folder(path, true); all.names() != shelf.names()) {
        shelf = std::move(all);
        files = describe_dicom(threads, shelf);
      }
    }
    const bool has_dicom = std::any_of(files.begin(), files.end(),
                                       [](const DicomFile &file) { return file.is_opened; });
    return has_dicom ? std::optional(read_shelf(shelf, files)) : std::nullopt;
  }

  Image read_archive() const {
    const Shelf shelf = Shelf::of_archive(path);
    const Files files = describe_dicom(threads, shelf);
    if (files.empty()) {
      throw Refusal("is a zip with no DICOM files, but " + IN_PART(zip, describe_archive)(path) +
                    "; unpack it first");
    }
    return read_shelf(shelf, files);
  }

  Image read_disc(const std::string &folder, const DicomFile &index) {
    DicomDirectory directory = read_directory(folder, index);
    if (directory.shelf.names().empty()) {
      throw Refusal("is a DICOMDIR, but none of the files that it lists are in its folder");
    }
    missing = std::move(directory.missing);
    return read_shelf(directory.shelf, describe_dicom(threads, directory.shelf));
  }

  Image read_with_siblings(const std::string &folder, const DicomFile &slice) const {
    const Shelf shelf = Shelf::of_folder(folder, false);
    const Files files = describe_dicom(threads, shelf);
    for (const Series &series : image_series(files)) {
      if (std::any_of(series.begin(), series.end(),
                      [&](const DicomFile *file) { return file->name == slice.name; })) {
        for (const DicomFile &file : files) {
          if (file.kind == Kind::unreadable && file.is_opened) {
            remarks.push_back(file.name + ", beside it, was left out: it " + file.fault);
          }
        }
        if (series.size() == 1 && files.size() > 1) {
          remarks.emplace_back("it is read alone, as no other file in its folder is of its series");
        }
        return read_scan(shelf, choose_series(path, {series}, reading.series), reading);
      }
    }
    throw Refusal("is a slice of a series, but its folder cannot be listed");
  }

  std::optional<Image> read_file() {
    const fs::path name = path;
    const std::string folder = name.has_parent_path() ? name.parent_path().string() : ".";
    const Shelf shelf = Shelf::of_files(folder, {name.filename().string()});
    const Files files = describe_dicom(1, shelf);
    if (files.empty() || !files[0].is_opened) {
      return std::nullopt;
    }
    const DicomFile &file = files[0];
    if (file.kind != Kind::segments && !file.fault.empty()) {
      throw Refusal(file.fault);
    }
    if (file.kind == Kind::other) {
      throw Refusal("is a DICOM file with no image" +
                    (file.description.empty() ? "" : " (" + file.description + ')'));
    }
    if (file.kind == Kind::directory) {
      return read_disc(folder, file);
    }
    return file.kind == Kind::image && stands_for_series(file) ? read_with_siblings(folder, file)
                                                               : read_shelf(shelf, files);
  }
};

} // namespace

std::optional<Image> read_any_dicom(itk::HauberkContext &context, const std::string &path,
                                    const Reading &reading, std::vector<std::string> &remarks) {
  const int threads = hb_context_threads(itk::HauberkCall(&context).Get());
  Reader reader{context, path, reading, remarks, threads};
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    return reader.read_folder();
  }
  if (!fs::is_regular_file(path, ignored)) {
    return std::nullopt;
  }
  return is_archive(path) ? reader.read_archive() : reader.read_file();
}

} // namespace io
