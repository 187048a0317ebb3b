// The table of labels that TotalSegmentator and Connectome Workbench put in a NIfTI extension.
#pragma once

#include "images.h"

namespace io {

// From an extension that has the element LabelTable. A damaged table adds a remark.
std::vector<Segment> read_label_table(const std::string &extension,
                                      std::vector<std::string> &remarks);

// The text of such an extension.
std::string spell_label_table(const std::vector<Segment> &segments);

} // namespace io
