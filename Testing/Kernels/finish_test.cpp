// Normals, smoothing and the largest piece. Testing/Module compares the filter with VTK's.
#include "Support/fixture.h"
#include "Support/mesh_checks.h"

#include <map>
#include <numeric>

using namespace support;

namespace {

hb_surface_options by_label(bool open = false) {
  hb_surface_options options = hb_surface_defaults();
  options.by_label = true;
  options.open = open;
  return options;
}

hb_smooth_options smoothing(double factor, bool joint, bool keep_volume) {
  return {sizeof(hb_smooth_options), factor, joint, keep_volume};
}

// Each point's connected piece, as the lowest point number in it.
std::vector<int64_t> pieces_of(const Mesh &mesh) {
  std::vector<int64_t> pieces(mesh.point_count());
  std::iota(pieces.begin(), pieces.end(), 0);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t at = 0; at < mesh.triangles.size(); ++at) {
      int64_t &one = pieces[mesh.triangles[at]];
      int64_t &other = pieces[mesh.triangles[at - at % 3]];
      changed |= one != other;
      one = other = std::min(one, other);
    }
  }
  return pieces;
}

std::map<int64_t, double> volumes_of(const Mesh &mesh, const std::vector<int64_t> &pieces) {
  std::map<int64_t, double> volumes;
  for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    const int64_t piece = pieces[mesh.triangles[3 * triangle]];
    volumes[piece] +=
        dot(minus(mesh.corner(triangle, 0), mesh.point(piece)), mesh.facing(triangle)) / 6;
  }
  return volumes;
}

double least_share_kept(const Mesh &before, const Mesh &after) {
  const std::vector<int64_t> pieces = pieces_of(before);
  const std::map<int64_t, double> volumes = volumes_of(after, pieces);
  double least = HUGE_VAL;
  for (const auto &[piece, volume] : volumes_of(before, pieces)) {
    least = std::min(least, volumes.at(piece) / volume);
  }
  return least;
}

double distance(const Vector &a, const Vector &b) {
  return std::sqrt(dot(minus(a, b), minus(a, b)));
}

void add_ball(Image<uint8_t> &image, const Vector &centre, double radius, uint8_t value) {
  image.each([&](int64_t x, int64_t y, int64_t z) {
    if (distance({double(x), double(y), double(z)}, centre) <= radius) {
      image.at(x, y, z) = value;
    }
  });
}

// Balls of all sizes that overlap and hollow each other, and specks.
Image<uint8_t> random_balls(unsigned seed) {
  std::mt19937 random(seed);
  Image<uint8_t> image(30, 24, 20);
  image.grid = {{30, 24, 20}, {-700, 120, 3}, {1, 0.5, 2}, {0.6, 0, 0.8, 0.8, 0, -0.6, 0, -1, 0}};
  for (int ball = 0; ball < 60; ++ball) {
    const Vector centre{double(random() % 30), double(random() % 24), double(random() % 20)};
    add_ball(image, centre, 40.0 / (3 + ball), random() % 4);
  }
  return image;
}

class Finish : public OnEachPath {
protected:
  Mesh labels_of(const Image<uint8_t> &image, bool open = false) {
    return surface_of(context(), image.view(), by_label(open));
  }

  Mesh smoothed(Mesh mesh, const hb_smooth_options &options = hb_smooth_defaults()) {
    const hb_mesh view = mesh.view();
    ok(hb_mesh_smooth(context(), &view, &options));
    return mesh;
  }

  static Mesh trimmed(Mesh mesh, const hb_mesh &to) {
    mesh.points.resize(3 * to.point_count);
    mesh.normals.resize(3 * to.point_count);
    mesh.triangles.resize(3 * to.triangle_count);
    return mesh;
  }

  Mesh largest(Mesh mesh) {
    hb_mesh view = mesh.view();
    ok(hb_mesh_keep_largest(context(), &view, mesh.parts.empty() ? nullptr : mesh.parts.data(),
                            static_cast<int64_t>(mesh.parts.size())));
    return trimmed(mesh, view);
  }

  // Through int32 triangles in `memory`.
  Mesh finished(const Image<uint8_t> &image, const hb_finish_options &options, hb_memory memory) {
    const hb_volume volume = image.view();
    const hb_surface_options labels = by_label();
    hb_surface *counted = nullptr;
    ok(hb_surface_count(context(), &volume, &labels, &counted));
    const Surface surface(counted);
    const Buffer<float> points(context(), memory, 3 * hb_surface_points(counted));
    const Buffer<float> normals(context(), memory, 3 * hb_surface_points(counted));
    const Buffer<int32_t> triangles(context(), memory, 3 * hb_surface_triangles(counted));
    hb_mesh view{points.data(),
                 normals.data(),
                 triangles.data(),
                 HB_INT32,
                 memory,
                 hb_surface_points(counted),
                 hb_surface_triangles(counted)};
    std::vector<hb_part> parts(hb_surface_part_count(counted));
    ok(hb_surface_finish(counted, &options, &view, parts.data()));
    const std::vector<int32_t> corners = triangles.read();
    return trimmed({points.read(), normals.read(), {corners.begin(), corners.end()}, parts}, view);
  }
};

