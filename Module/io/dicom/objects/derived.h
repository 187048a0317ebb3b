// What a new series and a new segmentation share: their place on the source study.
#pragma once

#include "elements.h"
#include "io/dicom/study.h"
#include "io/image/images.h"

namespace io {

inline constexpr size_t most_line_bytes = 64; // of a name or a description

std::string fresh_uid();

// The start of an object in a new series. `study` is null for a scan that is not DICOM.
class Derived {
public:
  // With `needs_utf8`, the source's texts are converted. Otherwise they keep their character set.
  Derived(const DicomStudy *study, bool needs_utf8, std::vector<std::string> &remarks);

  // Each of these that the source has.
  void copy(std::initializer_list<const char *> keywords);

  // Each that the source lacks is empty.
  void copy_or_empty(std::initializer_list<const char *> keywords);

  // Numbers the series `step` after its source, and describes it by `words` and the source's own.
  void name_series(int step, const std::string &words);

  gdcm::DataSet set;

private:
  gdcm::DataSet source_;
  std::optional<std::string> recoded_;
};

// A code of DICOM's own, or of another scheme.
gdcm::DataSet code(const char *value, const char *meaning, const char *scheme = "DCM");

// The slice of the source whose pixels lie where those of a grid's slice do, or null.
const DicomStudy::Slice *source_slice_at(const Image &scan, const hb_grid &grid, int64_t slice);

// Nothing if the slice has no UIDs, as after some ways of making a scan anonymous.
std::optional<gdcm::DataSet> reference_to(const DicomStudy::Slice &slice);

// The slice as a grid of its own.
hb_grid slice_of(const hb_grid &grid, int64_t slice);

std::vector<double> orientation_of(const hb_grid &grid);

// The size of a grid's slices, and one grey value of `bits` bits a pixel.
void put_pixel_format(gdcm::DataSet &set, const hb_grid &grid, int bits, bool is_signed);

// A whole file, with a fresh instance UID.
void write_dicom(std::ostream &stream, gdcm::DataSet set);

} // namespace io
