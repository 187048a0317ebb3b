// That no step makes a mesh cross itself, what joint labels and vessels keep, and budgets.
#include "Support/fixture.h"
#include "Support/mesh_crossings.h"

#include <set>

using namespace support;

namespace {

// White noise, averaged `passes` times with its neighbours along each axis, and scaled to about 1.
Image<float> sponge(int64_t size, int passes, unsigned seed) {
  std::mt19937 random(seed);
  Image<float> image(size, size, size);
  std::vector<float> &values = image.voxels;
  for (float &value : values) {
    value = float(random() % 2001) / 1000 - 1;
  }
  for (int pass = 0; pass < 3 * passes; ++pass) {
    const size_t stride = std::array<int64_t, 3>{1, size, size * size}[pass % 3];
    for (size_t at = 0; at + stride < values.size(); ++at) {
      values[at] = (values[at] + values[at + stride]) / 2;
    }
  }
  const float scale = 1 / *std::max_element(values.begin(), values.end() - passes * size * size);
  for (float &value : values) {
    value *= scale;
  }
  return image;
}

// Plain, with thick slices, or oblique and far from the origin as well.
void place(hb_grid &grid, unsigned kind) {
  if (kind % 3 > 0) {
    grid.spacing[0] = grid.spacing[1] = 0.7;
    grid.spacing[2] = 3.3;
  }
  if (kind % 3 > 1) {
    const double turned[9] = {0.36, 0.48, -0.8, -0.8, 0.6, 0, 0.48, 0.64, 0.6};
    std::copy_n(turned, 9, grid.direction);
    std::fill_n(grid.origin, 3, -2900.3);
  }
}

Image<uint8_t> banded(const Image<float> &field, double band) {
  Image<uint8_t> labels(field.grid);
  std::transform(field.voxels.begin(), field.voxels.end(), labels.voxels.begin(),
                 [&](float value) { return int(std::abs(value + 2) / band) % 4; });
  return labels;
}

hb_finish_options steps(double smooth, double decimate, bool joint = false, int64_t triangles = 0) {
  return {sizeof(hb_finish_options), false, smooth, joint, true, decimate, triangles};
}

double length(const Vector &vector) { return std::sqrt(dot(vector, vector)); }

// The area of the triangles that two parts both have.
double wall_area(const Mesh &mesh) {
  std::set<Corners> seen;
  double area = 0;
  for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    Corners corners{mesh.corner(triangle, 0), mesh.corner(triangle, 1), mesh.corner(triangle, 2)};
    std::sort(corners.begin(), corners.end());
    area += seen.insert(corners).second ? 0 : length(mesh.facing(triangle)) / 2;
  }
  return area;
}

// The radius of a disc with the area that a plane cuts from the mesh.
double girth(const Mesh &mesh, const Vector &way, double height) {
  double area = 0;
  for (int64_t triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    std::array<Vector, 2> cut{};
    for (int corner = 0; corner < 3; ++corner) {
      const Vector a = mesh.corner(triangle, corner), b = mesh.corner(triangle, (corner + 1) % 3);
      const double from = dot(a, way) - height, to = dot(b, way) - height;
      for (int axis = 0; (from < 0) != (to < 0) && axis < 3; ++axis) {
        cut[from < 0 ? 1 : 0][axis] = a[axis] + (b[axis] - a[axis]) * from / (from - to);
      }
    }
    area += dot(cross(cut[0], cut[1]), way) / 2;
  }
  return std::sqrt(area / M_PI);
}

class Crossings : public OnEachPath {
protected:
  // Bytes are labels, and floats are cut at 0.
  template <typename T>
  static hb_status finish(hb_context *on, const Image<T> &image, const hb_finish_options &options,
                          Mesh &mesh) {
    hb_surface_options kind = hb_surface_defaults();
    kind.by_label = sizeof(T) == 1;
    kind.iso = 0;
    const hb_volume volume = image.view();
    mesh = surface_of(on, volume, kind);
    hb_surface *counted = nullptr;
    check(on, hb_surface_count(on, &volume, &kind, &counted));
    const Surface surface(counted);
    hb_mesh view = mesh.view();
    const hb_status status = hb_surface_finish(counted, &options, &view, mesh.parts.data());
    mesh.points.resize(3 * view.point_count);
    mesh.normals.resize(3 * view.point_count);
    mesh.triangles.resize(3 * view.triangle_count);
    return status;
  }

