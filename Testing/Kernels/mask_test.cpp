// The mask functions, against oracles that visit one voxel at a time.
#include "Support/fixture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

namespace {

using support::Buffer;
using support::Image;
using Scan = Image<int16_t>;
using Mask = Image<uint8_t>;
using Index = std::array<int64_t, 3>;

constexpr int16_t air = -1000;
constexpr int16_t tissue = 40;

bool contains(const hb_grid &grid, const Index &at) {
  return at[0] >= 0 && at[1] >= 0 && at[2] >= 0 && at[0] < grid.size[0] && at[1] < grid.size[1] &&
         at[2] < grid.size[2];
}

// The pieces of the voxels that are set, joined along the first `axes` axes.
std::vector<std::vector<Index>> flood_pieces(Mask left, int axes) {
  std::vector<std::vector<Index>> pieces;
  left.each([&](int64_t x, int64_t y, int64_t z) {
    std::vector<Index> piece;
    const auto take = [&](const Index &at) {
      if (contains(left.grid, at) && left.at(at[0], at[1], at[2]) != 0) {
        left.at(at[0], at[1], at[2]) = 0;
        piece.push_back(at);
      }
    };
    take({x, y, z});
    for (size_t done = 0; done != piece.size();) {
      const Index from = piece[done++];
      for (int face = 0; face < 2 * axes; ++face) {
        Index next = from;
        next[face / 2] += face % 2 == 0 ? -1 : 1;
        take(next);
      }
    }
    if (!piece.empty()) {
      pieces.push_back(piece);
    }
  });
  return pieces;
}

void paint(Mask &mask, const std::vector<Index> &piece, uint8_t value) {
  for (const Index &at : piece) {
    mask.at(at[0], at[1], at[2]) = value;
  }
}

// Spreads `value` over 3 mm within each slice: a dilation for 1, and an erosion for 0.
Mask spread(const Mask &mask, uint8_t value) {
  const double *spacing = mask.grid.spacing;
  std::vector<std::array<int, 2>> disc;
  for (int dy = -8; dy <= 8; ++dy) {
    for (int dx = -8; dx <= 8; ++dx) {
      if (std::hypot(dx * std::min(spacing[0], 3.0), dy * std::min(spacing[1], 3.0)) <= 3) {
        disc.push_back({dx, dy});
      }
    }
  }
  Mask result = mask;
  mask.each([&](int64_t x, int64_t y, int64_t z) {
    for (const auto &[dx, dy] : disc) {
      if (contains(mask.grid, {x + dx, y + dy, z}) && mask.at(x + dx, y + dy, z) == value) {
        result.at(x, y, z) = value;
      }
    }
  });
  return result;
}

void clear_hollow_tables(const Mask &core, Mask &body) {
  const hb_grid &grid = body.grid;
  Mask holes(grid);
  Mask tables(grid);
  body.each(
      [&](auto x, auto y, auto z) { holes.at(x, y, z) = body.at(x, y, z) > core.at(x, y, z); });
  for (const auto &hole : flood_pieces(holes, 2)) {
    const auto beyond = std::count_if(hole.begin(), hole.end(), [&](const Index &at) {
      const uint8_t *row = &core.at(0, at[1], at[2]);
      return std::count(row, row + grid.size[0], 1) == 0;
    });
    paint(tables, hole, static_cast<double>(beyond) * grid.spacing[0] * grid.spacing[1] >= 1000);
  }
  tables = spread(tables, 1);
  body.each(
      [&](auto x, auto y, auto z) { body.at(x, y, z) = body.at(x, y, z) > tables.at(x, y, z); });
}

bool is_flat(const Mask &mask, const std::vector<Index> &piece) {
  double runs[2] = {0, 0};
  for (const Index &at : piece) {
    runs[0] += at[0] == 0 || mask.at(at[0] - 1, at[1], at[2]) == 0;
    runs[1] += at[1] == 0 || mask.at(at[0], at[1] - 1, at[2]) == 0;
  }
  return mask.grid.spacing[0] / runs[0] > 4 * mask.grid.spacing[1] / runs[1];
}

Mask plain_body(const Scan &scan) {
  Mask dense(scan.grid);
  Mask thin(scan.grid);
  for (size_t i = 0; i < scan.voxels.size(); ++i) {
    dense.voxels[i] = scan.voxels[i] >= -300;
    thin.voxels[i] = scan.voxels[i] < -300;
  }
  const Mask core = spread(spread(dense, 0), 1);
  for (const auto &piece : flood_pieces(thin, 2)) {
    const bool open = std::any_of(piece.begin(), piece.end(), [&](const Index &at) {
      return at[0] == 0 || at[1] == 0 || at[0] == scan.grid.size[0] - 1 ||
             at[1] == scan.grid.size[1] - 1;
    });
    paint(dense, piece, open ? 0 : 1);
  }
  Mask body = spread(spread(dense, 0), 1);
  clear_hollow_tables(core, body);
  const auto pieces = flood_pieces(body, 3);
  const auto core_of = [&](const std::vector<Index> &piece) {
    return std::count_if(piece.begin(), piece.end(),
                         [&](const Index &at) { return core.at(at[0], at[1], at[2]) != 0; });
  };
  int64_t best = 1;
  for (const auto &piece : pieces) {
    best = std::max<int64_t>(best, core_of(piece));
  }
  for (const auto &piece : pieces) {
    paint(body, piece,
          core_of(piece) == best || (100 * core_of(piece) >= 2 * best && !is_flat(body, piece)));
  }
  return body;
}

// Sizes on both sides of a word's 64 bits, down to a single row and column.
hb_grid random_grid(std::mt19937 &random) {
  const int64_t widths[] = {1, 5, 37, 63, 64, 65, 128, 150};
  const double spacings[] = {0.7, 1, 1.5, 2.2, 3, 4.5};
  hb_grid grid = hb_grid_make(widths[random() % 8], 1, 1);
  grid.size[1] += static_cast<int64_t>(random() % 40);
  grid.size[2] += static_cast<int64_t>(random() % 9);
  for (double &spacing : grid.spacing) {
    spacing = spacings[random() % 6];
  }
  return grid;
}

// Balls of tissue and of air, with speckles of both.
Scan random_scan(const hb_grid &grid, std::mt19937 &random) {
  Scan scan(grid, air);
  for (int ball = 0; ball < 14; ++ball) {
    Index centre;
    for (int axis = 0; axis < 3; ++axis) {
      centre[axis] = static_cast<int64_t>(random() % grid.size[axis]);
    }
    const auto radius = static_cast<int64_t>(1 + random() % (16 - ball));
    scan.each([&](int64_t x, int64_t y, int64_t z) {
      const Index offset{x - centre[0], y - centre[1], 2 * (z - centre[2])};
      if (offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] < radius * radius) {
        scan.at(x, y, z) = ball % 3 == 2 ? air : tissue;
      }
    });
  }
  for (size_t speckle = scan.voxels.size() / 20; speckle > 0; --speckle) {
    scan.voxels[random() % scan.voxels.size()] = speckle % 2 == 0 ? -300 : -301;
  }
  return scan;
}

