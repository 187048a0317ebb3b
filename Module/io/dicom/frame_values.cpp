#include "frame_values.h"

namespace io {
namespace {

using gdcm::Tag;

void read_padding(const FrameScope &scope, const DicomFile &file, hb_encoding &encoding) {
  const auto read = [&](uint16_t limit) {
    if (file.is_float) {
      return file.bits == 32
                 ? scope.binaries<float>({0x28, static_cast<uint16_t>(0x122 + 2 * limit)})
                 : scope.binaries<double>({0x28, static_cast<uint16_t>(0x123 + 2 * limit)});
    }
    const Tag tag(0x28, static_cast<uint16_t>(0x120 + limit));
    return encoding.is_signed ? scope.binaries<int16_t>(tag) : scope.binaries<uint16_t>(tag);
  };
  if (const std::optional<double> value = first_of(read(0))) {
    const double limit = first_of(read(1)).value_or(*value);
    encoding.has_padding = true;
    encoding.padding[0] = std::min(*value, limit);
    encoding.padding[1] = std::max(*value, limit);
  }
}

} // namespace

hb_encoding encoding_of(const FrameScope &scope, const DicomFile &file) {
  hb_encoding encoding{};
  const auto bits = static_cast<int>(scope.binary<uint16_t>({0x28, 0x101}));
  const auto high_bit = static_cast<int>(scope.binary<uint16_t>({0x28, 0x102}));
  encoding.bits = bits > 0 && bits <= file.bits ? bits : file.bits;
  const bool is_raised = high_bit >= encoding.bits && high_bit < file.bits && !file.is_compressed();
  encoding.high_bit = is_raised ? high_bit : encoding.bits - 1;
  encoding.is_signed = scope.binary<uint16_t>({0x28, 0x103}) == 1;
  read_padding(scope, file, encoding);

  encoding.slope = scope.decimal({0x28, 0x1053}).value_or(1);
  encoding.slope = encoding.slope == 0 ? 1 : encoding.slope; // as some write for none
  encoding.intercept = scope.decimal({0x28, 0x1052}).value_or(0);
  const double mapped = scope.binary<double>({0x40, 0x9225});
  if (const double dose = scope.decimal({0x3004, 0x0e}).value_or(0); dose != 0) {
    encoding.slope = dose;
    encoding.intercept = 0;
  } else if (mapped != 0 && encoding.slope == 1 && encoding.intercept == 0) {
    encoding.slope = mapped;
    encoding.intercept = scope.binary<double>({0x40, 0x9224});
  }
  return encoding;
}

} // namespace io
