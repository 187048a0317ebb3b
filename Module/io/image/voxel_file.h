// A file's voxels, plain or deflated, read straight into their place.
#pragma once

#include "images.h"
#include "io/inflater.h"
#include "stored_voxels.h"

namespace io {

// How a file stores each value.
struct Coding {
  hb_pixel pixel = HB_UINT8;
  bool swapped = false;
  double slope = 1;
  double intercept = 0;

  bool is_scaled() const { return slope != 1 || intercept != 0; }
  hb_pixel value_pixel() const { return is_scaled() && pixel != HB_FLOAT64 ? HB_FLOAT32 : pixel; }
};

class VoxelFile {
public:
  // Offsets count the unpacked bytes from `start` on.
  VoxelFile(std::string path, int64_t start, Packing packing);

  // Shorter where the file is.
  std::string text_at(uint64_t offset, size_t bytes);

  // With `components` values a voxel. Refuses a file that ends too soon.
  Image read(itk::HauberkContext &context, uint64_t offset, const Coding &coding,
             const hb_grid &grid, unsigned components = 1);

  // Refuses a wrong checksum, which only the end of a stream shows.
  void finish();

private:
  ByteSource open_at(uint64_t offset) const;
  uint64_t take(uint64_t offset, char *into, uint64_t count);

  std::string path_;
  uint64_t start_;
  Wrapper wrapper_;
  std::unique_ptr<Inflater> inflater_;
  uint64_t inflated_ = 0;
};

// All of a file's values, from `offset` to its end.
Image read_to_end(itk::HauberkContext &context, VoxelFile file, uint64_t offset,
                  const Coding &coding, const hb_grid &grid, int64_t components);

} // namespace io
