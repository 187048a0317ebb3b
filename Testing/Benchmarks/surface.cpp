// Marching cubes with normals, beside VTK's two filters and the textbook CUDA pipeline.
//
// Hauberk is timed on its default, closed mesh. The peers leave the border open, so they are
// checked against its open one.
#include "Benchmarks/bench.h"
#include "Benchmarks/surface_textbook.h"

#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkMarchingCubes.h>
#include <vtkMassProperties.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkShortArray.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace bench {
namespace {

using support::Buffer;
using support::check;

const double iso = 300.5;

support::Surface count(hb_context *context, const hb_volume &volume, bool open = false) {
  hb_surface_options options = hb_surface_defaults();
  options.iso = iso;
  options.open = open;
  hb_surface *surface = nullptr;
  check(context, hb_surface_count(context, &volume, &options, &surface));
  return support::Surface(surface);
}

double area_of(hb_context *context, const hb_mesh &mesh) {
  double area = 0;
  check(context, hb_mesh_measure(context, &mesh, nullptr, &area));
  return area;
}

// A mesh in new, uninitialised host arrays, as a filter's output is.
struct HostMesh {
  std::unique_ptr<float[]> points;
  std::unique_ptr<float[]> normals;
  std::unique_ptr<int32_t[]> triangles;
  hb_mesh view{};

  HostMesh() = default;
  HostMesh(hb_context *context, const Scan &scan, bool open = false) {
    const support::Surface surface = count(context, scan.view(), open);
    const int64_t point_count = hb_surface_points(surface.get());
    const int64_t triangle_count = hb_surface_triangles(surface.get());
    points.reset(new float[3 * point_count]);
    normals.reset(new float[3 * point_count]);
    triangles.reset(new int32_t[3 * triangle_count]);
    view = {points.get(),   normals.get(), triangles.get(), HB_INT32,
            HB_MEMORY_HOST, point_count,   triangle_count};
    check(context, hb_surface_write(surface.get(), &view));
  }

  bool equals(const float *other_points, const float *other_normals,
              const int32_t *other_triangles) const {
    return std::equal(points.get(), points.get() + 3 * view.point_count, other_points) &&
           std::equal(normals.get(), normals.get() + 3 * view.point_count, other_normals) &&
           std::equal(triangles.get(), triangles.get() + 3 * view.triangle_count, other_triangles);
  }
};

class Comparison {
public:
  Comparison(Bench &bench, std::string work, const Scan &scan)
      : bench_(bench), work_(std::move(work)), scan_(scan),
        reference_(support::make_context(HB_DEVICE_CPU, bench.threads(), true)),
        closed_(reference_.get(), scan), open_(reference_.get(), scan, true),
        open_area_(area_of(reference_.get(), open_.view)) {}

  template <typename Filter> double time_vtk(const char *name) {
    vtkNew<vtkShortArray> voxels;
    voxels->SetArray(static_cast<int16_t *>(scan_.view().data), hb_grid_voxels(&scan_.grid), 1);
    vtkNew<vtkImageData> image;
    const int64_t *size = scan_.grid.size;
    image->SetDimensions(static_cast<int>(size[0]), static_cast<int>(size[1]),
                         static_cast<int>(size[2]));
    image->SetSpacing(scan_.grid.spacing);
    image->GetPointData()->SetScalars(voxels);

    vtkSmartPointer<Filter> filter;
    const auto prepare = [&] {
      filter = vtkSmartPointer<Filter>::New();
      filter->SetInputData(image);
      filter->SetValue(0, iso);
      filter->ComputeNormalsOn();
      filter->ComputeScalarsOff();
    };
    const Timing timing = bench_.time([&] { filter->Update(); }, prepare);
    vtkNew<vtkMassProperties> measures;
    measures->SetInputData(filter->GetOutput());
    require(filter->GetOutput()->GetNumberOfPoints() == open_.view.point_count &&
                std::abs(measures->GetSurfaceArea() / open_area_ - 1) < 0.02,
            std::string("the points and area of ") + name);
    add(name, timing, HB_MEMORY_HOST, "");
    return timing.median_ms;
  }

  void time_host_to_host(hb_context *context, double flying_edges_ms) {
    const bool on_cpu = memory_of(context) == HB_MEMORY_HOST;
    HostMesh mesh;
    hb_context_reset_peak(context);
    const Timing timing =
        bench_.time([&] { mesh = HostMesh(context, scan_); }, [&] { mesh = HostMesh(); });
    require(mesh.view.point_count == closed_.view.point_count &&
                mesh.view.triangle_count == closed_.view.triangle_count &&
                closed_.equals(mesh.points.get(), mesh.normals.get(), mesh.triangles.get()),
            "the host mesh");
    std::string note = on_cpu ? sizes(context, 0) : "";
    if (!std::isnan(flying_edges_ms)) {
      note += format("%s%.1f times as fast as vtkFlyingEdges3D", on_cpu ? "; " : "",
                     flying_edges_ms / timing.median_ms);
    }
    add(on_cpu ? "Hauberk CPU" : "Hauberk CUDA, host to host", timing, HB_MEMORY_HOST, note);
  }

