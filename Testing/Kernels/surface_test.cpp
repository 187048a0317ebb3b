// Marching cubes, against known small meshes and a list of cut edges made by brute force.
#include "Support/fixture.h"
#include "Support/mesh_checks.h"

#include <cfloat>
#include <limits>
#include <map>

using namespace support;

namespace {

using Index = std::array<int64_t, 3>;
using Edge = std::pair<Index, int>; // its lower end, and its axis

hb_surface_options at_iso(double iso, bool open = false) {
  hb_surface_options options = hb_surface_defaults();
  options.iso = iso;
  options.open = open;
  return options;
}

template <typename T = uint8_t> Image<T> one() {
  Image<T> image(3, 3, 3);
  image.at(1, 1, 1) = 1;
  return image;
}

template <typename T> Image<T> drawn_from(const std::vector<T> &values, Index size, unsigned seed) {
  std::mt19937 random(seed);
  Image<T> image(size[0], size[1], size[2]);
  for (T &voxel : image.voxels) {
    voxel = values[random() % values.size()];
  }
  return image;
}

Image<int16_t> noise(Index size, unsigned seed) {
  return drawn_from<int16_t>({-900, -40, -3, 0, 1, 2, 17, 3000}, size, seed);
}

// Oblique, sheared, anisotropic and away from the origin.
void skew(hb_grid &grid, bool left_handed) {
  const double flip = left_handed ? -1 : 1;
  grid = {{grid.size[0], grid.size[1], grid.size[2]},
          {-31.5, 12, 40},
          {0.4, 1.1, 3},
          {0.6 * flip, -0.8, 0.28, 0.8 * flip, 0.6, 0, 0, 0, 0.96}};
}

Vector to_point(const hb_grid &grid, Vector index) {
  Vector point{};
  for (int row = 0; row < 3; ++row) {
    point[row] = grid.origin[row];
    for (int axis = 0; axis < 3; ++axis) {
      point[row] += grid.direction[3 * row + axis] * grid.spacing[axis] * index[axis];
    }
  }
  return point;
}

struct Cut {
  double share;       // of the way along the edge
  bool starts_inside; // at the lower end
};

// Every edge whose ends are on different sides. `levels` holds values less the iso value.
std::map<Edge, Cut> cut_edges(const Image<long double> &levels, bool open) {
  const int64_t *size = levels.grid.size;
  const auto within = [&](const Index &at) {
    return *std::min_element(at.begin(), at.end()) >= 0 && at[0] < size[0] && at[1] < size[1] &&
           at[2] < size[2];
  };
  const auto level = [&](const Index &at) {
    return within(at) ? levels.at(at[0], at[1], at[2]) : NAN;
  };
  std::map<Edge, Cut> cuts;
  Image<char>(size[0] + 1, size[1] + 1, size[2] + 1).each([&](int64_t x, int64_t y, int64_t z) {
    for (int axis = 0; axis < 3; ++axis) {
      const Index lower{x - 1, y - 1, z - 1};
      Index upper = lower;
      ++upper[axis];
      const long double from = level(lower);
      const long double to = level(upper);
      if ((from >= 0) != (to >= 0) && (!open || (within(lower) && within(upper)))) {
        const auto share = static_cast<double>(std::isfinite(from - to) ? from / (from - to) : 0.5);
        cuts[{lower, axis}] = {std::clamp(share, 0.001, 0.999), from >= 0};
      }
    }
  });
  return cuts;
}

// Whether each cut edge has one point, in its place and with a normal that leans to its outside
// end, and each triangle keeps to one cell.
testing::AssertionResult lies_on_cut_edges(const Mesh &mesh, const Image<long double> &levels,
                                           bool open) {
  const hb_grid &grid = levels.grid;
  std::map<Edge, Cut> cuts = cut_edges(levels, open);
  std::vector<Vector> indices(mesh.point_count());
  for (int64_t point = 0; point < mesh.point_count(); ++point) {
    Vector &index = indices[point];
    hb_grid_to_index(&grid, mesh.point(point).data(), index.data());
    Vector off_lattice{};
    for (int axis = 0; axis < 3; ++axis) {
      off_lattice[axis] = std::abs(index[axis] - std::round(index[axis]));
    }
    const auto axis = static_cast<int>(std::max_element(off_lattice.begin(), off_lattice.end()) -
                                       &off_lattice[0]);
    Vector lower{std::round(index[0]), std::round(index[1]), std::round(index[2])};
    lower[axis] = std::floor(index[axis]);
    const auto cut =
        cuts.find({{std::llround(lower[0]), std::llround(lower[1]), std::llround(lower[2])}, axis});
    if (cut == cuts.end()) {
      return testing::AssertionFailure() << "point " << point << " has no cut edge of its own";
    }
    const double share = cut->second.share;
    const double clear = grid.direction[1] != 0 ? 0.02 : 0; // oblique grids keep a wider margin
    lower[axis] +=
        std::clamp(index[axis] - lower[axis], std::min(share, 1 - clear), std::max(share, clear));
    const Vector expected = to_point(grid, lower);
    const Vector error = minus(mesh.point(point), expected);
    lower[axis] += cut->second.starts_inside ? 1 : -1;
    const double lean = dot(mesh.normal(point), minus(to_point(grid, lower), expected));
    if (!(dot(error, error) < 1e-8 && lean > 0)) {
      return testing::AssertionFailure() << "point " << point << " is off by "
                                         << std::sqrt(dot(error, error)) << ", leaning " << lean;
    }
    cuts.erase(cut);
  }
  for (size_t at = 0; at < mesh.triangles.size(); ++at) {
    const Vector side = minus(indices.at(mesh.triangles[at]),
                              indices.at(mesh.triangles[at - at % 3 + (at + 1) % 3]));
    if (std::max({std::abs(side[0]), std::abs(side[1]), std::abs(side[2])}) > 1.001) {
      return testing::AssertionFailure() << "triangle " << at / 3 << " leaves its cell";
    }
  }
  return cuts.empty() ? testing::AssertionSuccess()
                      : testing::AssertionFailure() << cuts.size() << " cut edges have no point";
}

template <typename T> Image<long double> levels_of(const Image<T> &image, double iso) {
  Image<long double> levels(image.grid);
  std::transform(image.voxels.begin(), image.voxels.end(), levels.voxels.begin(),
                 [&](T value) { return static_cast<long double>(value) - iso; });
  return levels;
}

bool same(const Mesh &a, const Mesh &b) {
  return a.points == b.points && a.normals == b.normals && a.triangles == b.triangles;
}

class Surfaces : public OnEachPath {
protected:
  template <typename T> Mesh mesh_of(const Image<T> &image, double iso = 0.5, bool open = false) {
    return surface_of(context(), image.view(), at_iso(iso, open));
  }

