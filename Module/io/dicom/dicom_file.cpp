#include "dicom_file.h"

#include "io/image/stored_voxels.h"
#include "io/names.h"
#include "io/paths.h"
#include "io/text.h"
#include "objects/classes.h"
#include "tags.h"

#include <filesystem>
#include <numeric>

namespace io {
namespace {

using End = DicomContent::End;
using Kind = DicomFile::Kind;

const gdcm::Tag float_pixels(0x7fe0, 0x0008);
const gdcm::Tag double_pixels(0x7fe0, 0x0009);
const gdcm::Tag spectra(0x5600, 0x0020);

// A compressed frame takes at least an item's tag and length, and a header of its own.
constexpr double least_packed_frame = 32;

// Each takes far more memory to describe than a small one holds.
constexpr int most_frames = 1 << 18;

int short_of(const gdcm::DataSet &set, const gdcm::Tag &tag) {
  return first_of(binaries_of<uint16_t>(set, tag)).value_or(0);
}

Kind kind_of(const DicomFile &file) {
  const std::string &uid = file.content.storage_class;
  if (uid == "1.2.840.10008.1.3.10" || (uid.empty() && file.name == "DICOMDIR")) {
    return Kind::directory;
  }
  if (uid == binary_seg_class || uid == label_map_class || uid == structure_set_class) {
    return Kind::segments;
  }
  if (file.columns > 0 && file.rows > 0 && !file.content.set.FindDataElement(spectra)) {
    return Kind::image;
  }
  return file.content.end == End::file ? Kind::other : Kind::unreadable;
}

std::string fault_of(const DicomFile &file, uint64_t size) {
  const DicomContent &content = file.content;
  if (content.end == End::encoding) {
    return "has the transfer syntax " + for_terminal(content.syntax_uid) + ", which cannot be read";
  }
  if (file.kind != Kind::image) {
    return content.end == End::damage   ? "is truncated or damaged"
           : content.end == End::pixels ? "has pixels, but no valid Rows and Columns"
                                        : "";
  }
  if (content.end == End::file && !file.is_float) {
    return "has no pixels: it is a header alone, or is truncated";
  }
  const double bits = 1. * file.columns * file.rows * file.frames * file.bits;
  const double bytes =
      file.is_float ? static_cast<double>(floats_of(file).size()) : content.pixel_length;
  if (content.end == End::damage ||
      (file.is_compressed() ? static_cast<double>(size) < least_packed_frame * file.frames
                            : 8 * bytes < bits)) {
    return too_short;
  }
  if (file.frames > most_frames) {
    return format("has %d frames, and the limit is %d", file.frames, most_frames);
  }
  const bool shares_bytes = (file.bits == 1 || file.bits == 12) && !file.is_compressed();
  if (!file.is_float && file.bits != 8 && file.bits != 16 && file.bits != 32 && !shares_bytes) {
    return format("has pixels of %d bits, which cannot be read", file.bits);
  }
  return "";
}

void describe(DicomFile &file, uint64_t size) {
  const gdcm::DataSet &set = file.content.set;
  file.series = for_terminal(text_of(set, {0x0020, 0x000e}));
  file.series_number = for_terminal(text_of(set, {0x0020, 0x0011}));
  const std::string words = text_of(set, {0x0008, 0x103e});
  file.description =
      for_terminal(text_of(set, {0x0008, 0x0060}) + (words.empty() ? "" : ' ' + words));
  file.rows = short_of(set, {0x0028, 0x0010});
  file.columns = short_of(set, {0x0028, 0x0011});
  file.frames = static_cast<int>(
      std::clamp(first_of(decimals_of(set, {0x0028, 0x0008})).value_or(1), 1., 1. * INT32_MAX));
  file.is_float = !floats_of(file).empty();
  file.bits = !file.is_float                      ? short_of(set, {0x0028, 0x0100})
              : set.FindDataElement(float_pixels) ? 32
                                                  : 64;
  file.bits = file.bits == 12 && file.is_compressed() ? 16 : file.bits;
  file.is_colour =
      short_of(set, {0x0028, 0x0002}) > 1 || text_of(set, {0x0028, 0x0004}) == "PALETTE COLOR";
  file.kind = kind_of(file);
  file.fault = fault_of(file, size);
}

} // namespace

std::string_view floats_of(const DicomFile &file) {
  const gdcm::DataSet &set = file.content.set;
  return bytes_of(set, set.FindDataElement(float_pixels) ? float_pixels : double_pixels);
}

std::vector<DicomFile> describe_dicom(int threads, const Shelf &shelf) {
  std::vector<size_t> all(shelf.names().size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::optional<DicomFile>> found(all.size());
  shelf.visit(threads, all, [&](size_t index, const Shelf::Open &open) {
    DicomFile file;
    file.index = index;
    file.name = for_terminal(shelf.names()[index]);
    try {
      const ByteSource bytes = open();
      if (bytes.size == 0 && extension_of(file.name) == ".dcm") {
        file.kind = Kind::unreadable;
        file.fault = "is empty";
        file.is_opened = false;
        found[index] = std::move(file);
        return;
      }
      DicomStream stream(bytes);
      if (!stream.is_dicom()) {
        return;
      }
      file.content = stream.read(false);
      file.is_packed = shelf.is_archive() || stream.is_deflated();
      describe(file, bytes.size);
      if (!stream.has_preamble() && file.kind != Kind::image &&
          file.content.storage_class.rfind("1.", 0) != 0) {
        return; // its first bytes only looked like an element
      }
    } catch (const std::filesystem::filesystem_error &error) {
      file.kind = Kind::unreadable;
      file.fault = "cannot be opened: " + error.code().message();
      file.is_opened = false;
    }
    found[index] = std::move(file);
  });
  std::vector<DicomFile> files;
  for (std::optional<DicomFile> &file : found) {
    if (file) {
      files.push_back(std::move(*file));
    }
  }
  return files;
}

} // namespace io
