// DICOM outputs, on the study of a scan. What cannot be written is refused by a runtime_error that
// names no file, and `remarks` gets what is not kept exactly.
#pragma once

#include "io/image/images.h"

#include <functional>

namespace io {

inline constexpr const char *slice_prefix = "slice_";

// These refuse, before the work, what the writers would.
void check_dicom_grid(const hb_grid &grid);
void check_series_source(const Image &scan);
void check_series_folder(const std::string &folder, const Image &scan); // which may be the scan's
void check_segmentation_source(const Image &scan);

struct NewSeries {
  std::string description; // how it was made
  int place = 0;           // among the series of one run, which differ in their numbers

  // Takes each slice's file, which is sealed under that name.
  std::function<void(const std::string &name, const std::string &bytes)> write;
};

// CT, MR or PET as the scan is. If that is not DICOM, the series starts a study of its own.
void write_series(itk::HauberkContext &context, const NewSeries &series, const hb_volume &volume,
                  const Image &scan, std::vector<std::string> &remarks);

// `volume` has the layers, names and colours of `like`. The SEG is binary if the labels count up
// from 1, or overlap, or if that is wanted. Otherwise it is a label map, as only that kind can keep
// their numbers.
void write_segmentation(itk::HauberkContext &context, const std::string &path,
                        const hb_volume &volume, const Image &like, const Image &scan,
                        bool wants_binary, std::vector<std::string> &remarks);

} // namespace io
