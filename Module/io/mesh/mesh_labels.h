// The names and colours of a mesh's labels, which its field data holds.
#pragma once

#include "io/image/images.h"

class vtkPolyData;

namespace io {

inline constexpr const char *label_array = "Label"; // of the cells
inline constexpr Colour no_colour{0.5, 0.5, 0.5};   // grey, as in Slicer
inline constexpr size_t longest_comment = 1000;     // readers of PLY keep a line in a fixed buffer

// Lists the mesh's labels, with their names and colours, in its field data.
void name_labels(vtkPolyData &mesh, const std::vector<Segment> &segments);

// What name_labels() listed.
std::vector<Segment> named_labels(vtkPolyData &mesh);

// A label's red, green and blue, from 0 to 255.
std::array<uint8_t, 3> colour_of_label(const std::vector<Segment> &segments, int64_t label);

// Such as `label 5 #16c547 right lung`.
std::string comment_on(const Segment &segment, size_t most);

} // namespace io