Mask random_mask(const hb_grid &grid, std::mt19937 &random) {
  Mask mask(grid);
  const auto percent = 5 + random() % 60;
  for (uint8_t &voxel : mask.voxels) {
    voxel = random() % 100 < percent ? 1 + random() % 255 : 0;
  }
  return mask;
}

// A trunk with a lung and an arm, on a sheet that touches it, above a hollow table.
Scan patient_on_table(double spacing) {
  const auto count = static_cast<int64_t>(200 / spacing);
  Scan scan(count, count, 4, air);
  scan.grid.spacing[0] = scan.grid.spacing[1] = spacing;
  scan.each([&](int64_t i, int64_t j, int64_t k) {
    const double x = static_cast<double>(i) * spacing;
    const double y = static_cast<double>(j) * spacing;
    const auto box = [&](double inset) {
      return x >= 8 + inset && x <= 192 - inset && y >= 152 + inset && y <= 192 - inset;
    };
    const bool trunk = std::hypot(x - 80, y - 70) < 60 && std::hypot(x - 80, y - 60) > 25;
    const bool arm = std::hypot(x - 172, y - 60) < 18;
    const bool sheet = j == static_cast<int64_t>(128 / spacing);
    scan.at(i, j, k) = trunk || arm || sheet || (box(0) && !box(spacing)) ? tissue : air;
  });
  return scan;
}

