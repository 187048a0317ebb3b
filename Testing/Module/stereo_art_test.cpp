// View synthesis on photographs: Middlebury's "Art" (Scharstein and Pal, 2007).
#include "Support/fixture.h"
#include "Support/stereo.h"

#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPNGReader.h>

using namespace support;

namespace {

constexpr int64_t width = 463;
constexpr int64_t height = 370;

Pixels art(const std::string &name, int channels) {
  vtkNew<vtkPNGReader> reader;
  reader->SetFileName(test_data("stereo-art/" + name + ".png").c_str());
  reader->Update();
  vtkImageData *image = reader->GetOutput();
  if (image->GetNumberOfPoints() != width * height ||
      image->GetScalarSize() * image->GetNumberOfScalarComponents() != channels) {
    throw std::runtime_error(name + " is not the expected picture");
  }
  Pixels pixels;
  for (int row = height - 1; row >= 0; --row) { // VTK's rows run from the bottom
    const auto *first = static_cast<uint8_t *>(image->GetScalarPointer(0, row, 0));
    pixels.insert(pixels.end(), first, first + width * channels);
  }
  return pixels;
}

Shot art_shot(const std::string &number) {
  const Pixels disparity = art("disp" + number, 1);
  return {art("view" + number, 3), {disparity.begin(), disparity.end()}, {}};
}

} // namespace

HAUBERK_SUITE(StereoArt);

TEST_P(StereoArt, View3ComesFromViews1And5) {
  if (test_data("stereo-art/view3.png").empty()) {
    GTEST_SKIP() << "no test data";
  }
  const Pair pair = {width, height, 3, art_shot("1"), art_shot("5")};
  const Pixels truth = art("view3", 3);
  const Pixels both = synthesise(context(), pair);
  const Pixels one = synthesise(context(), pair.left_map_only());
  EXPECT_GE(psnr(truth, both.data()), 33.5);
  EXPECT_GE(psnr(truth, one.data()), 30);
  RecordProperty("both_maps_db", psnr(truth, both.data()));
  RecordProperty("left_map_db", psnr(truth, one.data()));

  const Context portable = make_context(HB_DEVICE_CPU, 1, true);
  EXPECT_EQ(both, synthesise(portable.get(), pair));
  EXPECT_EQ(one, synthesise(portable.get(), pair.left_map_only()));
}
