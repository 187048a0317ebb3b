// The textbook CUDA marching cubes, as a baseline.
#pragma once

#include <hauberk/hauberk.h>

namespace bench {

// All in device memory, and allocated beforehand.
struct TextbookJob {
  hb_volume volume; // int16, of fewer than 2^31 voxels
  float iso;
  uint32_t *work; // of textbook_work_words()
  float *points;  // nine for each triangle
  float *normals; // likewise
  int64_t most_triangles;
};

size_t textbook_work_words(int64_t voxels);

// Writes unshared triangles, open at the border and in voxel units times the spacing, and gives
// their number.
int64_t textbook_marching_cubes(const TextbookJob &job);

} // namespace bench
