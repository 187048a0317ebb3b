// Joins masks into a segmentation, with layers where they overlap.
#pragma once

#include "images.h"

#include <hauberk/labels.h>

#include <functional>

namespace io {

// Gives each segment a region, whose value is its label, and has `lay` put those into layers.
Image lay_segments(itk::HauberkContext &context, std::vector<Segment> segments,
                   std::vector<hb_region> &regions,
                   const std::function<hb_status(hb_context *, hb_layers *)> &lay);

// For segments whose order means nothing. The last wins where they overlap, and a tumour must not
// lose to the body.
void list_largest_first(std::vector<Segment> &segments, const std::vector<hb_region> &regions);

class MaskSet {
public:
  MaskSet(itk::HauberkContext &context, size_t most);

  void add(const hb_volume &mask);

  // `segments` give a label and a name to each mask, in the order that they were added.
  Image join(std::vector<Segment> segments);

private:
  itk::HauberkContext &context_;
  std::unique_ptr<hb_mask_set, void (*)(hb_mask_set *)> set_{nullptr, hb_mask_set_destroy};
};

} // namespace io