// The same voxels in space, stored with the axes in another order and the first one reversed.
template <typename T> Image<T> restored(const Image<T> &image, const std::array<int, 3> &order) {
  hb_grid grid = image.grid;
  for (int axis = 0; axis < 3; ++axis) {
    grid.size[axis] = image.grid.size[order[axis]];
    grid.spacing[axis] = image.grid.spacing[order[axis]];
    for (int row = 0; row < 3; ++row) {
      grid.direction[3 * row + axis] = row != order[axis] ? 0 : axis == 0 ? -1 : 1;
    }
  }
  Image<T> result(grid);
  image.each([&](int64_t x, int64_t y, int64_t z) {
    const Index at{x, y, z};
    result.at(grid.size[0] - 1 - at[order[0]], at[order[1]], at[order[2]]) = image.at(x, y, z);
  });
  return result;
}

template <typename T> Image<T> row_of(const std::vector<T> &values) {
  Image<T> row(static_cast<int64_t>(values.size()), 1, 1);
  row.voxels = values;
  return row;
}

// Where a field crosses 0 between a voxel and the next, as a fraction of the way.
double crossing(const Image<float> &field, size_t voxel) {
  return field.voxels[voxel] / (field.voxels[voxel] - field.voxels[voxel + 1]);
}

// Every volume is in the path's own memory, so the CUDA path tests the transfers.
class Masks : public support::OnEachPath {
protected:
  template <typename T> Mask body(const Image<T> &scan) const {
    Mask mask(scan.grid, 9);
    const Buffer<T> input(context(), memory(), scan.voxels);
    const Buffer<uint8_t> output(context(), memory(), mask.voxels);
    const hb_volume from = input.view(scan.grid);
    const hb_volume to = output.view(scan.grid);
    ok(hb_mask_body(context(), &from, &to));
    mask.voxels = output.read();
    return mask;
  }

  std::vector<uint8_t> without_small(const Mask &mask, double least_ml) const {
    const Buffer<uint8_t> voxels(context(), memory(), mask.voxels);
    const hb_volume volume = voxels.view(mask.grid);
    ok(hb_mask_drop_small(context(), &volume, least_ml));
    return voxels.read();
  }

  template <typename T>
  Image<float> field(const Image<T> &scan, const Mask &mask, double lower, double upper) const {
    Image<float> result(scan.grid, NAN);
    const Buffer<T> values(context(), memory(), scan.voxels);
    const Buffer<uint8_t> inside(context(), memory(), mask.voxels);
    const Buffer<float> output(context(), memory(), result.voxels);
    const hb_volume views[] = {values.view(scan.grid), inside.view(scan.grid),
                               output.view(scan.grid)};
    ok(hb_mask_field(context(), &views[0], &views[1], lower, upper, &views[2]));
    result.voxels = output.read();
    return result;
  }

  // Returns the count, and leaves the entries in `summaries`.
  template <typename T> int64_t summarise(const Image<T> &labels, int64_t capacity) {
    const Buffer<T> voxels(context(), memory(), labels.voxels);
    const hb_volume volume = voxels.view(labels.grid);
    summaries.resize(capacity);
    int64_t count = -2;
    ok(hb_summarise_labels(context(), &volume, summaries.data(), capacity, &count));
    return count;
  }

  std::vector<hb_label_summary> summaries;
};
HAUBERK_ON_EACH_PATH(Masks);

TEST_P(Masks, BodyHasLungsAndArmsButNoTable) {
  for (const double spacing : {1.0, 2.0, 4.0}) {
    const Scan scan = patient_on_table(spacing);
    const Mask mask = body(scan);
    const auto at = [&](double x, double y) {
      return mask.at(static_cast<int64_t>(x / spacing), static_cast<int64_t>(y / spacing), 2);
    };
    EXPECT_EQ(at(80, 110), 1) << "trunk";
    EXPECT_EQ(at(80, 60), 1) << "lung";
    EXPECT_EQ(at(172, 60), 1) << "arm";
    EXPECT_EQ(at(160, 128), 0) << "sheet";
    EXPECT_EQ(at(100, 152), 0) << "table";
    EXPECT_EQ(at(100, 172), 0) << "inside the table";
    EXPECT_TRUE(mask.voxels == plain_body(scan).voxels) << spacing;
  }
  EXPECT_TRUE(warnings.empty());
}