  template <typename T>
  Mesh finished(const Image<T> &image, const hb_finish_options &options = steps(0, 0)) const {
    Mesh mesh;
    ok(finish(context(), image, options, mesh));
    return mesh;
  }

  // The other paths are held to the plain one's bits, which is quicker than judging them.
  template <typename T> void expect_apart(const Image<T> &image, const hb_finish_options &options) {
    SCOPED_TRACE(testing::Message() << options.smooth << " " << options.decimate);
    const Mesh mesh = finished(image, options);
    if (GetParam() == Path::portable) {
      EXPECT_EQ(options.joint ? crossing_pairs(mesh) : crossing_pairs_within_parts(mesh), 0);
      for (const hb_part &part : mesh.parts) {
        EXPECT_TRUE(is_closed_manifold(mesh.part(part)));
        EXPECT_TRUE(is_not_degenerate(mesh.part(part)));
      }
    } else {
      Mesh plain;
      ok(finish(make_context(HB_DEVICE_CPU, 1, true).get(), image, options, plain));
      EXPECT_TRUE(mesh.points == plain.points && mesh.triangles == plain.triangles);
    }
  }
};

// A ball of radius 11, with a rod from its centre.
Image<uint8_t> ball_and_rod(const Vector &centre, const Vector &way, double radius) {
  Image<uint8_t> image(48, 48, 48);
  image.each([&](int64_t x, int64_t y, int64_t z) {
    const Vector from = minus({double(x), double(y), double(z)}, centre);
    image.at(x, y, z) = length(from) < 11 || (length(cross(from, way)) < radius &&
                                              dot(from, way) > 0 && dot(from, way) < 34);
  });
  return image;
}

} // namespace

HAUBERK_ON_EACH_PATH(Crossings);

TEST(CrossingJudge, TellsTouchingFromMissingByOneStep) {
  const auto pairs = [](std::vector<float> other) {
    other.insert(other.end(), {0, 0, 1, 4, 0, 1, 0, 4, 1});
    return crossing_pairs({other, {}, {0, 1, 2, 3, 4, 5}});
  };
  const float above = std::nextafter(1.0F, 2.0F);
  EXPECT_EQ(pairs({1, 1, 0, 1, 1, 2, 9, 9, 2}), 1);
  EXPECT_EQ(pairs({1, 1, 1, 1, 1, 2, 9, 9, 2}), 1);
  EXPECT_EQ(pairs({1, 1, above, 1, 1, 2, 9, 9, 2}), 0);
  EXPECT_EQ(pairs({1, 1, 1, 2, 1, 1, 1, 2, 1}), 1); // in one plane
  EXPECT_EQ(pairs({1, 3, 1, 5, 5, 1, 1, 5, 1}), 1);
  EXPECT_EQ(pairs({above, 3, 1, 5, 5, 1, 1, 5, 1}), 0);
  EXPECT_EQ(pairs({0, 0, 1, 1, 1, 0, 1, 1, 2}), 1); // with a corner shared
  EXPECT_EQ(pairs({0, 0, 1, -1, 1, 0, -1, 1, 2}), 0);
  EXPECT_EQ(pairs({0, 0, 1, 4, 0, 1, 1, 1, 1.01F}), 1); // with a side shared
  EXPECT_EQ(pairs({0, 0, 1, 4, 0, 1, 1, -1, 1}), 0);
}

// A third of the values tie with the iso value, or all but do.
TEST_P(Crossings, MarchingCubesMakesNone) {
  std::mt19937 random(1);
  for (unsigned trial = 0; trial < 6; ++trial) {
    Image<float> image(14, 14, 14);
    place(image.grid, trial);
    for (float &value : image.voxels) {
      value = std::array{0.0F, -1e-9F, 1.0F, -1.0F, 0.1F, -9.0F}[random() % (trial < 3 ? 6 : 4)];
    }
    EXPECT_EQ(crossing_pairs(finished(image), 0), 0) << trial;
  }
}

TEST(CaseTable, NoTwoLabelsCrossInAnyCell) {
  Image<uint8_t> image(3 * 6561, 2, 2);
  for (int cell = 0; cell < 6561; ++cell) {
    for (int corner = 0, digits = cell; corner < 8; ++corner, digits /= 3) {
      image.at(3 * cell + corner % 2, corner / 2 % 2, corner / 4) = digits % 3;
    }
  }
  hb_surface_options options = hb_surface_defaults();
  options.by_label = true;
  EXPECT_EQ(crossing_pairs(surface_of(make_context(HB_DEVICE_CPU).get(), image.view(), options)),
            0);
}

