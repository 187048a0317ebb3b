#include "headings.h"

#include "cells.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

namespace io {

Words words_of(std::string_view text) {
  const auto kind_of = [](unsigned char letter) {
    return std::isdigit(letter) != 0                     ? '0'
           : std::isupper(letter) != 0                   ? 'A'
           : std::islower(letter) != 0 || letter >= 0x80 ? 'a'
                                                         : ' ';
  };
  Words words;
  char last = ' ';
  for (size_t place = 0; place < text.size(); ++place) {
    const bool is_gap = text.substr(place, 2) == "\xC2\xA0";
    place += is_gap ? 1 : 0;
    const char kind = is_gap ? ' ' : kind_of(text[place]);
    if (kind != ' ' && kind != last && !(last == 'A' && kind == 'a')) {
      words.emplace_back();
    }
    if (kind != ' ') {
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(text[place])));
    }
    last = kind;
  }
  return words;
}

bool has_any(const Words &words, std::initializer_list<std::string_view> wanted) {
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) !=
         words.end();
}

Heading read_heading(std::string_view name) {
  static const std::map<std::string, std::pair<int, double>> directions = {
      {"l", {0, 1}},        {"left", {0, 1}}, {"r", {0, -1}},        {"right", {0, -1}},
      {"p", {1, 1}},        {"a", {1, -1}},   {"posterior", {1, 1}}, {"anterior", {1, -1}},
      {"superior", {2, 1}}, {"s", {2, 1}},    {"i", {2, -1}},        {"inferior", {2, -1}}};
  static const std::set<std::string> fillers = {
      "axis",    "columns",  "coord", "coordinate", "coordinates", "coords",   "in",    "location",
      "patient", "physical", "point", "points",     "pos",         "position", "value", "world"};
  Words words = words_of(name);
  if (words.size() == 2 && words[0] == "points" && words[1].size() == 1 && words[1] <= "2") {
    words = {std::string(1, char('x' + words[1][0] - '0'))}; // as ParaView writes
  }
  const Words bracketed = words_of(name.substr(std::min(name.find_first_of("(["), name.size())));
  Heading heading;
  std::vector<std::pair<int, double>> ways;
  for (const std::string &word : words) {
    if (word == "x" || word == "y" || word == "z") {
      heading.is_plain = heading.is_plain && heading.axis < 0;
      heading.axis = word[0] - 'x';
    } else if (directions.count(word) > 0) {
      ways.push_back(directions.at(word));
    } else if (millimetres_in(word) > 0 && (word != "in" || &word == &words.back())) {
      heading.unit = millimetres_in(word);
    } else if (word != "ras" && word != "lps" && fillers.count(word) == 0) {
      heading.is_plain = false;
      if (has_any({word},
                  {"px", "pix", "pixel", "pixels", "vox", "voxel", "voxels", "index", "ijk"}) ||
          has_any(bracketed, {word})) {
        heading.fault = "has the column " + std::string(name) +
                        ", and points must be in mm, cm, m, um or inches, in LPS or RAS";
      }
    }
  }
  heading.by_direction = heading.axis < 0 && ways.size() == 1;
  heading.axis = heading.by_direction ? ways[0].first : heading.axis;
  // In `left_x`, the side is the landmark's.
  const bool names_way = ways.size() == 1 && ways[0].first == heading.axis &&
                         (heading.by_direction || !bracketed.empty());
  heading.is_plain = heading.is_plain && (ways.empty() || names_way || !bracketed.empty());
  heading.sign = names_way                 ? ways[0].second
                 : has_any(words, {"ras"}) ? (heading.axis < 2 ? -1 : 1)
                 : has_any(words, {"lps"}) ? 1
                                           : 0;
  return heading;
}

} // namespace io
