// Image files, read and written through ITK in their own pixel type.
#pragma once

#include <hauberk/hauberk.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace itk {
class HauberkContext;
}

namespace cli {

using Colour = std::array<double, 3>; // red, green and blue, from 0 to 1

// One of the segments of a Slicer segmentation.
struct Segment {
  int64_t label = 0; // which no other segment has
  std::string name;
  std::optional<Colour> colour;
  unsigned layer = 0;
  int64_t value = 0; // of its voxels in that layer
};

struct Image {
  hb_volume volume{};
  unsigned dimension = 3; // 2 for a picture, which is then a volume of one slice
  std::shared_ptr<void> storage;
  std::vector<Segment> segments;
  unsigned layers = 1; // with more, each voxel holds that many values in a row; see flatten()
};

// Uninitialised voxels in host memory.
Image make_image(itk::HauberkContext &context, const hb_grid &grid, hb_pixel pixel,
                 unsigned components = 1);

// Reads a file or a folder of DICOM files, and refuses one that ITK would misread. Adds what the
// reader remarked on to `warnings`.
Image read_image(itk::HauberkContext &context, const std::string &path,
                 std::vector<std::string> &warnings);

// These refuse a name whose format cannot hold the result.
void check_image_name(const std::string &path);
void check_transform_name(const std::string &path);

// Refuses a format that would change the grid's axes.
void check_grid_fits(const std::string &path, const hb_grid &grid);

void write_image(const std::string &path, const hb_volume &volume, unsigned dimension = 3);

// Writes 3 floats a voxel: as a vector image, or to .h5 as a displacement field transform.
void write_field(const std::string &path, const hb_grid &grid, float *vectors);

// Writes 6 floats a voxel, as symmetric tensors in ITK's order.
void write_tensors(const std::string &path, const hb_volume &tensors);

} // namespace cli
