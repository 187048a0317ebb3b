// The deformed image, against maps whose inverse is known.
#include "resample_support.h"

#include <cstring>
#include <limits>

namespace {

using namespace posing;

HAUBERK_SUITE(DeformedImage);

template <typename T> bool same_bits(const std::vector<T> &a, const std::vector<T> &b) {
  return a.size() == b.size() && std::equal(reinterpret_cast<const char *>(a.data()),
                                            reinterpret_cast<const char *>(a.data() + a.size()),
                                            reinterpret_cast<const char *>(b.data()));
}

// Random bits, so NaNs and the extremes too, inside a block that moves by whole voxels.
template <typename T> void expect_exact_moves(hb_context *context) {
  const Index from = {2, 3, 2};
  const Index to = {11, 9, 7};
  const Index by = {3, -2, 1};
  const Tissue tissue(context, block(awkward(17, 12, 10), from, to));
  std::mt19937_64 random(1);
  const Image<T> image = image_of<T>(tissue.grid, [&](const Index &at) {
    const uint64_t bits = at[0] == 5 ? ~uint64_t{0} : random();
    T value{};
    std::memcpy(&value, &bits, sizeof value);
    return depth_in(real(at), from, to) > 0 ? value : T(9);
  });
  EXPECT_TRUE(same_bits(tissue.resample(image, 5).voxels, image.voxels));

  tissue.pull({6, 6, 4}, 100, point_of(tissue.grid, real(by)) - point_of(tissue.grid, {0, 0, 0}));
  const Image<T> expected = image_of<T>(tissue.grid, [&](const Index &at) {
    if (depth_in(real(at) - real(by), from, to) > 0) {
      return image.at(at[0] - by[0], at[1] - by[1], at[2] - by[2]);
    }
    return depth_in(real(at), from, to) > 0 ? T(5) : T(9);
  });
  EXPECT_TRUE(same_bits(tissue.resample(image, 5).voxels, expected.voxels));
  EXPECT_TRUE(same_bits(tissue.resample(image, 5, HB_NEAREST).voxels, expected.voxels));
}

template <typename... Types> void expect_exact_moves_of(hb_context *context) {
  (expect_exact_moves<Types>(context), ...);
}

TEST_P(DeformedImage, RestAndWholeVoxelMovesKeepEveryBitOfEveryType) {
  expect_exact_moves_of<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t,
                        float, double>(context());
}

TEST_P(DeformedImage, ARowRoundsToNearestAndSaturates) {
  const Tissue tissue(context(), block(hb_grid_make(7, 1, 1), {1, 0, 0}, {6, 0, 0}));
  tissue.pose([](const Index &) { return Vector{1.25, 0, 0}; });
  Image<int8_t> row(tissue.grid);
  row.voxels = {10, 10, 15, -20, -25, -128, 127};
  EXPECT_EQ(tissue.resample(row, -1000).voxels,
            (std::vector<int8_t>{10, -128, 10, 14, -11, -24, -102}));
  EXPECT_EQ(tissue.resample(row, 1000, HB_NEAREST).voxels,
            (std::vector<int8_t>{10, 127, 10, 15, -20, -25, -128}));
  const Image<uint64_t> huge(tissue.grid, std::numeric_limits<uint64_t>::max());
  EXPECT_GE(tissue.resample(huge, 0).voxels[3], huge.voxels[3] - 2048);
}

TEST_P(DeformedImage, NaNDoesNotSpread) {
  const Tissue tissue(context(), Image<uint8_t>(9, 9, 1, 1));
  tissue.pose([](const Index &) { return Vector{0.25, 0, 0}; });
  Image<float> slice(tissue.grid, 1);
  slice.at(4, 4, 0) = NAN;
  const Image<float> deformed = tissue.resample(slice, 0);
  each(slice.grid, [&](const Index &at, int64_t number) {
    const float value = deformed.voxels[number];
    EXPECT_TRUE(at[1] == 4 && at[0] == 4 ? std::isnan(value) : value == 1);
  });
}

TEST_P(DeformedImage, AnAffineStretchIsUndoneOnAnyGrid) {
  const Index from = {4, 3, 2};
  const Index to = {13, 12, 9};
  const Tissue tissue(context(), block(awkward(20, 16, 14), from, to));
  tissue.pose(strain);
  hb_grid upright = hb_grid_make(40, 36, 30);
  upright.spacing[2] = 1.4;
  const Vector corner = point_of(tissue.grid, {9, 8, 6}) - Vector{20, 18, 21};
  std::copy_n(corner.data(), 3, upright.origin);
  const auto ramp = [](const Vector &at) { return 500 + dot(at, {3, -5, 7}); };
  for (const hb_grid &grid : {tissue.grid, finer(tissue.grid, 3), upright}) {
    const auto on_lattice = [&](const Index &at) {
      return index_of(tissue.grid, point_of(grid, real(at)));
    };
    const auto image =
        image_of<double>(grid, [&](const Index &at) { return ramp(on_lattice(at)); });
    const Image<double> deformed = tissue.resample(image, NAN);
    int inside = 0;
    each(grid, [&](const Index &at, int64_t number) {
      const Vector rest = unstrained(on_lattice(at));
      const double depth = depth_in(rest, from, to);
      const double value = deformed.voxels[number];
      if (depth >= 0.5) {
        ++inside;
        ASSERT_NEAR(value, ramp(rest), 0.01);
      } else if (depth < -0.4 && depth_in(on_lattice(at), from, to) > 0.01) {
        ASSERT_TRUE(std::isnan(value));
      } else if (depth < -0.4 && depth_in(on_lattice(at), from, to) < -0.01) {
        ASSERT_EQ(value, image.voxels[number]);
      }
    });
    EXPECT_GT(inside, 500);
  }
}

// Neighbours differ by up to 0.32 in every component, as much as a material may allow.
Vector jolt(std::mt19937 &random) {
  const auto either = [&] { return random() % 2 == 0 ? 0.16 : -0.16; };
  return {either(), either(), either()};
}

TEST_P(DeformedImage, TheMostTwistedCellsLeaveNoPinholeAndNoCrackBesideHoles) {
  std::mt19937 random(2);
  const auto mask =
      image_of<uint8_t>(awkward(12, 11, 10), [&](const Index &) { return random() % 12 != 0; });
  const Tissue tissue(context(), mask);
  tissue.pose([&](const Index &) { return jolt(random); });
  const hb_grid grid = finer(mask.grid, 5);
  const Image<uint8_t> deformed = tissue.resample(Image<uint8_t>(grid, 1), 0);
  int gaps = 0;
  each(grid, [&](const Index &at, int64_t number) {
    if (deformed.voxels[number] == 1) {
      return;
    }
    ++gaps;
    // No point moves by over 0.16, so a gap is that close to a hole or the border.
    bool explained = false;
    each(hb_grid_make(2, 2, 2), [&](const Index &corner, int64_t) {
      const Vector near = 0.2 * (real(at) - Vector{2, 2, 2}) + 0.32 * real(corner);
      const Index element = {std::lround(near[0] - 0.16), std::lround(near[1] - 0.16),
                             std::lround(near[2] - 0.16)};
      explained |= depth_in(real(element), {0, 0, 0}, {11, 10, 9}) < 0 ||
                   mask.at(element[0], element[1], element[2]) == 0;
    });
    ASSERT_TRUE(explained) << at[0] << ' ' << at[1] << ' ' << at[2];
  });
  EXPECT_GT(gaps, 0);
}

TEST_P(DeformedImage, ACutOpensAndCarvedTissueGoes) {
  Tissue tissue(context(), block(hb_grid_make(20, 10, 10), {0, 0, 0}, {13, 9, 9}));
  const auto carved = [](const Index &at) { return depth_in(real(at), {1, 2, 2}, {3, 4, 4}) > 0; };
  const auto image =
      image_of<int16_t>(tissue.grid, [](const Index &at) { return at[0] < 14 ? 100 + at[0] : 0; });
  const auto opened_by = [&](int64_t gap) {
    return image_of<int16_t>(tissue.grid, [&](const Index &at) {
      if (carved(at) || (at[0] > 7 && at[0] <= 7 + gap)) {
        return int16_t{0};
      }
      return image.at(at[0] > 7 ? at[0] - gap : at[0], 0, 0);
    });
  };
  tissue.carve(carved);
  tissue.cut_after({7, 0, 0});
  EXPECT_EQ(tissue.resample(image, 0).voxels, opened_by(0).voxels);
  tissue.pose([](const Index &at) { return Vector{at[0] > 7 ? 3. : 0., 0, 0}; });
  EXPECT_EQ(tissue.resample(image, 0).voxels, opened_by(3).voxels);
}

TEST_P(DeformedImage, TheSkinsBlurFollowsItAndTheTableStays) {
  const Tissue tissue(context(), block(hb_grid_make(3, 3, 24), {0, 0, 4}, {2, 2, 15}));
  const auto column = [&](const std::vector<int16_t> &values) {
    return image_of<int16_t>(tissue.grid, [&](const Index &at) { return values[at[2]]; });
  };
  const int16_t air = -1000;
  const auto image = column({air, 300, 300, -900, 0,    0,    0,    0,   0,   0,   0,   0,
                             0,   0,   0,   -200, -500, -800, -950, air, air, air, air, air});
  tissue.pose([](const Index &at) {
    return Vector{0, 0, at[2] < 5 ? 0 : at[2] < 12 ? (4 - double(at[2])) / 2 : -4};
  });
  const auto pressed = column({air,  300,  300,  -900, 0,   0,   0,   0,   0,   0,   0,   -200,
                               -500, -800, -950, air,  air, air, air, air, air, air, air, air});
  EXPECT_EQ(tissue.resample(image, air).voxels, pressed.voxels);
  tissue.pose([](const Index &) { return Vector{0, 0, 3}; });
  const auto lifted = column({air, 300, 300, -900, air, air, air,  0,    0,    0,    0,   0,
                              0,   0,   0,   0,    0,   0,   -200, -500, -800, -950, air, air});
  EXPECT_EQ(tissue.resample(image, air).voxels, lifted.voxels);
}

// Two pillars at opposite corners make a region too large to draw at once. The second ends just
// short of the 64 slices that are kept, so that its blur lies across the join.
TEST_P(DeformedImage, SlabsJoinWithoutASeam) {
  const int64_t last = on_cuda() ? 255 : 127; // a card keeps twice as many claims
  Image<uint8_t> mask(last + 1, 128, 18);
  for (int64_t z = 0; z < 18; ++z) {
    mask.at(0, 0, z) = 1;
    mask.at(last, 127, z) = z < 15;
  }
  const Tissue tissue(context(), mask);
  tissue.pose([](const Index &) { return Vector{0, 0, 0.75}; });
  Image<uint8_t> image(finer(tissue.grid, 4));
  Image<uint8_t> expected = image;
  each(hb_grid_make(4, 4, 69), [&](const Index &at, int64_t) {
    const auto [x, y, z] = at;
    expected.at(x, y, z + 3) = image.at(x, y, z) = uint8_t(z + 1);
    expected.at(4 * last + x, 508 + y, z + 3) = image.at(4 * last + x, 508 + y, z) =
        uint8_t(std::clamp<int64_t>(20 * (64 - z), 0, 100));
  });
  each(hb_grid_make(4, 4, 3), [&](const Index &at, int64_t) { // the scan's bottom cuts both
    expected.at(at[0], at[1], at[2]) = 1;
    expected.at(4 * last + at[0], 508 + at[1], at[2]) = 100;
  });
  EXPECT_TRUE(tissue.resample(image, 0).voxels == expected.voxels);
}

TEST_P(DeformedImage, EveryPathGivesTheSameBitsWherePiecesOverlap) {
  const support::Context plain = support::make_context(HB_DEVICE_CPU, 1, true);
  std::vector<std::vector<float>> results;
  for (hb_context *on : {plain.get(), context()}) {
    std::mt19937 random(3);
    Tissue tissue(on, image_of<uint8_t>(awkward(21, 18, 11), [&](const Index &at) {
                    return at[1] > 3 && random() % 9 != 0;
                  }));
    tissue.carve([](const Index &at) { return at[0] == 3 && at[1] == 9; });
    tissue.cut_after({9, 0, 0});
    for (int nick = 0; nick < 100; ++nick) {
      tissue.cut_after({double(random() % 20), double(random() % 18), double(random() % 11)}, 1.5);
    }
    tissue.pose(
        [&](const Index &at) { return jolt(random) + Vector{at[0] > 9 ? -2.4 : 1.3, 0, 0}; });
    const hb_grid grid = finer(tissue.grid, 2);
    const auto image = image_of<float>(grid, [&](const Index &) { return random() % 1000; });
    results.push_back(tissue.resample(image, 0).voxels);
    results.push_back(tissue.transform(grid));
    std::vector<float> &carried = results.emplace_back();
    for (int step = 0; step < 200; ++step) {
      Vector normal = {0.6, 0, 0.8};
      const Vector point = tissue.carry(point_of(grid, step * Vector{0.21, 0.17, 0.11}), &normal);
      carried.insert(carried.end(), point.begin(), point.end());
      carried.insert(carried.end(), normal.begin(), normal.end());
    }
  }
  for (int output = 0; output < 3; ++output) {
    EXPECT_TRUE(same_bits(results[output], results[3 + output])) << output;
  }
}

TEST_P(DeformedImage, ResidentBuffersGiveTheSame) {
  const Tissue tissue(context(), block(awkward(20, 16, 14), {4, 3, 2}, {13, 12, 9}));
  tissue.pose(strain);
  const auto image = image_of<int16_t>(tissue.grid, [](const Index &at) { return at[0] * at[1]; });
  const Buffer<int16_t> scan(context(), memory(), image.voxels);
  const Buffer<int16_t> deformed(context(), memory(), image.voxels.size());
  const hb_volume from = scan.view(image.grid);
  const hb_volume to = deformed.view(image.grid);
  ok(hb_body_resample(tissue.body(), &from, nullptr, &to));
  EXPECT_EQ(deformed.read(), tissue.resample(image, 0).voxels);
  const Buffer<float> vectors(context(), memory(), 3 * image.voxels.size());
  ok(hb_body_transform(tissue.body(), &image.grid, vectors.data(), memory()));
  EXPECT_EQ(vectors.read(), tissue.transform(image.grid));
}

TEST_P(DeformedImage, BadArgumentsAreNamed) {
  const Tissue tissue(context(), Image<uint8_t>(4, 4, 4, 1));
  const Image<int16_t> image(4, 4, 4);
  const Image<int16_t> other(4, 4, 4);
  const hb_volume from = image.view();
  const auto resample = [&](const hb_volume &to, double background) {
    const hb_resample_options options = {sizeof options, HB_LINEAR, background, false};
    return hb_body_resample(tissue.body(), &from, &options, &to);
  };
  EXPECT_TRUE(fails(resample(from, 0), HB_ERROR_ARGUMENT, "in place"));
  EXPECT_TRUE(fails(resample(Image<float>(4, 4, 4).view(), 0), HB_ERROR_ARGUMENT, "int16"));
  EXPECT_TRUE(fails(resample(Image<int16_t>(4, 4, 3).view(), 0), HB_ERROR_ARGUMENT, "4x4x4"));
  EXPECT_TRUE(fails(resample(other.view(), NAN), HB_ERROR_ARGUMENT, "NaN"));
  EXPECT_EQ(hb_body_resample(nullptr, &from, nullptr, &from), HB_ERROR_ARGUMENT);
}

} // namespace
