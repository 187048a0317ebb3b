// What the readers of SEG and RTSTRUCT share: the scan that segments were drawn on, and their
// voxels.
#pragma once

#include "elements.h"
#include "io/image/images.h"

#include <hauberk/planes.h>

#include <functional>

namespace io {

// False only if both state a frame of reference, and those differ. `scan` may be null.
bool shares_frame(const std::string &frame_of_reference, const Image *scan);

inline constexpr const char *other_frame =
    "was drawn in another frame of reference than the scan's, so it would not lie on it";

using Drawing = std::function<hb_status(hb_context *, const hb_backdrop *, hb_region *regions,
                                        int count, hb_layers *)>;

// Has `draw` fill in a region for each of `segments`, whose labels are their values. `series` are
// the UIDs of those that the object refers to.
Image draw_segments(itk::HauberkContext &context, std::vector<Segment> segments, const Image *scan,
                    const std::vector<std::string> &series, const Drawing &draw,
                    std::vector<hb_region> &regions);

} // namespace io
