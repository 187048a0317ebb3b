// Only what is listed is taken from the source, so that nothing stale or private comes along.
#include "derived.h"

#include "characters.h"
#include "io/text.h"
#include "writers.h"

#include <hauberk/reorient.h>

#include <gdcmUIDGenerator.h>
#include <gdcmWriter.h>

#include <ctime>
#include <random>

namespace io {
namespace {

using gdcm::DataSet;

constexpr uint16_t patient_group = 0x0010;
constexpr uint16_t trial_group = 0x0012; // which also says how the patient was made anonymous

// Direction cosines are often rounded to four places.
constexpr double cosine_tolerance = 1e-3;

// The same for the same words, so that all that is made from one scan lies on one study.
std::string uid_for(const std::string &words) {
  std::seed_seq seed(words.begin(), words.end());
  std::mt19937_64 random(seed);
  std::string uid = "2.25.1";
  while (uid.size() < 43) {
    uid += static_cast<char>('0' + random() % 10);
  }
  return uid;
}

std::string now(const char *pattern) {
  const std::time_t time = std::time(nullptr);
  char text[16];
  return {text, std::strftime(text, sizeof text, pattern, std::localtime(&time))};
}

} // namespace

std::string fresh_uid() { return gdcm::UIDGenerator().Generate(); }

Derived::Derived(const DicomStudy *study, bool needs_utf8, std::vector<std::string> &remarks)
    : source_(study != nullptr ? study->header : DataSet()) {
  if (needs_utf8) {
    recoded_ = text_of(source_, "SpecificCharacterSet");
    put_text(set, "SpecificCharacterSet", utf8_term);
  } else if (!text_of(source_, "SpecificCharacterSet").empty()) {
    copy({"SpecificCharacterSet"});
  }
  for (const gdcm::DataElement &element : source_.GetDES()) {
    const uint16_t group = element.GetTag().GetGroup();
    if (group == patient_group || group == trial_group) {
      copy_element(source_, element.GetTag(), set, recoded_ ? &*recoded_ : nullptr);
    }
  }
  copy_or_empty({"PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyDate",
                 "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName",
                 "PositionReferenceIndicator"});
  copy({"StudyDescription", "IssuerOfAccessionNumberSequence", "ProcedureCodeSequence",
        "BodyPartExamined", "Laterality"});

  std::string known;
  for (const char *keyword : {"StudyInstanceUID", "FrameOfReferenceUID", "SeriesInstanceUID"}) {
    known += text_of(source_, keyword);
  }
  for (const char *keyword : {"StudyInstanceUID", "FrameOfReferenceUID"}) {
    const std::string uid = text_of(source_, keyword);
    put_text(set, keyword,
             !uid.empty()    ? uid
             : known.empty() ? fresh_uid()
                             : uid_for(keyword + known));
    if (uid.empty() && study != nullptr) {
      remarks.push_back(std::string("has a new ") + keyword + ", as its scan has none");
    }
  }
  put_text(set, "SeriesInstanceUID", fresh_uid());
  for (const std::string what : {"Series", "Content", "InstanceCreation"}) {
    put_text(set, what + "Date", now("%Y%m%d"));
    put_text(set, what + "Time", now("%H%M%S"));
  }
  put_text(set, "Manufacturer", "Hauberk");
  put_text(set, "ManufacturerModelName", "hauberk");
  put_text(set, "SoftwareVersions", hb_version());
  if (text_of(source_, "LossyImageCompression") == "01") { // which is never to be undone
    copy({"LossyImageCompression", "LossyImageCompressionRatio", "LossyImageCompressionMethod"});
  } else {
    put_text(set, "LossyImageCompression", "00");
  }
}

void Derived::copy(std::initializer_list<const char *> keywords) {
  for (const char *keyword : keywords) {
    copy_element(source_, tag(keyword), set, recoded_ ? &*recoded_ : nullptr);
  }
}

void Derived::copy_or_empty(std::initializer_list<const char *> keywords) {
  for (const char *keyword : keywords) {
    put_text(set, keyword);
  }
  copy(keywords);
}

void Derived::name_series(int step, const std::string &words) {
  double number = 0;
  if (!read_number(text_of(source_, "SeriesNumber"), number) || std::fabs(number) > 1e9) {
    number = 0;
  }
  put_number(set, "SeriesNumber", std::round(number) + step);
  const std::string own = text_of(source_, "SeriesDescription");
  const std::string longer = words + ": " + (recoded_ ? as_utf8(own, *recoded_) : own);
  const bool fits = is_ascii(own) || longer.size() <= most_line_bytes;
  put_text(set, "SeriesDescription",
           own.empty() || !fits ? words : longer.substr(0, most_line_bytes));
}

DataSet code(const char *value, const char *meaning, const char *scheme) {
  return item({{"CodeValue", value}, {"CodingSchemeDesignator", scheme}, {"CodeMeaning", meaning}});
}

hb_grid slice_of(const hb_grid &grid, int64_t slice) {
  hb_grid one = grid;
  one.size[2] = 1;
  const double index[3] = {0, 0, static_cast<double>(slice)};
  hb_grid_to_point(&grid, index, one.origin);
  return one;
}

const DicomStudy::Slice *source_slice_at(const Image &scan, const hb_grid &grid, int64_t slice) {
  const hb_grid own = slice_of(grid, slice);
  if (!scan.study || own.size[0] != short_of(scan.study->header, "Columns") ||
      own.size[1] != short_of(scan.study->header, "Rows")) {
    return nullptr;
  }

  const hb_grid &scanned = scan.volume.grid;
  const std::vector<DicomStudy::Slice> &slices = scan.study->slices;
  for (const DicomStudy::Slice &source : slices) {
    double index[3];
    hb_grid_to_index(&own, source.position.data(), index);
    if (std::max({std::fabs(index[0]), std::fabs(index[1]), std::fabs(index[2])}) < 0.25) {
      hb_grid placed = slice_of(scanned, 0);
      std::copy_n(own.origin, 3, placed.origin);
      return hb_grid_is_within(&own, &placed) ? &source : nullptr;
    }
  }
  return nullptr;
}

std::optional<DataSet> reference_to(const DicomStudy::Slice &slice) {
  if (slice.sop_class.empty() || slice.sop_instance.empty()) {
    return std::nullopt;
  }
  DataSet reference = item({{"ReferencedSOPClassUID", slice.sop_class},
                            {"ReferencedSOPInstanceUID", slice.sop_instance}});
  if (slice.frame > 0) {
    put_number(reference, "ReferencedFrameNumber", slice.frame);
  }
  return reference;
}

std::vector<double> orientation_of(const hb_grid &grid) {
  const double *d = grid.direction;
  return {d[0], d[3], d[6], d[1], d[4], d[7]};
}

void put_pixel_format(DataSet &set, const hb_grid &grid, int bits, bool is_signed) {
  check_dicom_grid(grid);
  put_number(set, "Columns", static_cast<double>(grid.size[0]));
  put_number(set, "Rows", static_cast<double>(grid.size[1]));
  put_number(set, "SamplesPerPixel", 1);
  put_text(set, "PhotometricInterpretation", "MONOCHROME2");
  put_number(set, "BitsAllocated", bits);
  put_number(set, "BitsStored", bits);
  put_number(set, "HighBit", bits - 1);
  put_number(set, "PixelRepresentation", is_signed ? 1 : 0);
}

void check_dicom_grid(const hb_grid &grid) {
  if (std::max(grid.size[0], grid.size[1]) > UINT16_MAX) {
    throw std::runtime_error("DICOM holds at most 65535 rows and columns; write .nrrd");
  }
  const double *d = grid.direction;
  for (int a = 0, b = 2; a < 3; b = a++) {
    if (std::fabs(d[a] * d[b] + d[3 + a] * d[3 + b] + d[6 + a] * d[6 + b]) > cosine_tolerance) {
      throw std::runtime_error("the grid is sheared, which readers of DICOM misplace; write .nrrd");
    }
  }
}

void write_dicom(std::ostream &stream, DataSet set) {
  put_text(set, "SOPInstanceUID", fresh_uid());
  gdcm::Writer writer;
  writer.GetFile().SetDataSet(set);
  writer.GetFile().GetHeader().SetDataSetTransferSyntax(
      gdcm::TransferSyntax::ExplicitVRLittleEndian);
  writer.SetStream(stream);
  if (!writer.Write() || !stream.flush()) {
    throw std::runtime_error("the disk may be full");
  }
}

} // namespace io
