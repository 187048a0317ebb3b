// The suite "scale": time and memory at the usual size and ten times it, and a volume of more than
// 2^32 voxels. The volumes are boxes in air, whose masks and surfaces are known exactly.
#include "Benchmarks/bench.h"
#include "Support/bodies.h"
#include "Support/points.h"

#include <atomic>
#include <cstring>
#include <future>
#include <optional>

namespace {

using namespace bench;
using namespace support;

// Calls work(i) for each i below `count`, on the run's threads.
void in_parallel(const Bench &run, int64_t count, const std::function<void(int64_t)> &work) {
  std::atomic<int64_t> next = 0;
  std::vector<std::future<void>> workers;
  workers.reserve(run.threads());
  for (int worker = 0; worker < run.threads(); ++worker) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (int64_t i = next++; i < count; i = next++) {
        work(i);
      }
    }));
  }
  for (std::future<void> &worker : workers) {
    worker.get();
  }
}

// The voxels from `from` up to `to`, which have the value `label`.
struct Box {
  std::array<int64_t, 3> from;
  std::array<int64_t, 3> to;
  uint8_t label;

  int64_t side(int axis) const { return to[axis] - from[axis]; }
  int64_t voxels() const { return side(0) * side(1) * side(2); }

  // One on each face of a voxel that shows. A sphere has 2 * points - 4 triangles.
  int64_t points() const { return 2 * (side(0) * side(1) + side(1) * side(2) + side(2) * side(0)); }

  // The surface halfway to the next voxels cuts a prism of 1/8 from the box along each unit of its
  // edges between voxel centres, and leaves 1/48 of the 1/8 at each corner.
  double volume() const {
    return static_cast<double>(voxels()) -
           static_cast<double>(side(0) + side(1) + side(2) - 3) / 2 - 5.0 / 6;
  }

  // Whether a point lies within `margin` of the centres of its voxels.
  bool is_near(const float *point, double margin) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!(point[axis] >= static_cast<double>(from[axis]) - margin &&
            point[axis] <= static_cast<double>(to[axis] - 1) + margin)) {
        return false;
      }
    }
    return true;
  }
};

// Boxes that lie apart, one after another along z, with rising labels.
struct Scene {
  hb_grid grid;
  std::vector<Box> boxes;

  int64_t voxels() const { return hb_grid_voxels(&grid); }
  int64_t slice() const { return grid.size[0] * grid.size[1]; }

  // Draws one slice, with `value` for every label unless that is 0.
  void draw(int64_t z, uint8_t value, uint8_t *pixels) const {
    std::memset(pixels, 0, slice());
    for (const Box &box : boxes) {
      for (int64_t y = box.from[1]; z >= box.from[2] && z < box.to[2] && y < box.to[1]; ++y) {
        std::memset(pixels + y * grid.size[0] + box.from[0], value != 0 ? value : box.label,
                    box.side(0));
      }
    }
  }
  void draw(const Bench &run, uint8_t *voxels) const {
    in_parallel(run, grid.size[2], [&](int64_t z) { draw(z, 0, voxels + z * slice()); });
  }
  void require_mask(const Bench &run, const uint8_t *mask) const {
    in_parallel(run, grid.size[2], [&](int64_t z) {
      thread_local std::vector<uint8_t> expected;
      expected.resize(slice());
      draw(z, 255, expected.data());
      require(std::memcmp(mask + z * slice(), expected.data(), slice()) == 0,
              "the mask is the boxes");
    });
  }
};

// 512x512 slices, with a box in every 100 of them.
Scene stack_of(int64_t slices) {
  Scene scene{hb_grid_make(512, 512, slices), {}};
  for (int64_t z = 0; z < slices; z += 100) {
    scene.boxes.push_back(
        {{100, 150, z + 10}, {400, 350, z + 90}, static_cast<uint8_t>(1 + z / 100)});
  }
  return scene;
}

