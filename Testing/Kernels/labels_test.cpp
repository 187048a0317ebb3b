// The surfaces of a label image, against those of each label's own mask.
#include "Support/fixture.h"
#include "Support/mesh_checks.h"

#include <numeric>
#include <set>

using namespace support;

namespace {

hb_surface_options by_label(const std::vector<int64_t> &wanted = {}) {
  hb_surface_options options = hb_surface_defaults();
  options.by_label = true;
  options.labels = wanted.data();
  options.label_count = static_cast<int64_t>(wanted.size());
  return options;
}

class Labels : public OnEachPath {
protected:
  // Meshes the image from this path's own memory, or else from the host's.
  template <typename T>
  std::vector<int64_t> expect_masks(const Image<T> &image, const hb_surface_options &options,
                                    bool resident = true) {
    const Buffer<T> voxels(context(), resident ? memory() : HB_MEMORY_HOST, image.voxels);
    const Mesh whole = surface_of(context(), voxels.view(image.grid), options);
    const Context plain = make_context(HB_DEVICE_CPU, 1, true);
    std::vector<int64_t> labels;
    for (const hb_part &part : whole.parts) {
      Image<uint8_t> mask(image.grid);
      std::transform(image.voxels.begin(), image.voxels.end(), mask.voxels.begin(),
                     [&](T value) { return static_cast<int64_t>(value) == part.label; });
      hb_surface_options alone = hb_surface_defaults();
      alone.open = options.open;
      const Mesh expected = surface_of(plain.get(), mask.view(), alone);
      const Mesh found = whole.part(part);
      EXPECT_TRUE(found.points == expected.points) << part.label;
      EXPECT_TRUE(found.normals == expected.normals) << part.label;
      EXPECT_TRUE(found.triangles == expected.triangles) << part.label;
      EXPECT_EQ(part.voxels, std::count(mask.voxels.begin(), mask.voxels.end(), 1));
      EXPECT_TRUE(options.open || is_sound(found)) << part.label;
      labels.push_back(part.label);
    }
    return labels;
  }

  template <typename T> hb_status count(const Image<T> &image, const hb_surface_options &options) {
    const hb_volume view = image.view();
    hb_surface *surface = nullptr;
    const hb_status status = hb_surface_count(context(), &view, &options, &surface);
    hb_surface_destroy(surface);
    return status;
  }
};

// Boxes laid over each other, and some specks, in rows whose lengths fall round a word's.
template <typename T> Image<T> random_labels(unsigned seed, const std::vector<T> &values) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  Image<T> image(std::array{1, 5, 62, 63, 64, 65, 127, 128, 200}[seed % 9], 1 + below(6),
                 1 + below(6));
  if (seed % 2 == 1) {
    const int64_t *size = image.grid.size;
    image.grid = {{size[0], size[1], size[2]},
                  {-7, 12, 3},
                  {1, 0.5, 2},
                  {0.6, 0, 0.8, 0.8, 0, -0.6, 0, -1, 0}};
  }
  for (int box = 0; box < 12; ++box) {
    const T value = values[below(static_cast<int64_t>(values.size()))];
    const int64_t first[3] = {below(image.grid.size[0] + 30) - 30, below(6) - 2, below(6) - 2};
    const int64_t length = box == 0 ? 1000 : 1 + below(150);
    image.each([&](int64_t x, int64_t y, int64_t z) {
      const bool inside = x >= first[0] && x < first[0] + length && y >= first[1] &&
                          y < first[1] + 4 && z >= first[2] && z < first[2] + 4;
      image.at(x, y, z) = inside || below(150) == 0 ? value : image.at(x, y, z);
    });
  }
  return image;
}

template <typename T> std::vector<int64_t> labels_in(const Image<T> &image) {
  std::set<int64_t> labels(image.voxels.begin(), image.voxels.end());
  labels.erase(0);
  return {labels.begin(), labels.end()};
}

} // namespace

HAUBERK_ON_EACH_PATH(Labels);

TEST_P(Labels, EachMeshIsItsOwnMasks) {
  for (unsigned seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    const auto image = random_labels<uint8_t>(seed, {0, 1, 2, 3, 200, 255});
    hb_surface_options options = by_label();
    options.open = seed % 4 == 3;
    EXPECT_EQ(expect_masks(image, options, seed % 5 != 0), labels_in(image));
  }
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0U);
}