bool same(const Mesh &a, const Mesh &b) {
  return a.points == b.points && a.normals == b.normals && a.triangles == b.triangles;
}

} // namespace

HAUBERK_ON_EACH_PATH(Finish);

TEST_P(Finish, NormalsWeighTrianglesByArea) {
  Mesh mesh{{0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 2, 5, 5, 5},
            std::vector<float>(15, NAN),
            {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3}};
  const hb_mesh view = mesh.view();
  ok(hb_mesh_find_normals(context(), &view));
  const double sixth = -std::sqrt(1.0 / 6);
  EXPECT_LT(distance(mesh.normal(0), {2 * sixth, sixth, sixth}), 1e-6);
  EXPECT_LT(distance(mesh.normal(1), {1, 0, 0}), 1e-6);
  EXPECT_EQ(mesh.normal(4), (Vector{0, 0, 1}));
}

TEST_P(Finish, ABallOfVoxelsBecomesRound) {
  Image<uint8_t> image(28, 28, 28);
  const Vector centre{13.3, 13.6, 13.9};
  add_ball(image, centre, 12, 1);
  const Mesh rough = labels_of(image);
  EXPECT_TRUE(same(smoothed(rough, smoothing(0, true, true)), rough));
  const Mesh mesh = smoothed(rough);
  EXPECT_TRUE(is_sound(mesh));
  const auto errors = [&](const Mesh &of) { // squared, of the radius and of the normal
    std::array<double, 2> sums{};
    for (int64_t point = 0; point < of.point_count(); ++point) {
      const double radius = distance(of.point(point), centre);
      sums[0] += (radius - 12) * (radius - 12);
      sums[1] += 2 - 2 * dot(of.normal(point), minus(of.point(point), centre)) / radius;
    }
    return sums;
  };
  EXPECT_LT(errors(mesh)[0], errors(rough)[0] / 4);
  EXPECT_LT(errors(mesh)[1], errors(rough)[1] / 4);
}

TEST_P(Finish, NoPieceLosesATenthOfItsVolume) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const Mesh rough = labels_of(random_balls(seed));
    const double factor = std::array{0.2, 0.5, 1.0}[seed % 3];
    const bool joint = seed % 2 == 1;
    EXPECT_LT(least_share_kept(rough, smoothed(rough, smoothing(factor, joint, false))), 0.1);
    const Mesh mesh = smoothed(rough, smoothing(factor, joint, true));
    EXPECT_NEAR(least_share_kept(rough, mesh), 0.915, 0.015);
    for (const hb_part &part : mesh.parts) {
      EXPECT_TRUE(is_sound(mesh.part(part)));
    }
  }
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0U);
}

// Values just over the iso value give specks only a few float32 steps across.
TEST_P(Finish, GuardsCavitiesSpursAndTheSmallestSpecks) {
  Image<float> image(70, 22, 22);
  std::fill_n(image.grid.origin, 3, 3000.0);
  image.each([&](int64_t x, int64_t y, int64_t z) {
    const bool speck = x > 24 && x % 2 == 0 && y % 3 == 0 && z == 2;
    image.at(x, y, z) = x < 22 || (y == 10 && z == 10) ? 1
                        : speck                        ? 0.5F + 1e-4F * float(x - 26)
                                                       : 0;
  });
  image.at(9, 9, 9) = 0;
  const Mesh rough = surface_of(context(), image.view(), hb_surface_defaults());
  const Mesh mesh = smoothed(rough, smoothing(0.7, false, true));
  EXPECT_GE(least_share_kept(rough, mesh), 0.9);
  EXPECT_TRUE(is_sound(mesh));
}

TEST_P(Finish, JointKeepsLabelsInContact) {
  const Mesh rough = labels_of(random_balls(7));
  const auto parted = [&](const Mesh &mesh) {
    std::map<Vector, Vector> places;
    int count = 0;
    for (int64_t point = 0; point < mesh.point_count(); ++point) {
      count +=
          places.emplace(rough.point(point), mesh.point(point)).first->second != mesh.point(point);
    }
    return count;
  };
  EXPECT_GT(parted(smoothed(rough)), 300);
  for (const bool keep_volume : {false, true}) {
    const Mesh mesh = smoothed(rough, smoothing(0.5, true, keep_volume));
    EXPECT_EQ(parted(mesh), 0);
    double moved = 0;
    for (int64_t point = 0; point < mesh.point_count(); ++point) {
      moved += distance(mesh.point(point), rough.point(point));
    }
    EXPECT_GT(moved / double(mesh.point_count()), 0.1);
  }
}

