// View synthesis: the pictures, against a ray-caster and against scenes whose answer is exact.
#include "Support/fixture.h"
#include "Support/stereo.h"

#include <algorithm>
#include <set>

using namespace support;

namespace {

Pixels noise(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Pixels pixels(count);
  std::generate(pixels.begin(), pixels.end(), [&] { return uint8_t(random()); });
  return pixels;
}

// A card of noise before a wall of noise, both square to the cameras.
struct Card {
  static constexpr int width = 61;
  static constexpr int height = 19;
  int channels;
  int wall_disparity;
  int card_disparity;

  // The view at `quarters` / 4. Disparities are multiples of 4, so that pixels land on pixels.
  Shot shot(int quarters) const {
    const Pixels texture = noise(size_t{2} * 200 * height * channels, 1);
    Shot made;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const int on_card = x + card_disparity * quarters / 4;
        const bool is_card = on_card >= 24 && on_card < 44 && y >= 4 && y < 15;
        const int column = is_card ? on_card : x + wall_disparity * quarters / 4;
        const auto texel = texture.begin() + ((2 * y + is_card) * 200 + column + 50) * channels;
        made.pixels.insert(made.pixels.end(), texel, texel + channels);
        made.map.push_back(float(is_card ? card_disparity : wall_disparity));
      }
    }
    return made;
  }

  Pair pair() const { return {width, height, channels, shot(0), shot(4)}; }

  // Whether a view is exact, apart from the pixels near the card's outline in any of three views.
  testing::AssertionResult is_view(int quarters, const uint8_t *pixels) const {
    const Shot truth = shot(quarters);
    int compared = 0;
    for (int at = 0; at < width * height; ++at) {
      const int x = at % width;
      const int y = at / width;
      bool near = y == 3 || y == 4 || y == 14 || y == 15;
      for (const int edge : {24, 44}) {
        for (const int seen_from : {0, quarters, 4}) {
          const int moved = card_disparity * seen_from + wall_disparity * (quarters - seen_from);
          const int beyond = x - (edge - moved / 4);
          near |= y > 4 && y < 14 && beyond >= -2 && beyond < 2;
        }
      }
      if (!near && !std::equal(pixels + at * channels, pixels + (at + 1) * channels,
                               truth.pixels.begin() + at * channels)) {
        return testing::AssertionFailure() << "view " << quarters << " at " << x << ", " << y;
      }
      compared += !near;
    }
    return testing::AssertionResult(2 * compared > width * height);
  }
};

class Views : public OnEachPath {
protected:
  const BallScene scene{241, 161};

  Pixels view_from(const Pair &pair, const hb_camera &camera) const {
    hb_views_options options = hb_views_defaults();
    options.cameras = &camera;
    return synthesise(context(), pair, options);
  }

  double score_from(const Pair &pair, const hb_camera &camera) const {
    return psnr(scene.render(camera).pixels, view_from(pair, camera).data());
  }
};
HAUBERK_ON_EACH_PATH(Views);

} // namespace

TEST_P(Views, WholePixelShiftsAreExactAndTheNearerSurfaceWins) {
  for (const Card &card : {Card{1, 4, 12}, Card{3, -4, 4}, Card{4, -12, -4}}) {
    for (const Pair &pair : {card.pair(), card.pair().left_map_only()}) {
      const Pixels views = synthesise(context(), pair, views_of(5));
      for (int view = 0; view < 5; ++view) {
        EXPECT_TRUE(card.is_view(view, &views[view * pair.bytes()])) << card.wall_disparity;
      }
    }
  }
}

TEST_P(Views, UnknownPixelsTakeTheBackgroundsDepth) {
  const Pair pair = Card{3, 4, 12}.pair();
  Pair gappy = pair;
  const float unknown[] = {0, NAN, INFINITY, -INFINITY};
  for (int y = 0; y < Card::height; ++y) {
    std::fill_n(&gappy.left.map[y * Card::width + 6], 18, unknown[y % 4]); // up to the card
    std::fill_n(&gappy.right.map[y * Card::width + 32], 20, unknown[y % 4]);
  }
  std::fill_n(gappy.left.map.begin(), Card::width, 0.0F);
  EXPECT_EQ(synthesise(context(), gappy), synthesise(context(), pair));
}

TEST_P(Views, OneKnownPixelMakesAPlane) {
  const Pair plane = Card{3, 8, 8}.pair().left_map_only();
  Pair sparse = plane;
  std::fill(sparse.left.map.begin(), sparse.left.map.end(), 0.0F);
  sparse.left.map[700] = 8;
  EXPECT_EQ(synthesise(context(), sparse), synthesise(context(), plane));
}

