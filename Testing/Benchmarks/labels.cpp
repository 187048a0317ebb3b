// The suite "labels": every label's surface, with normals, beside VTK's ways.
#include "Benchmarks/label_peers.h"

namespace bench {
namespace {

using support::Buffer;
using support::check;

support::Surface count(hb_context *context, const hb_volume &labels) {
  hb_surface_options options = hb_surface_defaults();
  options.by_label = true;
  hb_surface *surface = nullptr;
  check(context, hb_surface_count(context, &labels, &options, &surface));
  return support::Surface(surface);
}

hb_mesh mesh_for(const hb_surface *surface, float *floats, int32_t *triangles, hb_memory memory) {
  const int64_t points = hb_surface_points(surface);
  return {floats, floats + 3 * points,          triangles, HB_INT32, memory,
          points, hb_surface_triangles(surface)};
}

// Each label's mesh encloses a little less than its voxels.
void check_volumes(hb_context *context, const hb_surface *surface, const hb_mesh &mesh,
                   const Labels &labels) {
  const hb_part *parts = hb_surface_parts(surface);
  std::vector<double> volumes(hb_surface_part_count(surface));
  check(context, hb_mesh_measure_parts(context, &mesh, parts, hb_surface_part_count(surface),
                                       volumes.data(), nullptr));
  const double *spacing = labels.grid.spacing;
  for (size_t i = 0; i < volumes.size(); ++i) {
    const double share =
        volumes[i] / (static_cast<double>(parts[i].voxels) * spacing[0] * spacing[1] * spacing[2]);
    require(share > 0.7 && share < 1.05, "a label's volume");
  }
}

Timing time_resident(const Bench &run, const Labels &labels) {
  hb_context *context = run.cuda();
  const Buffer<uint8_t> voxels(context, HB_MEMORY_DEVICE, labels.voxels);
  const support::Surface counted = count(context, voxels.view(labels.grid));
  const Buffer<float> floats(context, HB_MEMORY_DEVICE, 6 * hb_surface_points(counted.get()));
  const Buffer<int32_t> triangles(context, HB_MEMORY_DEVICE,
                                  3 * hb_surface_triangles(counted.get()));
  const hb_mesh mesh = mesh_for(counted.get(), floats.data(), triangles.data(), HB_MEMORY_DEVICE);
  const Timing timing = run.time([&] {
    check(context, hb_surface_write(count(context, voxels.view(labels.grid)).get(), &mesh));
  });
  check_volumes(context, counted.get(), mesh, labels);
  return timing;
}

// Into new, uninitialised arrays, as a filter's output is.
Timing time_host_to_host(const Bench &run, hb_context *context, const Labels &labels) {
  support::Surface surface;
  std::unique_ptr<float[]> floats;
  std::unique_ptr<int32_t[]> triangles;
  hb_mesh mesh{};
  const Timing timing = run.time(
      [&] {
        surface = count(context, labels.view());
        floats.reset(new float[6 * hb_surface_points(surface.get())]);
        triangles.reset(new int32_t[3 * hb_surface_triangles(surface.get())]);
        mesh = mesh_for(surface.get(), floats.get(), triangles.get(), HB_MEMORY_HOST);
        check(context, hb_surface_write(surface.get(), &mesh));
      },
      [&] {
        surface.reset();
        floats.reset();
        triangles.reset();
      });
  check_volumes(context, surface.get(), mesh, labels);
  return timing;
}

void compare(Bench &run, const std::string &work, const Labels &labels, const char *peer_name,
             const std::function<int64_t()> &peer) {
  const support::Surface surface = count(run.contexts().front(), labels.view());
  const int64_t triangles = hb_surface_triangles(surface.get());
  const auto bytes = static_cast<double>(static_cast<int64_t>(labels.bytes()) +
                                         24 * hb_surface_points(surface.get()) + 12 * triangles);
  Timing theirs;
  if (run.cpu() != nullptr) {
    int64_t made = 0;
    theirs = run.time([&] { made = peer(); }, {}, 3);
    require(2 * made > triangles && 100 * made < 101 * triangles, "the peer's triangles");
    run.add({work, peer_name, theirs, NAN, format("%.2f M triangles", double(made) / 1e6)});
  }
  if (run.cuda() != nullptr) {
    run.add({work, "Hauberk CUDA, resident", time_resident(run, labels),
             run.floor_ms(HB_MEMORY_DEVICE, bytes),
             format("%d labels, %.2f M triangles", int(hb_surface_part_count(surface.get())),
                    double(triangles) / 1e6)});
  }
  for (hb_context *context : run.contexts()) {
    const Timing ours = time_host_to_host(run, context, labels);
    run.add({work, "Hauberk " + name_of(context) + ", host to host", ours,
             run.floor_ms(HB_MEMORY_HOST, bytes),
             run.cpu() == nullptr
                 ? ""
                 : format("%.1f times as fast", theirs.median_ms / ours.median_ms)});
  }
}

const Suite suite("labels", [](Bench &run) {
  const Labels labels = load_labels(run.data());
  compare(run, "LABELS", labels, "vtkSurfaceNets3D", surface_nets(labels));
});

} // namespace
} // namespace bench