// Boxes at the first voxel, around voxels 2^31 and 2^32, and at the last.
Scene huge_scene() {
  const int64_t x = 2039;
  const int64_t y = 2053;
  const int64_t z = 1040;
  Scene scene{hb_grid_make(x, y, z), {{{0, 0, 0}, {70, 50, 9}, 1}}};
  for (const int64_t voxel : {int64_t{1} << 31, int64_t{1} << 32}) {
    const std::array<int64_t, 3> at{voxel % x, voxel / x % y, voxel / (x * y)};
    scene.boxes.push_back(
        {{std::max<int64_t>(at[0] - 90, 0), std::max<int64_t>(at[1] - 40, 0), at[2] - 3},
         {std::min(at[0] + 90, x), std::min(at[1] + 40, y), at[2] + 4},
         static_cast<uint8_t>(scene.boxes.size() + 1)});
  }
  scene.boxes.push_back({{x - 100, y - 30, z - 5}, {x, y, z}, 4});
  return scene;
}

struct Cost {
  Timing timing;
  double bytes = 0; // the most that the library held, beyond the caller's buffers
};

// One kind of work on one device, at growing sizes. Later rows are compared with the first.
class Series {
public:
  Series(Bench &run, hb_context *context, std::string work, std::string item)
      : run_(run), context_(context), work_(std::move(work)), item_(std::move(item)) {}

  Cost measure(const std::function<void()> &work, int repeats) const {
    const size_t held = hb_context_memory(context_, memory_of(context_)).bytes;
    hb_context_reset_peak(context_);
    const Timing timing = run_.time(work, {}, repeats);
    return {timing, static_cast<double>(
                        hb_context_memory(context_, memory_of(context_)).peak_bytes - held)};
  }

  void add(int64_t count, const Cost &cost) {
    const auto items = static_cast<double>(count);
    std::string note = format("%.2f bytes a %s", cost.bytes / items, item_.c_str());
    if (first_items_ > 0) {
      note += format("; %.0f x the size, %.1f x the time", items / first_items_,
                     cost.timing.median_ms / first_ms_);
    } else {
      first_items_ = items;
      first_ms_ = cost.timing.median_ms;
    }
    run_.add({format("%s, %.1f M", work_.c_str(), items / 1e6),
              "Hauberk " + name_of(context_) + ", resident", cost.timing, NAN, note});
  }

private:
  Bench &run_;
  hb_context *context_;
  std::string work_;
  std::string item_;
  double first_items_ = 0;
  double first_ms_ = 0;
};

// The boxes' meshes lie end to end.
void require_boxes(const Scene &scene, const std::vector<float> &points,
                   const std::vector<int32_t> &corners) {
  int64_t first_point = 0;
  int64_t first_corner = 0;
  for (const Box &box : scene.boxes) {
    const int64_t end_point = first_point + box.points();
    const int64_t end_corner = first_corner + 3 * (2 * box.points() - 4);
    require(3 * end_point <= static_cast<int64_t>(points.size()) &&
                end_corner <= static_cast<int64_t>(corners.size()),
            "the mesh has every box");
    bool placed = true;
    for (int64_t point = first_point; point < end_point; ++point) {
      placed &= box.is_near(&points[3 * point], 0.501) && !box.is_near(&points[3 * point], 0.499);
    }
    require(placed, "the points lie on their box");
    double volume = 0;
    for (int64_t corner = first_corner; corner < end_corner; corner += 3) {
      double at[3][3];
      for (int i = 0; i < 3; ++i) {
        const int64_t point = corners[corner + i];
        placed &= point >= first_point && point < end_point;
        for (int axis = 0; axis < 3; ++axis) {
          at[i][axis] = placed ? points[3 * point + axis] - static_cast<double>(box.from[axis]) : 0;
        }
      }
      for (int i = 0; i < 3; ++i) {
        volume +=
            at[0][i] *
            (at[1][(i + 1) % 3] * at[2][(i + 2) % 3] - at[1][(i + 2) % 3] * at[2][(i + 1) % 3]) / 6;
      }
    }
    require(placed, "the triangles use their box's points");
    require(std::fabs(volume - box.volume()) < 1e-2, "the triangles enclose their box");
    first_point = end_point;
    first_corner = end_corner;
  }
  require(3 * first_point == static_cast<int64_t>(points.size()) &&
              first_corner == static_cast<int64_t>(corners.size()),
          "the mesh has only the boxes");
}

