// The abdomen CT of the test data, and its labels, for tests of the C library.
#pragma once

#include "Support/fixture.h"

#include "itkNiftiImageIO.h"

namespace support {

// `name` is "ct" or "labels". The image is empty when the test data is not there.
inline Image<int16_t> abdomen(const std::string &name) {
  const std::string path = test_data("abdomen/" + name + ".nii.gz");
  if (path.empty()) {
    return {};
  }
  const auto io = itk::NiftiImageIO::New();
  io->SetFileName(path);
  io->ReadImageInformation();
  hb_grid grid{};
  itk::ImageIORegion region(3);
  for (unsigned axis = 0; axis < 3; ++axis) {
    region.SetSize(axis, io->GetDimensions(axis));
    grid.size[axis] = static_cast<int64_t>(io->GetDimensions(axis));
    grid.origin[axis] = io->GetOrigin(axis);
    grid.spacing[axis] = io->GetSpacing(axis);
    for (unsigned row = 0; row < 3; ++row) {
      grid.direction[3 * row + axis] = io->GetDirection(axis)[row];
    }
  }
  io->SetIORegion(region);
  Image<int16_t> image(grid);
  const auto read_as = [&](auto pixel) {
    std::vector<decltype(pixel)> values(image.voxels.size());
    if (io->GetComponentSize() != sizeof pixel) {
      throw std::runtime_error(path + " has an unexpected pixel type");
    }
    io->Read(values.data());
    image.voxels.assign(values.begin(), values.end());
  };
  name == "ct" ? read_as(int32_t{}) : read_as(uint8_t{});
  return image;
}

} // namespace support
