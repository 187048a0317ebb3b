// The suite "decimate": a reduction of 0.8, beside vtkQuadricDecimation.
#include "Benchmarks/bench.h"

#include <vtkCellArray.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPolyData.h>
#include <vtkQuadricDecimation.h>
#include <vtkTypeInt32Array.h>

namespace bench {
namespace {

using support::check;

constexpr double reduction = 0.8;

struct Mesh {
  std::vector<float> points;
  std::vector<int32_t> triangles;
  std::vector<hb_part> parts;

  hb_mesh view() {
    return {points.data(),
            nullptr,
            triangles.data(),
            HB_INT32,
            HB_MEMORY_HOST,
            static_cast<int64_t>(points.size() / 3),
            static_cast<int64_t>(triangles.size() / 3)};
  }
};

Mesh mesh_of(hb_context *context, const hb_volume &volume, const hb_surface_options &options) {
  hb_surface *counted = nullptr;
  check(context, hb_surface_count(context, &volume, &options, &counted));
  const support::Surface surface(counted);
  const hb_part *parts = hb_surface_parts(counted);
  Mesh mesh{std::vector<float>(3 * hb_surface_points(counted)),
            std::vector<int32_t>(3 * hb_surface_triangles(counted)),
            {parts, parts + hb_surface_part_count(counted)}};
  const hb_mesh view = mesh.view();
  check(context, hb_surface_write(counted, &view));
  return mesh;
}

std::string summary(const Mesh &whole, int64_t triangles_left, const Timing &timing) {
  const double triangles = static_cast<double>(whole.triangles.size()) / 3;
  const auto left = static_cast<double>(triangles_left);
  require(left < (1.01 - reduction) * triangles && left > (0.99 - reduction) * triangles,
          "the reduction");
  return format("%.2f M triangles, %.2f M collapses/s", triangles / 1e6,
                (triangles - left) / 2e3 / timing.median_ms);
}

Timing time_vtk(Bench &run, const std::string &work, Mesh &mesh) {
  vtkNew<vtkFloatArray> coordinates;
  coordinates->SetNumberOfComponents(3);
  coordinates->SetArray(mesh.points.data(), static_cast<vtkIdType>(mesh.points.size()), 1);
  vtkNew<vtkPoints> points;
  points->SetData(coordinates);
  vtkNew<vtkTypeInt32Array> corners;
  corners->SetArray(mesh.triangles.data(), static_cast<vtkIdType>(mesh.triangles.size()), 1);
  vtkNew<vtkCellArray> triangles;
  triangles->SetData(3, corners);
  vtkNew<vtkPolyData> input;
  input->SetPoints(points);
  input->SetPolys(triangles);
  int64_t left = 0;
  const Timing timing = run.time(
      [&] {
        vtkNew<vtkQuadricDecimation> filter;
        filter->SetInputData(input);
        filter->SetTargetReduction(reduction);
        filter->VolumePreservationOn();
        filter->Update();
        left = filter->GetOutput()->GetNumberOfPolys();
      },
      {}, 1);
  run.add({work, "vtkQuadricDecimation", timing, NAN, summary(mesh, left, timing)});
  return timing;
}

void time_ours(Bench &run, const std::string &work, const Mesh &whole, const Timing &theirs = {},
               bool joint = false) {
  const hb_decimate_options options{sizeof options, reduction, 0, joint};
  hb_context *context = run.cpu();
  Mesh mesh = whole;
  hb_mesh view = mesh.view();
  double before = 0;
  check(context, hb_mesh_measure(context, &view, &before, nullptr));
  const Timing timing = run.time(
      [&] {
        check(context, hb_mesh_decimate_with(context, &view, mesh.parts.data(),
                                             static_cast<int64_t>(mesh.parts.size()), &options));
      },
      [&] {
        mesh = whole;
        view = mesh.view();
      },
      1);
  double after = 0;
  check(context, hb_mesh_measure(context, &view, &after, nullptr));
  require(std::abs(after / before - 1) < 1e-4, "the decimated volume");
  run.add({work, "Hauberk CPU", timing, NAN,
           summary(whole, view.triangle_count, timing) +
               (std::isnan(theirs.median_ms)
                    ? ""
                    : format(", %.1f times as fast", theirs.median_ms / timing.median_ms))});
}

// VTK would take many seconds on a full-size mesh, so it is timed on the small one.
const Suite suite("decimate", [](Bench &run) {
  if (run.cpu() == nullptr) {
    return;
  }
  hb_surface_options options = hb_surface_defaults();
  options.iso = 200;
  Mesh small = mesh_of(run.cpu(), run.quarter().view(), options);
  const std::string work = "decimate bone QUARTER";
  time_ours(run, work, small, time_vtk(run, work, small));
  time_ours(run, "decimate bone FULL", mesh_of(run.cpu(), run.full().view(), options));
  options.by_label = true;
  const Mesh labels = mesh_of(run.cpu(), load_labels(run.data()).view(), options);
  time_ours(run, "decimate LABELS", labels);
  time_ours(run, "decimate LABELS jointly", labels, {}, true);
});

} // namespace
} // namespace bench