TEST_P(Masks, BodyLeavesOutASolidTableAndAHollowOneThatItLiesOn) {
  for (const auto &[spacing, is_solid] :
       {std::pair(1.0, false), {1.0, true}, {4.0, false}, {4.0, true}}) {
    const auto count = static_cast<int64_t>(200 / spacing);
    Scan scan(count, count, 3, air);
    scan.grid.spacing[0] = scan.grid.spacing[1] = spacing;
    Mask table(scan.grid);
    const double top = is_solid ? 140 : 120;
    scan.each([&, step = spacing, solid = is_solid](int64_t i, int64_t j, int64_t k) {
      const double x = static_cast<double>(i) * step;
      const double y = static_cast<double>(j) * step;
      const auto box = [&](double in) {
        return x >= 8 + in && x < 192 - in && y >= top + in && y < top + 32 - in;
      };
      const bool trunk = std::hypot(x - 100, y - 70) < 60 && y < 120;
      table.at(i, j, k) = box(0);
      scan.at(i, j, k) = trunk || (box(0) && (solid || !box(std::max(2.0, step)))) ? tissue : air;
    });
    const Mask mask = body(scan);
    EXPECT_EQ(std::inner_product(mask.voxels.begin(), mask.voxels.end(), table.voxels.begin(), 0),
              0);
    EXPECT_EQ(mask.at(count / 2, static_cast<int64_t>(112 / spacing), 1), 1);
    EXPECT_TRUE(body(restored(scan, {1, 2, 0})).voxels == restored(mask, {1, 2, 0}).voxels);
  }
}

TEST_P(Masks, BodyMatchesTheOracleOnRandomScans) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const Scan scan = random_scan(random_grid(random), random);
    hb_context_set_threads(context(), 1 + trial % 3);
    ASSERT_TRUE(body(scan).voxels == plain_body(scan).voxels) << "trial " << trial;
  }
}

TEST_P(Masks, BodyIsTheSameHoweverTheScanIsStored) {
  std::mt19937 random(2);
  hb_grid grid = hb_grid_make(70, 64, 67);
  grid.spacing[0] = 1.4;
  grid.spacing[2] = 2.5;
  const Scan scan = random_scan(grid, random);
  const Mask expected = body(scan);
  ASSERT_GT(std::count(expected.voxels.begin(), expected.voxels.end(), 1), 1000);
  std::array<int, 3> order{0, 1, 2};
  do {
    EXPECT_TRUE(body(restored(scan, order)).voxels == restored(expected, order).voxels)
        << order[0] << order[1] << order[2];
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_P(Masks, BodyKeepsAPieceWithExactlyTwoPercentOfTheCore) {
  for (const int64_t slices : {50, 51}) {
    Image<float> scan(8, 8, slices + 2, tissue);
    std::fill_n(&scan.at(0, 0, slices), 64, air);
    EXPECT_EQ(body(scan).at(3, 3, slices + 1), slices == 50 ? 1 : 0);
    EXPECT_EQ(body(scan).at(3, 3, slices), 0);
  }
}

TEST_P(Masks, DropSmallMatchesTheOracleAndKeepsValues) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Mask mask =
        random_mask(trial == 0 ? hb_grid_make(2100, 3, 2) : random_grid(random), random);
    const size_t least_voxels = 1 + random() % 30;
    Mask expected = mask;
    for (const auto &piece : flood_pieces(mask, 3)) {
      if (piece.size() < least_voxels) {
        paint(expected, piece, 0);
      }
    }
    const double *spacing = mask.grid.spacing;
    const double voxel_ml = spacing[0] * spacing[1] * spacing[2] / 1000;
    hb_context_set_threads(context(), 1 + trial % 3);
    ASSERT_TRUE(without_small(mask, static_cast<double>(least_voxels) * voxel_ml) ==
                expected.voxels)
        << "trial " << trial;
  }
  EXPECT_EQ(without_small(Mask(3, 3, 3, 1), HUGE_VAL), Mask(3, 3, 3).voxels);
  EXPECT_EQ(without_small(Mask(3, 3, 3, 1), 0), Mask(3, 3, 3, 1).voxels);
}

