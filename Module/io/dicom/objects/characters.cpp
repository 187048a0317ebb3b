// GDCM leaves text as it finds it. A text is cut at the escapes that change its character set, and
// iconv converts each piece.
#include "characters.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <optional>

namespace io {
namespace {

constexpr char escape = '\x1b';

struct CharacterSet {
  const char *term;   // how its name in DICOM ends
  const char *chosen; // by this after an escape
  const char *iconv_name;
};

constexpr CharacterSet character_sets[] = {
    {"IR 192", "%G", "UTF-8"},      {"IR 100", "-A", "ISO-8859-1"},  {"IR 101", "-B", "ISO-8859-2"},
    {"IR 109", "-C", "ISO-8859-3"}, {"IR 110", "-D", "ISO-8859-4"},  {"IR 144", "-L", "ISO-8859-5"},
    {"IR 127", "-G", "ISO-8859-6"}, {"IR 126", "-F", "ISO-8859-7"},  {"IR 138", "-H", "ISO-8859-8"},
    {"IR 148", "-M", "ISO-8859-9"}, {"IR 203", "-b", "ISO-8859-15"}, {"IR 166", "-T", "TIS-620"},
    {"IR 13", ")I", "CP932"},       {"IR 149", "$)C", "EUC-KR"},     {"IR 58", "$)A", "GB18030"},
    {"GB18030", "$)A", "GB18030"},  {"GBK", "$)A", "GB18030"}};

std::optional<std::string> convert(std::string bytes, const char *from) {
  iconv_t converter = iconv_open("UTF-8", from);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return std::nullopt;
  }
  std::string text(4 * bytes.size(), '\0');
  char *in = bytes.data();
  char *out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  return in_left == 0 ? std::optional(text.substr(0, text.size() - out_left)) : std::nullopt;
}

std::string convert_piece(const std::string &bytes, const char *from) {
  for (const char *tried : {from, "UTF-8", "ISO-8859-1"}) {
    if (const std::optional<std::string> text = convert(bytes, tried)) {
      return *text;
    }
  }
  return bytes;
}

} // namespace

bool is_ascii(const std::string &text) {
  return std::all_of(text.begin(), text.end(),
                     [](unsigned char letter) { return letter < 0x80 && letter != escape; });
}

std::string as_utf8(const std::string &bytes, const std::string &character_set) {
  if (is_ascii(bytes)) {
    return bytes;
  }
  const auto *stated = std::find_if(
      std::begin(character_sets), std::end(character_sets), [&](const CharacterSet &set) {
        return character_set.substr(0, character_set.find('\\', 1)).find(set.term) !=
               std::string::npos;
      });
  const char *current = stated == std::end(character_sets) ? "UTF-8" : stated->iconv_name;
  std::string text;
  for (size_t start = 0, end = 0; start < bytes.size(); start = end) {
    end = std::min(bytes.find(escape, start + 1), bytes.size());
    std::string piece = bytes.substr(start, end - start);
    const auto skip = [&](const std::string &chosen) {
      const bool found = piece.rfind(escape + chosen, 0) == 0;
      piece.erase(0, found ? chosen.size() + 1 : 0);
      return found;
    };
    for (const CharacterSet &set : character_sets) {
      current = skip(set.chosen) ? set.iconv_name : current;
    }
    const bool is_kanji = !skip("(B") && !skip("(J") && piece[0] == escape;
    text += convert_piece(piece, is_kanji ? "ISO-2022-JP-2" : current);
  }
  return text;
}

} // namespace io