TEST_P(Views, PinholesAndCracksInDepthClose) {
  const Pair plane = Card{3, 12, 12}.pair().left_map_only();
  Pair cracked = plane;
  for (int x = 20; x < 40; ++x) {
    cracked.left.map[9 * Card::width + x] = 11;
  }
  EXPECT_EQ(synthesise(context(), cracked), synthesise(context(), plane));
}

TEST_P(Views, WhatNeitherViewSeesComesFromTheBackground) {
  // A wall behind a slit: each view sees it, but not the part that the middle view does.
  Pair pair = {80, 5, 1, {}, {}};
  for (int at = 0; at < 400; ++at) {
    for (const auto &[shot, slit] : {std::pair{&pair.left, 44}, {&pair.right, 24}}) {
      const bool is_wall = at % 80 >= slit && at % 80 < slit + 14;
      shot->pixels.push_back(is_wall ? 50 : 200);
      shot->map.push_back(is_wall ? 2 : 20);
    }
  }
  const Pixels view = synthesise(context(), pair);
  EXPECT_EQ(Pixels(&view[36], &view[46]), Pixels(10, 50));
  EXPECT_EQ(Pixels(&view[0], &view[33]), Pixels(33, 200));
}

TEST_P(Views, TheNearerCameraCountsForMore) {
  const std::vector<float> map(40, 0.001F);
  const Pair pair = {8, 5, 1, {Pixels(40, 0), map, {}}, {Pixels(40, 200), map, {}}};
  const Pixels views = synthesise(context(), pair, views_of(5));
  for (int at = 0; at < 200; ++at) {
    ASSERT_EQ(views[at], 50 * (at / 40));
  }
}

TEST_P(Views, OvershootBetweenPixelsIsClamped) {
  const Pixels step = {0, 0, 0, 0, 255, 255, 255, 255};
  const Pixels shifted = {0, 0, 0, 255, 255, 255, 255, 255};
  const std::vector<float> map(8, 1);
  const Pair pair = {8, 1, 1, {step, map, {}}, {shifted, map, {}}};
  EXPECT_EQ(synthesise(context(), pair), Pixels({0, 0, 0, 128, 255, 255, 255, 255}));
}

TEST_P(Views, AnOutlineLeavesNoGhostOnAFlatBackground) {
  const uint8_t wall[] = {23, 200, 128};
  const uint8_t card[] = {230, 40, 128};
  const BallScene lens(Card::width, Card::height);
  Pair rectified = Card{3, 4, 20}.pair();
  Pair calibrated = rectified;
  for (int side = 0; side < 2; ++side) {
    Shot &shot = side == 0 ? rectified.left : rectified.right;
    Shot &placed = side == 0 ? calibrated.left : calibrated.right;
    const hb_camera camera = lens.camera({double(side), 0, 0});
    for (size_t at = 0; at < shot.map.size(); ++at) {
      std::copy_n(shot.map[at] > 4 ? card : wall, 3, &shot.pixels[3 * at]);
      placed.map[at] = float(camera.focal[0] / shot.map[at]);
    }
    placed.pixels = shot.pixels;
    placed.camera = camera;
  }
  const hb_camera rolled = lens.camera({0.4, 0.1, 0}, 0, 0.3);
  for (const Pixels &views :
       {synthesise(context(), rectified, views_of(12)),
        synthesise(context(), calibrated, views_of(12)), view_from(calibrated, rolled)}) {
    for (int channel = 0; channel < 3; ++channel) {
      std::set<uint8_t> values;
      for (size_t at = channel; at < views.size(); at += 3) {
        values.insert(views[at]);
      }
      EXPECT_EQ(*values.begin(), std::min(wall[channel], card[channel]));
      EXPECT_EQ(*values.rbegin(), std::max(wall[channel], card[channel]));
    }
  }
}

TEST_P(Views, TheMapsAreScaled) {
  const Pair pair = scene.rectified();
  Pair scaled = pair;
  for (Shot *shot : {&scaled.left, &scaled.right}) {
    for (float &value : shot->map) {
      value *= -4;
    }
  }
  hb_views_options options = hb_views_defaults();
  options.depth_scale = -0.25;
  EXPECT_EQ(synthesise(context(), scaled, options), synthesise(context(), pair));
}

TEST_P(Views, ARectifiedPairMatchesTheRayCaster) {
  const Pair pair = scene.rectified();
  const double positions[] = {0.85, 0.1, 0.5};
  hb_views_options options = views_of(3);
  options.positions = positions;
  const Pixels both = synthesise(context(), pair, options);
  const Pixels one = synthesise(context(), pair.left_map_only(), options);
  for (int view = 0; view < 3; ++view) {
    const Pixels truth = scene.render(scene.parallel(positions[view])).pixels;
    EXPECT_GT(psnr(truth, &both[view * pair.bytes()]), 35);
    EXPECT_GT(psnr(truth, &one[view * pair.bytes()]), 35);
    EXPECT_LT(psnr(truth, pair.left.pixels.data()), 28);
  }
}

