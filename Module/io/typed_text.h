// Text as people's editors and spreadsheets save it.
#pragma once

#include <string>
#include <string_view>

namespace io {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// The file's bytes; in UTF-8, with that encoding's mark, if they start with the mark of UTF-16.
std::string read_typed_text(const std::string &path);

// Without the spaces round it, which may be no-break ones.
std::string_view without_spaces(std::string_view text);

} // namespace io
