#include "Support/fixture.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

using namespace support;

HAUBERK_SUITE(Runtime);

TEST_P(Runtime, CopiesOfAnyLengthArriveWhole) {
  std::mt19937 random(1);
  for (const size_t bytes : {1, 4097, (1 << 18) - 1, 1 << 18, (3 << 20) + 5, (33 << 20) + 1}) {
    std::vector<uint8_t> values(bytes);
    for (uint8_t &value : values) {
      value = static_cast<uint8_t>(random());
    }
    EXPECT_TRUE(Buffer<uint8_t>(context(), memory(), values).read() == values) << bytes;
  }
}

TEST_P(Runtime, LargeCopiesKeepTheirOrderOnThePerThreadStream) {
  void *const per_thread = reinterpret_cast<void *>(2); // NOLINT(performance-no-int-to-ptr)
  hb_context_set_stream(context(), per_thread);
  const hb_grid grid = hb_grid_make(512, 512, on_cuda() ? 256 : 4);
  std::vector<uint8_t> values(hb_grid_voxels(&grid));
  std::vector<uint8_t> mask(values.size());
  const hb_volume input{values.data(), HB_MEMORY_HOST, HB_UINT8, grid};
  const hb_volume output{mask.data(), HB_MEMORY_HOST, HB_UINT8, grid};
  for (uint8_t round = 1; round < 9; ++round) {
    std::fill(values.begin(), values.end(), round);
    hb_threshold_options options = hb_threshold_defaults();
    options.lower = options.upper = options.inside = round;
    ok(hb_threshold(context(), &input, &options, &output));
    EXPECT_TRUE(mask == values) << int{round};
  }
}

TEST_P(Runtime, ReleasedMemoryIsUsedAgainAndCounted) {
  const void *first = Buffer<float>(context(), memory(), 1000).data();
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0U);
  EXPECT_EQ(hb_context_memory(context(), memory()).peak_bytes, 4000U);
  hb_context_reset_peak(context());
  const Buffer<float> second(context(), memory(), 900);
  EXPECT_EQ(second.data(), first);
  EXPECT_EQ(hb_context_memory(context(), memory()).peak_bytes, 3600U);
}

TEST_P(Runtime, AnImpossibleAllocationFailsAndLeavesTheContextUsable) {
  void *block = nullptr;
  EXPECT_TRUE(
      fails(hb_allocate(context(), memory(), size_t{1} << 60, &block), HB_ERROR_MEMORY, "out of"));
  const std::vector<int> values{1, 2, 3};
  EXPECT_EQ(Buffer<int>(context(), memory(), values).read(), values);
}

TEST(Context, TheAllocatorGetsBackAllThatItGaveAndIdleMemoryIsBounded) {
  int live = 0;
  hb_context_options options = hb_context_defaults();
  options.allocator = {[](void *user, hb_memory, size_t bytes) {
                         ++*static_cast<int *>(user);
                         return operator new(bytes, std::align_val_t{256}, std::nothrow);
                       },
                       [](void *user, hb_memory, void *block) {
                         --*static_cast<int *>(user);
                         operator delete(block, std::align_val_t{256});
                       },
                       &live};
  hb_context *context = nullptr;
  ASSERT_EQ(hb_context_create(&options, &context), HB_OK);
  for (size_t bytes = 100000; bytes < 200000; bytes += 1000) {
    const Buffer<char> growing(context, HB_MEMORY_HOST, bytes);
    EXPECT_LE(live, 2);
  }
  hb_context_destroy(context);
  EXPECT_EQ(live, 0);
}

TEST(Context, OptionsThatSkipTheDefaultsAreRefused) {
  const hb_context_options options{};
  hb_context *context = nullptr;
  EXPECT_EQ(hb_context_create(&options, &context), HB_ERROR_ARGUMENT);
}