void time_surface(Series &series, hb_context *context, const Scene &scene, const hb_volume &volume,
                  bool by_label, int repeats) {
  hb_surface_options options = hb_surface_defaults();
  options.iso = 127.5; // halfway up the mask
  options.by_label = by_label;
  int64_t count = 0;
  for (const Box &box : scene.boxes) {
    count += box.points();
  }
  const int64_t triangles = 2 * count - 4 * static_cast<int64_t>(scene.boxes.size());
  const Buffer<float> points(context, volume.memory, 3 * count);
  const Buffer<int32_t> corners(context, volume.memory, 3 * triangles);
  const hb_mesh mesh{points.data(), nullptr, corners.data(), HB_INT32,
                     volume.memory, count,   triangles};
  std::vector<hb_part> parts;
  const Cost cost = series.measure(
      [&] {
        hb_surface *made = nullptr;
        check(context, hb_surface_count(context, &volume, &options, &made));
        const Surface surface(made);
        require(hb_surface_points(made) == count && hb_surface_triangles(made) == triangles,
                "the counts are the boxes'");
        check(context, hb_surface_write(made, &mesh));
        parts.assign(hb_surface_parts(made), hb_surface_parts(made) + hb_surface_part_count(made));
      },
      repeats);
  require_boxes(scene, points.read(), corners.read());
  require(parts.size() == (by_label ? scene.boxes.size() : 1), "each label is a part");
  for (size_t i = 0; by_label && i < parts.size(); ++i) {
    require(parts[i].label == scene.boxes[i].label && parts[i].voxels == scene.boxes[i].voxels(),
            "each part has its box's label and voxels");
  }
  series.add(scene.voxels(), cost);
}

// Meshes the labels, thresholds them in place, and meshes that mask. `host` has room for any scene.
void time_volumes(Bench &run, hb_context *context, const std::vector<Scene> &scenes,
                  uint8_t *host) {
  Series labels(run, context, "labels", "voxel");
  Series threshold(run, context, "threshold", "voxel");
  Series surface(run, context, "surface", "voxel");
  const hb_memory memory = memory_of(context);
  for (const Scene &scene : scenes) {
    const int repeats = scene.voxels() > INT32_MAX ? 1 : 3;
    std::optional<Buffer<uint8_t>> on_card;
    uint8_t *resident =
        memory == HB_MEMORY_HOST ? host : on_card.emplace(context, memory, scene.voxels()).data();
    scene.draw(run, host);
    check(context, hb_copy(context, resident, memory, host, HB_MEMORY_HOST, scene.voxels()));
    const hb_volume volume{resident, memory, HB_UINT8, scene.grid};
    time_surface(labels, context, scene, volume, true, repeats);

    const hb_threshold_options options{sizeof options, 1, 255, 255, 0};
    threshold.add(
        scene.voxels(),
        threshold.measure(
            [&] { check(context, hb_threshold(context, &volume, &options, &volume)); }, repeats));
    check(context, hb_copy(context, host, HB_MEMORY_HOST, resident, memory, scene.voxels()));
    scene.require_mask(run, host);
    time_surface(surface, context, scene, volume, false, repeats);
    on_card.reset();
    hb_context_trim(context);
  }
}

