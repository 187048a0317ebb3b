// The threshold and the range of a volume, against one plain comparison for each voxel.
#include "Support/fixture.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>

namespace {

using support::Buffer;
using support::Image;
using Bytes = std::vector<uint8_t>;

hb_threshold_options between(double lower, double upper, double inside = 1, double outside = 0) {
  return {sizeof(hb_threshold_options), lower, upper, inside, outside};
}

template <typename Visit> void each_pixel_type(Visit visit) {
  visit(uint8_t{}), visit(int8_t{}), visit(uint16_t{}), visit(int16_t{}), visit(uint32_t{});
  visit(int32_t{}), visit(uint64_t{}), visit(int64_t{}), visit(float{}), visit(double{});
}

template <typename T> Bytes bytes_of(const std::vector<T> &values) {
  const auto *first = reinterpret_cast<const uint8_t *>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

// A row of voxels of any type, so that one body of test code serves them all.
struct Row {
  hb_pixel pixel;
  Bytes bytes;
  std::vector<long double> values; // exact where long double has 64 bits of precision

  template <typename T>
  explicit Row(const std::vector<T> &typed)
      : pixel(support::pixel_of<T>()), bytes(bytes_of(typed)), values(typed.begin(), typed.end()) {}
  hb_grid grid() const { return hb_grid_make(static_cast<int64_t>(values.size()), 1, 1); }
};

// For each pixel type: its extremes, small numbers and random bits, among them NaN.
std::vector<Row> awkward_rows() {
  std::mt19937_64 random(1);
  std::vector<Row> rows;
  each_pixel_type([&](auto zero) {
    using T = decltype(zero);
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{Limits::lowest(),   Limits::min(),       Limits::max(),
                          Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min()};
    for (int small = -3; small < 64; ++small) {
      // Clear low bits keep 64-bit values exact in a long double that is only a double.
      const uint64_t bits = random() & (sizeof(T) == 8 ? ~uint64_t{0x7FF} : ~uint64_t{0});
      std::memcpy(&values.emplace_back(), &bits, sizeof(T));
      values.push_back(static_cast<T>(small));
    }
    rows.emplace_back(values);
  });
  return rows;
}

// What the oracle writes for each voxel: `choice` holds the outside value and then the inside one.
Bytes plain_threshold(const Row &row, double lower, double upper, const Row &choice) {
  const size_t size = hb_pixel_size(choice.pixel);
  Bytes result;
  for (const long double value : row.values) {
    const uint8_t *chosen = &choice.bytes[lower <= value && value <= upper ? size : 0];
    result.insert(result.end(), chosen, chosen + size);
  }
  return result;
}

class Threshold : public support::OnEachPath {
protected:
  Bytes run(const Row &row, const hb_threshold_options &options, hb_pixel pixel = HB_UINT8) const {
    const Buffer<uint8_t> input(context(), memory(), row.bytes);
    const Buffer<uint8_t> output(context(), memory(),
                                 Bytes(row.values.size() * hb_pixel_size(pixel), 0xEE));
    const hb_volume from{input.data(), memory(), row.pixel, row.grid()};
    const hb_volume to{output.data(), memory(), pixel, row.grid()};
    ok(hb_threshold(context(), &from, &options, &to));
    return output.read();
  }

  template <typename T> Bytes mask(const std::vector<T> &values, double lower, double upper) const {
    return run(Row(values), between(lower, upper));
  }

  template <typename T> std::pair<double, double> range(const std::vector<T> &values) const {
    const Buffer<T> input(context(), memory(), values);
    const hb_volume volume = input.view(hb_grid_make(static_cast<int64_t>(values.size()), 1, 1));
    std::pair<double, double> found;
    ok(hb_volume_range(context(), &volume, &found.first, &found.second));
    return found;
  }
};
HAUBERK_ON_EACH_PATH(Threshold);

Image<int16_t> noise(int64_t x, int64_t y, int64_t z) {
  std::mt19937 random(2);
  Image<int16_t> image(x, y, z);
  std::generate(image.voxels.begin(), image.voxels.end(),
                [&] { return static_cast<int16_t>(static_cast<int>(random() % 400) - 200); });
  return image;
}

TEST_P(Threshold, NeverCastsBoundsToThePixelType) {
  EXPECT_EQ(mask<uint8_t>({0, 9, 10, 255}, 10, 256), (Bytes{0, 0, 1, 1}));
  EXPECT_EQ(mask<uint8_t>({0, 1, 2, 0}, 0.5, 255), (Bytes{0, 1, 1, 0}));
  EXPECT_EQ(mask<uint8_t>({0, 1, 2, 0}, 0.25, 0.75), (Bytes{0, 0, 0, 0}));
  EXPECT_EQ(mask<uint8_t>({0, 255}, -5, -1), (Bytes{0, 0}));
  EXPECT_EQ(mask<int8_t>({-128, -2, -1, 127}, -1.5, 1e30), (Bytes{0, 0, 1, 1}));
}

TEST_P(Threshold, IsExactWhereADoubleOrAFloatIsNot) {
  const int64_t big = int64_t{1} << 53;
  EXPECT_EQ(mask<int64_t>({big - 1, big, big + 1}, 0x1p53, 0x1p53), (Bytes{0, 1, 0}));
  EXPECT_EQ(mask<int64_t>({INT64_MIN, INT64_MAX}, 0x1p63, HUGE_VAL), (Bytes{0, 0}));
  EXPECT_EQ(mask<int64_t>({INT64_MIN, INT64_MIN + 1}, -HUGE_VAL, -0x1p63), (Bytes{1, 0}));
  EXPECT_EQ(mask<uint64_t>({0, UINT64_MAX}, 1, 0x1p64), (Bytes{0, 1}));
  EXPECT_EQ(mask<float>({0.1F, 0.7F}, 0.1, 0.7), (Bytes{1, 1})); // 0.1F > 0.1, and 0.7F < 0.7
  EXPECT_EQ(mask<float>({0.1F}, 0, 0.1), Bytes{0});
  EXPECT_EQ(mask<float>({0.7F}, 0.7, 1), Bytes{0});
  EXPECT_EQ(mask<float>({FLT_MAX, HUGE_VALF, NAN}, 0, 1e300), (Bytes{1, 0, 0}));
  EXPECT_EQ(mask<float>({FLT_MAX, HUGE_VALF, NAN}, 1e300, HUGE_VAL), (Bytes{0, 1, 0}));
  EXPECT_EQ(mask<float>({-0.0F, 0.0F, -HUGE_VALF}, 0, 0), (Bytes{1, 1, 0}));
}

TEST_P(Threshold, MatchesTheOracleAtAwkwardBounds) {
  const Row choice(Bytes{0, 1});
  std::mt19937 random(3);
  for (const Row &row : awkward_rows()) {
    std::vector<double> bounds{-HUGE_VAL, HUGE_VAL, -1e300, 1e300};
    for (const long double value : row.values) {
      const auto real = static_cast<double>(value);
      if (!std::isnan(real) && (std::fabs(real) < 0x1p63 || row.pixel >= HB_FLOAT32)) {
        bounds.insert(bounds.end(), {real, real + 0.5, std::nextafter(real, -HUGE_VAL),
                                     std::nextafter(real, HUGE_VAL)});
      }
    }
    for (int trial = 0; trial < 60; ++trial) {
      const auto [lower, upper] =
          std::minmax(bounds[random() % bounds.size()], bounds[random() % bounds.size()]);
      ASSERT_EQ(run(row, between(lower, upper)), plain_threshold(row, lower, upper, choice))
          << "pixel type " << row.pixel << " from " << lower << " to " << upper;
    }
  }
}

TEST_P(Threshold, WritesEveryPixelTypeFromEveryPixelType) {
  std::vector<Row> choices;
  each_pixel_type([&](auto zero) {
    using T = decltype(zero);
    choices.emplace_back(std::vector<T>{std::numeric_limits<T>::lowest(), 101});
  });
  for (const Row &row : awkward_rows()) {
    for (const Row &choice : choices) {
      const auto outside = static_cast<double>(choice.values[0]);
      ASSERT_EQ(run(row, between(-2, 40, 101, outside), choice.pixel),
                plain_threshold(row, -2, 40, choice))
          << row.pixel << " to " << choice.pixel;
    }
  }
}

TEST_P(Threshold, TakesAnyCountAndAlignment) {
  const Image<int16_t> source = noise(200, 1, 1);
  const Buffer<int16_t> input(context(), memory(), source.voxels);
  const hb_threshold_options options = between(0, 200);
  for (const int count : {1, 2, 7, 8, 9, 31, 33, 131}) {
    for (const auto &[from, to] : {std::pair{0, 0}, {1, 1}, {7, 15}, {3, 0}, {0, 5}, {8, 16}}) {
      Bytes expected(200, 9);
      const Buffer<uint8_t> output(context(), memory(), expected);
      for (int i = 0; i < count; ++i) {
        expected[to + i] = source.voxels[from + i] >= 0;
      }
      const hb_volume scan{input.data() + from, memory(), HB_INT16, hb_grid_make(count, 1, 1)};
      const hb_volume result{output.data() + to, memory(), HB_UINT8, scan.grid};
      ok(hb_threshold(context(), &scan, &options, &result));
      ASSERT_EQ(output.read(), expected) << count << " voxels from " << from << " to " << to;
    }
  }
}

TEST_P(Threshold, TakesALargeVolumeInEitherMemory) {
  const Image<int16_t> source = noise(257, 255, 71);
  Bytes expected(source.voxels.size());
  std::transform(source.voxels.begin(), source.voxels.end(), expected.begin(),
                 [](int16_t value) { return value >= -20 && value <= 90; });
  const hb_threshold_options options = between(-20, 90);
  for (const hb_device worker : {device(), HB_DEVICE_CPU}) {
    ok(hb_context_set_device(context(), worker));
    for (const auto &[from, to] :
         {std::pair{memory(), HB_MEMORY_HOST}, {HB_MEMORY_HOST, memory()}}) {
      const Buffer<int16_t> input(context(), from, source.voxels);
      const Buffer<uint8_t> output(context(), to, Bytes(expected.size(), 9));
      const hb_volume scan = input.view(source.grid);
      const hb_volume result = output.view(source.grid);
      ok(hb_threshold(context(), &scan, &options, &result));
      EXPECT_TRUE(output.read() == expected);
      EXPECT_EQ(hb_context_last_device(context()), worker);
    }
  }
}

TEST_P(Threshold, WorksInPlace) {
  const hb_threshold_options options = between(3, 40, 7, 2);
  for (const Row &row : awkward_rows()) {
    const Buffer<uint8_t> voxels(context(), memory(), row.bytes);
    const hb_volume volume{voxels.data(), memory(), row.pixel, row.grid()};
    ok(hb_threshold(context(), &volume, &options, &volume));
    EXPECT_EQ(voxels.read(), run(row, options, row.pixel)) << row.pixel;
  }
}

TEST_P(Threshold, TakesTypedValuesThatADoubleCannotHold) {
  const int64_t big = INT64_MAX - 3;
  Image<int64_t> input(5, 1, 1);
  input.voxels = {-big, big - 1, big, big + 1, big + 2};
  const Image<uint64_t> output(input.grid);
  const hb_volume from = input.view();
  const hb_volume to = output.view();
  const int64_t *values = input.voxels.data();
  const uint64_t in = UINT64_MAX - 1;
  const uint64_t out = 5;
  ok(hb_threshold_typed(context(), &from, &values[2], &values[3], &in, &out, &to));
  EXPECT_EQ(output.voxels, (std::vector<uint64_t>{out, out, in, in, out}));
  ok(hb_threshold_typed(context(), &from, &values[0], &values[1], &in, &out, &to));
  EXPECT_EQ(output.voxels, (std::vector<uint64_t>{in, in, out, out, out}));
  EXPECT_TRUE(fails(hb_threshold_typed(context(), &from, &values[3], &values[2], &in, &out, &to),
                    HB_ERROR_ARGUMENT, "above the upper"));
}

TEST_P(Threshold, TakesTypedBoundsOfEveryType) {
  const Row choice(std::vector<float>{-0.5F, 2.5F});
  for (Row &row : awkward_rows()) {
    const auto at = [&](long double value) {
      const auto index = std::find(row.values.begin(), row.values.end(), value);
      return &row.bytes[(index - row.values.begin()) * hb_pixel_size(row.pixel)];
    };
    const double lower = row.values[0] < 0 ? -2 : 2;
    const Image<float> output(row.grid());
    const hb_volume from{row.bytes.data(), HB_MEMORY_HOST, row.pixel, row.grid()};
    const hb_volume to = output.view();
    ok(hb_threshold_typed(context(), &from, at(lower), at(40), &choice.bytes[sizeof(float)],
                          choice.bytes.data(), &to));
    EXPECT_EQ(bytes_of(output.voxels), plain_threshold(row, lower, 40, choice)) << row.pixel;
  }
}

TEST_P(Threshold, RefusesBadCallsAndWritesNothing) {
  const Image<int16_t> input(4, 3, 2, 5);
  const Image<uint8_t> output(input.grid, 9);
  const hb_volume from = input.view();
  hb_volume to = output.view();
  const auto refuses = [&](const hb_threshold_options &options, const char *words) {
    return fails(hb_threshold(context(), &from, &options, &to), HB_ERROR_ARGUMENT, words);
  };
  EXPECT_TRUE(refuses(between(2, 1), "lower bound 2 is above the upper bound 1"));
  EXPECT_TRUE(refuses(between(NAN, 1), "lower bound is NaN"));
  EXPECT_TRUE(refuses(between(0, NAN), "upper bound is NaN"));
  EXPECT_TRUE(refuses(between(0, 1, 256), "inside value 256"));
  EXPECT_TRUE(refuses(between(0, 1, 0.5), "inside value 0.5"));
  EXPECT_TRUE(refuses(between(0, 1, 1, -1), "outside value -1"));
  to.grid.size[2] = 1;
  EXPECT_TRUE(refuses(between(0, 1), "4x3x2"));
  to = {from.data, HB_MEMORY_HOST, HB_UINT8, from.grid};
  EXPECT_TRUE(refuses(between(0, 1), "overlaps"));
  EXPECT_TRUE(fails(hb_threshold(context(), &from, nullptr, nullptr), HB_ERROR_ARGUMENT, "null"));
  EXPECT_EQ(output.voxels, Bytes(24, 9));
  EXPECT_EQ(input.voxels, std::vector<int16_t>(24, 5));
}

TEST_P(Threshold, ReportsProgressAndCanBeCancelled) {
  const Image<int16_t> input(128, 128, 32);
  const Image<uint8_t> output(input.grid);
  const hb_volume from = input.view();
  const hb_volume to = output.view();
  std::vector<double> seen;
  const auto record = [](void *user, double fraction) {
    static_cast<std::vector<double> *>(user)->push_back(fraction);
    return true;
  };
  hb_context_set_progress(context(), record, &seen);
  ok(hb_threshold(context(), &from, nullptr, &to));
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
  EXPECT_EQ(seen.front(), 0);
  EXPECT_EQ(seen.back(), 1);

  hb_context_set_threads(context(), 1); // so that the reporting thread gets a turn
  hb_context_set_progress(context(), [](void *, double done) { return done == 0; }, nullptr);
  EXPECT_TRUE(fails(hb_threshold(context(), &from, nullptr, &to), HB_ERROR_CANCELLED, "cancel"));
}

TEST_P(Threshold, RangeIsThatOfTheFiniteValues) {
  for (Row &row : awkward_rows()) {
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    for (const long double value : row.values) {
      if (std::isfinite(value)) {
        least = std::min(least, static_cast<double>(value));
        greatest = std::max(greatest, static_cast<double>(value));
      }
    }
    const hb_volume volume{row.bytes.data(), HB_MEMORY_HOST, row.pixel, row.grid()};
    std::pair<double, double> found;
    ok(hb_volume_range(context(), &volume, &found.first, &found.second));
    EXPECT_EQ(found, std::pair(least, greatest)) << row.pixel;
  }
  EXPECT_EQ(range<float>({NAN, -HUGE_VALF, 4, HUGE_VALF}), std::pair(4.0, 4.0));
  const auto [least, greatest] = range<double>({NAN, HUGE_VAL});
  EXPECT_TRUE(std::isnan(least) && std::isnan(greatest));
}

TEST_P(Threshold, RangeFindsExtremesAnywhereInALargeVolume) {
  for (const size_t place : {0, 300007, 1000001}) {
    std::vector<int16_t> values(1000003, 7);
    values[place] = -9;
    values[values.size() - 1 - place] = 11;
    EXPECT_EQ(range(values), std::pair(-9.0, 11.0));
  }
}

} // namespace