TEST_P(Crossings, SpongesStayApart) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    Image<float> field = sponge(15, 1 + int(seed) % 2, seed);
    place(field.grid, seed);
    for (const auto &options : {steps(0.5, 0), steps(1, 0), steps(0, 0.8), steps(0.5, 0.95)}) {
      expect_apart(field, options);
      expect_apart(banded(field, 0.5), options);
    }
  }
}

TEST_P(Crossings, JointLabelsStayApart) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    Image<float> field = sponge(12, 2 + int(seed), seed);
    place(field.grid, seed);
    for (const auto &options : {steps(0.5, 0, true), steps(0, 0.7, true), steps(0.8, 0.9, true)}) {
      expect_apart(banded(field, 0.25), options);
    }
  }
}

// The walls are smooth and far larger than a cell, where the search leans on its proofs.
TEST_P(Crossings, ThinWallsStayApart) {
  Image<float> image(44, 44, 44);
  image.each([&](int64_t x, int64_t y, int64_t z) {
    const double radius = length(minus({double(x), double(y), double(z)}, {21.2, 21.6, 21.4}));
    image.at(x, y, z) = float(0.3 + 0.01 * double(x) - std::abs(radius - 19));
  });
  for (const auto &options : {steps(1, 0), steps(0, 0.9), steps(0.5, 0.98)}) {
    expect_apart(image, options);
  }
}

TEST_P(Crossings, AMeshThatCrossesGetsNoWorse) {
  const Mesh ball = finished(ball_and_rod({14, 14, 14}, {0, 0, 1}, 0));
  Mesh both = ball;
  both.normals.clear();
  for (size_t at = 0; at < ball.points.size(); ++at) {
    both.points.push_back(ball.points[at] + std::array{3.3F, 0.21F, 0.13F}[at % 3]);
  }
  for (const int64_t corner : ball.triangles) {
    both.triangles.push_back(corner + ball.point_count());
  }
  const int64_t before = crossing_pairs(both);
  ASSERT_GT(before, 100);
  hb_mesh view = both.view();
  ok(hb_mesh_smooth(context(), &view, nullptr));
  EXPECT_LE(crossing_pairs(both), before);
  ok(hb_mesh_decimate(context(), &view, nullptr, 0, 0.6));
  both.triangles.resize(3 * view.triangle_count);
  EXPECT_LE(crossing_pairs(both), before);
  EXPECT_LT(both.triangle_count(), 0.81 * double(ball.triangle_count()));
}

TEST_P(Crossings, JointLabelsKeepTheirWallsAndVolumes) {
  Image<uint8_t> image = ball_and_rod({14, 14, 14}, {0, 0, 1}, 0);
  image.each([&](int64_t x, int64_t y, int64_t z) {
    image.at(x, y, z) *= 5 * z + 2 * y > 98 ? 1 : 3 * x + y > 56 ? 2 : 3;
  });
  const Mesh whole = finished(image, steps(0.5, 0, true));
  const int64_t fifth = whole.triangle_count() / 5;
  for (const auto &options : {steps(0.5, 0.8, true), steps(0.5, 0, true, fifth)}) {
    const Mesh mesh = finished(image, options);
    EXPECT_NEAR(double(mesh.triangle_count()), double(fifth), 4);
    EXPECT_NEAR(wall_area(mesh) / wall_area(whole), 1, 0.05);
    EXPECT_EQ(crossing_pairs(mesh), 0);
    for (size_t i = 0; i < 3; ++i) {
      const Mesh label = mesh.part(mesh.parts[i]);
      EXPECT_TRUE(is_sound(label));
      EXPECT_NEAR(label.signed_volume() / whole.part(whole.parts[i]).signed_volume(), 1, 1e-3);
    }
  }
}

