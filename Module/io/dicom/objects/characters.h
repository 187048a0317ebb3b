// Text in DICOM's character sets.
#pragma once

#include <string>

namespace io {

inline constexpr const char *utf8_term = "ISO_IR 192";

// `character_set` is the value of a file's Specific Character Set. Text that does not fit it is
// taken as UTF-8 if it can be, and otherwise as Latin-1: many tools write those and state nothing.
std::string as_utf8(const std::string &bytes, const std::string &character_set);

bool is_ascii(const std::string &text);

} // namespace io
