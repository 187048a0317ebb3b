#include "label_table.h"

#include "io/mesh/vtk_faults.h"
#include "io/text.h"

#include <vtkXMLDataElement.h>
#include <vtkXMLUtilities.h>

#include <algorithm>
#include <sstream>

namespace io {
namespace {

constexpr const char *primaries[] = {"Red", "Green", "Blue"};

std::optional<Colour> colour_of(vtkXMLDataElement &entry) {
  Colour colour{};
  for (size_t part = 0; part < colour.size(); ++part) {
    if (entry.GetScalarAttribute(primaries[part], colour[part]) == 0) {
      return std::nullopt;
    }
  }
  const double full = *std::max_element(colour.begin(), colour.end()) > 1 ? 255 : 1;
  for (double &share : colour) {
    share = std::clamp(share / full, 0.0, 1.0);
  }
  return colour;
}

} // namespace

std::vector<Segment> read_label_table(const std::string &extension,
                                      std::vector<std::string> &remarks) {
  std::vector<Segment> segments;
  const VtkFaults quiet(nullptr);
  const auto root = vtkSmartPointer<vtkXMLDataElement>::Take(
      vtkXMLUtilities::ReadElementFromString(extension.c_str()));
  vtkXMLDataElement *table = root ? root->LookupElementWithName("LabelTable") : nullptr;
  if (table == nullptr) {
    remarks.emplace_back("its table of label names is damaged, and is not used");
    return segments;
  }
  for (int i = 0; i < table->GetNumberOfNestedElements(); ++i) {
    vtkXMLDataElement *entry = table->GetNestedElement(i);
    long long label = 0;
    if ((entry->GetScalarAttribute("Key", label) != 0 ||
         entry->GetScalarAttribute("Index", label) != 0) && // its older name
        label >= 1 &&
        label <= UINT32_MAX) {
      const char *name = entry->GetCharacterData();
      segments.push_back({label, name == nullptr ? "" : name, colour_of(*entry), 0, label});
    }
  }
  return segments;
}

std::string spell_label_table(const std::vector<Segment> &segments) {
  std::ostringstream text;
  text << R"(<?xml version="1.0" encoding="UTF-8"?>)"
       << R"(<CaretExtension><VolumeInformation Index="0"><LabelTable>)";
  for (const Segment &segment : segments) {
    std::string name = segment.name;
    std::replace_if(name.begin(), name.end(), [](unsigned char c) { return c < ' '; }, ' ');
    text << "<Label Key=\"" << std::to_string(segment.label) << '"';
    if (const std::optional<Colour> &colour = segment.colour) {
      const char *const *primary = primaries;
      for (const double part : *colour) {
        text << format(R"( %s="%.9g")", *primary++, part);
      }
    }
    text << R"( Alpha="1">)";
    vtkXMLUtilities::EncodeString(name.c_str(), VTK_ENCODING_UTF_8, text, VTK_ENCODING_UTF_8, 1);
    text << "</Label>";
  }
  text << "</LabelTable><VolumeType>Label</VolumeType></VolumeInformation></CaretExtension>";
  return text.str();
}

} // namespace io
