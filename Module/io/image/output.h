// What the writers of images share.
#pragma once

#include "images.h"
#include "io/new_file.h"

namespace io {

enum class Voxel { value, layers, vector, tensor };

// What is written to a file of any format.
struct Output {
  hb_volume volume;
  Voxel voxel;
  unsigned components;
  unsigned dimension;
  bool has_spacing;
  int threads;
  bool deflates; // if the format's name leaves that open
};

inline std::string_view voxels_of(const Output &output) {
  return {static_cast<const char *>(output.volume.data),
          static_cast<size_t>(hb_grid_voxels(&output.volume.grid)) * output.components *
              hb_pixel_size(output.volume.pixel)};
}

} // namespace io
