// The index of a disc, which is the file DICOMDIR.
#pragma once

#include "dicom_file.h"

#include <map>

namespace io {

struct DicomDirectory {
  Shelf shelf;                                // the files that it lists, and that are there
  std::map<std::string, std::string> missing; // by a series' UID, the name of one that is not
};

// `index` lies in `folder`.
DicomDirectory read_directory(const std::string &folder, const DicomFile &index);

} // namespace io
