// The deformed image at wide partings, at the scan's faces, and across words of bits.
#include "resample_support.h"

namespace {

using namespace posing;

HAUBERK_SUITE(DeformedSeams);

TEST_P(DeformedSeams, PiecesThatHavePartedFarLeaveNoCrack) {
  const Index last = {19, 6, 5};
  const Tissue tissue(context(), block(awkward(640, 10, 9), {0, 1, 1}, last));
  tissue.cut_after({9, 0, 0});
  const hb_grid grid = finer(tissue.grid, 2);
  const auto place_of = [](const Index &at) { return 0.5 * real(at) - Vector{0.25, 0.25, 0.25}; };
  const auto ramp = [](const Vector &at) { return 100 + dot(at, {1, 3, 7}); };
  const auto image = image_of<float>(grid, [&](const Index &at) { return ramp(place_of(at)); });
  for (const double gap : {29.3, 34.6, 600.1}) {
    const auto shift = [&](bool is_far) { return Vector{is_far ? gap : 0.4, 0.35, 0.8}; };
    tissue.pose(
        [&](const Index &at) { return shift(at[0] > 9) + Vector{0.2 * real(at)[0], 0, 0}; });
    const Image<float> deformed = tissue.resample(image, 0);
    int checked = 0;
    each(grid, [&](const Index &at, int64_t number) {
      const bool is_far = place_of(at)[0] > 25;
      Vector rest = place_of(at) - shift(is_far);
      rest[0] /= 1.2;
      if (depth_in(rest, {is_far ? 10 : 0, 1, 1}, {is_far ? 19 : 9, 6, 5}) > 0.5) {
        ASSERT_NEAR(deformed.voxels[number], ramp(rest), 0.02) << gap << ' ' << at[0];
        ++checked;
      }
    });
    EXPECT_GT(checked, 3000);
  }
}

// The first slice is not tissue, and has the values of the tissue above it.
TEST_P(DeformedSeams, LevelValuesAtTheScansFaceMakeNoFringe) {
  const Tissue tissue(context(), block(hb_grid_make(24, 24, 8), {0, 0, 1}, {23, 23, 5}));
  std::mt19937 random(5);
  const auto slice = image_of<int16_t>(hb_grid_make(24, 24, 1),
                                       [&](const Index &) { return 1 + random() % 30000; });
  const auto image =
      image_of<int16_t>(tissue.grid, [&](const Index &at) { return slice.at(at[0], at[1], 0); });
  tissue.pose([](const Index &) { return Vector{0.31, 0.43, 0.37}; });
  const Image<int16_t> deformed = tissue.resample(image, 0);
  EXPECT_TRUE(std::equal(slice.voxels.begin(), slice.voxels.end(), deformed.voxels.begin()));
  EXPECT_NE(deformed.at(9, 9, 3), image.at(9, 9, 3));
}

// A speck at the row's start keeps the region there, so that the blur meets each bit of a word.
TEST_P(DeformedSeams, TheWidestBlurFollowsItsTissueAnywhereAlongARow) {
  hb_grid grid = hb_grid_make(91, 1, 1);
  grid.spacing[0] = 0.5;
  const auto blurred_at = [&](int64_t centre) {
    return image_of<int16_t>(grid, [&](const Index &at) {
      return std::clamp<int64_t>(10 * (10 - std::abs(at[0] - centre)), 0, 90);
    });
  };
  for (int64_t centre = 26; centre < 70; ++centre) {
    const Tissue tissue(context(), image_of<uint8_t>(grid, [&](const Index &at) {
                          return at[0] == 1 || std::abs(at[0] - centre) <= 1;
                        }));
    for (const int64_t by : {-12, 12}) {
      tissue.pose([&](const Index &at) { return Vector{at[0] == 1 ? 1 : double(by), 0, 0}; });
      EXPECT_EQ(tissue.resample(blurred_at(centre), 0).voxels, blurred_at(centre + by).voxels)
          << centre << ' ' << by;
    }
  }
}

} // namespace
