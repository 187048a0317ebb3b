#include "typed_text.h"

#include "bytes.h"
#include "text.h"

#include <vtk_utf8.h>

namespace io {

std::string read_typed_text(const std::string &path) try {
  std::string bytes = read_text(path);
  const bool big_endian = bytes.rfind("\xFE\xFF", 0) == 0;
  if (big_endian || bytes.rfind("\xFF\xFE", 0) == 0) {
    std::u16string units(bytes.size() / 2, 0);
    for (size_t unit = 0; unit < units.size(); ++unit) {
      units[unit] = static_cast<char16_t>(number_at(&bytes[2 * unit], 2, big_endian));
    }
    bytes.clear();
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(bytes));
  }
  if (bytes.find('\0') != std::string::npos) {
    throw FileFailure(path,
                      "is no text, or of an encoding that it does not state; save it as UTF-8");
  }
  return bytes;
} catch (const utf8::exception &) {
  throw FileFailure(path, "is damaged: it is marked as UTF-16, but is not");
}

std::string_view without_spaces(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\xC2\xA0"}) {
      if (text.substr(0, space.size()) == space) {
        text.remove_prefix(space.size());
      }
      if (text.size() >= space.size() && text.substr(text.size() - space.size()) == space) {
        text.remove_suffix(space.size());
      }
    }
  }
  return text;
}

} // namespace io
