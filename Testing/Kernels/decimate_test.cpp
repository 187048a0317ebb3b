// Decimation: what it promises of any mesh, and how near it stays.
#include "Support/fixture.h"
#include "Support/mesh_distance.h"

#include <map>
#include <numeric>

using namespace support;

namespace {

using Edge = std::pair<Vector, Vector>;

// Smooth waves, plus as much white noise as `roughness` says.
Image<float> waves(int64_t size, double roughness, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> any(-1, 1);
  const double phase = 3 * any(random);
  Image<float> image(size, size, size);
  image.each([&](int64_t x, int64_t y, int64_t z) {
    image.at(x, y, z) =
        static_cast<float>(std::sin(0.31 * double(x) + phase) + std::sin(0.23 * double(y) - phase) +
                           std::sin(0.27 * double(z)) + roughness * any(random));
  });
  return image;
}

// The signed volumes of the connected pieces, in rising order.
std::vector<double> piece_volumes(const Mesh &mesh) {
  std::vector<int64_t> joined(mesh.point_count());
  std::iota(joined.begin(), joined.end(), 0);
  const auto root = [&](int64_t point) {
    while (joined[point] != point) {
      point = joined[point] = joined[joined[point]];
    }
    return point;
  };
  for (size_t corner = 0; corner < mesh.triangles.size(); ++corner) {
    joined[root(mesh.triangles[corner])] = root(mesh.triangles[corner - corner % 3]);
  }
  std::map<int64_t, double> sums;
  for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    const int64_t piece = root(mesh.triangles[3 * triangle]);
    sums[piece] +=
        dot(minus(mesh.corner(triangle, 0), mesh.point(piece)), mesh.facing(triangle)) / 6;
  }
  std::vector<double> volumes;
  volumes.reserve(sums.size());
  for (const auto &sum : sums) {
    volumes.push_back(sum.second);
  }
  std::sort(volumes.begin(), volumes.end());
  return volumes;
}

// The edges that do not have exactly one triangle each way, and how many run their way.
std::map<Edge, int> odd_edges(const Mesh &mesh) {
  std::map<Edge, int> all;
  for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    for (int corner = 0; corner < 3; ++corner) {
      ++all[{mesh.corner(triangle, corner), mesh.corner(triangle, (corner + 1) % 3)}];
    }
  }
  std::map<Edge, int> odd;
  for (const auto &[edge, count] : all) {
    const auto back = all.find({edge.second, edge.first});
    if (count != 1 || back == all.end() || back->second != 1) {
      odd[edge] = count;
    }
  }
  return odd;
}

class Decimate : public OnEachPath {
protected:
  template <typename T> Mesh mesh_of(const Image<T> &image, double iso, bool open = false) const {
    hb_surface_options options = hb_surface_defaults();
    options.iso = iso;
    options.open = open;
    return surface_of(context(), image.view(), options);
  }

  // In this path's memory.
  Mesh reduced(Mesh mesh, double reduction) const {
    const Buffer<float> points(context(), memory(), mesh.points);
    const Buffer<float> normals(context(), memory(), mesh.points.size());
    const Buffer<int64_t> triangles(context(), memory(), mesh.triangles);
    hb_mesh view{points.data(), normals.data(),     triangles.data(),     HB_INT64,
                 memory(),      mesh.point_count(), mesh.triangle_count()};
    ok(hb_mesh_decimate(context(), &view, mesh.parts.size() > 1 ? mesh.parts.data() : nullptr,
                        static_cast<int64_t>(mesh.parts.size()), reduction));
    mesh = {points.read(), normals.read(), triangles.read(), mesh.parts};
    mesh.points.resize(3 * view.point_count);
    mesh.normals.resize(3 * view.point_count);
    mesh.triangles.resize(3 * view.triangle_count);
    return mesh;
  }

  static int64_t left_by(double reduction, const Mesh &mesh) {
    return mesh.triangle_count() - 2 * int64_t(reduction * double(mesh.triangle_count()) / 2);
  }
};

} // namespace

HAUBERK_ON_EACH_PATH(Decimate);

TEST_P(Decimate, NoisyVolumesStaySoundAndNear) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const Mesh whole = mesh_of(waves(22, 0.12 * seed, seed), 0.3);
    const Mesh mesh = reduced(whole, 0.8);
    ASSERT_TRUE(is_sound(mesh));
    EXPECT_EQ(mesh.triangle_count(), left_by(0.8, whole));
    EXPECT_NEAR(mesh.signed_volume() / whole.signed_volume(), 1, 1e-5);
    for (const Distance apart : {distance(whole, mesh, 300), distance(mesh, whole, 300)}) {
      EXPECT_LT(apart.mean, 0.2);
      EXPECT_LT(apart.most, seed < 3 ? 1 : 2); // specks become tetrahedra
    }
  }
}

