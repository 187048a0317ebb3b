// Surfaces with too little memory: on the card its own, and on the CPU the host's.
#include "Support/fixture.h"
#include "Support/mesh_checks.h"

#include <map>

using namespace support;

namespace {

// A context whose allocator borrows from another one, and refuses to pass a cap in one memory.
struct Capped {
  hb_context *lender;
  hb_memory memory;
  size_t cap;
  size_t held = 0;
  int refusals = 0;
  std::map<void *, size_t> blocks;
  Context context;

  Capped(hb_context *from, hb_memory of, size_t bytes) : lender(from), memory(of), cap(bytes) {
    hb_context_options options = hb_context_defaults();
    options.device = hb_context_device(from);
    options.allocator = {allocate, release, this};
    hb_context *made = nullptr;
    check(nullptr, hb_context_create(&options, &made));
    context.reset(made);
  }

  static void *allocate(void *user, hb_memory memory, size_t bytes) {
    Capped &self = *static_cast<Capped *>(user);
    const size_t counted = memory == self.memory ? bytes : 0;
    void *block = nullptr;
    if (self.held + counted > self.cap ||
        hb_allocate(self.lender, memory, bytes, &block) != HB_OK) {
      ++self.refusals;
      return nullptr;
    }
    self.held += self.blocks[block] = counted;
    return block;
  }

  static void release(void *user, hb_memory, void *block) {
    Capped &self = *static_cast<Capped *>(user);
    self.held -= self.blocks.at(block);
    hb_release(self.lender, block);
  }
};

// Empty at first, so that slabs of one thickness need very different amounts of memory.
Image<int16_t> speckled() {
  std::mt19937 random(1);
  Image<int16_t> image(70, 30, 61);
  image.grid.direction[0] = -1;
  image.each([&](int64_t x, int64_t y, int64_t z) {
    image.at(x, y, z) = static_cast<int16_t>(z > 20 && random() % 25 == 0 ? 1 + random() % 9 : 0);
  });
  return image;
}

bool same(const Mesh &a, const Mesh &b) {
  return a.points == b.points && a.normals == b.normals && a.triangles == b.triangles;
}

class ShortOfMemory : public OnEachPath {
protected:
  // The CPU needs no copy of the voxels or the mesh, so it runs short much later.
  size_t tight() const { return on_cuda() ? 200'000 : 16'000; }

  static Surface count(const Capped &capped, const hb_volume &volume,
                       const hb_surface_options &options) {
    hb_surface *surface = nullptr;
    check(capped.context.get(),
          hb_surface_count(capped.context.get(), &volume, &options, &surface));
    return Surface(surface);
  }

  const Image<int16_t> image = speckled();
  hb_surface_options options = hb_surface_defaults();
};

} // namespace

HAUBERK_ON_EACH_PATH(ShortOfMemory);

TEST_P(ShortOfMemory, TheMeshIsTheSameUnderAnyCap) {
  for (int variant = 0; variant < 3; ++variant) {
    options.open = variant == 1;
    if (variant == 2) { // the caller's own slab is divided further
      options.first_slice = 3;
      options.slice_count = 55;
      options.first_point = 1000;
    }
    const Mesh whole = surface_of(context(), image.view(), options);
    // On the card, the largest cap holds the volume but not the mesh.
    for (const size_t cap : {tight(), 2 * tight(), tight() * 5 / 2}) {
      Capped capped(context(), memory(), cap);
      EXPECT_TRUE(same(surface_of(capped.context.get(), image.view(), options), whole)) << cap;
      EXPECT_GT(capped.refusals, 0);
      EXPECT_EQ(hb_context_last_device(capped.context.get()), device());
      EXPECT_EQ(hb_context_memory(capped.context.get(), memory()).bytes, 0U);
    }
  }
}

TEST_P(ShortOfMemory, SlabsFillResidentBuffersAgainAndAgain) {
  const Mesh whole = surface_of(context(), image.view(), options);
  Capped capped(context(), memory(), tight());
  const Surface surface = count(capped, image.view(), options);
  ASSERT_GT(capped.refusals, 0);
  for (int turn = 0; turn < 2; ++turn) {
    const Buffer<float> points(context(), memory(), std::vector<float>(whole.points.size()));
    const Buffer<int32_t> corners(context(), memory(),
                                  std::vector<int32_t>(whole.triangles.size()));
    const hb_mesh mesh{
        points.data(),         nullptr, corners.data(), HB_INT32, memory(), whole.point_count(),
        whole.triangle_count()};
    check(capped.context.get(), hb_surface_write(surface.get(), &mesh));
    EXPECT_TRUE(points.read() == whole.points);
    EXPECT_TRUE(corners.read() ==
                std::vector<int32_t>(whole.triangles.begin(), whole.triangles.end()));
    capped.cap = capped.cap * 3 / 4;
    hb_context_trim(capped.context.get());
  }
}

TEST_P(ShortOfMemory, ChangedVoxelsAndCancellingStopTheSlabs) {
  Image<int16_t> changing = image;
  Mesh mesh = surface_of(context(), image.view(), options);
  const hb_mesh view = mesh.view();
  const Capped capped(context(), memory(), tight());
  hb_context *tested = capped.context.get();
  const Surface surface = count(capped, changing.view(), options);
  hb_context_set_progress(tested, [](void *, double done) { return done < 0.5; }, nullptr);
  EXPECT_EQ(hb_surface_write(surface.get(), &view), HB_ERROR_CANCELLED);
  hb_context_set_progress(tested, nullptr, nullptr);
  changing.at(5, 5, 5) = 1;
  EXPECT_EQ(hb_surface_write(surface.get(), &view), HB_ERROR_DATA);
  std::fill(changing.voxels.begin(), changing.voxels.end(), 0);
  EXPECT_EQ(hb_surface_write(surface.get(), &view), HB_ERROR_DATA);
  EXPECT_STREQ(hb_context_error(tested), "the voxels have changed since they were counted");
}

TEST_P(ShortOfMemory, WhatCannotFitSaysWhy) {
  const auto error_under = [&](size_t cap) -> std::string {
    const Capped capped(context(), memory(), cap);
    try {
      surface_of(capped.context.get(), image.view(), options);
    } catch (const std::runtime_error &error) {
      EXPECT_EQ(hb_context_memory(capped.context.get(), memory()).bytes, 0U);
      return error.what();
    }
    return "";
  };
  EXPECT_NE(error_under(3000).find("even for a slab of one slice"), std::string::npos);
  options.by_label = true;
  const std::string advice = "labels do not go in slabs";
  EXPECT_NE(error_under(tight()).find(advice), std::string::npos);
  if (on_cuda()) { // room to count, and none for the mesh
    Capped capped(context(), memory(), SIZE_MAX);
    const Surface surface = count(capped, image.view(), options);
    hb_context_trim(capped.context.get());
    capped.cap = capped.held;
    Mesh mesh = surface_of(context(), image.view(), options);
    const hb_mesh view = mesh.view();
    EXPECT_EQ(hb_surface_write(surface.get(), &view), HB_ERROR_MEMORY);
    EXPECT_NE(std::string(hb_context_error(capped.context.get())).find(advice), std::string::npos);
  }
}
