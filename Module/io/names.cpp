#include "names.h"

#include "text.h"

#include <vtk_utf8.h>

#include <string_view>

namespace io {
namespace {

constexpr char32_t not_a_letter = 0x110000;

// The UTF-8 letter that `text` starts with, and its bytes; else `not_a_letter` and 1.
std::pair<char32_t, size_t> first_letter(std::string_view text) {
  try {
    auto next = text.begin();
    const char32_t letter = utf8::next(next, text.end());
    return {letter, next - text.begin()};
  } catch (const utf8::exception &) {
    return {not_a_letter, 1};
  }
}

// Also Unicode's line breaks, and the marks that turn the direction of writing.
bool is_control(char32_t letter) {
  return letter < 0x20 || (letter >= 0x7f && letter < 0xa0) ||
         (letter >= 0x2028 && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
}

// Escapes control characters, letters from `limit` on, and whatever starts one of the `unsafe`.
std::string escape(std::string_view text, size_t most, char32_t limit,
                   std::initializer_list<std::string_view> unsafe) {
  std::string result;
  while (!text.empty()) {
    const auto [letter, size] = first_letter(text);
    bool safe = letter < limit && !is_control(letter);
    for (const std::string_view start : unsafe) {
      safe = safe && text.substr(0, start.size()) != start;
    }
    std::string spelled;
    for (const char byte : text.substr(0, size)) {
      spelled += safe ? std::string(1, byte) : format("%%%02X", byte & 0xff);
    }
    if (spelled.size() > most - result.size()) {
      break;
    }
    result += spelled;
    text.remove_prefix(size);
  }
  return result;
}

} // namespace

std::string for_file_name(const std::string &text, size_t most) {
  return escape(text, most, not_a_letter,
                {"%", "/", "\\", ":", "*", "?", "\"", "<", ">", "|", ".."});
}

std::string for_header(const std::string &text, size_t most) {
  return escape(text, most, 0x80, {"%", "=", "\\", "_header"});
}

std::string for_xml(const std::string &text) {
  constexpr std::string_view marks = "&\"'<>";
  constexpr const char *entities[] = {"&amp;", "&quot;", "&apos;", "&lt;", "&gt;"};
  std::string spelled;
  for (const char byte :
       escape(text, std::string::npos, not_a_letter, {"\xEF\xBF\xBE", "\xEF\xBF\xBF"})) {
    const size_t mark = marks.find(byte);
    spelled += mark == std::string::npos ? std::string(1, byte) : entities[mark];
  }
  return spelled;
}

std::string for_array_name(const std::string &text) {
  return escape(text, std::string::npos, not_a_letter, {"&", "<", "\""});
}

std::string for_terminal(const std::string &text) {
  return escape(text, std::string::npos, not_a_letter, {});
}

} // namespace io