TEST_P(Masks, FillHolesMatchesTheOracleAndKeepsValues) {
  std::mt19937 random(5);
  int cavities = 0;
  for (int trial = 0; trial < 60; ++trial) {
    const Mask mask =
        random_mask(trial < 3 ? hb_grid_make(127 + trial, 5, 4) : random_grid(random), random);
    Mask outside = mask;
    for (uint8_t &voxel : outside.voxels) {
      voxel = voxel == 0;
    }
    const auto on_border = [&](const Index &at) {
      return !contains(mask.grid, {at[0] - 1, at[1] - 1, at[2] - 1}) ||
             !contains(mask.grid, {at[0] + 1, at[1] + 1, at[2] + 1});
    };
    Mask expected = mask;
    for (const auto &piece : flood_pieces(outside, 3)) {
      if (std::none_of(piece.begin(), piece.end(), on_border)) {
        paint(expected, piece, 1);
        ++cavities;
      }
    }
    const Buffer<uint8_t> voxels(context(), memory(), mask.voxels);
    const hb_volume volume = voxels.view(mask.grid);
    hb_context_set_threads(context(), 1 + trial % 3);
    ok(hb_mask_fill_holes(context(), &volume));
    ASSERT_TRUE(voxels.read() == expected.voxels) << "trial " << trial;
  }
  EXPECT_GT(cavities, 100);
  const Scan scan(3, 3, 3);
  const hb_volume no_mask = scan.view();
  EXPECT_TRUE(fails(hb_mask_fill_holes(context(), &no_mask), HB_ERROR_ARGUMENT, "uint8"));
}

TEST_P(Masks, CountsEveryNonZeroVoxel) {
  std::mt19937 random(4);
  for (const Mask &mask : {random_mask(hb_grid_make(131, 127, 70), random), Mask(999, 1, 1, 128)}) {
    const Buffer<uint8_t> voxels(context(), memory(), mask.voxels);
    const hb_volume volume = voxels.view(mask.grid);
    int64_t count = 0;
    ok(hb_mask_count(context(), &volume, &count));
    EXPECT_EQ(count, std::count_if(mask.voxels.begin(), mask.voxels.end(),
                                   [](uint8_t voxel) { return voxel != 0; }));
  }
}

TEST_P(Masks, FieldCrossesWhereTheScanCrossesEitherBound) {
  const auto found = field(row_of<int16_t>({0, 140, 120, 110, 310, 0}),
                           row_of<uint8_t>({0, 1, 1, 1, 0, 0}), 100, 150);
  EXPECT_NEAR(crossing(found, 0), 100.0 / 140, 1e-6);
  EXPECT_NEAR(crossing(found, 3), 40.0 / 200, 1e-6);
}

TEST_P(Masks, FieldCrossesMidwayWhereTheScanDoesNotExplainTheMask) {
  // Table beside skin, filled lung beside air, filled lung beside table, and NaN beside skin.
  const std::vector<std::vector<float>> pairs{{40, 900}, {-800, -1000}, {-800, 900}, {40, NAN}};
  for (const auto &pair : pairs) {
    EXPECT_NEAR(crossing(field(row_of(pair), row_of<uint8_t>({1, 0}), -300, HUGE_VAL), 0), 0.5,
                1e-6)
        << pair[0] << " beside " << pair[1];
  }
}

TEST_P(Masks, FieldFindsTheBorderAlongEveryAxis) {
  Scan scan(70, 5, 5, 1000);
  Mask mask(scan.grid);
  scan.at(66, 2, 2) = 0;
  mask.at(66, 2, 2) = 1;
  const auto found = field(scan, mask, -300, HUGE_VAL);
  found.each([&](int64_t x, int64_t y, int64_t z) {
    const int64_t steps = std::abs(x - 66) + std::abs(y - 2) + std::abs(z - 2);
    ASSERT_EQ(found.at(x, y, z), steps == 0 ? 300 : steps == 1 ? -300 : -1300);
  });
}

TEST_P(Masks, FieldIsFiniteAndHasTheSignOfAnyMask) {
  const double values[] = {-HUGE_VAL, -1e300, -300, -1e-300, 0, 7, 1e300, HUGE_VAL, NAN};
  std::mt19937 random(5);
  for (int trial = 0; trial < 40; ++trial) {
    const Mask mask = random_mask(random_grid(random), random);
    Image<double> scan(mask.grid);
    std::generate(scan.voxels.begin(), scan.voxels.end(), [&] { return values[random() % 9]; });
    const auto [lower, upper] = std::minmax(values[random() % 8], values[random() % 8]);
    const auto found = field(scan, mask, lower, upper);
    ASSERT_TRUE(std::equal(found.voxels.begin(), found.voxels.end(), mask.voxels.begin(),
                           [](float value, uint8_t inside) {
                             return std::isfinite(value) && (value >= 0) == (inside != 0);
                           }))
        << "trial " << trial;
  }
}