  void time_resident(hb_context *context) {
    const Buffer<int16_t> voxels(context, HB_MEMORY_DEVICE, scan_.voxels);
    const Buffer<float> points(context, HB_MEMORY_DEVICE, 3 * closed_.view.point_count);
    const Buffer<float> normals(context, HB_MEMORY_DEVICE, 3 * closed_.view.point_count);
    const Buffer<int32_t> triangles(context, HB_MEMORY_DEVICE, 3 * closed_.view.triangle_count);
    const hb_mesh mesh{
        points.data(),    normals.data(),           triangles.data(),           HB_INT32,
        HB_MEMORY_DEVICE, closed_.view.point_count, closed_.view.triangle_count};
    hb_context_reset_peak(context);
    const size_t held = hb_context_memory(context, HB_MEMORY_DEVICE).bytes;
    const Timing timing = bench_.time([&] {
      check(context, hb_surface_write(count(context, voxels.view(scan_.grid)).get(), &mesh));
    });
    require(closed_.equals(points.read().data(), normals.read().data(), triangles.read().data()),
            "the resident mesh");
    add("Hauberk CUDA, resident", timing, HB_MEMORY_DEVICE, sizes(context, held));
#if HAUBERK_CUDA
    time_textbook(context, voxels.view(scan_.grid));
#endif
  }

private:
#if HAUBERK_CUDA
  void time_textbook(hb_context *context, const hb_volume &volume) {
    const int64_t expected = open_.view.triangle_count;
    const Buffer<uint32_t> work(context, HB_MEMORY_DEVICE,
                                textbook_work_words(hb_grid_voxels(&volume.grid)));
    const Buffer<float> points(context, HB_MEMORY_DEVICE, 9 * expected);
    const Buffer<float> normals(context, HB_MEMORY_DEVICE, 9 * expected);
    const TextbookJob job{volume,        static_cast<float>(iso), work.data(),
                          points.data(), normals.data(),          expected};
    int64_t written = 0;
    const Timing timing = bench_.time([&] { written = textbook_marching_cubes(job); });
    std::vector<float> corners = points.read();
    std::vector<int32_t> numbers(3 * expected);
    std::iota(numbers.begin(), numbers.end(), 0);
    const hb_mesh mesh{corners.data(), nullptr,      numbers.data(), HB_INT32,
                       HB_MEMORY_HOST, 3 * expected, expected};
    require(written == expected &&
                std::abs(area_of(reference_.get(), mesh) / open_area_ - 1) < 1e-3,
            "the textbook mesh");
    add("textbook CUDA, resident", timing, HB_MEMORY_DEVICE, scratch(work.bytes()));
  }
#endif

  std::string scratch(size_t bytes) const {
    return format("scratch %.2f bytes a voxel",
                  static_cast<double>(bytes) / static_cast<double>(scan_.voxels.size()));
  }

  std::string sizes(const hb_context *context, size_t held) const {
    return std::to_string(closed_.view.point_count) + " points, " +
           std::to_string(closed_.view.triangle_count) + " triangles; " +
           scratch(hb_context_memory(context, memory_of(context)).peak_bytes - held);
  }

  void add(const char *method, Timing timing, hb_memory memory, const std::string &note) {
    const size_t bytes =
        scan_.bytes() + 24 * closed_.view.point_count + 12 * closed_.view.triangle_count;
    bench_.add({work_, method, timing, bench_.floor_ms(memory, static_cast<double>(bytes)), note});
  }

  Bench &bench_;
  std::string work_;
  const Scan &scan_;
  support::Context reference_;
  HostMesh closed_;
  HostMesh open_;
  double open_area_;
};

// Adds noise of about 50 HU in standard deviation, as in a thin-slice, low-dose scan.
Scan with_noise(Scan scan) {
  std::mt19937 random(1);
  for (int16_t &voxel : scan.voxels) {
    const auto bits = static_cast<uint32_t>(random());
    const int sum = static_cast<int>((bits & 127) + (bits >> 8 & 127) + (bits >> 16 & 63)) - 158;
    voxel = static_cast<int16_t>(voxel + sum);
  }
  return scan;
}

void compare(Bench &bench, const char *work, const Scan &scan, bool with_marching_cubes) {
  Comparison comparison(bench, work, scan);
  double flying_edges_ms = NAN;
  if (bench.cpu() != nullptr) {
    if (with_marching_cubes) {
      comparison.time_vtk<vtkMarchingCubes>("vtkMarchingCubes");
    }
    flying_edges_ms = comparison.time_vtk<vtkFlyingEdges3D>("vtkFlyingEdges3D");
  }
  if (bench.cuda() != nullptr) {
    comparison.time_resident(bench.cuda());
  }
  for (hb_context *context : bench.contexts()) {
    comparison.time_host_to_host(context, flying_edges_ms);
  }
}

const Suite suite("surface", [](Bench &bench) {
  compare(bench, "surface FULL", bench.full(), true);
  compare(bench, "surface FULL with noise", with_noise(bench.full()), false);
});

} // namespace
} // namespace bench