TEST_P(Views, RotatedCamerasMatchTheRayCaster) {
  const Pair pair = scene.calibrated();
  const Pixels both = synthesise(context(), pair, views_of(5));
  const Pixels one = synthesise(context(), pair.left_map_only(), views_of(5));
  for (int view = 1; view < 4; ++view) {
    const Pixels truth = scene.render(scene.turned(view / 4.0)).pixels;
    EXPECT_GT(psnr(truth, &both[view * pair.bytes()]), 35);
    EXPECT_GT(psnr(truth, &one[view * pair.bytes()]), 35);
    EXPECT_LT(psnr(truth, pair.left.pixels.data()), 25);
  }
}

TEST_P(Views, ACameraOffTheBaselineMatchesTheRayCaster) {
  const Pair pair = scene.calibrated();
  EXPECT_GT(score_from(pair, scene.camera({0.05, -0.05, 0.3}, 0.03, -0.2, 1.3)), 33);
  EXPECT_GT(score_from(pair, scene.camera({0, 0, 0.5}, 0.05, 1.5, 3.5)), 33) << "magnified";
  hb_camera skewed = scene.camera({0, 0, 0}, 0, 0, 1.2);
  skewed.focal[1] *= 1.25;
  skewed.centre[0] += 11;
  EXPECT_GT(score_from(pair, skewed), 33) << "oblong pixels";
}

TEST_P(Views, OneCameraAboveTheOtherMatchesTheRayCaster) {
  const Pair pair = scene.pair(scene.camera({0, -0.15, 0}), scene.camera({0, 0.15, 0}));
  EXPECT_GT(score_from(pair, scene.camera({0, 0, 0})), 35);
  EXPECT_GT(score_from(pair.left_map_only(), scene.camera({0, 0, 0})), 35);
}

TEST_P(Views, CamerasThatOnlyTurnMatchTheRayCaster) {
  const Pair pair = scene.pair(scene.camera({0, 0, 0}, -0.1), scene.camera({0, 0, 0}, 0.1));
  EXPECT_GT(score_from(pair, scene.camera({0, 0, 0})), 35);
}

TEST_P(Views, TheSceneMayHaveAnyUnit) {
  const Pair pair = scene.calibrated();
  Pair scaled = pair;
  for (Shot *shot : {&scaled.left, &scaled.right}) {
    hb_camera camera = shot->camera.value_or(hb_camera{});
    for (double &part : camera.translation) {
      part *= 1024;
    }
    shot->camera = camera;
  }
  hb_views_options options = hb_views_defaults();
  options.depth_scale = 1024;
  EXPECT_EQ(synthesise(context(), scaled, options), synthesise(context(), pair));
}

TEST_P(Views, TheEndsAreTheInputs) {
  for (const Pair &pair : {scene.rectified().left_map_only(), scene.calibrated()}) {
    Pixels ends = pair.left.pixels;
    ends.insert(ends.end(), pair.right.pixels.begin(), pair.right.pixels.end());
    EXPECT_EQ(synthesise(context(), pair, views_of(2)), ends);
  }
  const Pair pair = scene.calibrated();
  EXPECT_EQ(view_from(pair, scene.turned(0)), pair.left.pixels);
  EXPECT_EQ(view_from(pair, scene.turned(1)), pair.right.pixels);
}

TEST_P(Views, ACameraBetweenMovesStraightAndTurnsEvenly) {
  for (const double angle : {0.0, 1e-9, 0.7, -2.5, 3.14}) {
    for (const bool rolls : {false, true}) {
      const auto at = [&](double position) {
        const double turn = angle * position;
        return scene.camera({1 + position, 2, -3 * position}, rolls ? 0.3 : 0.3 + turn,
                            rolls ? 0.4 + turn : 0.4, 1 + position);
      };
      const hb_camera left = at(0);
      const hb_camera right = at(1);
      const hb_camera expected = at(0.3);
      hb_camera between;
      ok(hb_camera_between(context(), &left, &right, 0.3, &between));
      for (int part = 0; part < 9; ++part) {
        EXPECT_NEAR(between.rotation[part], expected.rotation[part], 1e-12) << angle;
        EXPECT_NEAR(between.translation[part % 3], expected.translation[part % 3], 1e-12);
        EXPECT_NEAR(between.focal[part % 2], expected.focal[part % 2], 1e-10);
      }
    }
  }
}