  Surface counted(const hb_volume &volume, const hb_surface_options &options) {
    hb_surface *surface = nullptr;
    ok(hb_surface_count(context(), &volume, &options, &surface));
    return Surface(surface);
  }

  template <typename T> void expect_promises(const Image<T> &image, double iso) {
    const Mesh mesh = mesh_of(image, iso);
    EXPECT_TRUE(is_sound(mesh)) << "iso " << iso;
    EXPECT_TRUE(lies_on_cut_edges(mesh, levels_of(image, iso), false)) << "iso " << iso;
  }

  template <typename T> void expect_whole_range() {
    const T least = std::numeric_limits<T>::lowest();
    const T most = std::numeric_limits<T>::max();
    SCOPED_TRACE(pixel_of<T>());
    const auto image = drawn_from<T>({least, 0, 1, 2, 100, most}, {67, 3, 2}, 1);
    // With no negative value, this is a label image, which 0 would not mesh.
    for (const double iso :
         {-DBL_MAX, -0.5, least < 0 ? 0 : 0.5, 0.25, 2.0, 127.5, 255.0, 255.5, 4e9, 1e30}) {
      expect_promises(image, iso);
    }
    expect_promises(image, static_cast<double>(most));

    // Resident, and at every offset from a 16-byte boundary.
    const Mesh expected = mesh_of(image);
    for (size_t offset = 1; offset < 16 / sizeof(T); ++offset) {
      std::vector<T> shifted(offset, most);
      shifted.insert(shifted.end(), image.voxels.begin(), image.voxels.end());
      const Buffer<T> buffer(context(), memory(), shifted);
      const hb_volume volume{buffer.data() + offset, memory(), pixel_of<T>(), image.grid};
      EXPECT_TRUE(same(surface_of(context(), volume, at_iso(0.5)), expected)) << offset;
    }
  }

