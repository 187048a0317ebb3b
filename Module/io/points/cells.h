// The rows and cells of a delimited text, each with its place, so that one cell can be replaced and
// the rest stay as they are. vtkDelimitedTextReader gives no places, and takes \ for an escape.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace io {

struct Cell {
  std::string_view text; // without the quotation marks and spaces round it
  bool is_quoted = false;

  std::string value() const; // with each doubled quotation mark once
};

struct Row {
  int64_t line = 0;
  std::vector<Cell> cells; // without the empty ones at the end

  std::string_view at(size_t column) const {
    return column < cells.size() ? cells[column].text : std::string_view();
  }
};

class Rows {
public:
  // A space stands for any run of spaces and tabs.
  Rows(std::string_view text, char separator);

  // Skips empty rows. Gives false at the end.
  bool next(Row &row);

private:
  Cell next_cell();
  void skip_spaces();

  std::string_view rest_;
  char separator_;
  int64_t line_ = 1;
};

// The tab, semicolon, comma, bar or space that gives the most rows of three numbers or more.
char find_separator(std::string_view text);

// A cell that holds a number, whose marks may be those of any country.
struct Figure {
  std::string_view text; // the number itself
  std::string_view unit; // the letters after it

  // The decimal mark that it must have; 0 where it has none, or its mark may part thousands.
  char decimal_mark() const;

  // None unless any other marks part thousands.
  std::optional<double> value(char decimal_mark) const;
};
std::optional<Figure> figure_in(std::string_view cell);

// The millimetres in a unit, given in lower case; 0 for a word that is none.
double millimetres_in(std::string_view unit);

} // namespace io
