// The lines of an OBJ or an MTL file, as words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace io {

struct Statement {
  std::string_view text; // with its comment, and without the line's end
  std::vector<std::string_view> words;
  int64_t line = 0;

  bool is(std::string_view keyword) const { return !words.empty() && words[0] == keyword; }

  // From the start of one word to the end of the last, as a name with spaces in it is given.
  std::string_view from(size_t word) const {
    if (word >= words.size()) {
      return {};
    }
    const size_t end = words.back().data() - text.data() + words.back().size();
    return text.substr(0, end).substr(words[word].data() - text.data());
  }
};

template <typename Visit> void each_statement(std::string_view text, Visit visit) {
  const auto ends_line = [&](size_t at) {
    return at >= text.size() || text[at] == '\n' || text[at] == '\r';
  };
  const auto after_line = [&](size_t end) { return end + (text.substr(end, 2) == "\r\n" ? 2 : 1); };
  const auto is_gap = [&](size_t at) { return static_cast<unsigned char>(text[at]) <= ' '; };
  const auto continues = [&](size_t at) { return text[at] == '\\' && ends_line(at + 1); };
  Statement statement;
  for (size_t at = text.substr(0, 3) == "\xEF\xBB\xBF" ? 3 : 0; at < text.size();) {
    const size_t start = at;
    statement.words.clear();
    ++statement.line;
    for (bool in_comment = false; !ends_line(at);) {
      in_comment = in_comment || text[at] == '#';
      if (in_comment || is_gap(at)) {
        ++at;
      } else if (continues(at)) {
        at = std::min(after_line(at + 1), text.size());
        ++statement.line;
      } else {
        const size_t first = at;
        while (at < text.size() && !is_gap(at) && !continues(at)) {
          ++at;
        }
        statement.words.push_back(text.substr(first, at - first));
      }
    }
    statement.text = text.substr(start, at - start);
    visit(statement);
    at = after_line(at);
  }
}

} // namespace io