  // Expects the octahedron with its points half a unit from `centre`.
  static void expect_octahedron(const Mesh &mesh, const Vector &centre) {
    ASSERT_EQ(mesh.point_count(), 6);
    EXPECT_EQ(mesh.triangle_count(), 8);
    EXPECT_TRUE(is_sound(mesh));
    EXPECT_DOUBLE_EQ(mesh.signed_volume(), 1.0 / 6);
    for (int64_t point = 0; point < 6; ++point) {
      const Vector arm = minus(mesh.point(point), centre);
      EXPECT_EQ(dot(arm, arm), 0.25);
      EXPECT_EQ(dot(arm, mesh.normal(point)), 0.5);
    }
  }
};

} // namespace

HAUBERK_ON_EACH_PATH(Surfaces);

TEST_P(Surfaces, OneVoxelIsAnOctahedronInPhysicalSpace) {
  auto image = one();
  expect_octahedron(mesh_of(image), {1, 1, 1});
  EXPECT_EQ(hb_context_last_device(context()), device());
  image.grid = {{3, 3, 3}, {10, 20, 30}, {1, 1, 1}, {1, 0, 0, 0, 1, 0, 0, 0, 1}};
  expect_octahedron(mesh_of(image), {11, 21, 31});
  image.grid = {{3, 3, 3}, {0, 0, 0}, {1, 1, 1}, {0, -1, 0, 1, 0, 0, 0, 0, 1}};
  expect_octahedron(mesh_of(image), {-1, 1, 1});
  image.grid = {{3, 3, 3}, {0, 0, 0}, {1, 1, 1}, {-1, 0, 0, 0, 1, 0, 0, 0, 1}};
  expect_octahedron(mesh_of(image), {-1, 1, 1});
  expect_octahedron(mesh_of(Image<uint8_t>(1, 1, 1, 1)), {0, 0, 0});
}

TEST_P(Surfaces, CapsLieHalfAVoxelOut) {
  const Mesh block = mesh_of(Image<uint8_t>(2, 2, 2, 1));
  EXPECT_EQ(block.point_count(), 24);
  EXPECT_EQ(block.triangle_count(), 44);
  EXPECT_TRUE(is_sound(block));
  EXPECT_DOUBLE_EQ(block.signed_volume(), 17.0 / 3);
  EXPECT_EQ(*std::min_element(block.points.begin(), block.points.end()), -0.5);
  EXPECT_EQ(*std::max_element(block.points.begin(), block.points.end()), 1.5);
}

TEST_P(Surfaces, ASingleSliceIsASlabOrNothingWhenOpen) {
  const auto slice = noise({9, 8, 1}, 1);
  expect_promises(slice, 0.5);
  EXPECT_EQ(mesh_of(slice, 0.5, true).point_count(), 0);
}

TEST_P(Surfaces, TiesKeepAMarginFromTheVoxel) {
  auto distant = one();
  distant.at(1, 1, 1) = 2; // at 1, a mask would be meshed between its values
  expect_promises(distant, 2);
  distant.grid.origin[0] = 70000; // where a float's step is 1/128
  const Mesh mesh = mesh_of(distant, 2);
  EXPECT_TRUE(is_sound(mesh));
  for (int64_t point = 0; point < mesh.point_count(); ++point) {
    const Vector arm = minus(mesh.point(point), {70001, 1, 1});
    EXPECT_EQ(std::sqrt(dot(arm, arm)), 4.0 / 128);
  }
  EXPECT_TRUE(warnings.empty());
  distant.grid.origin[0] = 1e8;
  EXPECT_EQ(mesh_of(distant, 2).triangle_count(), 8);
  EXPECT_TRUE(warned("too small for float32"));
}

TEST_P(Surfaces, ANaNBesideTheVoxelChangesNothing) {
  for (const int64_t beside : {4, 10, 12, 14, 16, 22}) {
    auto image = one<float>();
    image.voxels[beside] = NAN;
    EXPECT_TRUE(same(mesh_of(image), mesh_of(one()))) << beside;
  }
}

TEST_P(Surfaces, LongThinVolumesWorkAlongEachAxis) {
  for (int axis = 0; axis < 3; ++axis) {
    Index size{3, 3, 3};
    Index at{1, 1, 1};
    size[axis] = 70000;
    at[axis] = 69998;
    Image<uint8_t> image(size[0], size[1], size[2]);
    image.at(at[0], at[1], at[2]) = 1;
    Vector centre{1, 1, 1};
    centre[axis] = 69998;
    expect_octahedron(mesh_of(image), centre);
  }
}

