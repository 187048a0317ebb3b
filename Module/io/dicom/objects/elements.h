// The elements of a data set, by the standard's keywords, with the types of GDCM's dictionary.
#pragma once

#include "io/dicom/tags.h"

namespace io {

gdcm::Tag tag(std::string_view keyword);

inline std::string text_of(const gdcm::DataSet &set, const char *keyword) {
  return text_of(set, tag(keyword));
}
inline std::vector<double> decimals_of(const gdcm::DataSet &set, const char *keyword) {
  return decimals_of(set, tag(keyword));
}
inline std::vector<gdcm::DataSet> items_of(const gdcm::DataSet &set, const char *keyword) {
  return items_of(set, tag(keyword));
}
inline std::optional<uint16_t> short_of(const gdcm::DataSet &set, const char *keyword) {
  return first_of(binaries_of<uint16_t>(set, tag(keyword)));
}

// With no text, the element is present and empty.
void put_text(gdcm::DataSet &set, std::string_view keyword, std::string text = {});

// Of any type of decimal, whole or unsigned numbers.
void put_numbers(gdcm::DataSet &set, std::string_view keyword, const std::vector<double> &numbers);
void put_number(gdcm::DataSet &set, std::string_view keyword, double number);

void put_pointer(gdcm::DataSet &set, std::string_view keyword, std::string_view target);
void put_items(gdcm::DataSet &set, std::string_view keyword,
               const std::vector<gdcm::DataSet> &items);

// Gives the bytes of new pixel data, all zero, for the caller to fill.
char *put_pixels(gdcm::DataSet &set, size_t bytes, bool are_words);

// A data set of texts.
gdcm::DataSet item(std::initializer_list<std::pair<std::string_view, std::string>> texts);

// The number that is read back once this one has been written in DICOM's 16 characters.
double as_written(double number);

// Copies a standard element with its type, and without the private elements within. Text in the
// character set `recoded`, if that is given, becomes UTF-8.
void copy_element(const gdcm::DataSet &from, const gdcm::Tag &which, gdcm::DataSet &to,
                  const std::string *recoded);

} // namespace io