// A corner of a block is pulled outwards along x. An element follows by what the links between
// them cannot take up.
void time_drag(Series &series, hb_context *context, int64_t slices) {
  const double slack = 0.1;
  const double step = 10;
  const TissueModel block{Image<uint8_t>(128, 128, slices, 1), {{slack, slack, slack}}};
  const size_t held = hb_context_memory(context, memory_of(context)).bytes;
  const Body body = make_body(context, block.image.view(), block.materials_file());
  const hb_move move = move_of(grab(context, body.get(), {0, 0, 0}), {-step, 0, 0});
  const hb_move long_way = move_of(move.handle, {-slack * static_cast<double>(256 + slices), 0, 0});
  check(context,
        hb_body_drag(body.get(), &long_way, 1, nullptr)); // so that every step moves everything
  double pulled = long_way.by[0];
  Cost cost = series.measure(
      [&] {
        check(context, hb_body_drag(body.get(), &move, 1, nullptr));
        pulled -= step;
      },
      5);
  cost.bytes = static_cast<double>(hb_context_memory(context, memory_of(context)).bytes - held);
  const std::vector<float> moved = displacement(context, body.get());
  bool follows = true;
  block.image.each([&](int64_t x, int64_t y, int64_t z) {
    const float *by = &moved[3 * block.image.index(x, y, z)];
    follows &= std::fabs(by[0] - (pulled + slack * static_cast<double>(x + y + z))) < 1e-3 &&
               by[1] == 0 && by[2] == 0;
  });
  require(follows, "the block follows its corner");
  series.add(block.count(), cost);
}

void time_neighbours(Series &series, hb_context *context, const Points<float> &points) {
  const int k = 16;
  const hb_memory memory = memory_of(context);
  const auto count = static_cast<int>(points.size());
  const Buffer<std::array<float, 3>> resident(context, memory, points);
  const Buffer<int32_t> indices(context, memory, points.size() * k);
  const hb_points view{resident.data(), memory, HB_FLOAT32, count};
  const hb_neighbours found{indices.data(), nullptr, memory, k};
  const Cost cost =
      series.measure([&] { check(context, hb_find_neighbours(context, &view, nullptr, &found)); },
                     memory == HB_MEMORY_HOST ? 1 : 3);
  for (const int row : {0, count / 2, count - 1}) {
    int32_t entries[k];
    check(context, hb_copy(context, entries, HB_MEMORY_HOST, indices.data() + int64_t{row} * k,
                           memory, sizeof entries));
    const int32_t *entry = entries;
    for (const auto &expected : brute_force(points, points[row], k, row)) {
      require(*entry++ == expected.second, "neighbours equal brute force");
    }
  }
  series.add(count, cost);
}

// Whether the host, and the card if it is used, can hold a scene and the work on it.
bool has_room(const Bench &run, const Scene &scene) {
  const auto bytes = static_cast<uint64_t>(2 * scene.voxels());
  return hb_machine_memory() >= bytes &&
         (run.cuda() == nullptr || hb_cuda_describe(0).memory_bytes >= bytes);
}

void run_scale(Bench &run) {
  std::vector<Scene> scenes{stack_of(300), stack_of(3000), huge_scene()};
  if (!has_room(run, scenes.back())) {
    run.add({"over 2^32 voxels", "skipped", {}, NAN, "it needs 9 GB on the host and on the card"});
    scenes.pop_back();
  }
  {
    const Context owner = make_context(HB_DEVICE_CPU);
    const Buffer<uint8_t> host(owner.get(), HB_MEMORY_HOST, scenes.back().voxels());
    for (hb_context *context : run.contexts()) {
      time_volumes(run, context, scenes, host.data());
    }
  }
  const Points<float> clouds[] = {make_points<float>("uniform", 100000),
                                  make_points<float>("uniform", 1000000)};
  for (hb_context *context : run.contexts()) {
    Series drag(run, context, "drag step", "voxel");
    for (const int64_t slices : {75, 750}) {
      time_drag(drag, context, slices);
    }
    Series neighbours(run, context, "16 neighbours", "point");
    for (const Points<float> &points : clouds) {
      time_neighbours(neighbours, context, points);
    }
  }
}

const Suite suite("scale", run_scale);

} // namespace