TEST(Context, AMissingCardIsAnErrorWithAReason) {
  hb_context_options options = hb_context_defaults();
  options.cuda_index = 999;
  hb_context *made = nullptr;
  ASSERT_EQ(hb_context_create(&options, &made), HB_OK);
  const Context context(made);
  const hb_cuda_info card = hb_cuda_describe(999);
  EXPECT_FALSE(card.usable);
  EXPECT_EQ(hb_context_set_device(made, HB_DEVICE_CUDA), HB_ERROR_DEVICE);
  EXPECT_EQ(hb_context_error(made), "CUDA cannot be used: " + std::string(card.reason));
}

TEST_P(Runtime, AskingForAMissingCardLeavesNoErrorForTheNextCall) {
  hb_context_options options = hb_context_defaults();
  options.cuda_index = 999;
  hb_context *made = nullptr;
  ASSERT_EQ(hb_context_create(&options, &made), HB_OK);
  const Context missing(made);
  EXPECT_EQ(hb_context_set_device(made, HB_DEVICE_CUDA), HB_ERROR_DEVICE);
  uint8_t voxel = 5;
  const hb_volume volume{&voxel, HB_MEMORY_HOST, HB_UINT8, hb_grid_make(1, 1, 1)};
  ok(hb_threshold(context(), &volume, nullptr, &volume));
  EXPECT_EQ(voxel, 1);
}

TEST_P(Runtime, ACardThatIsUnusedHasAReason) {
  uint8_t voxel = 1;
  const hb_volume volume{&voxel, HB_MEMORY_HOST, HB_UINT8, hb_grid_make(1, 1, 1)};
  const auto reason_under = [&](hb_device chosen) {
    const hb_threshold_options options = hb_threshold_defaults();
    ok(hb_context_set_device(context(), chosen));
    ok(hb_threshold(context(), &volume, &options, &volume));
    return std::string(hb_context_unused_card(context()));
  };
  const std::string asked = reason_under(HB_DEVICE_CPU);
  EXPECT_EQ(asked.empty(), reason_under(HB_DEVICE_AUTO).empty()); // both are, without a card
  if (on_cuda()) {
    EXPECT_EQ(asked, "the CPU was asked for");
    EXPECT_EQ(reason_under(HB_DEVICE_AUTO).find("the CPU is quicker"), 0U);
    EXPECT_EQ(reason_under(HB_DEVICE_CUDA), "");
  }
}

TEST(Grid, PointsAndIndicesFollowOriginSpacingAndDirection) {
  const hb_grid grid{{4, 4, 4}, {10, 20, 30}, {1, 2, 3}, {0, -1, 0, 1, 0, 0, 0, 0, -1}};
  double place[3] = {1, 2, 3};
  hb_grid_to_point(&grid, place, place);
  EXPECT_EQ(std::vector<double>(place, place + 3), (std::vector<double>{6, 21, 21}));
  hb_grid_to_index(&grid, place, place);
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_NEAR(place[axis], axis + 1, 1e-12);
  }
}

TEST_P(Runtime, BadGridsAreNamed) {
  const auto broken = [&](auto damage) {
    hb_grid grid = hb_grid_make(2, 2, 2);
    damage(grid);
    return hb_grid_check(context(), &grid);
  };
  EXPECT_TRUE(fails(broken([](hb_grid &g) { g.spacing[1] = 0; }), HB_ERROR_DATA, "along y is 0"));
  EXPECT_TRUE(fails(broken([](hb_grid &g) { g.spacing[2] = NAN; }), HB_ERROR_DATA, "spacing"));
  EXPECT_TRUE(fails(broken([](hb_grid &g) { g.size[0] = 0; }), HB_ERROR_DATA, "0x2x2"));
  EXPECT_TRUE(fails(broken([](hb_grid &g) { g.origin[0] = INFINITY; }), HB_ERROR_DATA, "origin"));
  EXPECT_TRUE(fails(broken([](hb_grid &g) { g.direction[4] = 0; }), HB_ERROR_DATA, "singular"));
}