// Whole numbers tie with the iso value, which leaves specks and sheets a few float32 steps thick.
TEST_P(Decimate, EveryPieceOfWhiteNoiseKeepsItsTopologyAndVolume) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 24; ++trial) {
    SCOPED_TRACE(trial);
    Image<uint8_t> image(12, 11, 10);
    std::fill_n(image.grid.origin, 3, trial % 4 == 3 ? 5000 : 0);
    for (uint8_t &voxel : image.voxels) {
      voxel = random() % (3 + trial % 5);
    }
    const bool tied = trial % 2 == 1;
    const Mesh whole = mesh_of(image, (tied ? 2 : 1.5) + trial % 5 * (trial % 3 != 0));
    const Mesh mesh = reduced(whole, trial < 12 ? 0.8 : 1);
    ASSERT_TRUE(is_sound(mesh));
    EXPECT_LT(mesh.triangle_count(), whole.triangle_count() * (tied ? 0.8 : 0.5));
    EXPECT_EQ(2 * mesh.point_count() - mesh.triangle_count(),
              2 * whole.point_count() - whole.triangle_count());
    const std::vector<double> before = piece_volumes(whole);
    const std::vector<double> after = piece_volumes(mesh);
    ASSERT_EQ(after.size(), before.size());
    for (size_t piece = 0; piece < before.size(); ++piece) {
      EXPECT_NEAR(after[piece] / before[piece], 1, tied ? 0.5 : 1e-4);
    }
  }
}

TEST_P(Decimate, StopsAtATetrahedron) {
  Image<uint8_t> one(3, 3, 3);
  one.at(1, 1, 1) = 1;
  const Mesh mesh = reduced(mesh_of(one, 0.5), 1);
  EXPECT_TRUE(is_sound(mesh));
  EXPECT_EQ(mesh.triangle_count(), 4);
  EXPECT_NEAR(mesh.signed_volume(), 1.0 / 6, 1e-6);
}

TEST_P(Decimate, AThinShellKeepsBothWallsFacingTheirWay) {
  Image<float> shell(32, 32, 32);
  const Vector centre{15.4, 15.5, 15.7};
  shell.each([&](int64_t x, int64_t y, int64_t z) {
    const Vector offset = minus({double(x), double(y), double(z)}, centre);
    shell.at(x, y, z) = static_cast<float>(1 - std::abs(std::sqrt(dot(offset, offset)) - 13));
  });
  const Mesh mesh = reduced(mesh_of(shell, 0), 0.9);
  ASSERT_TRUE(is_sound(mesh));
  for (int64_t corner = 0; corner < 3 * mesh.triangle_count(); ++corner) {
    const Vector offset = minus(mesh.point(mesh.triangles[corner]), centre);
    const double height = std::sqrt(dot(offset, offset)) - 13;
    ASSERT_NEAR(std::abs(height), 1, 0.4);
    ASSERT_GT(height * dot(mesh.facing(corner / 3), offset), 0);
    ASSERT_GT(height * dot(mesh.normal(mesh.triangles[corner]), offset) / 13, 0.5);
  }
}

// Two flat sheets in one plane, whose merged points would land on each other's where they overlap.
TEST_P(Decimate, NoTwoPointsComeToCoincide) {
  Mesh sheets;
  const int64_t side = 20;
  for (const float shift : {0.0F, 17.5F}) {
    for (int64_t y = 0; y < side; ++y) {
      for (int64_t x = 0; x < side; ++x) {
        const int64_t at = sheets.point_count();
        sheets.points.insert(sheets.points.end(), {float(x) + shift, float(y), 0});
        if (x > 0 && y > 0) {
          sheets.triangles.insert(sheets.triangles.end(),
                                  {at, at - 1, at - side, at - 1, at - side - 1, at - side});
        }
      }
    }
  }
  for (const double reduction : {0.1, 0.3, 0.6}) {
    const Mesh mesh = reduced(sheets, reduction);
    EXPECT_EQ(mesh.triangle_count(), left_by(reduction, sheets));
    EXPECT_TRUE(is_not_degenerate(mesh));
    for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
      ASSERT_GT(mesh.facing(triangle)[2], 0);
    }
  }
}

