#include "cells.h"

#include "io/text.h"
#include "io/typed_text.h"

#include <map>

namespace io {
namespace {

constexpr size_t sample_size = 1 << 16;
constexpr std::string_view typeset_minus = "\xE2\x88\x92";
constexpr std::string_view digits = "0123456789";
constexpr size_t npos = std::string_view::npos;

std::string_view without_sign(std::string_view text) {
  for (const std::string_view sign : {std::string_view("-"), {"+"}, typeset_minus}) {
    if (text.substr(0, sign.size()) == sign) {
      return text.substr(sign.size());
    }
  }
  return text;
}

// Such as 1,234,567.
bool is_grouped(std::string_view whole, char mark) {
  for (size_t place = 0; place < whole.size(); ++place) {
    if ((whole[place] == mark) != ((whole.size() - place) % 4 == 0)) {
      return false;
    }
  }
  return whole.size() > 4 && whole[0] != '0' && whole[0] != mark;
}

std::string_view mantissa_of(std::string_view text) {
  return without_sign(text.substr(0, text.find_first_of("eE")));
}

} // namespace

std::string Cell::value() const {
  std::string value;
  for (size_t place = 0; place < text.size(); ++place) {
    value += text[place];
    place += is_quoted && text[place] == '"' ? 1 : 0;
  }
  return value;
}

Rows::Rows(std::string_view text, char separator)
    : rest_(text.substr(text.substr(0, 3) == byte_order_mark ? 3 : 0)), separator_(separator) {}

void Rows::skip_spaces() {
  rest_.remove_prefix(
      std::min(rest_.find_first_not_of(separator_ == '\t' ? " " : " \t"), rest_.size()));
}

Cell Rows::next_cell() {
  const auto ends_cell = [&](size_t at) {
    return at >= rest_.size() || rest_[at] == separator_ || rest_[at] == '\n' ||
           rest_[at] == '\r' || (separator_ == ' ' && rest_[at] == '\t');
  };
  skip_spaces();
  if (!rest_.empty() && rest_[0] == '"') {
    size_t close = rest_.find('"', 1);
    while (close != npos && rest_.substr(close, 2) == "\"\"") {
      close = rest_.find('"', close + 2);
    }
    size_t end = close + 1;
    while (close != npos && !ends_cell(end) && rest_[end] == ' ') {
      ++end;
    }
    if (close != npos && ends_cell(end)) { // or else the mark is part of the text
      const std::string_view within = rest_.substr(1, close - 1);
      line_ += std::count(within.begin(), within.end(), '\n');
      rest_.remove_prefix(end);
      return {without_spaces(within), true};
    }
  }
  size_t end = 0;
  while (!ends_cell(end)) {
    ++end;
  }
  const Cell cell{without_spaces(rest_.substr(0, end))};
  rest_.remove_prefix(end);
  return cell;
}

bool Rows::next(Row &row) {
  row.cells.clear();
  while (row.cells.empty() && !rest_.empty()) {
    row.line = line_;
    for (bool more = true; more;) {
      row.cells.push_back(next_cell());
      more = !rest_.empty() && rest_[0] != '\n' && rest_[0] != '\r';
      rest_.remove_prefix(rest_.substr(0, 2) == "\r\n" ? 2 : rest_.empty() ? 0 : 1);
    }
    ++line_;
    while (!row.cells.empty() && row.cells.back().text.empty()) {
      row.cells.pop_back();
    }
  }
  return !row.cells.empty();
}

char find_separator(std::string_view text) {
  char best = ',';
  int64_t most = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    Rows rows(text.substr(0, sample_size), separator);
    int64_t count = 0;
    for (Row row; rows.next(row);) {
      const auto is_number = [](const Cell &cell) { return figure_in(cell.text).has_value(); };
      count += std::count_if(row.cells.begin(), row.cells.end(), is_number) >= 3 ? 1 : 0;
    }
    if (count > most) {
      most = count;
      best = separator;
    }
  }
  return best;
}

std::optional<Figure> figure_in(std::string_view cell) {
  const std::string_view bare = without_sign(cell);
  size_t end = std::min(bare.find_first_not_of("0123456789.,"), bare.size());
  if (bare.substr(0, end).find_first_of(digits) == npos || bare[end - 1] == ',') {
    return std::nullopt;
  }
  if (end < bare.size() && (bare[end] == 'e' || bare[end] == 'E')) {
    const size_t first = end + 1 + (bare.find_first_of("+-", end) == end + 1 ? 1 : 0);
    const size_t last = std::min(bare.find_first_not_of(digits, first), bare.size());
    end = last > first ? last : end;
  }
  const std::string_view unit = without_spaces(bare.substr(end));
  if (!unit.empty() && millimetres_in(lower_case(std::string(unit))) == 0) {
    return std::nullopt;
  }
  return Figure{cell.substr(0, cell.size() - bare.size() + end), unit};
}

char Figure::decimal_mark() const {
  const std::string_view mantissa = mantissa_of(text);
  const size_t last = mantissa.find_last_of(".,");
  if (last == npos) {
    return 0;
  }
  const char other = mantissa[last] == '.' ? ',' : '.';
  const bool may_group = text.find_first_of("eE") == npos && mantissa.find(other) == npos &&
                         is_grouped(mantissa, mantissa[last]);
  return may_group ? '\0' : mantissa[last];
}

std::optional<double> Figure::value(char decimal_mark) const {
  const char other = decimal_mark == '.' ? ',' : '.';
  const std::string_view mantissa = mantissa_of(text);
  const std::string_view whole = mantissa.substr(0, mantissa.find(decimal_mark));
  if (mantissa.find(other, whole.size()) != npos ||
      (whole.find(other) != npos && !is_grouped(whole, other))) {
    return std::nullopt;
  }
  std::string plain = without_sign(text).size() < text.size() && text[0] != '+' ? "-" : "";
  for (const char letter : without_sign(text)) {
    if (letter != other) {
      plain += letter == decimal_mark ? '.' : letter;
    }
  }
  double number = 0;
  return read_number(plain, number) ? std::optional(number) : std::nullopt;
}

double millimetres_in(std::string_view unit) {
  static const std::map<std::string_view, double> units = [] {
    std::map<std::string_view, double> all;
    const auto add = [&](double size, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) {
        all[name] = size;
      }
    };
    add(1, {"mm", "millimeter", "millimeters", "millimetre", "millimetres"});
    add(10, {"cm", "centimeter", "centimeters", "centimetre", "centimetres"});
    add(1000, {"m", "meter", "meters", "metre", "metres"});
    add(0.001, {"um", "\xC2\xB5m", "\xCE\xBCm", "\xB5m", "micron", "microns", "micrometer",
                "micrometers", "micrometre", "micrometres"});
    add(25.4, {"in", "inch", "inches"});
    return all;
  }();
  const auto found = units.find(unit);
  return found == units.end() ? 0 : found->second;
}

} // namespace io