// The patterns sit in one volume, apart from each other, so the mesh is sound only if each is.
TEST_P(Surfaces, EveryPatternOfTwoCellsIsSound) {
  for (int axis = 0; axis < 3; ++axis) {
    Image<uint8_t> image(81, 81, 81); // 5 apart, so that some straddle two words
    for (int pattern = 0; pattern < 4096; ++pattern) {
      for (int voxel = 0; voxel < 12; ++voxel) {
        Index at{5 * (pattern % 16) + 2, 5 * (pattern / 16 % 16), 5 * (pattern / 256)};
        at[axis] += voxel / 4;
        at[(axis + 1) % 3] += voxel % 2;
        at[(axis + 2) % 3] += voxel / 2 % 2;
        image.at(at[0], at[1], at[2]) = pattern >> voxel & 1;
      }
    }
    EXPECT_TRUE(is_sound(mesh_of(image))) << axis;
  }
}

TEST_P(Surfaces, AnyVolumeOnAnyGridKeepsThePromises) {
  unsigned seed = 0;
  for (const int64_t width : {1, 2, 7, 62, 63, 64, 65, 127, 128, 130}) {
    auto image = noise({width, 1 + seed * 5 % 7, 1 + seed * 3 % 5}, seed);
    skew(image.grid, ++seed % 2 == 0);
    SCOPED_TRACE(width);
    expect_promises(image, 0.5);
    expect_promises(image, 1); // with ties
    expect_promises(image, -1000);
  }
}

TEST_P(Surfaces, EveryPixelTypeIsComparedWithTheRealIsoValue) {
  expect_whole_range<uint8_t>();
  expect_whole_range<int8_t>();
  expect_whole_range<uint16_t>();
  expect_whole_range<int16_t>();
  expect_whole_range<uint32_t>();
  expect_whole_range<int32_t>();
  expect_whole_range<float>();
  if (std::numeric_limits<long double>::digits >= 64) { // as the oracle needs
    expect_whole_range<uint64_t>();
    expect_whole_range<int64_t>();
    expect_whole_range<double>();
  }
  expect_promises(drawn_from<float>({0.1F, 0.7F, 0}, {9, 4, 3}, 1), 0.7); // above 0.7F
}

TEST_P(Surfaces, LargeIntegersAreToldApartByOne) {
  const auto small = noise({9, 5, 4}, 1);
  Image<int64_t> low(small.grid);
  Image<uint64_t> high(small.grid);
  for (size_t voxel = 0; voxel < small.voxels.size(); ++voxel) {
    low.voxels[voxel] = small.voxels[voxel] - (int64_t{1} << 62);
    high.voxels[voxel] = small.voxels[voxel] + (uint64_t{3} << 62);
  }
  EXPECT_TRUE(same(mesh_of(low, -0x1p62), mesh_of(small, 0)));
  EXPECT_TRUE(same(mesh_of(high, 0x3p62), mesh_of(small, 0)));
}

TEST_P(Surfaces, ValuesThatAreNotFiniteGiveMidpointsAndOutwardNormals) {
  auto image = drawn_from<float>({NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 0, 1, 1, 1e-40F, -2},
                                 {20, 9, 8}, 1);
  skew(image.grid, true);
  expect_promises(image, 0.5);
  expect_promises(image, 0);
  EXPECT_TRUE(is_sound(mesh_of(drawn_from<double>({-DBL_TRUE_MIN, 0, DBL_MIN}, {9, 5, 4}, 1), 0)));
}

TEST_P(Surfaces, NormalsOfABallAreRadialOnAnyGrid) {
  for (const bool left_handed : {false, true}) {
    Image<float> image(80, 28, 11);
    skew(image.grid, left_handed);
    const Vector centre = to_point(image.grid, {40, 14, 5});
    image.each([&](double x, double y, double z) {
      const Vector arm = minus(to_point(image.grid, {x, y, z}), centre);
      image.at(std::llround(x), std::llround(y), std::llround(z)) =
          static_cast<float>(-dot(arm, arm));
    });
    const Mesh mesh = mesh_of(image, -100);
    EXPECT_NEAR(mesh.signed_volume(), 4189, 200);
    int64_t inexact = 0; // only where an edge grazes the ball
    for (int64_t point = 0; point < mesh.point_count(); ++point) {
      const Vector arm = minus(mesh.point(point), centre);
      const double cosine = dot(arm, mesh.normal(point)) / std::sqrt(dot(arm, arm));
      ASSERT_GT(cosine, 0.95);
      inexact += cosine < 1 - 1e-5;
    }
    EXPECT_LT(inexact, mesh.point_count() / 50);
  }
}

