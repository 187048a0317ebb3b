#include "tables.h"

#include "headings.h"
#include "io/names.h"
#include "io/text.h"
#include "io/typed_text.h"
#include "table_layout.h"

#include <map>
#include <set>

namespace io {
namespace {

constexpr size_t none = SIZE_MAX;

std::string lower(std::string_view text) { return lower_case(std::string(text)); }

// As Slicer's own tables call a column that means the same.
std::string slicer_name(const std::string &name) {
  static const std::map<std::string, std::string> names = {{"label", "label"},
                                                           {"name", "label"},
                                                           {"landmark", "label"},
                                                           {"desc", "description"},
                                                           {"description", "description"},
                                                           {"sel", "selected"},
                                                           {"selected", "selected"},
                                                           {"vis", "visible"},
                                                           {"visible", "visible"},
                                                           {"lock", "locked"},
                                                           {"locked", "locked"}};
  const auto found = names.find(lower_case(name));
  return found == names.end() ? name : found->second;
}

class Table : public Landmarks {
public:
  Table(const std::string &path, bool ras)
      : path_(path), text_(read_typed_text(path)), layout_(find_layout(path, text_)) {
    if (ras && !layout_.states_space) {
      layout_.signs[0] = layout_.signs[1] = -1;
    }
    defined_ = column_named({"defined"});
    unit_ = column_named({"unit", "units"});
    space_ = column_named({"coordinatesystem", "space"});
    each_row([&](const Row &row) { take(row); });
    choose_decimal_mark();
    for (const Entry &entry : entries_) {
      Point &point = places.points.emplace_back();
      for (size_t axis = 0; axis < 3; ++axis) {
        const auto value = Figure{entry.figures[axis], {}}.value(decimal_mark_);
        if (!value) {
          refuse(entry.line, entry.figures[axis],
                 format("which is no number where the decimal mark is '%c'", decimal_mark_));
        }
        point[axis] = *value * entry.scales[axis] + 0.0;
      }
    }
  }

  std::string rewrite(const Places &moved) const override {
    std::array<size_t, 3> axes{0, 1, 2};
    std::sort(axes.begin(), axes.end(), [&](size_t one, size_t other) {
      return layout_.columns[one] < layout_.columns[other];
    });
    std::string text;
    size_t copied = 0;
    for (size_t number = 0; number < entries_.size(); ++number) {
      for (const size_t axis : axes) {
        if (moved.points[number][axis] != places.points[number][axis]) {
          const std::string_view old = entries_[number].figures[axis];
          std::string figure =
              format("%.10g", moved.points[number][axis] / entries_[number].scales[axis] + 0.0);
          std::replace(figure.begin(), figure.end(), '.', decimal_mark_);
          const bool needs_quotes =
              decimal_mark_ == layout_.separator && !entries_[number].are_quoted[axis];
          const size_t start = old.data() - text_.data();
          text.append(text_, copied, start - copied)
              .append(needs_quotes ? '"' + figure + '"' : figure);
          copied = start + old.size();
        }
      }
    }
    return text.append(text_, copied);
  }

  Listing list() const override {
    Listing listing;
    std::vector<size_t> columns;
    for (size_t column = 0; column < layout_.names.size(); ++column) {
      if (!is_coordinate(column) && column != defined_ && column != unit_ && column != space_) {
        const std::string &given = layout_.names[column];
        const std::string name =
            given.empty() && !layout_.has_header ? "label" : slicer_name(given);
        const bool is_free = std::count(listing.columns.begin(), listing.columns.end(), name) == 0;
        listing.columns.push_back(is_free && !name.empty() ? name
                                                           : (given.empty() ? "column" : given) +
                                                                 format(" %zu", column + 1));
        columns.push_back(column);
      }
    }
    auto entry = entries_.begin();
    each_row([&](const Row &row) {
      const bool is_placed = entry != entries_.end() && entry->line == row.line;
      entry += is_placed ? 1 : 0;
      if (is_placed || unplaced_.count(row.line) > 0) {
        listing.rows.push_back({is_placed, {}});
        for (const size_t column : columns) {
          listing.rows.back().values.push_back(column < row.cells.size() ? row.cells[column].value()
                                                                         : "");
        }
      }
    });
    return listing;
  }

private:
  // A placed point.
  struct Entry {
    int64_t line;
    std::array<std::string_view, 3> figures;
    std::array<double, 3> scales; // to LPS millimetres
    std::array<bool, 3> are_quoted;
  };

  [[noreturn]] void refuse(int64_t line, std::string_view cell, const std::string &cause) const {
    throw FileFailure(path_, "line " + std::to_string(line) + " has " +
                                 (cell.empty() ? "an empty cell"
                                               : for_terminal(std::string(cell.substr(0, 60)))) +
                                 ", " + cause);
  }

  template <typename Visit> void each_row(Visit visit) const {
    Rows rows(text_, layout_.separator);
    for (Row row; rows.next(row);) {
      if (row.line > layout_.last_heading && !is_comment(row, layout_)) {
        visit(row);
      }
    }
  }

  size_t column_named(std::initializer_list<std::string_view> names) const {
    for (size_t column = 0; column < layout_.names.size(); ++column) {
      std::string name;
      for (const std::string &word : words_of(layout_.names[column])) {
        name += word;
      }
      if (has_any({name}, names)) {
        return column;
      }
    }
    return none;
  }

