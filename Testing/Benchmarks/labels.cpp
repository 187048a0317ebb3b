// The suite "labels": every label's surface, with normals, plain and smoothed, beside VTK's ways.
#include "Benchmarks/label_peers.h"

#include <algorithm>
#include <random>

namespace bench {
namespace {

using support::Buffer;
using support::check;

struct Work {
  std::string name;
  hb_volume volume; // in host memory; labels if it has bytes
  double smooth;
  bool joint = false;

  bool by_label() const { return volume.pixel == HB_UINT8; }

  support::Surface count(hb_context *context, void *device_voxels = nullptr) const {
    hb_surface_options options = hb_surface_defaults();
    options.by_label = by_label();
    options.iso = 300.5;
    const hb_volume resident{device_voxels, HB_MEMORY_DEVICE, volume.pixel, volume.grid};
    hb_surface *surface = nullptr;
    check(context, hb_surface_count(context, device_voxels != nullptr ? &resident : &volume,
                                    &options, &surface));
    return support::Surface(surface);
  }

  hb_mesh finish(hb_context *context, hb_surface *surface, float *floats, int32_t *triangles,
                 hb_memory memory) const {
    const int64_t points = hb_surface_points(surface);
    hb_mesh mesh{floats, floats + 3 * points,          triangles, HB_INT32, memory,
                 points, hb_surface_triangles(surface)};
    hb_finish_options options = hb_finish_defaults();
    options.smooth = smooth;
    options.joint = joint;
    check(context, hb_surface_finish(surface, &options, &mesh, nullptr));
    return mesh;
  }

  size_t bytes() const { return hb_grid_voxels(&volume.grid) * hb_pixel_size(volume.pixel); }

