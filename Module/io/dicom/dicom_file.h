// What each file of a folder or a zip is, by its header.
#pragma once

#include "dicom_shelf.h"
#include "dicom_stream.h"

namespace io {

struct DicomFile { // NOLINT(bugprone-exception-escape): GDCM asserts by throwing
  enum class Kind { image, segments, directory, other, unreadable };
  Kind kind = Kind::other;
  size_t index = 0; // on its shelf
  std::string name; // fit for a message
  DicomContent content;
  std::string series; // its UID
  std::string series_number;
  std::string description; // the modality, and the series' own words
  int columns = 0;
  int rows = 0;
  int frames = 1;
  int bits = 0;           // that each sample takes
  bool is_opened = true;  // or else it may not be DICOM at all
  bool is_packed = false; // in a zip, or deflated: its length is a claim, and it has no short cuts
  bool is_float = false;
  bool is_colour = false;
  std::string fault; // why it cannot be used, if so

  bool is_compressed() const { return content.pixel_length == UINT32_MAX; }
};

// Those of the shelf's files that are DICOM, or that cannot be opened.
std::vector<DicomFile> describe_dicom(int threads, const Shelf &shelf);

// How a message on the file starts, after the path that the user gave: empty if that names it.
inline std::string subject_of(const Shelf &shelf, const DicomFile &file) {
  return shelf.names().size() == 1 && !shelf.is_archive() ? "" : file.name + ' ';
}

// The pixels of a file of floats, which are read with its header.
std::string_view floats_of(const DicomFile &file);

} // namespace io
