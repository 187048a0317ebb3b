// The SOP classes of the objects that hold segments.
#pragma once

namespace io {

inline constexpr const char *binary_seg_class = "1.2.840.10008.5.1.4.1.1.66.4"; // or fractional
inline constexpr const char *label_map_class = "1.2.840.10008.5.1.4.1.1.66.7";
inline constexpr const char *structure_set_class = "1.2.840.10008.5.1.4.1.1.481.3";

} // namespace io