  // Each part's mesh encloses a little less than its voxels.
  void check_volumes(hb_context *context, const hb_surface *surface, const hb_mesh &mesh) const {
    const hb_part *parts = hb_surface_parts(surface);
    std::vector<double> volumes(hb_surface_part_count(surface));
    check(context, hb_mesh_measure_parts(context, &mesh, parts, hb_surface_part_count(surface),
                                         volumes.data(), nullptr));
    const auto *values = static_cast<const int16_t *>(volume.data);
    const double *spacing = volume.grid.spacing;
    for (size_t i = 0; i < volumes.size(); ++i) {
      const int64_t voxels = by_label()
                                 ? parts[i].voxels
                                 : std::count_if(values, values + hb_grid_voxels(&volume.grid),
                                                 [](int16_t value) { return value > 300; });
      const double share = volumes[i] / (double(voxels) * spacing[0] * spacing[1] * spacing[2]);
      require(share > 0.65 && share < 1.05, "a part's volume");
    }
  }
};

Timing time_resident(const Bench &run, const Work &work) {
  hb_context *context = run.cuda();
  const Buffer<char> voxels(context, HB_MEMORY_DEVICE, work.bytes());
  check(context, hb_copy(context, voxels.data(), HB_MEMORY_DEVICE, work.volume.data, HB_MEMORY_HOST,
                         work.bytes()));
  const support::Surface counted = work.count(context, voxels.data());
  const Buffer<float> floats(context, HB_MEMORY_DEVICE, 6 * hb_surface_points(counted.get()));
  const Buffer<int32_t> triangles(context, HB_MEMORY_DEVICE,
                                  3 * hb_surface_triangles(counted.get()));
  hb_mesh mesh{};
  const Timing timing = run.time([&] {
    mesh = work.finish(context, work.count(context, voxels.data()).get(), floats.data(),
                       triangles.data(), HB_MEMORY_DEVICE);
  });
  work.check_volumes(context, counted.get(), mesh);
  return timing;
}

// Into new, uninitialised arrays, as a filter's output is.
Timing time_host_to_host(const Bench &run, hb_context *context, const Work &work) {
  support::Surface surface;
  std::unique_ptr<float[]> floats;
  std::unique_ptr<int32_t[]> triangles;
  hb_mesh mesh{};
  const Timing timing = run.time(
      [&] {
        surface = work.count(context);
        floats.reset(new float[6 * hb_surface_points(surface.get())]);
        triangles.reset(new int32_t[3 * hb_surface_triangles(surface.get())]);
        mesh = work.finish(context, surface.get(), floats.get(), triangles.get(), HB_MEMORY_HOST);
      },
      [&] {
        surface.reset();
        floats.reset();
        triangles.reset();
      });
  work.check_volumes(context, surface.get(), mesh);
  return timing;
}

struct Peer {
  const char *name = nullptr;
  std::function<int64_t()> run;
  int repeats = 0;
};

void compare(Bench &run, const Work &work, const Peer &peer = {}) {
  const support::Surface surface = work.count(run.contexts().front());
  const int64_t points = hb_surface_points(surface.get());
  const int64_t triangles = hb_surface_triangles(surface.get());
  const auto bytes = double(int64_t(work.bytes()) + 24 * points + 12 * triangles);
  Timing theirs;
  if (run.cpu() != nullptr && peer.run) {
    int64_t made = 0;
    theirs = run.time([&] { made = peer.run(); }, {}, peer.repeats);
    require(made > triangles / 2 && double(made) < double(triangles) * 1.01,
            "the peer's triangles");
    run.add({work.name, peer.name, theirs, NAN, format("%.2f M triangles", double(made) / 1e6)});
  }
  const auto add = [&](const std::string &method, hb_memory memory, const Timing &ours) {
    std::string note = format("%.2f M triangles, %.3g ns each", double(triangles) / 1e6,
                              1e6 * ours.median_ms / double(triangles));
    if (memory == HB_MEMORY_HOST && !std::isnan(theirs.median_ms)) {
      note += format(", %.1f times as fast", theirs.median_ms / ours.median_ms);
    }
    run.add({work.name, "Hauberk " + method, ours, run.floor_ms(memory, bytes), note});
  };
  if (run.cuda() != nullptr) {
    add("CUDA, resident", HB_MEMORY_DEVICE, time_resident(run, work));
  }
  for (hb_context *context : run.contexts()) {
    add(name_of(context) + ", host to host", HB_MEMORY_HOST, time_host_to_host(run, context, work));
  }
}

// Noise with a standard deviation of 100 HU, at which soft tissue leaves specks above 300.
Scan with_noise(Scan scan) {
  std::mt19937_64 random(1);
  for (int16_t &value : scan.voxels) {
    int sum = 0;
    uint64_t bytes = random();
    for (int i = 0; i < 8; ++i, bytes >>= 8) {
      sum += static_cast<int>(bytes & 255);
    }
    value = static_cast<int16_t>(value + (sum - 1020) * 100 / 209);
  }
  return scan;
}

// Those above 300 with no such neighbour, each of which is a piece of the mesh.
int lone_voxels(const Scan &scan) {
  const int64_t steps[3] = {1, scan.grid.size[0], scan.grid.size[0] * scan.grid.size[1]};
  int count = 0;
  for (int64_t at = steps[2]; at + steps[2] < int64_t(scan.voxels.size()); ++at) {
    count += scan.voxels[at] > 300 && std::all_of(steps, steps + 3, [&](int64_t step) {
               return scan.voxels[at - step] <= 300 && scan.voxels[at + step] <= 300;
             });
  }
  return count;
}

const Suite suite("labels", [](Bench &run) {
  const Labels labels = load_labels(run.data());
  const bool peers = run.cpu() != nullptr;
  compare(run, {"LABELS", labels.view(), 0},
          peers ? Peer{"vtkSurfaceNets3D", surface_nets(labels), 3} : Peer{});
  compare(run, {"LABELS, smoothed", labels.view(), 0.5},
          peers ? Peer{"Slicer's way", slicers_way(labels, 0.5), 1} : Peer{});
  compare(run, {"LABELS, smoothed jointly", labels.view(), 0.5, true});
  const Scan noisy = with_noise(run.full());
  const int specks = lone_voxels(noisy);
  require(specks >= 100000, format("only %d specks", specks));
  compare(run, {format("%d specks, smoothed", specks), noisy.view(), 0.5});
});

} // namespace
} // namespace bench