TEST_P(Surfaces, AnOpenMeshIsTheClosedOneWithoutItsBorderCells) {
  for (const int64_t width : {2, 63, 64, 65}) {
    const auto image = noise({width, 5, 4}, 1);
    const Mesh closed = mesh_of(image);
    const Mesh open = mesh_of(image, 0.5, true);
    EXPECT_TRUE(lies_on_cut_edges(open, levels_of(image, 0.5), true));
    const auto inner_triangles = [&](const Mesh &mesh) {
      std::vector<std::array<Vector, 3>> triangles;
      for (int64_t i = 0; i < mesh.triangle_count(); ++i) {
        const std::array<Vector, 3> corners{mesh.corner(i, 0), mesh.corner(i, 1),
                                            mesh.corner(i, 2)};
        if (std::all_of(corners.begin(), corners.end(), [&](const Vector &at) {
              return std::min({at[0], at[1], at[2]}) >= 0 &&
                     at[0] <= static_cast<double>(width - 1) && at[1] <= 4 && at[2] <= 3;
            })) {
          triangles.push_back(corners);
        }
      }
      return triangles;
    };
    EXPECT_EQ(inner_triangles(open).size(), open.triangles.size() / 3);
    EXPECT_TRUE(inner_triangles(open) == inner_triangles(closed)) << width;
  }
}

TEST_P(Surfaces, SlabsJoinIntoExactlyTheWholeMesh) {
  const auto image = noise({63, 40, 7}, 1);
  const Buffer<int16_t> resident(context(), memory(), image.voxels);
  for (const bool open : {false, true}) {
    for (const int64_t slices : {1, 2, 4}) {
      const hb_volume volume = slices == 2 ? image.view() : resident.view(image.grid);
      hb_surface_options options = at_iso(0.5, open);
      Mesh joined;
      for (; options.first_slice < 7; options.first_slice += slices) {
        options.slice_count = options.first_slice + slices > 7 ? 0 : slices;
        options.first_point = joined.point_count();
        const Mesh slab = surface_of(context(), volume, options);
        joined.points.insert(joined.points.end(), slab.points.begin(), slab.points.end());
        joined.normals.insert(joined.normals.end(), slab.normals.begin(), slab.normals.end());
        joined.triangles.insert(joined.triangles.end(), slab.triangles.begin(),
                                slab.triangles.end());
      }
      EXPECT_TRUE(same(joined, mesh_of(image, 0.5, open))) << open << ' ' << slices;
    }
  }
}

// A checkerboard fills every tile, and the volume has more tiles than the card adds up at once.
TEST_P(Surfaces, EveryPathGivesTheSameMeshOfALargeVolume) {
  Image<int16_t> image(127, 700, 400);
  const auto patch = noise({127, 700, 1}, 1);
  std::copy(patch.voxels.begin(), patch.voxels.end(), &image.at(0, 0, 399));
  Image<char>(127, 130, 3).each([&](int64_t x, int64_t y, int64_t z) {
    image.at(x, y, z + 9) = (x + y + z) % 2 == 0;
  });
  skew(image.grid, true);
  const Context other = make_context(HB_DEVICE_CPU, 2);
  EXPECT_TRUE(same(mesh_of(image), surface_of(other.get(), image.view(), at_iso(0.5))));
}

