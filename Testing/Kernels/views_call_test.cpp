// View synthesis as a call: layouts, memories, hard input, messages and progress.
#include "Support/fixture.h"
#include "Support/stereo.h"

#include <algorithm>
#include <cfloat>
#include <cstring>
#include <functional>

using namespace support;

namespace {

// Noise, with runs of any kind of value in its maps.
Pair wild_pair(int64_t width, int64_t height, int channels, bool calibrated, unsigned seed) {
  std::mt19937 random(seed);
  const float odd[] = {0,     NAN,   INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, FLT_TRUE_MIN,
                       1e-9F, -3.5F, 1e9F,     -0.0F,     0.2F,    40};
  const BallScene scene(width, height);
  Pair pair = {width, height, channels, {}, {}};
  for (Shot *shot : {&pair.left, &pair.right}) {
    shot->pixels.resize(pair.bytes());
    std::generate(shot->pixels.begin(), shot->pixels.end(), [&] { return uint8_t(random()); });
    for (float value = 3; int64_t(shot->map.size()) < width * height;) {
      shot->map.insert(shot->map.end(), 1 + random() % 9, value);
      value = random() % 3 == 0 ? odd[random() % std::size(odd)] : float(random() % 999) / 99;
    }
    shot->map.resize(size_t(width * height));
    if (calibrated) {
      shot->camera = scene.turned(shot == &pair.right);
    }
  }
  return pair;
}

Pixels plainly(const Pair &pair, const hb_views_options &options) {
  return synthesise(make_context(HB_DEVICE_CPU, 1, true).get(), pair, options);
}

class ViewsCall : public OnEachPath {
protected:
  // Whether a call that `spoil` has changed fails with `words`, and writes nothing.
  testing::AssertionResult
  refuses(const Pair &pair, hb_status status, const std::string &words,
          const std::function<void(hb_stereo &, hb_views_options &)> &spoil = {}) const {
    hb_stereo stereo = pair.view();
    hb_views_options options = views_of(2);
    if (spoil) {
      spoil(stereo, options);
    }
    Pixels views(2 * pair.bytes(), 7);
    const hb_status got =
        hb_synthesise_views(context(), &stereo, &options, views.data(), HB_MEMORY_HOST);
    EXPECT_EQ(views, Pixels(views.size(), 7));
    return fails(got, status, words);
  }

  void expect_quilt(const Pair &pair, int columns, int rows) const {
    const hb_views_options options = views_of(columns * rows, columns);
    const hb_stereo stereo = pair.view();
    std::vector<int64_t> size(3);
    ok(hb_views_size(context(), &stereo, &options, size.data()));
    EXPECT_EQ(size, (std::vector<int64_t>{pair.width * columns, pair.height * rows, 1}));
    const Pixels quilt = synthesise(context(), pair, options);
    const Pixels stack = synthesise(context(), pair, views_of(columns * rows));
    const int64_t line = pair.width * pair.channels;
    for (int view = 0; view < columns * rows; ++view) {
      for (int64_t y = 0; y < pair.height; ++y) {
        const int64_t quilt_y = (rows - 1 - view / columns) * pair.height + y;
        ASSERT_EQ(std::memcmp(&quilt[(quilt_y * columns + view % columns) * line],
                              &stack[(view * pair.height + y) * line], size_t(line)),
                  0)
            << "view " << view;
      }
    }
    const double position = double(columns * rows - 2) / (columns * rows - 1);
    hb_views_options one = hb_views_defaults();
    one.positions = &position;
    const Pixels alone = synthesise(context(), pair, one);
    EXPECT_TRUE(std::equal(alone.begin(), alone.end(), &stack[stack.size() - 2 * pair.bytes()]));
  }
};
HAUBERK_ON_EACH_PATH(ViewsCall);

} // namespace

