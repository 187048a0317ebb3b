// DepthViewSynthesisImageFilter, against a ray-caster's pictures.
#include "Module/filters.h"
#include "Support/stereo.h"

#include "itkDepthViewSynthesisImageFilter.h"

namespace {

using namespace support;
using Colour = itk::RGBPixel<uint8_t>;
using Picture = itk::Image<Colour, 2>;
using Map = itk::Image<float, 2>;
using Stacker = itk::DepthViewSynthesisImageFilter<Picture>;

constexpr int width = 160;
constexpr int height = 120;
const itk::ImageRegion<2> frame({{-3, 8}}, {{width, height}});

int number_of(itk::Index<2> at) { return int((at[1] - 8) * width + at[0] + 3); }

Picture::Pointer picture_of(const Shot &shot) {
  return draw<Picture>(frame, [&](auto at) { return Colour(&shot.pixels[3 * number_of(at)]); });
}

Map::Pointer map_of(const Shot &shot) {
  return draw<Map>(frame, [&](auto at) { return shot.map[number_of(at)]; });
}

// Of a stack, or of a quilt with one column, from the top.
template <typename TImage> Pixels view_in(const TImage &views, int number) {
  const uint8_t *first = views.GetBufferPointer()[number * width * height].GetDataPointer();
  return {first, first + 3 * width * height};
}

class ViewsFilter : public OnEachDevice {
protected:
  template <typename TFilter = Stacker> typename TFilter::Pointer filter_of(const Pair &shots) {
    auto filter = TFilter::New();
    filter->SetContext(context);
    filter->SetLeftImage(picture_of(shots.left));
    filter->SetRightImage(picture_of(shots.right));
    filter->SetLeftDepth(map_of(shots.left));
    filter->SetRightDepth(map_of(shots.right));
    return filter;
  }

  double score(const hb_camera &camera, const Pixels &pixels) const {
    return psnr(scene.render(camera).pixels, pixels.data());
  }

