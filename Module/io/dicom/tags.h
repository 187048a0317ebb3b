// The values of a data set's elements. One that is missing or invalid is empty.
#pragma once

#include <gdcmDataSet.h>

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace io {

// Lasts as long as the set.
std::string_view bytes_of(const gdcm::DataSet &set, const gdcm::Tag &tag);

// Without padding, and in the file's own character set.
std::string text_of(const gdcm::DataSet &set, const gdcm::Tag &tag);

// Of the types DS and IS, which are text. All are finite.
std::vector<double> decimals_of(const gdcm::DataSet &set, const gdcm::Tag &tag);

// Of the binary types, such as US and FD.
template <typename Number>
std::vector<Number> binaries_of(const gdcm::DataSet &set, const gdcm::Tag &tag) {
  const std::string_view bytes = bytes_of(set, tag);
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  bytes.copy(reinterpret_cast<char *>(numbers.data()), numbers.size() * sizeof(Number));
  return numbers;
}

template <typename Number> std::optional<Number> first_of(const std::vector<Number> &numbers) {
  return numbers.empty() ? std::nullopt : std::optional(numbers.front());
}

// Empty too for an element that is no sequence.
std::vector<gdcm::DataSet> items_of(const gdcm::DataSet &set, const gdcm::Tag &tag);

} // namespace io