TEST_P(ViewsCall, EveryPathGivesTheSameBytesOnAnySizeAndAnyValues) {
  const int64_t sizes[][2] = {{1, 1}, {1, 23}, {37, 1}, {2, 2}, {3, 5}, {33, 9}, {131, 67}};
  unsigned seed = 0;
  for (const auto &size : sizes) {
    for (const int channels : {1, 3, 4}) {
      for (const bool calibrated : {false, true}) {
        const Pair both = wild_pair(size[0], size[1], channels, calibrated, ++seed);
        for (const Pair &pair : {both, both.left_map_only()}) {
          ASSERT_EQ(synthesise(context(), pair, views_of(6)), plainly(pair, views_of(6))) << seed;
        }
      }
    }
  }
}

TEST_P(ViewsCall, EveryPathGivesTheSameBytesOnAScene) {
  const BallScene scene(241, 161);
  for (const Pair &pair : {scene.rectified(), scene.calibrated().left_map_only()}) {
    EXPECT_EQ(synthesise(context(), pair, views_of(7)), plainly(pair, views_of(7)));
  }
}

TEST_P(ViewsCall, AFlatColourStaysFlatWhateverTheDepthAndTheCamera) {
  const BallScene scene(45, 31);
  const hb_camera cameras[] = {scene.camera({0, 0, 0}, 3.14),
                               scene.camera({0, 0, 0}, 1.57),
                               scene.camera({0, 0, 3}),
                               scene.camera({1e30, 0, -1e300}),
                               scene.camera({0, 0, 0}, 0, 1, 1e9),
                               scene.camera({0, 1, 0}, 0, 0, 1e-60)};
  for (const bool calibrated : {false, true}) {
    Pair pair = wild_pair(45, 31, 4, calibrated, 5);
    hb_views_options options = views_of(std::size(cameras));
    options.cameras = calibrated ? cameras : nullptr;
    EXPECT_EQ(synthesise(context(), pair, options), plainly(pair, options));
    pair.left.pixels = pair.right.pixels = Pixels(pair.bytes(), 255);
    EXPECT_EQ(synthesise(context(), pair, options), Pixels(6 * pair.bytes(), 255));
  }
}

TEST_P(ViewsCall, ChannelsAreTreatedAlike) {
  const Pair colour = wild_pair(33, 20, 4, true, 2);
  const Pixels views = synthesise(context(), colour);
  for (int channel = 0; channel < 4; ++channel) {
    const auto pick = [&](const Pixels &pixels) {
      Pixels picked;
      for (size_t at = channel; at < pixels.size(); at += 4) {
        picked.push_back(pixels[at]);
      }
      return picked;
    };
    Pair grey = colour;
    grey.channels = 1;
    grey.left.pixels = pick(colour.left.pixels);
    grey.right.pixels = pick(colour.right.pixels);
    EXPECT_EQ(synthesise(context(), grey), pick(views));
  }
}

TEST_P(ViewsCall, AQuiltHasView0AtTheBottomLeft) {
  const Pair pair = wild_pair(13, 7, 3, false, 1);
  expect_quilt(pair, 3, 2);
  expect_quilt(pair, 1, 4);
  expect_quilt(pair, 5, 1);
  expect_quilt(pair, 64, HB_MOST_VIEWS / 64);
}

TEST_P(ViewsCall, ManyViewsGoInBatchesOfBoundedMemory) {
  // Enough pixels for several batches on this path: bands of several rows, and rows of two batches.
  const int64_t side = on_cuda() ? 1500 : 270;
  const Pair pair = wild_pair(side, side, 1, false, 1);
  expect_quilt(pair, 4, 5);
  expect_quilt(pair, 17, 2);
  const auto peak_for = [&](int count) {
    hb_context_reset_peak(context());
    synthesise(context(), pair, views_of(count));
    return double(hb_context_memory(context(), memory()).peak_bytes);
  };
  EXPECT_LT(peak_for(40), 1.01 * peak_for(20));
}