TEST_P(Finish, OpenMeshesKeepTheirBorder) {
  Image<uint8_t> image(24, 24, 24); // a staircase, and above it a thin vessel
  image.each([&](int64_t x, int64_t y, int64_t z) {
    image.at(x, y, z) = 3 * z < x + 5 ? 1 : y / 2 == 5 && z / 2 == 9 ? 2 : 0;
  });
  const Mesh rough = labels_of(image, true);
  for (const bool keep_volume : {false, true}) {
    const Mesh mesh = smoothed(rough, smoothing(1, false, keep_volume));
    for (int64_t point = 0; point < mesh.point_count(); ++point) {
      const Vector from = rough.point(point);
      const Vector to = mesh.point(point);
      if (from[0] == 0 || from[0] == 23 || from[1] == 0 || from[1] == 23) {
        ASSERT_EQ(to, from);
      } else if (from[2] < 15 && distance(from, {12, 12, 5}) < 6) {
        ASSERT_NEAR(to[2], (to[0] + 4.5) / 3, 0.1);
      } else if (from[2] > 15 && from[0] == 12) {
        ASSERT_EQ(distance(to, {to[0], 10.5, 18.5}) > 0.9, keep_volume);
      }
    }
  }
}

TEST_P(Finish, TakesAnyValidMesh) {
  const int64_t spokes = 600; // two cones on one rim, a fin on one edge, and an unused point
  Mesh rough{{0, 0, 30, 0, 0, -30}, {}, {}};
  for (int64_t i = 0; i < spokes; ++i) {
    const double turn = 2 * M_PI * double(i) / spokes;
    rough.points.insert(rough.points.end(),
                        {float(50 * std::cos(turn)), float(50 * std::sin(turn)), 0});
    const int64_t next = 2 + (i + 1) % spokes;
    rough.triangles.insert(rough.triangles.end(), {0, 2 + i, next, 1, next, 2 + i});
  }
  rough.points.insert(rough.points.end(), {60, 0, 0, 7, 8, 9});
  rough.triangles.insert(rough.triangles.end(), {2, 3, spokes + 2, 9, 9, 10});
  for (const bool joint : {false, true}) {
    const Mesh mesh = smoothed(rough, smoothing(0.5, joint, true));
    EXPECT_NEAR(mesh.signed_volume() / rough.signed_volume(), 0.945, 0.045);
    EXPECT_EQ(mesh.point(spokes + 2), rough.point(spokes + 2));
    EXPECT_EQ(mesh.point(spokes + 3), rough.point(spokes + 3));
  }
  EXPECT_EQ(largest(rough).point_count(), spokes + 3);
  for (const Mesh &bare : {Mesh{}, Mesh{{1, 2, 3}, {}, {}}}) {
    EXPECT_EQ(smoothed(bare, smoothing(1, true, true)).points, bare.points);
    EXPECT_EQ(largest(bare).point_count(), 0);
  }
}

TEST_P(Finish, KeepsEachPartsLargestPiece) {
  Image<uint8_t> image(40, 16, 16);
  Image<uint8_t> wanted = image;
  for (Image<uint8_t> *both : {&image, &wanted}) {
    add_ball(*both, {30, 8, 8}, 4.5, 1);
    both->at(22, 1, 1) = 5;
  }
  image.each([&](int64_t x, int64_t y, int64_t z) { // more triangles, but less volume
    image.at(x, y, z) += x < 20 && z == 3 && y % 2 + x % 2 < 2 ? 1 : 0;
  });
  image.at(30, 8, 8) = 0;
  image.at(24, 1, 1) = 5;
  const Mesh mesh = largest(labels_of(image));
  const Mesh expected = labels_of(wanted);
  EXPECT_TRUE(same(mesh, expected));
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_TRUE(same(mesh.part(mesh.parts.at(i)), expected.part(expected.parts.at(i))));
  }
  Mesh whole = labels_of(image);
  whole.parts.clear();
  EXPECT_TRUE(same(largest(whole), expected.part(expected.parts[0])));
}