TEST_P(Masks, SummariesMatchTheOracle) {
  std::mt19937 random(6);
  Image<int32_t> labels = restored(Image<int32_t>(90, 101, 70), {1, 2, 0});
  labels.grid.origin[1] = -40;
  labels.grid.spacing[2] = 2.5;
  int32_t label = 0;
  std::map<int64_t, std::array<double, 4>> sums; // of the three indices, and the count
  labels.each([&](int64_t x, int64_t y, int64_t z) {
    label = random() % 12 == 0 ? static_cast<int32_t>(random() % 50) * 65536 : label;
    labels.at(x, y, z) = label;
    const int64_t terms[] = {x, y, z, 1};
    for (int term = 0; term < 4; ++term) {
      sums[label][term] += static_cast<double>(terms[term]);
    }
  });
  sums.erase(0);
  ASSERT_EQ(summarise(labels, 49), 49);
  const hb_label_summary *summary = summaries.data();
  for (const auto &[value, sum] : sums) {
    EXPECT_EQ(summary->label, value);
    EXPECT_EQ(summary->voxels, sum[3]);
    EXPECT_NEAR(summary->centroid[0], 2.5 * sum[2] / sum[3], 1e-9);
    EXPECT_NEAR(summary->centroid[1], -40 - sum[0] / sum[3], 1e-9);
    EXPECT_NEAR(summary->centroid[2], sum[1] / sum[3], 1e-9);
    ++summary;
  }
  EXPECT_EQ(summarise(labels, 48), -1);
}

TEST_P(Masks, SummariesTellLabelImagesFromOthers) {
  EXPECT_EQ(summarise(row_of<float>({0, -0.0F, 3, 3, 1}), 8), 2);
  EXPECT_EQ(summarise(row_of<uint8_t>({0, 0}), 0), 0);
  EXPECT_EQ(summarise(row_of<int64_t>({INT64_MAX, INT64_MAX - 1}), 8), 2);
  EXPECT_EQ(summaries[1].label, INT64_MAX);
  EXPECT_EQ(summarise(row_of<uint64_t>({1, UINT64_MAX}), 8), -1);
  EXPECT_EQ(summarise(row_of<int16_t>({1, 2, -1}), 8), 2);
  EXPECT_EQ(summarise(row_of<int16_t>({1, -2, -1}), 8), -1);
  EXPECT_EQ(summarise(row_of<float>({1, 0.99999F, 1e-6F}), 8), 1);
  for (const float value : {1.5F, HUGE_VALF}) {
    EXPECT_EQ(summarise(row_of<float>({1, value}), 8), -1) << value;
  }
}

TEST_P(Masks, RefuseBadCalls) {
  const Image<float> values(4, 3, 2);
  const Mask inside(4, 3, 2);
  const Mask other(4, 3, 1);
  const hb_volume scan = values.view();
  const hb_volume mask = inside.view();
  const hb_volume smaller = other.view();
  const auto refuses = [&](hb_status status, const char *words) {
    return fails(status, HB_ERROR_ARGUMENT, words);
  };
  int64_t count = 0;
  EXPECT_TRUE(refuses(hb_mask_body(context(), &scan, &smaller), "4x3x2"));
  EXPECT_TRUE(refuses(hb_mask_body(context(), &scan, &scan), "uint8"));
  EXPECT_TRUE(refuses(hb_mask_drop_small(context(), &mask, NAN), "least volume"));
  EXPECT_TRUE(refuses(hb_mask_count(context(), nullptr, &count), "null"));
  EXPECT_TRUE(refuses(hb_mask_field(context(), &scan, &mask, 2, 1, &scan), "above the upper"));
  EXPECT_TRUE(refuses(hb_mask_field(context(), &scan, &mask, 0, 1, &scan), "overlaps"));
  EXPECT_TRUE(refuses(hb_summarise_labels(context(), &mask, nullptr, 4, &count), "null"));
}

TEST_P(Masks, CancellingLeavesTheMaskAsItWas) {
  const Mask mask(9, 9, 9, 1);
  const hb_volume volume = mask.view();
  hb_context_set_progress(context(), [](void *, double done) { return done < 0.5; }, nullptr);
  EXPECT_TRUE(fails(hb_mask_drop_small(context(), &volume, 2), HB_ERROR_CANCELLED, "cancel"));
  EXPECT_EQ(mask.voxels, Mask(9, 9, 9, 1).voxels);
}

} // namespace