TEST_P(ViewsCall, ResidentDataGivesTheSame) {
  const Pair pair = wild_pair(50, 30, 3, true, 3);
  const hb_views_options options = views_of(6, 3);
  const Pixels expected = plainly(pair, options);
  const ResidentPair resident(context(), memory(), pair);
  const Buffer<uint8_t> views(context(), memory(), Pixels(expected.size()));
  ok(hb_synthesise_views(context(), &resident.stereo, &options, views.data(), memory()));
  EXPECT_EQ(views.read(), expected);
  EXPECT_EQ(hb_context_last_device(context()), device());

  ok(hb_context_set_device(context(), HB_DEVICE_CPU));
  ok(hb_copy(context(), views.data(), memory(), Pixels(expected.size()).data(), HB_MEMORY_HOST,
             expected.size()));
  ok(hb_synthesise_views(context(), &resident.stereo, &options, views.data(), memory()));
  EXPECT_EQ(views.read(), expected);
}

TEST_P(ViewsCall, StagesAreTimedOnRequest) {
  const Pair pair = wild_pair(200, 100, 3, false, 1);
  std::vector<double> stage_ms(HB_VIEWS_STAGES, NAN);
  hb_views_options options = views_of(3);
  options.stage_ms = stage_ms.data();
  EXPECT_EQ(synthesise(context(), pair, options), plainly(pair, views_of(3)));
  EXPECT_TRUE(std::all_of(stage_ms.begin(), stage_ms.end(), [](double ms) { return ms >= 0; }));
  EXPECT_GT(stage_ms[HB_VIEWS_COLOUR], 0);
}

TEST_P(ViewsCall, ProgressRisesAndCancels) {
  struct Watch {
    std::vector<double> seen;
    double stop_at = 2;
  } watch;
  hb_context_set_progress(
      context(),
      [](void *user, double fraction) {
        static_cast<Watch *>(user)->seen.push_back(fraction);
        return fraction < static_cast<Watch *>(user)->stop_at;
      },
      &watch);
  const Pair pair = wild_pair(40, 30, 3, false, 1);
  synthesise(context(), pair, views_of(5));
  EXPECT_TRUE(std::is_sorted(watch.seen.begin(), watch.seen.end()));
  EXPECT_EQ(watch.seen.back(), 1);

  watch = {{}, 0.4};
  const hb_stereo stereo = pair.view();
  Pixels view(pair.bytes());
  EXPECT_EQ(hb_synthesise_views(context(), &stereo, nullptr, view.data(), HB_MEMORY_HOST),
            HB_ERROR_CANCELLED);
  EXPECT_LT(watch.seen.back(), 0.8);
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0U);
}

TEST_P(ViewsCall, PicturesThatDoNotFitAreNamed) {
  const Pair pair = wild_pair(6, 4, 3, false, 1);
  EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "differ in size: the left is 6x4 and the right is 6x3",
                      [](auto &stereo, auto &) { stereo.right.height = 3; }));
  EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "right disparity and the views differ in size: 5x4",
                      [](auto &stereo, auto &) { stereo.right_depth.width = 5; }));
  EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "the left has 3 and the right has 1",
                      [](auto &stereo, auto &) { stereo.right.channels = 1; }));
  EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "2 channels",
                      [](auto &stereo, auto &) { stereo.left.channels = 2; }));
  for (const int64_t width : {int64_t{0}, int64_t{-1}, int64_t{16385}, INT64_MAX}) {
    EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "each side must be 1 to 16384",
                        [&](auto &stereo, auto &) { stereo.left.width = width; }));
  }
  EXPECT_TRUE(refuses(pair, HB_ERROR_ARGUMENT, "left disparity is null",
                      [](auto &stereo, auto &) { stereo.left_depth.data = nullptr; }));
}

