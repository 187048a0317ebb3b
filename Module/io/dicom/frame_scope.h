#pragma once

#include "tags.h"

#include <algorithm>
#include <cmath>

namespace io {

// Looks for an element among a frame's own, those that the frames share, and the file's.
struct FrameScope {
  const gdcm::DataSet &own;
  const gdcm::DataSet &shared;
  const gdcm::DataSet &file;
  const gdcm::DataSet &nested; // in the file's sequences of detectors, regions and mappings
  size_t frame;

  const gdcm::DataSet &with(const gdcm::Tag &tag) const {
    for (const gdcm::DataSet *set : {&own, &shared, &file}) {
      if (!text_of(*set, tag).empty() || (set != &file && set->FindDataElement(tag))) {
        return *set;
      }
    }
    return nested.FindDataElement(tag) ? nested : file;
  }
  std::string text(const gdcm::Tag &tag) const { return text_of(with(tag), tag); }
  std::vector<double> decimals(const gdcm::Tag &tag) const { return decimals_of(with(tag), tag); }
  std::optional<double> decimal(const gdcm::Tag &tag) const { return first_of(decimals(tag)); }
  template <typename Number> std::vector<double> binaries(const gdcm::Tag &tag) const {
    const std::vector<Number> numbers = binaries_of<Number>(with(tag), tag);
    return {numbers.begin(), numbers.end()};
  }
  template <typename Number> double binary(const gdcm::Tag &tag, size_t index = 0) const {
    const std::string_view bytes = bytes_of(with(tag), tag);
    Number number = 0;
    if ((index + 1) * sizeof number <= bytes.size()) {
      std::memcpy(&number, bytes.data() + index * sizeof number, sizeof number);
    }
    return std::isfinite(1. * number) ? number : 0;
  }
};

inline bool has_word(const std::string &text, std::initializer_list<const char *> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](const char *word) { return text.find(word) != std::string::npos; });
}

} // namespace io
