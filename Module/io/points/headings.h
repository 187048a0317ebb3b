// The words of a table's titles and columns' names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace io {

using Words = std::vector<std::string>;

// In lower case. A capital or a digit starts a word, as in `PosX`.
Words words_of(std::string_view text);

bool has_any(const Words &words, std::initializer_list<std::string_view> wanted);

// What a column's name says.
struct Heading {
  int axis = -1;
  double sign = 0;           // 0 unless it names a direction or a space
  double unit = 0;           // 0 unless it names one
  bool by_direction = false; // as `r` is, which may also be a radius or red
  bool is_plain = true;      // with no other word, such as `tip`
  std::string fault;         // why it cannot be a coordinate
};

Heading read_heading(std::string_view name);

} // namespace io
