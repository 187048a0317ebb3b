// VTK's ways to mesh a segmentation. Each gives its count of triangles.
#pragma once

#include "Benchmarks/bench.h"

namespace bench {

using Labels = support::Image<uint8_t>;

// As 3D Slicer does, label by label: crop, vtkDiscreteFlyingEdges3D, windowed sinc, normals. The
// labels' boxes are found beforehand, as Slicer has them.
std::function<int64_t()> slicers_way(const Labels &labels, double smoothing);

// All labels, unsmoothed. Two labels share the triangles between them. Empty before VTK 9.3.
std::function<int64_t()> surface_nets(const Labels &labels);

} // namespace bench