TEST_P(Labels, TakesLargeLabelsInAnyPixelType) {
  const auto expect_all = [&](const auto &image) {
    EXPECT_EQ(expect_masks(image, by_label()), labels_in(image));
  };
  expect_all(random_labels<int16_t>(5, {0, 1, 256, 257, 32767}));
  expect_all(random_labels<uint32_t>(6, {0, 1, 65536, 65537, 1U << 31, UINT32_MAX}));
  expect_all(random_labels<int64_t>(7, {0, 7, 70000, UINT32_MAX}));
  expect_all(random_labels<float>(8, {0, -0.0F, 3, 300, 100000}));
  expect_all(random_labels<double>(4, {0, 1, 4e9}));
}

TEST_P(Labels, EveryVoxelMayBeItsOwnLabel) {
  Image<uint16_t> image(70, 2, 2);
  std::iota(image.voxels.rbegin(), image.voxels.rend(), 1);
  EXPECT_EQ(expect_masks(image, by_label()).size(), 280U);
  Mesh mesh = surface_of(context(), image.view(), by_label());
  std::vector<double> volumes(280);
  const hb_mesh measured = mesh.view();
  ok(hb_mesh_measure_parts(context(), &measured, mesh.parts.data(), 280, volumes.data(), nullptr));
  for (const double volume : volumes) {
    EXPECT_NEAR(volume, 1.0 / 6, 1e-9);
  }
  EXPECT_TRUE(fails(
      hb_mesh_measure_parts(context(), &measured, mesh.parts.data(), 279, volumes.data(), nullptr),
      HB_ERROR_ARGUMENT, "cover the mesh"));
}

TEST_P(Labels, MeshesOnlyThoseAskedForAndNamesTheAbsent) {
  const auto image = random_labels<uint8_t>(8, {0, 1, 2, 3, 4});
  EXPECT_EQ(expect_masks(image, by_label({4, 900, 2, 4})), (std::vector<int64_t>{2, 4}));
  EXPECT_TRUE(warned("label 900 is not in the image"));
  EXPECT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(expect_masks(Image<uint8_t>(9, 3, 2), by_label({1})).empty());
  EXPECT_TRUE(warned("label 1 is not"));
}

TEST_P(Labels, TakeValuesThatAreNearlyWholeAndOneNegativeAsBackground) {
  Image<float> image(70, 4, 4, -1);
  image.at(3, 2, 1) = 0.99999F;
  image.at(4, 2, 1) = 1.00001F;
  image.at(66, 2, 1) = 7.01F;
  image.at(67, 2, 1) = 1e-6F;
  const hb_volume volume = image.view();
  const hb_surface_options options = by_label();
  hb_surface *surface = nullptr;
  ok(hb_surface_count(context(), &volume, &options, &surface));
  ASSERT_EQ(hb_surface_part_count(surface), 2);
  const hb_part *parts = hb_surface_parts(surface);
  EXPECT_EQ(std::pair(parts[0].label, parts[0].voxels), (std::pair<int64_t, int64_t>(1, 2)));
  EXPECT_EQ(std::pair(parts[1].label, parts[1].voxels), (std::pair<int64_t, int64_t>(7, 1)));
  hb_surface_destroy(surface);
  EXPECT_TRUE(warned("-1 is taken as background"));
  image.at(0, 0, 0) = -2;
  EXPECT_TRUE(fails(count(image, by_label()), HB_ERROR_DATA, "no label image"));
}

TEST_P(Labels, RefusesWhatIsNoLabelImage) {
  for (const double value : {-1000.0, 0.5, 5e9, HUGE_VAL}) {
    Image<double> image(4, 4, 4, 1);
    image.at(3, 2, 1) = value;
    EXPECT_TRUE(fails(count(image, by_label()), HB_ERROR_DATA, "no label image")) << value;
  }
  Image<uint16_t> grey(64, 32, 32);
  std::mt19937 random(1);
  std::generate(grey.voxels.begin(), grey.voxels.end(), [&] { return 1000 + random() % 20; });
  EXPECT_TRUE(fails(count(grey, by_label()), HB_ERROR_DATA, "change at most voxels"));
  ok(count(grey, by_label({1003})));
  EXPECT_TRUE(fails(count(grey, by_label({0})), HB_ERROR_ARGUMENT, "not 0"));
  hb_surface_options slab = by_label();
  slab.first_slice = 1;
  EXPECT_TRUE(fails(count(grey, slab), HB_ERROR_ARGUMENT, "slabs"));
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0U);
}
