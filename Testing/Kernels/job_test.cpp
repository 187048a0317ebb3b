// Whole deformations and the main job.
#include "Support/bodies.h"
#include "Support/fixture.h"

using namespace support;

namespace {

// A torso 240 mm wide on a table, with a spine, and a breastbone under the middle of its front.
Image<int16_t> torso() {
  Image<int16_t> scan(
      hb_grid{{70, 56, 20}, {-138, -110, 0}, {4, 4, 5}, {1, 0, 0, 0, 1, 0, 0, 0, 1}});
  scan.each([&](int64_t i, int64_t j, int64_t k) {
    const double x = 4.0 * static_cast<double>(i) - 138;
    const double y = 4.0 * static_cast<double>(j) - 110;
    const bool bone =
        (std::fabs(x - 4) < 10 && std::fabs(y + 72) < 6) || std::hypot(x, y - 50) < 16;
    scan.at(i, j, k) = static_cast<int16_t>(bone                              ? 700
                                            : std::hypot(x / 120, y / 90) < 1 ? 40
                                            : j == 54                         ? 200
                                                                              : -1000);
  });
  return scan;
}

hb_pull pull_at(const Vector &point, const Vector &by, double radius = 0) {
  hb_pull pull = pull_of(point, by);
  pull.radius = radius;
  return pull;
}

class Job : public OnEachPath {
protected:
  hb_deform_report deform_row(const std::vector<hb_pull> &pulls) {
    const TissueModel row = row_of_tissue(true);
    const Body body = make_body(context(), row.image.view(), row.materials_file());
    const hb_deform_options options =
        deformation_of(pulls.data(), static_cast<int>(pulls.size()), HB_SETTLE);
    hb_deform_report report{};
    ok(hb_deform(body.get(), &options, &report));
    return report;
  }
};

} // namespace

HAUBERK_ON_EACH_PATH(Job);

TEST_P(Job, AMaskIsFilledBeforeItsSmallPiecesGo) {
  Image<float> scan(hb_grid{{7, 3, 3}, {}, {10, 10, 10}, {1, 0, 0, 0, 1, 0, 0, 0, 1}});
  Image<uint8_t> expected(scan.grid);
  scan.each([&](int64_t x, int64_t y, int64_t z) {
    scan.at(x, y, z) = x == 3 || x == 4 || (x == 1 && y == 1 && z == 1) ? 0 : 50;
    expected.at(x, y, z) = x < 3 ? 9 : 2;
  });
  Image<uint8_t> mask(scan.grid);
  const hb_volume from = scan.view();
  const hb_volume to = mask.view();
  hb_mask_options options{sizeof options, 10, 60, false, 9, 2, true, 26.5, false, nullptr, 0, 0};
  int64_t voxels = 0;
  ok(hb_make_mask(context(), &from, &options, &to, &voxels));
  EXPECT_EQ(voxels, 27);
  EXPECT_EQ(mask.voxels, expected.voxels);
  options.inside = 256;
  EXPECT_TRUE(
      fails(hb_make_mask(context(), &from, &options, &to, nullptr), HB_ERROR_ARGUMENT, "0 to 255"));
}

TEST_P(Job, PullsThatFallShortSayWhy) {
  EXPECT_EQ(deform_row({pull_at({0, 0, 0}, {-1, 0, 0})}).reach.reached, 1);
  EXPECT_TRUE(warnings.empty());
  deform_row({pull_at({0, 0, 0}, {-4, 0, 0})});
  EXPECT_TRUE(warned("fixed tissue holds pull 1 to 50 %: material 2 at (10.0, 0.0, 0.0) mm LPS"));
  deform_row({pull_at({0, 0, 0}, {0, 0, 0})});
  EXPECT_TRUE(warned("every pull is zero"));
  EXPECT_EQ(deform_row({pull_at({0, 0, 0}, {-1, 0, 0}, 1), pull_at({2, 0, 0}, {0, 0, 0}, 1)})
                .reach.reached,
            0);
  EXPECT_TRUE(warned("nothing moved: pulls 1 and 2 contradict"));
}