TEST_P(Surfaces, WritesInt32WithoutNormalsIntoResidentBuffersWithLittleScratch) {
  const auto image = noise({100, 30, 8}, 1);
  const Mesh expected = mesh_of(image);
  EXPECT_TRUE(is_closed_manifold(expected));
  const Buffer<int16_t> voxels(context(), memory(), image.voxels);
  const Buffer<float> points(context(), memory(), expected.points.size());
  const Buffer<int32_t> triangles(context(), memory(), expected.triangles.size());
  hb_context_reset_peak(context());
  const size_t held = hb_context_memory(context(), memory()).bytes;
  const hb_mesh mesh{points.data(),
                     nullptr,
                     triangles.data(),
                     HB_INT32,
                     memory(),
                     expected.point_count(),
                     expected.triangle_count()};
  ok(hb_surface_write(counted(voxels.view(image.grid), at_iso(0.5)).get(), &mesh));
  EXPECT_LE(hb_context_memory(context(), memory()).peak_bytes - held, image.voxels.size());
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, held);
  EXPECT_TRUE(points.read() == expected.points);
  EXPECT_TRUE(
      std::equal(expected.triangles.begin(), expected.triangles.end(), triangles.read().begin()));
  double volume = 0;
  ok(hb_mesh_measure(context(), &mesh, &volume, nullptr));
  EXPECT_NEAR(volume, expected.signed_volume(), 1e-6);

  if (on_cuda()) { // the CPU also takes and fills device memory
    ok(hb_copy(context(), points.data(), memory(), expected.normals.data(), HB_MEMORY_HOST,
               points.bytes()));
    ok(hb_context_set_device(context(), HB_DEVICE_CPU));
    ok(hb_surface_write(counted(voxels.view(image.grid), at_iso(0.5)).get(), &mesh));
    EXPECT_TRUE(points.read() == expected.points);
  }
}

TEST_P(Surfaces, PointNumbersBeyondInt32NeedInt64) {
  const auto image = one();
  hb_surface_options options = at_iso(0.5);
  options.first_point = INT32_MAX - 2;
  Mesh mesh = surface_of(context(), image.view(), options);
  EXPECT_EQ(*std::max_element(mesh.triangles.begin(), mesh.triangles.end()), INT32_MAX + 3LL);
  hb_mesh narrow = mesh.view();
  narrow.index_type = HB_INT32;
  EXPECT_TRUE(fails(hb_surface_write(counted(image.view(), options).get(), &narrow),
                    HB_ERROR_ARGUMENT, "int64"));
}

TEST_P(Surfaces, ReportsProgressAndCancelsAtAnyStepWithoutLeaking) {
  const auto image = noise({70, 40, 30}, 1);
  Mesh mesh = mesh_of(image);
  const hb_mesh view = mesh.view();
  const hb_volume volume = image.view();
  const Surface ready = counted(volume, at_iso(0.5));
  const size_t held = hb_context_memory(context(), memory()).bytes;
  struct Listener {
    size_t allowed;
    std::vector<double> heard;
  } listener{};
  hb_context_set_progress(
      context(),
      [](void *user, double fraction) {
        auto *self = static_cast<Listener *>(user);
        self->heard.push_back(fraction);
        return self->heard.size() <= self->allowed;
      },
      &listener);
  hb_status status = HB_ERROR_CANCELLED;
  for (size_t allowed = 0; status == HB_ERROR_CANCELLED; ++allowed) {
    listener = {allowed, {}};
    hb_surface *surface = nullptr;
    status = hb_surface_count(context(), &volume, nullptr, &surface);
    EXPECT_EQ(surface != nullptr, status == HB_OK);
    hb_surface_destroy(surface);
    EXPECT_EQ(hb_context_memory(context(), memory()).bytes, held);
  }
  EXPECT_EQ(status, HB_OK);
  EXPECT_GT(listener.allowed, 1U);
  EXPECT_TRUE(std::is_sorted(listener.heard.begin(), listener.heard.end()));
  EXPECT_EQ(listener.heard.back(), 1);
  listener = {0, {}};
  EXPECT_EQ(hb_surface_write(ready.get(), &view), HB_ERROR_CANCELLED);
  listener = {SIZE_MAX, {}};
  ok(hb_surface_write(ready.get(), &view));
  EXPECT_TRUE(same(mesh, mesh_of(image)));
}

