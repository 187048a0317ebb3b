#include "frame_phase.h"

#include "io/text.h"

#include <map>

namespace io {
namespace {

using gdcm::Tag;

constexpr int first_worded_mark = HB_SLICE_MARKS - 3;

// Such as 20240131 and 235959.5, with the colons of old files left out.
double moment_of(std::string text, size_t digits) {
  text.erase(std::remove(text.begin(), text.end(), ':'), text.end());
  text.append(digits - std::min(digits, text.size()), '0');
  const double moment = std::strtod(text.c_str(), nullptr);
  return std::fabs(moment) < 1e9 ? moment : 0;
}

} // namespace

PhaseWords read_phase(const FrameScope &scope, const DicomFile &file, hb_slice &slice) {
  const auto decimal = [&](const Tag &tag) { return scope.decimal(tag).value_or(0); };
  const auto of_frame = [&](uint16_t vector) { // nuclear medicine lists them for all frames
    return scope.binary<uint16_t>({0x0054, vector}, scope.frame);
  };
  const std::optional<double> instance = scope.decimal({0x20, 0x13});
  slice.has_number = file.frames > 1 || (instance && std::fabs(*instance) <= INT32_MAX);
  slice.number = file.frames > 1    ? static_cast<int64_t>(scope.frame)
                 : slice.has_number ? std::lround(instance.value_or(0))
                                    : 0;

  // Whichever of these changes, their sum does: the echo's time, the inversion time, the flip angle
  // and the tube's voltage.
  const double contrast = decimal({0x18, 0x81}) + scope.binary<double>({0x18, 0x9082}) +
                          decimal({0x18, 0x82}) + decimal({0x18, 0x1314}) + decimal({0x18, 0x60});
  const double marks[first_worded_mark] = {
      decimal({0x20, 0x100}) + scope.binary<uint32_t>({0x20, 0x9128}), // the temporal position
      scope.binary<float>({0x20, 0x9241}),                             // the heart's phase
      scope.binary<float>({0x20, 0x9245}),                             // the breath's
      of_frame(0x10),                                                  // the energy window
      of_frame(0x60),                                                  // the R-R interval
      of_frame(0x70),                                                  // the time slot
      decimal({0x20, 0x12}),                                           // the acquisition
      scope.binary<uint16_t>({0x20, 0x9156}),                          // the frame's
      decimal({0x18, 0x86}),                                           // the echo
      contrast,
      scope.binary<double>({0x18, 0x9087}), // the b-value
      decimal({0x20, 0x9056}),              // the stack
      file.frames > 1 ? instance.value_or(0) : 0};
  std::copy(std::begin(marks), std::end(marks), slice.marks);

  const std::string stamp = names_of({scope.text({0x18, 0x9074}), scope.text({0x08, 0x2a})});
  const bool has_stamp = stamp.size() > 8;
  const std::string acquired = scope.text({0x08, 0x32});
  const std::string time = acquired.empty() ? scope.text({0x08, 0x33}) : acquired;
  const Tag dimensions(0x20, 0x9157);
  const double clocks[HB_SLICE_CLOCKS - 1] = {
      scope.binary<uint32_t>(dimensions, 0),
      scope.binary<uint32_t>(dimensions, 1),
      scope.binary<uint32_t>(dimensions, 2),
      scope.binary<uint32_t>(dimensions, 3),
      scope.binary<uint32_t>(dimensions, 4),
      decimal({0x18, 0x1060}) + scope.binary<double>({0x20, 0x9153}), // since the trigger
      decimal({0x54, 0x1300}),                                        // a PET frame's time
      moment_of(has_stamp ? stamp.substr(0, 8) : scope.text({0x08, 0x22}), 8),
      moment_of(has_stamp ? stamp.substr(8) : time, 6),
      scope.binary<uint16_t>({0x54, 0x1330}), // a PET slice's index
      static_cast<double>(slice.number)};
  std::copy(std::begin(clocks), std::end(clocks), slice.clocks);

  const std::string type = scope.text({0x08, 0x9007}) + scope.text({0x08, 0x08});
  slice.is_aside = has_word(type, {"LOCALIZER", "SCOUT", "SCREEN", "PROJECTION IMAGE", "DOSE_INFO",
                                   "DOSE REPORT"}) ||
                   file.content.storage_class == "1.2.840.10008.5.1.4.1.1.7"; // a secondary capture
  return {(has_word(type, {"ORIGINAL"}) ? "0" : "1") + type, scope.text({0x18, 0x1210}),
          file.frames > 1 ? file.name : "", file.name.substr(0, file.name.find_last_of("/\\") + 1)};
}

void rank_words(const std::vector<PhaseWords> &words, const std::vector<hb_slice *> &slices) {
  for (size_t which = 0; which < std::tuple_size_v<PhaseWords>; ++which) {
    std::map<std::string, double> ranks;
    for (const PhaseWords &own : words) {
      ranks[own[which]];
    }
    double next = 0;
    for (auto &[word, rank] : ranks) {
      rank = next++;
    }
    const size_t mark = first_worded_mark + which;
    for (size_t index = 0; index < slices.size(); ++index) {
      hb_slice &slice = *slices[index];
      (mark < HB_SLICE_MARKS ? slice.marks[mark] : slice.clocks[HB_SLICE_CLOCKS - 1]) =
          ranks[words[index][which]];
    }
  }
}

} // namespace io
