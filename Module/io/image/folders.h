// Folders with no DICOM in them: a scan as numbered pictures, or a segmentation as a mask for each
// structure. Hidden files, and those of other kinds, are ignored.
#pragma once

#include "image_file.h"

namespace io {

// In their order as numbers, so that `2` comes before `10`.
struct Folder {
  std::vector<std::string> pictures;
  std::vector<std::string> volumes;
  size_t entries = 0; // of all kinds

  bool holds_masks() const { return !volumes.empty() && volumes.size() + 1 >= pictures.size(); }
};

Folder list_folder(const std::string &path);

// The first in the numbering is the lowest slice.
ImageFile open_slices(const Opening &opening, const std::vector<std::string> &pictures);

// Each mask is a segment with its file's name.
Image read_masks(const Opening &opening, const std::vector<std::string> &volumes);

} // namespace io