TEST_P(Job, TheMainJobDropsTheTableAndPressesTheSkin) {
  const Image<int16_t> scan = torso();
  const hb_volume view = scan.view();
  std::vector<double> progress;
  hb_context_set_progress(
      context(),
      [](void *seen, double fraction) {
        static_cast<std::vector<double> *>(seen)->push_back(fraction);
        return true;
      },
      &progress);
  hb_job *job = nullptr;
  ok(hb_job_run(context(), &view, nullptr, &job));
  hb_context_set_progress(context(), nullptr, nullptr);
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_EQ(progress.back(), 1);

  const double cylinder_ml = M_PI * 120 * 90 * 100 / 1000;
  EXPECT_EQ(job->device, device());
  EXPECT_NEAR(job->mask_ml, cylinder_ml, 0.01 * cylinder_ml);
  EXPECT_NEAR(job->surface_ml, cylinder_ml, 0.03 * cylinder_ml);
  EXPECT_NEAR(job->deformed_surface_ml, job->surface_ml, 0.02 * cylinder_ml);
  EXPECT_NE(job->deformed_surface_ml, job->surface_ml);
  const double depth = 15;
  EXPECT_EQ(job->deformation.reach.reached, 1);
  EXPECT_NEAR(job->largest_move, depth, 0.5);
  EXPECT_GT(job->deformation.pulls[0].force_n[1], 1);

  const double *pressed = job->deformation.pulls[0].point;
  EXPECT_GT(std::fabs(pressed[0] - 4), 30) << "beside the breastbone";
  Vector at;
  hb_grid_to_index(&scan.grid, pressed, at.data());
  const int64_t skin = scan.index(std::lround(at[0]), std::lround(at[1]), std::lround(at[2]));
  const auto *deformed = static_cast<const int16_t *>(job->deformed.data);
  EXPECT_EQ(scan.voxels[skin], 40);
  EXPECT_EQ(deformed[skin], -1000);
  EXPECT_EQ(deformed[scan.index(30, 54, 10)], 200) << "the table stays in the image";
  EXPECT_NEAR(job->transform[3 * (skin + 5 * scan.grid.size[0]) + 1], -depth, 0.2 * depth);
  hb_job_destroy(context(), job);
  EXPECT_EQ(hb_context_memory(context(), HB_MEMORY_HOST).bytes, 0U);
  EXPECT_EQ(hb_context_memory(context(), HB_MEMORY_DEVICE).bytes, 0U);
}

TEST_P(Job, BoundsChooseTheMaskAndAFailureLeaksNothing) {
  const Image<int16_t> scan = torso();
  const hb_volume view = scan.view();
  hb_job_options options = hb_job_defaults();
  options.lower = 300;
  options.sweeps = 0;
  hb_job *job = nullptr;
  ok(hb_job_run(context(), &view, &options, &job));
  const auto bone = static_cast<double>(std::count(scan.voxels.begin(), scan.voxels.end(), 700));
  EXPECT_NEAR(job->mask_ml, bone * 0.08, 1e-9);
  EXPECT_LT(job->largest_move, 1) << "bone is fixed";
  hb_job_destroy(context(), job);

  const hb_pull far = pull_at({900, 0, 0}, {1, 0, 0});
  options.pulls = &far;
  options.pull_count = 1;
  EXPECT_TRUE(fails(hb_job_run(context(), &view, &options, &job), HB_ERROR_DATA, "any tissue"));
  EXPECT_EQ(hb_context_memory(context(), HB_MEMORY_HOST).bytes, 0U);
}