  bool is_coordinate(size_t column) const {
    return std::count(layout_.columns.begin(), layout_.columns.end(), column) > 0;
  }

  template <typename Test> bool all_coordinates(const Row &row, Test test) const {
    return std::all_of(layout_.columns.begin(), layout_.columns.end(),
                       [&](size_t column) { return test(row.at(column), column); });
  }

  // A header again, a line of units under it, or a note with no number.
  bool take_heading(const Row &row) {
    if (all_coordinates(row, [&](std::string_view cell, size_t column) {
          return layout_.has_header && cell == layout_.names[column];
        })) {
      return true;
    }
    const auto unit_in = [](std::string_view cell) {
      const Words words = words_of(cell);
      return words.size() == 1 && cell.size() < 16 ? millimetres_in(words[0]) : 0;
    };
    if (entries_.empty() &&
        all_coordinates(row, [&](std::string_view cell, size_t) { return unit_in(cell) > 0; })) {
      for (size_t axis = 0; axis < 3; ++axis) {
        layout_.units[axis] = unit_in(row.at(layout_.columns[axis]));
      }
      return true;
    }
    return row.cells.size() == 1 && is_coordinate(0) && std::isalpha(row.at(0)[0] & 0xff) != 0;
  }

  bool is_unplaced(const Row &row) const {
    constexpr size_t fcsv_status = 14; // since Slicer 5; 2 is `defined`
    const bool by_status = layout_.is_fcsv && row.cells.size() == fcsv_status + 2 &&
                           has_any({lower(row.at(fcsv_status))}, {"0", "1", "3"});
    return by_status || has_any({lower(row.at(defined_))}, {"0", "false"}) ||
           all_coordinates(row, [](std::string_view cell, size_t) {
             return has_any({lower(cell)}, {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"});
           });
  }

  double scale_of(const Row &row, size_t axis, const Figure &figure) const {
    const std::string_view stated = figure.unit.empty() ? row.at(unit_) : figure.unit;
    const double unit = stated.empty() ? layout_.units[axis] : millimetres_in(lower(stated));
    if (!stated.empty() &&
        (unit == 0 || (layout_.units[axis] > 0 && unit != layout_.units[axis]))) {
      refuse(row.line, stated, unit == 0 ? "which is no unit of length" : "unlike its header");
    }
    const std::string space = lower(row.at(space_));
    const double sign = axis == 2 || (space != "ras" && space != "lps") ? layout_.signs[axis]
                        : space == "ras"                                ? -1
                                                                        : 1;
    return sign * (unit == 0 ? 1 : unit);
  }

  void take(const Row &row) {
    if (!figure_in(row.at(layout_.columns[0])) && take_heading(row)) {
      return;
    }
    if (is_unplaced(row)) {
      unplaced_.insert(row.line);
      return;
    }
    // Cells have slipped, as by a decimal comma, or a label with a separator in it.
    const size_t width = layout_.names.size();
    if (!layout_.is_fcsv && row.cells.size() > width &&
        (layout_.has_header || figure_in(row.at(width)))) {
      refuse(
          row.line, row.cells.back().text,
          format(
              "beyond the %zu columns of the %s; put quotation marks round a cell with '%c' in it",
              width, layout_.has_header ? "header" : "first point", layout_.separator));
    }
    if (!is_coordinate(0) && !entries_.empty() &&
        has_any({lower(row.at(0))}, {"total", "totals", "sum", "mean", "average"})) {
      refuse(row.line, row.at(0), "which is a summary and no point; remove or rename that row");
    }
    Entry &entry = entries_.emplace_back(Entry{row.line, {}, {}, {}});
    for (size_t axis = 0; axis < 3; ++axis) {
      const size_t column = layout_.columns[axis];
      const auto figure = figure_in(row.at(column));
      if (!figure) {
        refuse(row.line, row.at(column), format("where its %c must be a number", "xyz"[axis]));
      }
      entry.figures[axis] = figure->text;
      entry.scales[axis] = scale_of(row, axis, *figure);
      entry.are_quoted[axis] = row.cells[column].is_quoted;
    }
  }

  // The first number that can be read only one way speaks for all.
  void choose_decimal_mark() {
    const Entry *with_comma = nullptr;
    std::string_view doubtful;
    bool has_point = false;
    for (const Entry &entry : entries_) {
      for (const std::string_view text : entry.figures) {
        if (const char mark = Figure{text, {}}.decimal_mark(); mark != 0) {
          decimal_mark_ = mark;
          return;
        }
        has_point = has_point || text.find('.') != std::string_view::npos;
        if (with_comma == nullptr && text.find(',') != std::string_view::npos) {
          with_comma = &entry;
          doubtful = text;
        }
      }
    }
    if (with_comma != nullptr && (has_point || layout_.separator != ';')) {
      refuse(with_comma->line, doubtful, "whose comma may part decimals or thousands; use a point");
    }
    // Spreadsheets save with semicolons where the comma is the decimal mark.
    decimal_mark_ = layout_.separator == ';' && !has_point ? ',' : '.';
  }

  std::string path_;
  std::string text_;
  TableLayout layout_;
  size_t defined_ = none; // columns
  size_t unit_ = none;
  size_t space_ = none;
  char decimal_mark_ = '.';
  std::vector<Entry> entries_;
  std::set<int64_t> unplaced_; // lines
};

} // namespace

std::unique_ptr<Landmarks> read_table(const std::string &path, bool ras) {
  return std::make_unique<Table>(path, ras);
}

} // namespace io