TEST_P(Decimate, KeepsBordersAndWhatIsNotManifold) {
  Mesh whole = mesh_of(waves(24, 0.1, 7), 0.3, true);
  const Mesh open = reduced(whole, 0.7);
  EXPECT_EQ(open.triangle_count(), left_by(0.7, whole));
  EXPECT_FALSE(odd_edges(whole).empty());
  EXPECT_TRUE(odd_edges(open) == odd_edges(whole));

  // Fins, doubled and flat triangles, a hub, and an unused point.
  std::mt19937 random(2);
  const auto any = [&] { return static_cast<int64_t>(random() % whole.point_count()); };
  for (int i = 0; i < 300; ++i) {
    const int64_t *near = &whole.triangles[3 * (random() % whole.triangle_count())];
    const int64_t extras[4][3] = {{near[0], near[1], any()},
                                  {near[2], near[1], near[0]},
                                  {near[0], near[0], near[1]},
                                  {5, near[0], near[1]}};
    const int64_t *extra = extras[i < 40 ? i % 4 : 3];
    whole.triangles.insert(whole.triangles.end(), extra, extra + 3);
  }
  whole.points.insert(whole.points.end(), {-1, -2, -3});
  const Mesh mesh = reduced(whole, 0.3);
  EXPECT_EQ(mesh.triangle_count(), left_by(0.3, whole));
  EXPECT_TRUE(odd_edges(mesh) == odd_edges(whole));
  EXPECT_EQ(mesh.point(mesh.point_count() - 1), (Vector{-1, -2, -3}));
}

TEST_P(Decimate, LargePartsComeOutTheSameOnAnyThreadsAndPath) {
  const Image<float> field = waves(64, 0.3, 3);
  Image<uint8_t> labels(field.grid);
  std::transform(field.voxels.begin(), field.voxels.end(), labels.voxels.begin(),
                 [](float value) { return (value > -0.4F) + (value > 0.4F) + (value > 2.2F); });
  hb_surface_options options = hb_surface_defaults();
  options.by_label = true;
  const Mesh whole = surface_of(context(), labels.view(), options);
  ASSERT_GT(whole.parts[0].point_count, 70000); // several zones

  Mesh plain = whole;
  std::vector<int32_t> narrow(whole.triangles.begin(), whole.triangles.end());
  hb_mesh view = plain.view();
  view.triangles = narrow.data();
  view.index_type = HB_INT32;
  const Context alone = make_context(HB_DEVICE_CPU, 1, true);
  check(alone.get(), hb_mesh_decimate(alone.get(), &view, plain.parts.data(), 3, 0.8));
  hb_context_set_threads(context(), GetParam() == Path::portable ? 2 : 5);
  const Mesh mesh = reduced(whole, 0.8);
  ASSERT_EQ(mesh.triangle_count(), view.triangle_count);
  EXPECT_TRUE(std::equal(mesh.points.begin(), mesh.points.end(), plain.points.begin()));
  EXPECT_TRUE(std::equal(mesh.triangles.begin(), mesh.triangles.end(), narrow.begin()));
  for (size_t i = 0; i < whole.parts.size(); ++i) {
    EXPECT_TRUE(is_sound(mesh.part(mesh.parts[i])));
    EXPECT_EQ(mesh.parts[i].triangle_count, left_by(0.8, whole.part(whole.parts[i])));
    EXPECT_EQ(mesh.parts[i].voxels, whole.parts[i].voxels);
  }
}

TEST_P(Decimate, RefusesBadInputAndLeavesTheMeshAlone) {
  const Mesh whole = mesh_of(waves(8, 0, 1), 0.3);
  Mesh mesh = whole;
  hb_mesh view = mesh.view();
  const auto attempt = [&](double reduction) {
    return hb_mesh_decimate(context(), &view, nullptr, 0, reduction);
  };
  for (const double reduction : {-0.1, 1.1, double(NAN)}) {
    EXPECT_TRUE(fails(attempt(reduction), HB_ERROR_ARGUMENT, "from 0 to 1"));
  }
  EXPECT_TRUE(
      fails(hb_mesh_decimate(context(), nullptr, nullptr, 0, 0.5), HB_ERROR_ARGUMENT, "null"));
  --mesh.parts[0].point_count;
  EXPECT_TRUE(fails(hb_mesh_decimate(context(), &view, mesh.parts.data(), 1, 0.5),
                    HB_ERROR_ARGUMENT, "end to end"));
  mesh.triangles[7] = mesh.point_count();
  EXPECT_TRUE(fails(attempt(0.5), HB_ERROR_DATA, "triangle 2"));
  mesh.triangles[7] = whole.triangles[7];
  mesh.points[4] = NAN;
  EXPECT_TRUE(fails(attempt(0.5), HB_ERROR_DATA, "not finite"));
  mesh.points[4] = whole.points[4];
  ok(attempt(0));
  hb_context_set_progress(context(), [](void *, double done) { return done < 0.5; }, nullptr);
  EXPECT_EQ(attempt(0.8), HB_ERROR_CANCELLED);
  EXPECT_EQ(view.triangle_count, whole.triangle_count());
  EXPECT_TRUE(mesh.points == whole.points && mesh.triangles == whole.triangles);
  view = {nullptr, nullptr, nullptr, HB_INT32, HB_MEMORY_HOST, 0, 0};
  ok(attempt(0.5));
}
