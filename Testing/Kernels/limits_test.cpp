// Absurd requests are refused before anything large is allocated, or any of their data is read.
#include "Support/bodies.h"
#include "Support/fixture.h"
#include "Support/stereo.h"

using namespace support;

namespace {

class Limits : public OnEachPath {
protected:
  void TearDown() override {
    for (const hb_memory memory : {HB_MEMORY_HOST, HB_MEMORY_DEVICE}) {
      EXPECT_LT(hb_context_memory(context(), memory).peak_bytes, size_t{1} << 20);
    }
  }

  // The most that the library's counts allow may yet fit a very large machine.
  static bool beyond_machine(double bytes) {
    return bytes > static_cast<double>(hb_machine_memory());
  }

  testing::AssertionResult too_large(hb_status status, const std::string &what) const {
    return fails(status, HB_ERROR_MEMORY, what + " would take");
  }

  hb_volume claiming(int64_t x, int64_t y, int64_t z) {
    return {few.data(), HB_MEMORY_HOST, HB_UINT8, hb_grid_make(x, y, z)};
  }

  std::vector<float> few = std::vector<float>(16);
};

} // namespace

HAUBERK_ON_EACH_PATH(Limits);

TEST(Machine, AContextHoldsNoMoreThanThereIs) {
  const Context context = make_context(HB_DEVICE_CPU);
  ASSERT_GT(hb_machine_memory(), uint64_t{1} << 28);
  const size_t first = size_t{1} << 26;
  const Buffer<char> held(context.get(), HB_MEMORY_HOST, first);
  void *block = nullptr;
  // Linux would grant this alone.
  EXPECT_EQ(hb_allocate(context.get(), HB_MEMORY_HOST, hb_machine_memory() - first / 2, &block),
            HB_ERROR_MEMORY);
  EXPECT_EQ(block, nullptr);
}

TEST_P(Limits, Scans) {
  hb_body *body = nullptr;
  hb_volume scan = claiming(1 << 20, 1 << 20, 1 << 20);
  EXPECT_TRUE(
      fails(hb_body_create(context(), &scan, nullptr, &body), HB_ERROR_DATA, "impossibly large"));
  scan = claiming(1 << 15, 1 << 15, 1 << 15);
  EXPECT_TRUE(fails(hb_body_create(context(), &scan, nullptr, &body), HB_ERROR_DATA,
                    "too large to deform"));
  hb_body_options coarse = hb_body_defaults();
  coarse.element_size = 16;
  EXPECT_TRUE(too_large(hb_body_create(context(), &scan, &coarse, &body), "the body"));
  hb_job *job = nullptr;
  EXPECT_TRUE(too_large(hb_job_run(context(), &scan, nullptr, &job), "the job"));
}

TEST_P(Limits, SweepsPullsAndTransforms) {
  const TissueModel row = row_of_tissue(true);
  const Body body = make_body(context(), row.image.view(), row.materials_file());
  EXPECT_TRUE(fails(hb_body_relax(body.get(), HB_MOST_SWEEPS + 1), HB_ERROR_ARGUMENT,
                    "at most 10000000 sweeps"));
  const hb_grid vast = hb_grid_make(1 << 15, 1 << 15, 1 << 15);
  EXPECT_TRUE(
      too_large(hb_body_transform(body.get(), &vast, few.data(), HB_MEMORY_HOST), "the transform"));

  const hb_volume scan = claiming(512, 512, 300);
  hb_job_options options = hb_job_defaults();
  hb_job *job = nullptr;
  options.sweeps = INT32_MAX;
  EXPECT_TRUE(fails(hb_job_run(context(), &scan, &options, &job), HB_ERROR_ARGUMENT, "sweeps"));
  const hb_pull pull{};
  options = hb_job_defaults();
  options.pulls = &pull;
  options.pull_count = INT32_MAX;
  EXPECT_TRUE(
      fails(hb_job_run(context(), &scan, &options, &job), HB_ERROR_ARGUMENT, "1 to 64 pulls"));
}

TEST_P(Limits, Views) {
  const int64_t side = HB_MOST_PICTURE_SIDE;
  if (!beyond_machine(4.0 * side * side * HB_MOST_VIEWS)) {
    GTEST_SKIP() << "this machine can hold the most views";
  }
  const uint8_t pixel = 0;
  const hb_picture picture{&pixel, HB_MEMORY_HOST, side, side, 4};
  const hb_depth_map map{few.data(), HB_MEMORY_HOST, side, side};
  const hb_stereo stereo{picture, picture, map, map, nullptr, nullptr};
  const hb_views_options options = views_of(HB_MOST_VIEWS);
  int64_t size[3];
  EXPECT_TRUE(too_large(hb_views_size(context(), &stereo, &options, size), "the views"));
}

TEST_P(Limits, NeighboursAndAgents) {
  if (!beyond_machine(4.0 * HB_MOST_POINTS * HB_MOST_NEIGHBOURS)) {
    GTEST_SKIP() << "this machine can hold the most neighbours";
  }
  const hb_points points{few.data(), HB_MEMORY_HOST, HB_FLOAT32, HB_MOST_POINTS};
  int32_t index = 0;
  const hb_neighbours found{&index, nullptr, HB_MEMORY_HOST, HB_MOST_NEIGHBOURS};
  EXPECT_TRUE(too_large(hb_find_neighbours(context(), &points, nullptr, &found), "the neighbours"));

  const hb_agents agents{nullptr, nullptr, HB_MEMORY_HOST, HB_MOST_POINTS};
  hb_flock_options options = hb_flock_defaults();
  options.neighbours = HB_MOST_NEIGHBOURS;
  hb_flock *flock = nullptr;
  EXPECT_TRUE(fails(hb_flock_create(context(), &agents, nullptr, &options, &flock), HB_ERROR_MEMORY,
                    on_cuda() ? "out of GPU memory" : "the flock would take"));
}

TEST_P(Limits, MaterialsFiles) {
  hb_materials *materials = nullptr;
  const std::string deep =
      R"({"version": )" + std::string(500000, '[') + std::string(500000, ']') + "}";
  EXPECT_TRUE(fails(hb_materials_parse(context(), deep.data(), deep.size(), &materials),
                    HB_ERROR_DATA, "nested too deeply"));
  EXPECT_TRUE(fails(hb_materials_parse(context(), "{}", size_t{1} << 40, &materials), HB_ERROR_DATA,
                    "at most 4194304 bytes"));
}
