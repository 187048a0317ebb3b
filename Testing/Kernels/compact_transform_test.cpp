// The transform on large grids, and the compact one against it as ITK and Slicer would read it.
#include "resample_support.h"

namespace {

using namespace posing;

struct Compact {
  hb_grid grid{};
  std::vector<float> vectors;

  // Catmull-Rom's cubic or a straight line, with the edges continued in a straight line.
  Vector along(int axis, const Vector &at, Index node, bool cubic) const {
    if (axis < 0) {
      return triple(vectors, node[0] + grid.size[0] * (node[1] + grid.size[1] * node[2]));
    }
    const int64_t last = grid.size[axis] - 1;
    const double place = std::clamp(at[axis], 0., double(last));
    const auto low = int64_t(place + 1e-6);
    const double t = place - double(low);
    const auto value = [&](int64_t number) {
      node[axis] = number;
      return along(axis - 1, at, node, cubic);
    };
    const Vector b = value(low);
    if (t < 1e-6) {
      return b;
    }
    const Vector c = value(low + 1);
    const Vector line = (1 - t) * b + t * c;
    if (!cubic) {
      return line;
    }
    const Vector before = low > 0 ? value(low - 1) - 2 * b + c : Vector{};
    const Vector after = low + 1 < last ? b - 2 * c + value(low + 2) : Vector{};
    return line - t * (1 - t) / 2 * ((1 - t) * before + t * after);
  }
};

class CompactTransform : public support::OnEachPath {
protected:
  static Compact compact(const Tissue &tissue, const hb_grid &grid) {
    Compact result;
    const hb_transform_sink keep = [](void *user, const hb_grid *part, int64_t first, int64_t count,
                                      const float *vectors) {
      auto &kept = *static_cast<Compact *>(user);
      const int64_t slice = 3 * part->size[0] * part->size[1];
      EXPECT_EQ(int64_t(kept.vectors.size()), first * slice);
      kept.grid = *part;
      kept.vectors.insert(kept.vectors.end(), vectors, vectors + count * slice);
      return true;
    };
    EXPECT_EQ(hb_body_compact_transform(tissue.body(), &grid, keep, &result), HB_OK);
    EXPECT_EQ(int64_t(result.vectors.size()), 3 * hb_grid_voxels(&result.grid));
    return result;
  }

  // Gives the compact grid's share of the voxels. The cubic is tried at every 37th voxel.
  static double checked_share(const Tissue &tissue, const hb_grid &grid) {
    const Compact small = compact(tissue, grid);
    const std::vector<float> full = tissue.transform(grid);
    const Vector first = index_of(grid, point_of(small.grid, {0, 0, 0}));
    double worst = 0;
    each(grid, [&](const Index &voxel, int64_t number) {
      Vector at = real(voxel) - first;
      bool is_inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        at[axis] *= grid.spacing[axis] / small.grid.spacing[axis];
        is_inside &= at[axis] >= -0.5 && at[axis] < double(small.grid.size[axis]) - 0.5;
      }
      const Vector exact = triple(full, number);
      worst = std::max(worst, length(is_inside ? small.along(2, at, {}, false) - exact : exact));
      if (number % 37 == 0) {
        worst = std::max(worst, length(small.along(2, at, {}, true) - exact));
      }
    });
    EXPECT_LT(worst, HB_TRANSFORM_TOLERANCE);
    return double(hb_grid_voxels(&small.grid)) / double(hb_grid_voxels(&grid));
  }

  // Oblique and left-handed. Its finer grid is continued on nodes, and its own is not.
  static hb_grid scan() {
    hb_grid grid = awkward(48, 44, 38);
    std::copy_n(Vector{2.4, 2.1, 3}.data(), 3, grid.spacing);
    return grid;
  }
  static hb_grid large() { return finer(scan(), 3); }

  static Vector bump(const Index &at, const Vector &centre) {
    const double reach = std::max(1 - length(real(at) - centre) / 6, 0.);
    return reach * reach * (3 - 2 * reach) * Vector{0.4, 1.7, -0.3};
  }
};
HAUBERK_ON_EACH_PATH(CompactTransform);

TEST_P(CompactTransform, ADentIsCroppedAndKeepsItsVoxels) {
  const Tissue tissue(context(), block(scan(), {0, 2, 0}, {47, 43, 37}));
  tissue.pose([](const Index &at) { return bump(at, {30, 2, 12}); });
  for (const hb_grid &grid : {scan(), large()}) {
    EXPECT_LT(checked_share(tissue, grid), 0.1);
    EXPECT_EQ(compact(tissue, grid).grid.spacing[1], grid.spacing[1]);
  }
}

