// One file a slice, of the classic kinds that every planner reads.
#include "derived.h"
#include "io/names.h"
#include "io/seal.h"
#include "io/text.h"
#include "objects.h"
#include "writers.h"

#include <hauberk/reorient.h>

#include "itkHauberkContext.h"

#include <filesystem>
#include <sstream>

namespace io {
namespace {

using gdcm::DataSet;

constexpr int series_step = 1000;

// A value is its stored number times the slope, plus the intercept.
struct Scale {
  double slope = 1;
  double intercept = 0;
  bool is_signed = true;

  double stored(double value) const {
    return std::clamp(std::rint((value - intercept) / slope), is_signed ? INT16_MIN : 0.,
                      is_signed ? 1. * INT16_MAX : UINT16_MAX);
  }
  double miss(double value) const { return std::fabs(stored(value) * slope + intercept - value); }
};

// What a float could not tell apart is no loss.
bool is_lost(double miss, double value, hb_pixel pixel) {
  return miss > (pixel == HB_FLOAT32 ? 1.2e-7 : 1e-12) * std::max(std::fabs(value), 1e-30);
}

std::array<double, 2> range_of(itk::HauberkCall &call, const hb_volume &volume) {
  std::array<double, 2> range{};
  call.Check(hb_volume_range(call.Get(), &volume, range.data(), &range[1]));
  return range;
}

// The first that holds every value: none, the source's, or a shift. Or else the finest.
Scale choose_scale(itk::HauberkCall &call, const hb_volume &volume, const DataSet &source) {
  const auto [least, greatest] = range_of(call, volume);
  std::vector<Scale> scales{{1, 0, true}, {1, 0, false}};
  if (Scale own; read_number(text_of(source, "RescaleSlope"), own.slope) && own.slope > 0 &&
                 read_number(text_of(source, "RescaleIntercept"), own.intercept)) {
    scales.push_back(own);
    scales.push_back({own.slope, own.intercept, false});
  }
  scales.push_back({1, as_written(least), false});
  const int64_t voxels = hb_grid_voxels(&volume.grid);
  for (const Scale &scale : scales) {
    bool fits = scale.miss(least) < scale.slope && scale.miss(greatest) < scale.slope;
    const bool is_plain = volume.pixel < HB_FLOAT32 && scale.slope == 1 &&
                          scale.intercept == std::round(scale.intercept);
    for (int64_t at = 0; at < voxels && fits && !is_plain; ++at) {
      const double value = voxel_of(volume, at);
      fits =
          !is_lost(scale.miss(value), std::fabs(value) + std::fabs(scale.intercept), volume.pixel);
    }
    if (fits) {
      return scale;
    }
  }

  // With a power of two, whole numbers such as air's stay exact.
  const double slope = std::exp2(std::ceil(std::log2((greatest - least) / (UINT16_MAX - 1))));
  return {as_written(slope), as_written(std::floor(least / slope) * slope), false};
}

// PET has no intercept, and a slope for each slice.
Scale choose_pet_scale(itk::HauberkCall &call, const hb_volume &slice, const DataSet &source) {
  if (const Scale exact = choose_scale(call, slice, source);
      exact.is_signed && exact.intercept == 0) {
    return exact;
  }
  const auto [least, greatest] = range_of(call, slice);
  return {as_written(std::max(-least, greatest) / INT16_MAX), 0, true};
}

std::string modality_of(const Image &scan) { return text_of(scan.study->header, "Modality"); }

void describe_ct(Derived &derived) {
  put_text(derived.set, "SOPClassUID", "1.2.840.10008.5.1.4.1.1.2");
  derived.copy_or_empty({"KVP", "AcquisitionNumber"});
  derived.copy({"ConvolutionKernel", "RescaleType"});
}

void describe_mr(Derived &derived) {
  put_text(derived.set, "SOPClassUID", "1.2.840.10008.5.1.4.1.1.4");
  put_text(derived.set, "ScanningSequence", "RM"); // an enhanced file names none
  put_text(derived.set, "SequenceVariant", "NONE");
  derived.copy_or_empty(
      {"ScanOptions", "MRAcquisitionType", "RepetitionTime", "EchoTime", "EchoTrainLength"});
  derived.copy({"ScanningSequence", "SequenceVariant", "SequenceName", "InversionTime",
                "TriggerTime", "FlipAngle", "MagneticFieldStrength"});
}

// With what an SUV needs. Activity is corrected to the series' time, which must therefore stay.
void describe_pet(Derived &derived, int64_t slices) {
  put_text(derived.set, "SOPClassUID", "1.2.840.10008.5.1.4.1.1.128");
  put_text(derived.set, "SeriesType", "STATIC\\IMAGE");
  put_text(derived.set, "CountsSource", "EMISSION");
  put_number(derived.set, "NumberOfSlices", static_cast<double>(slices));
  put_number(derived.set, "FrameReferenceTime", 0);
  put_number(derived.set, "DecayFactor", 1);
  derived.copy_or_empty({"CollimatorType", "CorrectedImage", "AcquisitionDate", "AcquisitionTime",
                         "ActualFrameDuration", "RadiopharmaceuticalInformationSequence",
                         "PatientOrientationCodeSequence",
                         "PatientGantryRelationshipCodeSequence"});
  derived.copy({"SeriesDate", "SeriesTime", "Units", "SUVType", "CountsSource", "DecayCorrection",
                "FrameReferenceTime", "DecayFactor"});
  derived.set.Remove(tag("PatientPosition"));
}

void describe_kind(Derived &derived, const std::string &modality, int64_t slices) {
  put_text(derived.set, "Modality", modality);
  put_text(derived.set, "ImageType",
           modality == "PT"   ? "DERIVED\\PRIMARY" // as the standard demands
           : modality == "CT" ? "DERIVED\\SECONDARY\\AXIAL"
                              : "DERIVED\\SECONDARY\\OTHER");
  derived.copy_or_empty({"PatientPosition"});
  derived.copy({"ContrastBolusAgent"});
  if (!derived.set.FindDataElement(tag("BodyPartExamined"))) {
    derived.copy_or_empty({"Laterality"});
  }
  if (modality == "CT") {
    describe_ct(derived);
  } else if (modality == "MR") {
    describe_mr(derived);
  } else if (modality == "PT") {
    describe_pet(derived, slices);
  } else {
    put_text(derived.set, "SOPClassUID", "1.2.840.10008.5.1.4.1.1.7");
    put_text(derived.set, "ConversionType", "WSD");
    put_text(derived.set, "PatientOrientation");
    put_text(derived.set, "RescaleType", "US");
  }
}

// The source's slice at the same place, or else the nearest.
void refer_to_source(DataSet &set, const DicomStudy &study, const hb_grid &slice) {
  const auto distance = [&](const DicomStudy::Slice &source) {
    double index[3];
    hb_grid_to_index(&slice, source.position.data(), index);
    return std::fabs(index[2]);
  };
  const auto nearest = std::min_element(
      study.slices.begin(), study.slices.end(),
      [&](const auto &one, const auto &other) { return distance(one) < distance(other); });
  if (auto reference = nearest != study.slices.end() ? reference_to(*nearest) : std::nullopt) {
    put_items(*reference, "PurposeOfReferenceCodeSequence",
              {code("121322", "Source image for image processing operation")});
    put_items(set, "SourceImageSequence", {*reference});
  }
}

// Gives the most by which a value is changed.
double put_values(DataSet &set, const hb_volume &slice, const Scale &scale) {
  const int64_t pixels = hb_grid_voxels(&slice.grid);
  char *bytes = put_pixels(set, 2 * static_cast<size_t>(pixels), true);
  if (scale.slope == 1 && scale.intercept == 0 &&
      slice.pixel == (scale.is_signed ? HB_INT16 : HB_UINT16)) {
    std::memcpy(bytes, slice.data, 2 * static_cast<size_t>(pixels));
    return 0;
  }
  double worst = 0;
  for (int64_t at = 0; at < pixels; ++at) {
    const double value = voxel_of(slice, at);
    if (!std::isfinite(value)) {
      throw std::runtime_error("DICOM cannot hold values that are not finite; write .nrrd");
    }
    const auto word = static_cast<uint16_t>(static_cast<int32_t>(scale.stored(value)));
    std::memcpy(bytes + 2 * at, &word, sizeof word);
    const double miss = scale.miss(value);
    if (is_lost(miss, std::fabs(value) + std::fabs(scale.intercept), slice.pixel)) {
      worst = std::max(worst, miss);
    }
  }
  return worst;
}

std::string name_of_slice(int64_t number) {
  return slice_prefix + format("%04lld.dcm", static_cast<long long>(number) + 1);
}

} // namespace

void check_series_folder(const std::string &folder, const Image &scan) {
  const std::filesystem::path first = std::filesystem::path(folder) / name_of_slice(0);
  if (scan.study && std::filesystem::exists(first) &&
      series_of_image(first.string()) == text_of(scan.study->header, "SeriesInstanceUID")) {
    throw std::runtime_error(
        "holds the series that was read, so the output would replace an input");
  }
}

void check_series_source(const Image &scan) {
  if (!scan.study) {
    return;
  }
  const std::string modality = modality_of(scan);
  if (modality != "CT" && modality != "MR" && modality != "PT") {
    throw std::runtime_error("a series can be written for CT, MR and PET, and the scan is " +
                             (modality.empty() ? "of no modality" : for_terminal(modality)) +
                             "; write .nrrd");
  }
  const std::string decay = text_of(scan.study->header, "DecayCorrection");
  if (modality == "PT" &&
      (text_of(scan.study->header, "Units").empty() || (decay != "START" && decay != "ADMIN"))) {
    throw std::runtime_error("a PET series needs a scan that states its Units, and one time to "
                             "which its decay is corrected; write .nrrd");
  }
}

void write_series(itk::HauberkContext &context, const NewSeries &series, const hb_volume &volume,
                  const Image &scan, std::vector<std::string> &remarks) {
  check_series_source(scan);
  itk::HauberkCall call(&context);
  std::string modality;
  if (scan.study) {
    modality = modality_of(scan);
  } else {
    hb_kind kind = HB_KIND_GREY;
    call.Check(hb_image_kind(call.Get(), &scan.volume, &kind));
    modality = kind == HB_KIND_CT ? "CT" : "OT";
    remarks.push_back("is a new study with no patient, as its scan is not DICOM; it is marked as " +
                      std::string(kind == HB_KIND_CT ? "CT" : "a secondary capture"));
  }
  const hb_grid grid =
      scan.study ? hb_grid_turned_like(&volume.grid, &scan.volume.grid) : volume.grid;
  const DataSet source = scan.study ? scan.study->header : DataSet();

  Derived derived(scan.study.get(), false, remarks);
  DataSet &set = derived.set;
  describe_kind(derived, modality, grid.size[2]);
  derived.name_series(series_step + series.place, series.description);
  put_text(set, "DerivationDescription", series.description);
  put_numbers(set, "ImageOrientationPatient", orientation_of(grid));
  put_numbers(set, "PixelSpacing", {grid.spacing[1], grid.spacing[0]});
  put_number(set, "SliceThickness", grid.spacing[2]);

  if (std::isnan(range_of(call, volume)[0])) {
    throw std::runtime_error("DICOM cannot hold values that are not finite; write .nrrd");
  }
  Scale scale = modality == "PT" ? Scale() : choose_scale(call, volume, source);
  hb_volume slice{nullptr, HB_MEMORY_HOST, volume.pixel, slice_of(grid, 0)};
  const Image storage = make_image(context, slice.grid, slice.pixel);
  slice.data = storage.volume.data;
  double worst = 0;
  for (int64_t number = 0; number < grid.size[2]; ++number) {
    slice.grid = slice_of(grid, number);
    call.Check(hb_reorient(call.Get(), &volume, 1, &slice));
    put_number(set, "InstanceNumber", static_cast<double>(number + 1));
    put_numbers(set, "ImagePositionPatient", {slice.grid.origin, slice.grid.origin + 3});
    if (modality == "PT") {
      scale = choose_pet_scale(call, slice, source);
      put_number(set, "ImageIndex", static_cast<double>(number + 1));
    }
    if (modality != "MR" || scale.slope != 1 || scale.intercept != 0) {
      put_number(set, "RescaleSlope", scale.slope);
      put_number(set, "RescaleIntercept", scale.intercept);
    }
    if (scan.study) {
      refer_to_source(set, *scan.study, slice.grid);
    }
    put_pixel_format(set, grid, 16, scale.is_signed);
    if (text_of(source, "PhotometricInterpretation") == "MONOCHROME1") {
      derived.copy({"PhotometricInterpretation"});
    }
    worst = std::max(worst, put_values(set, slice, scale));

    std::ostringstream file;
    write_dicom(file, set);
    const std::string name = name_of_slice(number);
    series.write(name, sealed_dicom(name, file.str()));
  }
  if (worst > 0) {
    remarks.push_back(
        format("DICOM's 16 bits change the values by up to %.3g; .nrrd keeps them", worst));
  }
}

} // namespace io