TEST_P(Surfaces, BadInputIsNamed) {
  const auto image = one();
  hb_volume volume = image.view();
  const auto count = [&](const hb_surface_options &options) {
    hb_surface *surface = nullptr;
    return hb_surface_count(context(), &volume, &options, &surface);
  };
  EXPECT_TRUE(fails(count(at_iso(NAN)), HB_ERROR_ARGUMENT, "iso"));
  for (const Index &slab : {Index{3, 0, 0}, {-1, 1, 0}, {1, 3, 0}, {0, -1, 0}, {0, 0, -1}}) {
    hb_surface_options options = hb_surface_defaults();
    options.first_slice = slab[0];
    options.slice_count = slab[1];
    options.first_point = slab[2];
    EXPECT_TRUE(fails(count(options), HB_ERROR_ARGUMENT, slab[2] < 0 ? "first point" : "slices"));
  }
  EXPECT_TRUE(
      fails(hb_surface_count(context(), &volume, nullptr, nullptr), HB_ERROR_ARGUMENT, "null"));

  Mesh mesh = mesh_of(image);
  const Surface surface = counted(volume, at_iso(0.5));
  hb_mesh wrong[3] = {mesh.view(), mesh.view(), mesh.view()};
  --wrong[0].point_count;
  wrong[1].index_type = HB_UINT16;
  wrong[2].triangles = nullptr;
  EXPECT_TRUE(fails(hb_surface_write(surface.get(), &wrong[0]), HB_ERROR_ARGUMENT, "6 points"));
  EXPECT_TRUE(fails(hb_surface_write(surface.get(), &wrong[1]), HB_ERROR_ARGUMENT, "int32"));
  EXPECT_TRUE(fails(hb_surface_write(surface.get(), &wrong[2]), HB_ERROR_ARGUMENT, "null"));
  EXPECT_EQ(hb_surface_write(nullptr, &wrong[0]), HB_ERROR_ARGUMENT);

  volume.grid.origin[0] = 1e39;
  EXPECT_TRUE(fails(count(at_iso(0.5)), HB_ERROR_DATA, "float32"));
  volume.grid.spacing[1] = 0;
  EXPECT_TRUE(fails(count(at_iso(0.5)), HB_ERROR_DATA, "spacing"));
}

TEST_P(Surfaces, MeasuresAreRightAndDoNotDependOnThreads) {
  const auto measures = [&](Mesh &mesh, int threads) {
    hb_context_set_threads(context(), threads);
    const hb_mesh view = mesh.view();
    std::pair<double, double> both{NAN, NAN};
    ok(hb_mesh_measure(context(), &view, &both.first, &both.second));
    return both;
  };
  auto distant = one();
  std::fill_n(distant.grid.origin, 3, 500000.0);
  Mesh mesh = mesh_of(distant);
  EXPECT_DOUBLE_EQ(measures(mesh, 1).first, 1.0 / 6);
  EXPECT_DOUBLE_EQ(measures(mesh, 1).second, std::sqrt(3.0));
  mesh = mesh_of(noise({40, 30, 20}, 1));
  EXPECT_EQ(measures(mesh, 1), measures(mesh, 5));
  mesh.triangles[30] = mesh.point_count();
  const hb_mesh stray = mesh.view();
  EXPECT_TRUE(
      fails(hb_mesh_measure(context(), &stray, nullptr, nullptr), HB_ERROR_DATA, "triangle 10 "));
  mesh = {};
  EXPECT_EQ(measures(mesh, 1), std::make_pair(0.0, 0.0));
}

TEST(MeshChecks, NoticeEachKindOfFault) {
  const Mesh tetrahedron{
      {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1}, {}, {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3}};
  EXPECT_TRUE(is_sound(tetrahedron));
  std::vector<Mesh> broken(7, tetrahedron);
  broken[0].triangles.resize(9);
  std::swap(broken[1].triangles[0], broken[1].triangles[1]);
  broken[2].triangles.insert(broken[2].triangles.end(), {0, 2, 1, 0, 1, 2});
  broken[3].points.insert(broken[3].points.end(), {-1, 0, 0, 0, -1, 0, 0, 0, -2}); // two fans
  broken[3].triangles.insert(broken[3].triangles.end(), {0, 4, 5, 0, 6, 4, 0, 5, 6, 4, 6, 5});
  std::reverse(broken[4].triangles.begin(), broken[4].triangles.end());
  broken[5].normals.assign(12, 1);
  broken[6].points = {0, 0, 0, 1, 0, 0, 2, 0, 0, 0, 0, 1};
  for (size_t fault = 0; fault < broken.size(); ++fault) {
    EXPECT_FALSE(is_sound(broken[fault])) << fault;
  }
  EXPECT_FALSE(is_not_degenerate(broken[6]));
}