TEST_P(Finish, ASurfaceTakesTheStepsInTurn) {
  const Image<uint8_t> image = random_balls(3);
  for (int choice = 0; choice < 16; ++choice) {
    hb_finish_options options = hb_finish_defaults();
    options.largest = choice % 2 == 1;
    options.smooth = choice % 4 >= 2 ? 0.4 : 0;
    options.joint = choice % 8 >= 4;
    options.decimate = choice >= 8 ? 0.5 : 0;
    Mesh expected = smoothed(options.largest ? largest(labels_of(image)) : labels_of(image),
                             smoothing(options.smooth, options.joint, true));
    hb_mesh view = expected.view();
    const hb_decimate_options decimation{sizeof decimation, options.decimate, 0, options.joint};
    ok(hb_mesh_decimate_with(context(), &view, expected.parts.data(), 3, &decimation));
    expected = trimmed(expected, view);
    const Mesh mesh = finished(image, options, options.joint ? memory() : HB_MEMORY_HOST);
    EXPECT_TRUE(same(mesh, expected)) << choice;
    EXPECT_TRUE(same(mesh.part(mesh.parts.back()), expected.part(expected.parts.back())));
  }
  const hb_finish_options all{sizeof all, true, 0.5, true, true, 0.5, 0};
  EXPECT_EQ(finished(Image<uint8_t>(3, 3, 3), all, memory()).point_count(), 0);
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0U);
}

TEST_P(Finish, EveryDeviceGivesTheSameMesh) {
  Image<uint8_t> image(64, 48, 40); // enough points for several threads
  std::mt19937 random(2);
  add_ball(image, {30, 24, 20}, 19, 1);
  for (uint8_t &voxel : image.voxels) {
    voxel = random() % 8 == 0 ? random() % 4 : voxel;
  }
  const Mesh rough = labels_of(image);
  const Context plain = make_context(HB_DEVICE_CPU, 1, true);
  for (const auto &options :
       {smoothing(0.3, false, true), smoothing(0.3, true, true), smoothing(0.9, false, false)}) {
    Mesh expected = rough;
    const hb_mesh view = expected.view();
    check(plain.get(), hb_mesh_smooth(plain.get(), &view, &options));
    EXPECT_TRUE(same(smoothed(rough, options), expected));
    EXPECT_TRUE(!options.keep_volume || least_share_kept(rough, expected) >= 0.9);
  }
}

TEST_P(Finish, RefusesBadInputAndChangesNothing) {
  const Image<uint8_t> image = random_balls(1);
  Mesh mesh = labels_of(image);
  const Mesh before = mesh;
  hb_mesh view = mesh.view();
  for (const double factor : {-0.1, 1.1, double(NAN)}) {
    const hb_smooth_options options = smoothing(factor, false, true);
    EXPECT_TRUE(fails(hb_mesh_smooth(context(), &view, &options), HB_ERROR_ARGUMENT, "0 to 1"));
  }
  for (const int64_t stray : {int64_t{-1}, mesh.point_count(), int64_t{1} << 32}) {
    mesh.triangles[22] = stray;
    for (const hb_status status :
         {hb_mesh_smooth(context(), &view, nullptr), hb_mesh_find_normals(context(), &view),
          hb_mesh_keep_largest(context(), &view, nullptr, 0)}) {
      EXPECT_TRUE(fails(status, HB_ERROR_DATA, "triangle 7 names"));
    }
  }
  mesh.triangles[22] = mesh.point_count() - 1;
  EXPECT_TRUE(fails(hb_mesh_keep_largest(context(), &view, mesh.parts.data(), 3), HB_ERROR_DATA,
                    "not in its part"));
  mesh.triangles[22] = before.triangles[22];
  mesh.points[4] = NAN;
  EXPECT_TRUE(fails(hb_mesh_smooth(context(), &view, nullptr), HB_ERROR_DATA, "not finite"));
  mesh.points[4] = before.points[4];
  hb_context_set_progress(context(), [](void *, double done) { return done < 0.8; }, nullptr);
  EXPECT_EQ(hb_mesh_smooth(context(), &view, nullptr), HB_ERROR_CANCELLED);
  hb_context_set_progress(context(), nullptr, nullptr);
  EXPECT_TRUE(same(mesh, before));

  const hb_volume volume = image.view();
  hb_surface_options slab = hb_surface_defaults();
  slab.slice_count = 5;
  hb_surface *counted = nullptr;
  ok(hb_surface_count(context(), &volume, &slab, &counted));
  const Surface surface(counted);
  hb_finish_options options = hb_finish_defaults();
  options.largest = true;
  EXPECT_TRUE(
      fails(hb_surface_finish(counted, &options, &view, nullptr), HB_ERROR_ARGUMENT, "slab"));
  options.decimate = -1;
  EXPECT_TRUE(
      fails(hb_surface_finish(counted, &options, &view, nullptr), HB_ERROR_ARGUMENT, "reduction"));
}