TEST_P(ViewsCall, AMapWithNoKnownPixelIsNamed) {
  for (const float unknown : {0.0F, NAN, INFINITY}) {
    Pair pair = wild_pair(6, 4, 3, false, 1);
    pair.right.map.assign(24, unknown);
    EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "the right disparity has no known pixel"));
    pair.left.map.assign(24, unknown);
    EXPECT_TRUE(refuses(pair.left_map_only(), HB_ERROR_DATA, "left disparity has no known pixel"));
  }
  Pair behind = wild_pair(6, 4, 3, true, 1);
  behind.left.map.assign(24, -2);
  EXPECT_TRUE(refuses(behind, HB_ERROR_DATA, "the left depth has no known pixel"));
}

TEST_P(ViewsCall, DoubtfulDisparitiesGetAWarning) {
  const BallScene scene(45, 31);
  const auto run = [&](Pair pair, float right_factor, double scale) {
    for (float &value : pair.right.map) {
      value *= right_factor;
    }
    hb_views_options options = hb_views_defaults();
    options.depth_scale = scale;
    warnings.clear();
    synthesise(context(), pair, options);
    return warnings.size();
  };
  const Pair pair = scene.rectified();
  EXPECT_EQ(run(pair, 1, 1), 0);
  EXPECT_EQ(run(pair, 1, -1), 0);
  EXPECT_EQ(run(scene.calibrated(), 1, 256), 0);
  EXPECT_EQ(run(pair.left_map_only(), 1, -256), 1);
  EXPECT_TRUE(warned("most left disparities are wider than the picture"));
  EXPECT_EQ(run(pair, 256, 1), 1);
  EXPECT_TRUE(warned("most right disparities are wider than the picture"));
  EXPECT_EQ(run(pair, -1, 1), 1);
  EXPECT_TRUE(warned("opposite signs"));
}

TEST_P(ViewsCall, WrongOptionsAreNamed) {
  const Pair pair = wild_pair(6, 4, 3, false, 1);
  for (const int count : {0, -1, HB_MOST_VIEWS + 1, INT32_MAX}) {
    EXPECT_TRUE(refuses(pair, HB_ERROR_ARGUMENT, "must be 1 to 4096",
                        [&](auto &, auto &options) { options.count = count; }));
  }
  for (const int columns : {-1, 3}) {
    EXPECT_TRUE(refuses(pair, HB_ERROR_ARGUMENT, "do not fill a quilt",
                        [&](auto &, auto &options) { options.columns = columns; }));
  }
  for (const double wrong : {-0.1, 1e300, double(NAN)}) {
    const double positions[] = {0.5, wrong};
    EXPECT_TRUE(refuses(pair, HB_ERROR_ARGUMENT, "from 0 to 1",
                        [&](auto &, auto &options) { options.positions = positions; }));
    EXPECT_TRUE(refuses(pair, HB_ERROR_ARGUMENT, "scale",
                        [&](auto &, auto &options) { options.depth_scale = wrong + 0.1; }));
  }
}

TEST_P(ViewsCall, WrongCamerasAreNamed) {
  const Pair pair = wild_pair(6, 4, 3, true, 1);
  const hb_camera good = BallScene(6, 4).parallel(0.5);
  hb_camera cameras[] = {good, good};
  const auto use = [&](auto &, auto &options) { options.cameras = cameras; };
  EXPECT_TRUE(refuses(wild_pair(6, 4, 3, false, 1), HB_ERROR_ARGUMENT, "the pair's cameras", use));
  EXPECT_TRUE(refuses(pair, HB_ERROR_ARGUMENT, "both cameras",
                      [](auto &stereo, auto &) { stereo.left_camera = nullptr; }));
  for (const double element : {-1.0, 1.1}) {
    cameras[1].rotation[4] = element;
    EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "the rotation of the camera of view 1", use));
  }
  cameras[0].focal[1] = 0;
  EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "view 0 has a focal length", use));
  cameras[0].translation[2] = NAN;
  EXPECT_TRUE(refuses(pair, HB_ERROR_DATA, "the right camera has a value that is not finite",
                      [&](auto &stereo, auto &) { stereo.right_camera = cameras; }));
}