  const BallScene scene{width, height};
  const Pair pair = scene.rectified();
};
INSTANTIATE_TEST_SUITE_P(, ViewsFilter, testing::Values(Path::cpu, Path::cuda), path_name);

TEST_P(ViewsFilter, AStackLiesOverTheLeftPictureAndFollowsItsSettings) {
  const auto filter = filter_of(pair);
  const auto left = picture_of(pair.left);
  left->SetSpacing(0.5);
  left->SetOrigin(std::array<double, 2>{4, -9}.data());
  filter->SetLeftImage(left);
  filter->SetNumberOfViews(5);
  expect_progress_abort_and_print(*filter);
  const auto &stack = *filter->GetOutput();
  ASSERT_EQ(stack.GetBufferedRegion(), itk::ImageRegion<3>({{-3, 8, 0}}, {{width, height, 5}}));
  EXPECT_EQ(stack.TransformIndexToPhysicalPoint<double>({{2, 10, 3}}), point(5, -4, 3));
  EXPECT_EQ(view_in(stack, 0), pair.left.pixels);
  EXPECT_GT(score(scene.parallel(0.25), view_in(stack, 1)), 30);
  EXPECT_EQ(view_in(stack, 4), pair.right.pixels);

  filter->SetPositions({0.9, 0.1});
  filter->SetRightDepth(nullptr);
  filter->Update();
  ASSERT_EQ(stack.GetBufferedRegion().GetSize(2), 2U);
  EXPECT_GT(score(scene.parallel(0.9), view_in(stack, 0)), 30);
  EXPECT_GT(score(scene.parallel(0.1), view_in(stack, 1)), 30);
}

TEST_P(ViewsFilter, AFlatOutputHoldsAQuiltButNoStack) {
  const auto filter = filter_of<itk::DepthViewSynthesisImageFilter<Picture, Map, Picture>>(pair);
  filter->SetNumberOfViews(3);
  EXPECT_NE(error_of(*filter).find("not a stack of 3"), std::string::npos);
  filter->SetQuiltColumns(2);
  EXPECT_NE(error_of(*filter).find("do not fill a quilt"), std::string::npos);
  filter->SetQuiltColumns(1);
  filter->Update();
  const Picture &quilt = *filter->GetOutput();
  ASSERT_EQ(quilt.GetBufferedRegion().GetSize(), (itk::Size<2>{{width, 3 * height}}));
  EXPECT_EQ(view_in(quilt, 0), pair.right.pixels);
  EXPECT_GT(score(scene.parallel(0.5), view_in(quilt, 1)), 30);
  EXPECT_EQ(view_in(quilt, 2), pair.left.pixels);
}

TEST_P(ViewsFilter, CamerasMayTurn) {
  const auto filter = filter_of(scene.calibrated());
  filter->SetCameras(scene.turned(0), scene.turned(1));
  filter->Update();
  EXPECT_GT(score(scene.turned(0.5), view_in(*filter->GetOutput(), 0)), 30);
  const hb_camera rolled = scene.camera({0.05, 0.03, 0.1}, 0.01, -0.1, 1.2);
  filter->SetViewCameras({rolled});
  filter->Update();
  EXPECT_GT(score(rolled, view_in(*filter->GetOutput(), 0)), 30);
  filter->ClearCameras();
  EXPECT_NE(error_of(*filter).find("the pair's cameras"), std::string::npos);
}

TEST_P(ViewsFilter, TakesGreyPicturesAndScaledWholeNumbers) {
  using Grey = itk::Image<uint8_t, 2>;
  using Steps = itk::Image<uint16_t, 2>;
  const auto wall = [](int shift) { // a ramp, which any interpolation keeps
    return draw<Grey>({{{0, 0}}, {{40, 9}}}, [&](auto at) { return 4 * (at[0] + shift) + at[1]; });
  };
  const auto filter = itk::DepthViewSynthesisImageFilter<Grey, Steps, Grey>::New();
  filter->SetContext(context);
  filter->SetLeftImage(wall(0));
  filter->SetRightImage(wall(6));
  filter->SetLeftDepth(draw<Steps>({{{0, 0}}, {{40, 9}}}, [](auto) { return 6 * 256; }));
  filter->SetDepthScale(1.0 / 256);
  filter->Update();
  EXPECT_EQ(voxels_of(*filter->GetOutput()), voxels_of(*wall(3)));
}

TEST_P(ViewsFilter, NamesInputsThatMakeNoPair) {
  const auto filter = filter_of(pair);
  filter->SetRightDepth(draw<Map>(frame, [](auto at) { return at[0] % 2 == 0 ? 0 : NAN; }));
  EXPECT_NE(error_of(*filter).find("the right disparity has no known pixel"), std::string::npos);
  filter->SetLeftDepth(draw<Map>({{{0, 0}}, {{7, 5}}}, [](auto) { return 1; }));
  EXPECT_NE(error_of(*filter).find("left disparity and the views differ"), std::string::npos);
  filter->SetRightImage(draw<Picture>({{{0, 0}}, {{7, 5}}}, [](auto) { return Colour(); }));
  EXPECT_NE(error_of(*filter).find("the left is 160x120 and the right is 7x5"), std::string::npos);
  filter->SetRightImage(nullptr);
  EXPECT_NE(error_of(*filter).find("RightImage"), std::string::npos);
}

class ViewsFilterOnCard : public ViewsFilter {};
INSTANTIATE_TEST_SUITE_P(, ViewsFilterOnCard, testing::Values(Path::cuda), path_name);

TEST_P(ViewsFilterOnCard, DeviceImagesGiveTheHostsViews) {
  using CardPicture = itk::HauberkDeviceImage<Colour, 2>;
  using CardMap = itk::HauberkDeviceImage<float, 2>;
  const auto upload = [&](auto image, const auto &from) {
    image->SetContext(context);
    image->Upload(from);
    return image;
  };
  const auto filter = itk::DepthViewSynthesisImageFilter<CardPicture, CardMap, CardPicture>::New();
  filter->SetContext(context);
  filter->SetLeftImage(upload(CardPicture::New(), picture_of(pair.left)));
  filter->SetRightImage(upload(CardPicture::New(), picture_of(pair.right)));
  filter->SetLeftDepth(upload(CardMap::New(), map_of(pair.left)));
  filter->SetRightDepth(upload(CardMap::New(), map_of(pair.right)));
  filter->Update();
  const auto on_host = filter_of(pair);
  on_host->Update();
  EXPECT_EQ(view_in(*filter->GetOutput()->Download(), 0), view_in(*on_host->GetOutput(), 0));
}

} // namespace
