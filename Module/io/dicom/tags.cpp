#include "tags.h"

#include "io/text.h"

#include <gdcmSequenceOfItems.h>

namespace io {
namespace {

std::string trimmed(std::string_view text) {
  constexpr std::string_view padding(" \0", 2);
  text = text.substr(0, text.find_last_not_of(padding) + 1);
  return std::string(text.substr(std::min(text.find_first_not_of(padding), text.size())));
}

} // namespace

std::string_view bytes_of(const gdcm::DataSet &set, const gdcm::Tag &tag) {
  const gdcm::ByteValue *value =
      set.FindDataElement(tag) ? set.GetDataElement(tag).GetByteValue() : nullptr;
  return value != nullptr && value->GetPointer() != nullptr
             ? std::string_view(value->GetPointer(), value->GetLength())
             : std::string_view();
}

std::string text_of(const gdcm::DataSet &set, const gdcm::Tag &tag) {
  return trimmed(bytes_of(set, tag));
}

std::vector<double> decimals_of(const gdcm::DataSet &set, const gdcm::Tag &tag) {
  const std::string_view text = bytes_of(set, tag);
  std::vector<double> numbers;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\\', start), text.size());
    std::string word = trimmed(text.substr(start, end - start));
    std::replace(word.begin(), word.end(), ',', '.'); // as some write in their own locale
    if (!read_number(word, numbers.emplace_back())) {
      return {};
    }
    start = end + 1;
  }
  return numbers;
}

std::vector<gdcm::DataSet> items_of(const gdcm::DataSet &set, const gdcm::Tag &tag) try {
  if (!set.FindDataElement(tag) || set.GetDataElement(tag).IsEmpty()) {
    return {};
  }
  // With implicit types, a sequence is still bytes, which start with an item's tag.
  if (const std::string_view bytes = bytes_of(set, tag);
      !bytes.empty() && bytes.substr(0, 4) != std::string_view("\xfe\xff\x00\xe0", 4)) {
    return {};
  }
  std::vector<gdcm::DataSet> items;
  const auto sequence = set.GetDataElement(tag).GetValueAsSQ();
  for (size_t number = 1; sequence != nullptr && number <= sequence->GetNumberOfItems(); ++number) {
    items.push_back(sequence->GetItem(number).GetNestedDataSet());
  }
  return items;
} catch (const char *cause) { // as GDCM throws in places
  throw gdcm::Exception(cause);
}

} // namespace io