TEST_P(Job, ALabelIsDetachedBeforeItIsCarvedAway) {
  Image<uint8_t> bar(hb_grid_make(9, 1, 1), 1);
  Image<uint8_t> middle(bar.grid);
  middle.at(4, 0, 0) = 7;
  const hb_volume labels = middle.view();
  const Body body = make_body(context(), bar.view(), row_of_tissue(false).materials_file());
  const hb_pull pull = pull_at({8, 0, 0}, {3, 0, 0});
  const hb_cut cuts[] = {cut_at({1.5, 0, 0}, {1, 0, 0}, 9), cut_at({6.5, 0, 0}, {1, 0, 0}, 9)};
  const int64_t label = 7;
  hb_deform_options options = deformation_of(&pull, 1, 0, &labels);
  options.detached = &label;
  options.detached_count = 1;
  options.cuts = cuts;
  options.cut_count = 2;
  options.carved = &labels;
  ok(hb_deform(body.get(), &options, nullptr));
  float moved[9][3];
  ok(hb_body_displacement(body.get(), moved[0], HB_MEMORY_HOST));
  for (int x = 0; x < 9; ++x) {
    EXPECT_EQ(moved[x][0] > 2, x > 6) << x;
    EXPECT_EQ(moved[x][0] == 0, x <= 6) << x;
  }
  EXPECT_TRUE(fails(hb_deform(body.get(), &options, nullptr), HB_ERROR_DATA, "label 7"));
  EXPECT_EQ(hb_context_error_volume(context()), &labels);
  options = hb_deform_defaults();
  EXPECT_TRUE(fails(hb_deform(body.get(), &options, nullptr), HB_ERROR_ARGUMENT, "give a pull"));
  EXPECT_EQ(hb_context_error_volume(context()), nullptr);
}

TEST_P(Job, OnlySettlingTakesACoarserLattice) {
  const Image<uint8_t> block(hb_grid_make(128, 128, 100), 1);
  const hb_volume scan = block.view();
  const Materials materials = parse_materials(context(), row_of_tissue(false).materials_file());
  const hb_pull pull = pull_at({0, 0, 0}, {1, 0, 0});
  const auto elements = [&](int sweeps, double element_size) {
    hb_body_options tissue = hb_body_defaults();
    tissue.materials = materials.get();
    tissue.element_size = element_size;
    const hb_deform_options options = deformation_of(&pull, 1, sweeps);
    hb_body *made = nullptr;
    ok(hb_body_create_for(context(), &scan, &tissue, &options, &made));
    return hb_body_tissue_count(Body(made).get());
  };
  EXPECT_EQ(elements(HB_SETTLE, 0), 64 * 64 * 50);
  EXPECT_EQ(elements(HB_SETTLE, 1), 128 * 128 * 100);
  EXPECT_EQ(elements(8, 0), 128 * 128 * 100);
}

TEST_P(Job, AProgramWithSmallerPullsAndReportIsServedInItsOwnLayout) {
  struct ShortPull {
    hb_pull_kind kind;
    double point[3];
    double radius;
    double by[3];
  };
  struct {
    hb_reach reach;
    int pull_count;
    ShortPull pulls[HB_MAX_HANDLES];
    int64_t beyond;
  } report{};
  report.beyond = 77;
  const ShortPull pulls[] = {{HB_PULL_POINT, {0, 0, 0}, 0, {-0.1, 0, 0}},
                             {HB_PULL_POINT, {3, 0, 0}, 0, {-0.2, 0, 0}}};
  hb_deform_options options = deformation_of(reinterpret_cast<const hb_pull *>(pulls), 2, 0);
  options.pull_size = sizeof(ShortPull);
  options.report_size = sizeof report - sizeof report.beyond;
  const TissueModel row = row_of_tissue(true);
  const Body body = make_body(context(), row.image.view(), row.materials_file());
  ok(hb_deform(body.get(), &options, reinterpret_cast<hb_deform_report *>(&report)));
  EXPECT_EQ(report.reach.reached, 1);
  EXPECT_EQ(report.pulls[1].by[0], -0.2);
  EXPECT_EQ(report.beyond, 77);
}