TEST_P(Crossings, AVesselKeepsItsRadiusAndItsOrganGetsSmooth) {
  for (const Vector &way : {Vector{0, 0, 1}, Vector{0.6, 0.48, 0.64}}) {
    for (const double radius : {0.95, 1.2, 1.5, 2.1}) {
      SCOPED_TRACE(testing::Message() << way[0] << " " << radius);
      const Vector centre{13, 13, 13};
      const Image<uint8_t> image = ball_and_rod(centre, way, radius);
      const auto mean_girth = [&](const Mesh &mesh, double from) {
        double sum = 0;
        for (int cut = 0; cut < 8; ++cut) {
          sum += girth(mesh, way, dot(centre, way) + from + 0.53 * cut);
        }
        return sum;
      };
      const Mesh rough = finished(image);
      const Mesh smooth = finished(image, steps(0.5, 0));
      const Mesh small = finished(image, steps(0.5, 0.8));
      for (const double from : {14.1, 20.1, 26.1}) {
        EXPECT_NEAR(mean_girth(smooth, from) / mean_girth(rough, from), 1, 0.1);
        EXPECT_NEAR(mean_girth(small, from) / mean_girth(rough, from), 1, 0.1);
      }
      hb_finish_options slicer = steps(0.5, 0);
      slicer.keep_volume = false;
      const Mesh unguarded = finished(image, slicer);
      for (int64_t point = 0; point < rough.point_count(); ++point) {
        if (dot(minus(rough.point(point), centre), way) < 6) {
          ASSERT_LT(length(minus(smooth.point(point), unguarded.point(point))), 0.03);
        }
      }
    }
  }
}

TEST_P(Crossings, ABudgetIsMetAndSmallPartsKeepTheirShape) {
  Image<uint8_t> image = ball_and_rod({14, 14, 14}, {0, 0, 1}, 2.5);
  image.each([&](int64_t x, int64_t y, int64_t z) {
    image.at(x, y, z) +=
        length(minus({double(x), double(y), double(z)}, {40, 40, 9})) < 2.5 ? 2 : 0;
  });
  image.at(40, 40, 40) = 3;
  const Mesh whole = finished(image);
  for (const int64_t budget : {whole.triangle_count(), int64_t{3001}, int64_t{400}, int64_t{60}}) {
    const Mesh mesh = finished(image, steps(0, 0, false, budget));
    EXPECT_EQ(mesh.triangle_count(), budget / 2 * 2);
    EXPECT_EQ(crossing_pairs(mesh), 0);
    for (size_t i = 0; i < 3; ++i) {
      EXPECT_TRUE(is_sound(mesh.part(mesh.parts[i])));
      EXPECT_EQ(mesh.parts[i].label, whole.parts[i].label);
      EXPECT_GE(mesh.parts[i].triangle_count * whole.triangle_count(),
                i > 0 ? budget * whole.parts[i].triangle_count : 0);
      EXPECT_NEAR(mesh.part(mesh.parts[i]).signed_volume() /
                      whole.part(whole.parts[i]).signed_volume(),
                  1, 1e-3);
    }
  }
  EXPECT_EQ(finished(image, steps(0, 0.5, false, 500)).triangle_count(), 500);
  EXPECT_LT(finished(image, steps(0, 0.9, false, 3000)).triangle_count(), 700);
  EXPECT_TRUE(warnings.empty());
  Mesh mesh;
  EXPECT_TRUE(fails(finish(context(), image, steps(0, 0, false, 11), mesh), HB_ERROR_DATA,
                    "its pieces (3)"));
  EXPECT_TRUE(
      fails(finish(context(), image, steps(0, 0, false, -1), mesh), HB_ERROR_ARGUMENT, "budget"));
}

TEST_P(Crossings, ABudgetDropsSpecksButNothingThatMatters) {
  Image<uint8_t> specks(48, 48, 48);
  Image<uint8_t> image = ball_and_rod({14, 14, 14}, {0, 0, 1}, 0);
  for (int speck = 0; speck < 400; ++speck) {
    image.at(speck % 20 * 2, speck / 20 * 2, 40) = specks.at(speck % 20 * 2, speck / 20 * 2, 40) =
        1;
  }
  const Mesh mesh = finished(image, steps(0, 0, false, 1000));
  EXPECT_TRUE(warned("smallest of 401 pieces"));
  EXPECT_EQ(mesh.triangle_count(), 1000);
  EXPECT_TRUE(is_sound(mesh));
  EXPECT_NEAR(mesh.signed_volume() / finished(image).signed_volume(), 0.99, 0.01);
  Mesh refused;
  EXPECT_TRUE(fails(finish(context(), specks, steps(0, 0, false, 1000), refused), HB_ERROR_DATA,
                    "needs about 15"));
  EXPECT_EQ(refused.triangle_count(), 3200);
}