TEST_P(CompactTransform, ASmoothFieldGetsACoarseGrid) {
  const Tissue tissue(context(), Image<uint8_t>(scan(), 1));
  tissue.pose([](const Index &at) {
    return Vector{0.3 * std::sin(double(at[1]) / 14), 0.2, 0.01 * double(at[0])};
  });
  EXPECT_LT(checked_share(tissue, scan()), 0.2);
  EXPECT_LT(checked_share(tissue, large()), 0.01);
}

TEST_P(CompactTransform, ACutStaysSharp) {
  const Tissue tissue(context(), block(scan(), {4, 4, 4}, {40, 38, 30}));
  tissue.cut_after({20, 20, 20});
  tissue.pose(
      [](const Index &at) { return Vector{at[0] > 20 ? 1.6 : 0, 0, at[0] > 20 ? 0.7 : 0}; });
  checked_share(tissue, large());
}

// The speck ends between the nodes, which show only the rest: still, or in one even motion.
TEST_P(CompactTransform, FindsWhatTheNodesMiss) {
  const hb_grid grid = hb_grid_make(132, 128, 128);
  const Index speck = {101, 101, 101};
  const Tissue tissue(context(), image_of<uint8_t>(grid, [&](const Index &at) {
                        return at == speck || depth_in(real(at), {4, 4, 4}, {20, 20, 20}) > 0;
                      }));
  for (const double rest : {0., 2.}) {
    tissue.pose([&](const Index &at) { return Vector{at == speck ? 6 : rest, 0, 0}; });
    EXPECT_NEAR(tissue.transform(grid)[3 * (107 + 132 * (101 + 128 * 101))], -6, 1e-3);
    EXPECT_LT(checked_share(tissue, grid), rest == 0 ? 1e-4 : 1.1);
  }
}

TEST_P(CompactTransform, ALargeGridIsExactInTissueAndSmoothAtTheSkin) {
  const Index from = {0, 6, 0};
  const Index to = {47, 43, 37};
  const Tissue tissue(context(), block(scan(), from, to));
  tissue.pose([](const Index &at) { return bump(at, {30, 6, 12}); });
  const hb_grid grid = large();
  const std::vector<float> vectors = tissue.transform(grid);
  int moved = 0;
  double sharpest = 0;
  for (int64_t x = 70; x < 115; x += 4) {
    for (int64_t y = 1; y < 50; ++y) {
      const int64_t number = x + grid.size[0] * (y + grid.size[1] * 37);
      const Vector vector = triple(vectors, number);
      const Vector point = point_of(grid, {double(x), double(y), 37});
      if (depth_in(index_of(scan(), point + vector), from, to) > 0.3) {
        ASSERT_LT(length(tissue.carry(point + vector) - point), 5e-3) << x << ' ' << y;
        moved += length(vector) > 0.5;
      }
      const Vector bend = triple(vectors, number - grid.size[0]) - 2 * vector +
                          triple(vectors, number + grid.size[0]);
      sharpest = std::max(sharpest, length(bend));
    }
  }
  EXPECT_GT(moved, 30);
  EXPECT_LT(sharpest, 0.4);
}

TEST_P(CompactTransform, AStillBodyAndThinGrids) {
  for (const hb_grid &grid : {awkward(19, 12, 9), awkward(19, 12, 1), awkward(19, 1, 1)}) {
    const Tissue tissue(context(), block(grid, {3, 0, 0}, {9, 6, 4}));
    const Compact still = compact(tissue, grid);
    EXPECT_LE(still.vectors.size(), 24U);
    EXPECT_EQ(still.vectors, std::vector<float>(still.vectors.size(), 0));
    tissue.pull({5, 0, 0}, 100, point_of(grid, {4.3, 0.2, -0.1}) - point_of(grid, {0, 0, 0}));
    EXPECT_LT(checked_share(tissue, grid), 0.25);
  }
}

TEST_P(CompactTransform, TheSinkCanCancel) {
  const Tissue tissue(context(), Image<uint8_t>(4, 4, 4, 1));
  const hb_transform_sink refuse = [](void *, const hb_grid *, int64_t, int64_t, const float *) {
    return false;
  };
  EXPECT_EQ(hb_body_compact_transform(tissue.body(), &tissue.grid, refuse, nullptr),
            HB_ERROR_CANCELLED);
  EXPECT_TRUE(fails(hb_body_compact_transform(tissue.body(), &tissue.grid, nullptr, nullptr),
                    HB_ERROR_ARGUMENT, "sink"));
}

} // namespace
