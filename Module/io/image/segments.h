// 3D Slicer's .seg.nrrd: named segments, in one layer of voxels or in several that may overlap.
#pragma once

#include "images.h"

#include <map>

namespace io {

// The segments that a header lists, in its order and with labels by hb_segments_number(); none for
// an ordinary image.
std::vector<Segment> read_segments(itk::HauberkContext &context,
                                   const std::map<std::string, std::string> &header,
                                   unsigned layers);

// Null when no segment has the label.
const Segment *find_segment(const std::vector<Segment> &segments, int64_t label);

// Such as `label 5 (right lung)`, on one line.
std::string describe_label(const std::vector<Segment> &segments, int64_t label);

// As #rrggbb.
std::string spell_colour(const Colour &colour);

struct Flattened {
  Image labels;
  int64_t strays = 0; // values that belong to no segment, and were left out
};

// One label image from the layers `first` up to, but not including, `end`.
Flattened flatten(itk::HauberkContext &context, const Image &image, unsigned first, unsigned end);

} // namespace io
