#include "elements.h"

#include "characters.h"
#include "io/text.h"

#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmSequenceOfItems.h>

#include <unordered_map>

namespace io {
namespace {

using gdcm::DataSet;
using gdcm::VR;

const gdcm::Dict &dictionary() { return gdcm::Global::GetInstance().GetDicts().GetPublicDict(); }

VR type_of(const gdcm::Tag &which) { return dictionary().GetDictEntry(which).GetVR(); }

void put_bytes(DataSet &set, const gdcm::Tag &which, VR type, std::string bytes) {
  if (bytes.size() % 2 == 1) {
    bytes += type == VR::UI || VR::IsBinary(type) ? '\0' : ' ';
  }
  gdcm::DataElement element(which, 0, type);
  element.SetByteValue(bytes.data(), static_cast<uint32_t>(bytes.size()));
  set.Replace(element);
}

void put_sequence(DataSet &set, const gdcm::Tag &which, const std::vector<DataSet> &items) {
  const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence = new gdcm::SequenceOfItems;
  sequence->SetLengthToUndefined();
  for (const DataSet &nested : items) {
    gdcm::Item entry;
    entry.SetVLToUndefined();
    entry.SetNestedDataSet(nested);
    sequence->AddItem(entry);
  }
  gdcm::DataElement element(which, 0, VR::SQ);
  element.SetValue(*sequence);
  element.SetVLToUndefined();
  set.Replace(element);
}

template <typename Number> std::string bytes_for(Number number) {
  return {reinterpret_cast<const char *>(&number), sizeof number};
}

std::string spell_decimal(double number) {
  std::string text;
  for (int digits = 15; text.empty() || text.size() > 16; --digits) {
    text = format("%.*g", digits, number == 0 ? 0 : number);
  }
  return text;
}

} // namespace

gdcm::Tag tag(std::string_view keyword) {
  static const auto tags = [] {
    std::unordered_map<std::string_view, gdcm::Tag> all;
    for (auto entry = dictionary().Begin(); entry != dictionary().End(); ++entry) {
      all.emplace(entry->second.GetKeyword(), entry->first);
    }
    return all;
  }();
  const auto found = tags.find(keyword);
  if (found == tags.end()) {
    throw std::logic_error("GDCM's dictionary lacks " + std::string(keyword));
  }
  return found->second;
}

void put_text(DataSet &set, std::string_view keyword, std::string text) {
  const gdcm::Tag which = tag(keyword);
  type_of(which) == VR::SQ ? put_sequence(set, which, {})
                           : put_bytes(set, which, type_of(which), std::move(text));
}

void put_numbers(DataSet &set, std::string_view keyword, const std::vector<double> &numbers) {
  const VR listed = type_of(tag(keyword));
  const VR type = listed == VR::US_SS ? VR(VR::US) : listed;
  std::string bytes;
  for (const double number : numbers) {
    bytes += type == VR::US   ? bytes_for(static_cast<uint16_t>(number))
             : type == VR::UL ? bytes_for(static_cast<uint32_t>(number))
                              : (bytes.empty() ? "" : "\\") + spell_decimal(number);
  }
  put_bytes(set, tag(keyword), type, bytes);
}

void put_number(DataSet &set, std::string_view keyword, double number) {
  put_numbers(set, keyword, {number});
}

void put_pointer(DataSet &set, std::string_view keyword, std::string_view target) {
  put_bytes(set, tag(keyword), VR::AT,
            bytes_for(tag(target).GetGroup()) + bytes_for(tag(target).GetElement()));
}

void put_items(DataSet &set, std::string_view keyword, const std::vector<DataSet> &items) {
  put_sequence(set, tag(keyword), items);
}

char *put_pixels(DataSet &set, size_t bytes, bool are_words) {
  if (bytes >= UINT32_MAX - 1) {
    throw std::runtime_error("its pixels take more than the 4 GB that a DICOM file can hold");
  }
  std::vector<char> none;
  const gdcm::SmartPointer<gdcm::ByteValue> value = new gdcm::ByteValue(none);
  value->SetLength(static_cast<uint32_t>(bytes + bytes % 2));
  gdcm::DataElement element(tag("PixelData"), 0, are_words ? VR::OW : VR::OB);
  element.SetValue(*value);
  set.Replace(element);
  return const_cast<char *>(value->GetPointer());
}

DataSet item(std::initializer_list<std::pair<std::string_view, std::string>> texts) {
  DataSet set;
  for (const auto &[keyword, text] : texts) {
    put_text(set, keyword, text);
  }
  return set;
}

double as_written(double number) { return std::strtod(spell_decimal(number).c_str(), nullptr); }

void copy_element(const DataSet &from, const gdcm::Tag &which, DataSet &to,
                  const std::string *recoded) {
  const VR type = type_of(which);
  if (!from.FindDataElement(which) || which.IsPrivate() || which.GetElement() == 0 ||
      type == VR::INVALID || type.IsDual()) {
    return;
  }
  if (type == VR::SQ) {
    std::vector<DataSet> items;
    for (const DataSet &nested : items_of(from, which)) {
      items.emplace_back();
      for (const gdcm::DataElement &element : nested.GetDES()) {
        copy_element(nested, element.GetTag(), items.back(), recoded);
      }
    }
    put_sequence(to, which, items);
    return;
  }
  const std::string bytes(bytes_of(from, which));
  put_bytes(to, which, type,
            recoded != nullptr && VR::IsASCII(type) ? as_utf8(bytes, *recoded) : bytes);
}

} // namespace io
