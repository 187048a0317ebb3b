// Decimating the real labels.
#include "Module/abdomen.h"
#include "Support/mesh_distance.h"

using namespace support;

TEST(RealDecimate, EveryLabelOfTheAbdomenStaysSoundAndNear) {
  const Image<int16_t> labels = abdomen("labels");
  if (labels.voxels.empty()) {
    GTEST_SKIP() << "no test data";
  }
  const Context context = make_context(HB_DEVICE_CPU);
  hb_surface_options options = hb_surface_defaults();
  options.by_label = true;
  const Mesh whole = surface_of(context.get(), labels.view(), options);
  ASSERT_EQ(whole.parts.size(), 61U);
  Mesh mesh = whole;
  hb_mesh view = mesh.view();
  check(context.get(), hb_mesh_decimate(context.get(), &view, mesh.parts.data(), 61, 0.8));
  const double voxel = labels.grid.spacing[0];
  for (size_t i = 0; i < 61; ++i) {
    SCOPED_TRACE(whole.parts[i].label);
    const Mesh before = whole.part(whole.parts[i]);
    const Mesh after = mesh.part(mesh.parts[i]);
    ASSERT_TRUE(is_sound(after));
    // The smallest labels stop at a tetrahedron for each piece.
    EXPECT_LE(after.triangle_count(), std::max<int64_t>(before.triangle_count() / 5 + 2, 12));
    EXPECT_NEAR(after.signed_volume() / before.signed_volume(), 1, 1e-4);
    for (const Distance apart : {distance(before, after, 40), distance(after, before, 40)}) {
      EXPECT_LT(apart.mean, 0.4 * voxel);
      EXPECT_LT(apart.most, 1.5 * voxel);
    }
  }
}
