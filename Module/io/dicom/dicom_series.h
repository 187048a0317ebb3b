// Sorts files into series, and chooses one.
#pragma once

#include "dicom_file.h"

namespace io {

using Series = std::vector<const DicomFile *>;

// The series of images, in the order of their numbers. A damaged file is in its own, if it tells
// it.
std::vector<Series> image_series(const std::vector<DicomFile> &files);

// Each SEG or RTSTRUCT alone.
std::vector<Series> segment_series(const std::vector<DicomFile> &files);

// Those with this number or UID, or all if it is empty.
std::vector<Series> series_called(const std::vector<Series> &all, const std::string &wanted);

// The only one of those. `path` is for the message.
Series choose_series(const std::string &path, const std::vector<Series> &all,
                     const std::string &wanted);

// Leaves out the files whose pixels and place are those of an earlier one, and counts them.
int64_t drop_copies(int threads, const Shelf &shelf, Series &series);

} // namespace io
