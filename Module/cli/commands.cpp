// The subcommands. Each checks its outputs, reads, works, writes and reports, in that order.
#include "failure.h"
#include "meshes.h"
#include "outputs.h"
#include "preview.h"
#include "session.h"

#include "itkChainMailBody.h"
#include "itkPolyDataObject.h"

#include <vtkNew.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <future>

namespace cli {
namespace {

using itk::HauberkCall;
using Path = const std::string &;

// More values than this are grey levels, not labels.
constexpr int64_t most_labels = 250;

double voxel_ml(const hb_grid &grid) {
  const double *d = grid.direction;
  const double determinant = d[0] * (d[4] * d[8] - d[5] * d[7]) -
                             d[1] * (d[3] * d[8] - d[5] * d[6]) +
                             d[2] * (d[3] * d[7] - d[4] * d[6]);
  return std::fabs(determinant) * grid.spacing[0] * grid.spacing[1] * grid.spacing[2] / 1000;
}

void report_cards(Session &session) {
  session.report["cuda"] = Json::array();
  for (int index = 0; index < std::max(hb_cuda_count(), 1); ++index) {
    const hb_cuda_info card = hb_cuda_describe(index);
    session.report["cuda"].push_back({{"usable", card.usable},
                                      {"name", card.name},
                                      {"reason", card.reason},
                                      {"memory_bytes", card.memory_bytes}});
    session.say(format("cuda:%d", index).c_str(),
                card.usable ? format("%s, %.0f GiB, compute capability %.1f", card.name,
                                     static_cast<double>(card.memory_bytes) / (1 << 30),
                                     card.capability / 10.0)
                            : format("not used: %s", card.reason));
  }
}

void report_geometry(Session &session, const Image &scan) {
  static const char *const pixels[] = {"uint8", "int8",   "uint16", "int16",   "uint32",
                                       "int32", "uint64", "int64",  "float32", "float64"};
  const hb_grid &grid = scan.volume.grid;
  Json &report = session.report;
  report["space"] = session.space();
  report["dimension"] = scan.dimension;
  report["pixel"] = pixels[scan.volume.pixel];
  report["size"] = grid.size;
  report["spacing"] = grid.spacing;
  report["origin"] = session.shown(grid.origin);
  session.say("size", format("%sx%sx%s, %s", std::to_string(grid.size[0]).c_str(),
                             std::to_string(grid.size[1]).c_str(),
                             std::to_string(grid.size[2]).c_str(), pixels[scan.volume.pixel]));
  session.say("spacing",
              format("%g, %g, %g mm", grid.spacing[0], grid.spacing[1], grid.spacing[2]));
  session.say("origin", session.spelled(grid.origin) + " (" + session.space() + ")");

  std::string axes;
  for (int axis = 0; axis < 3; ++axis) {
    const double along[] = {grid.direction[axis], grid.direction[3 + axis],
                            grid.direction[6 + axis]};
    const auto shown = session.shown(along);
    report["axes"].push_back(shown);
    axes += format("%s%.4g,%.4g,%.4g", axis == 0 ? "" : "  ", shown[0], shown[1], shown[2]);
  }
  session.say("axes", axes);

  std::array<double, 3> least{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  std::array<double, 3> most{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (int corner = 0; corner < 8; ++corner) {
    double place[3];
    for (int axis = 0; axis < 3; ++axis) {
      place[axis] = static_cast<double>((corner >> axis & 1) * grid.size[axis]) - 0.5;
    }
    hb_grid_to_point(&grid, place, place);
    for (int axis = 0; axis < 3; ++axis) {
      least[axis] = std::min(least[axis], session.shown(place)[axis]);
      most[axis] = std::max(most[axis], session.shown(place)[axis]);
    }
  }
  report["bounds"] = Json::array({least, most});
  session.say("bounds", format("x %.1f to %.1f, y %.1f to %.1f, z %.1f to %.1f", least[0], most[0],
                               least[1], most[1], least[2], most[2]));
}

void report_values(Session &session, HauberkCall &call, const hb_volume &scan) {
  double range[2];
  call.Check(hb_volume_range(call.Get(), &scan, &range[0], &range[1]));
  session.report["range"] = range;
  session.say("values", format("%.10g to %.10g", range[0], range[1]));

  std::vector<hb_label_summary> labels(most_labels);
  int64_t count = 0;
  call.Check(hb_summarise_labels(call.Get(), &scan, labels.data(), most_labels, &count));
  labels.resize(static_cast<size_t>(std::max<int64_t>(count, 0)));
  for (const hb_label_summary &label : labels) {
    const double ml = static_cast<double>(label.voxels) * voxel_ml(scan.grid);
    session.report["labels"].push_back({{"label", label.label},
                                        {"voxels", label.voxels},
                                        {"ml", ml},
                                        {"centroid", session.shown(label.centroid)}});
    session.say(("label " + std::to_string(label.label)).c_str(),
                format("%.2f mL, centroid %s", ml, session.spelled(label.centroid).c_str()));
  }
}

void report_mesh(Session &session, int64_t points, int64_t triangles, std::optional<double> ml) {
  session.report["points"] = points;
  session.report["triangles"] = triangles;
  if (ml) {
    session.report["surface_ml"] = *ml;
  }
  session.say("surface", std::to_string(points) + " points, " + std::to_string(triangles) +
                             " triangles" + (ml ? format(", %.1f mL", *ml) : ""));
}

void report_pulls(Session &session, const hb_deform_report &result) {
  session.report["space"] = session.space();
  for (int number = 0; number < result.pull_count; ++number) {
    const hb_pull &pull = result.pulls[number];
    const bool press = pull.kind == HB_PULL_PRESS;
    Json entry = {{"point", session.shown(pull.point)},
                  {"by", session.shown(pull.by)},
                  {"radius", pull.radius}};
    if (press) {
      entry["side"] = side_names[pull.side];
    }
    session.report["pulls"].push_back(entry);
    session.say(press ? "press" : "pull",
                format("at %s by %s (%s), radius %g mm", session.spelled(pull.point).c_str(),
                       session.spelled(pull.by).c_str(), session.space(), pull.radius));
  }
  session.report["reached"] = result.reach.reached;
  session.say("reached", format("%.4g %%", 100 * result.reach.reached));
}

bool names_a_file(const std::string &materials) {
  return materials.find_first_of("./\\") != std::string::npos;
}

itk::ChainMailBody::Materials load_materials(HauberkCall &call, const std::string &name) {
  if (!names_a_file(name)) {
    return itk::ChainMailBody::PresetMaterials(call, name);
  }
  std::ifstream file(name, std::ios::binary);
  if (!file) {
    throw FileFailure(name, std::string("cannot be opened: ") + std::strerror(errno));
  }
  std::ostringstream text;
  text << file.rdbuf();
  try {
    return itk::ChainMailBody::ParseMaterials(call, text.str());
  } catch (const itk::HauberkError &error) {
    throw FileFailure(name, error.GetDescription());
  }
}

// The mask of --fix as uint8: any value but zero is inside.
Image read_mask(Session &session, const std::string &path) {
  const Image image = session.read(path);
  Image mask = make_image(session.context(), image.volume.grid, HB_UINT8);
  session.stage("read", path, [&](HauberkCall &call) {
    hb_threshold_options zeros = hb_threshold_defaults();
    zeros.lower = zeros.upper = zeros.inside = 0;
    zeros.outside = 1;
    call.Check(hb_threshold(call.Get(), &image.volume, &zeros, &mask.volume));
  });
  return mask;
}

void plan_deformation(const Arguments &arguments, Outputs &outputs) {
  const auto plan = [&](Path path, void (*check)(Path)) {
    if (!path.empty()) {
      check(path);
      outputs.plan(path);
    }
  };
  plan(arguments.displacement, check_image_name);
  plan(arguments.transform, check_transform_name);
  plan(arguments.image, check_image_name);
  for (const auto &[from, to] : arguments.meshes) {
    check_mesh_name(from);
    check_mesh_name(to);
    outputs.plan(to);
  }
}

void write_deformation(const Arguments &arguments, Session &session, Outputs &outputs,
                       itk::ChainMailBody &body, const Image &scan) {
  const auto produce = [&](Path path, const hb_grid &grid, hb_pixel pixel, unsigned components,
                           const std::function<void(HauberkCall &, const hb_volume &)> &fill) {
    if (path.empty()) {
      return;
    }
    Image result;
    session.stage("resample", arguments.input, [&](HauberkCall &call) {
      result = make_image(session.context(), grid, pixel, components);
      fill(call, result.volume);
    });
    session.stage("write", path, [&](HauberkCall &) {
      outputs.write(path, [&](Path file) {
        components == 1 ? write_image(file, result.volume)
                        : write_field(file, grid, static_cast<float *>(result.volume.data));
      });
    });
  };
  const hb_grid lattice = hb_body_grid(body.Get());
  produce(arguments.displacement, lattice, HB_FLOAT32, 3, [&](HauberkCall &call, auto &field) {
    call.Check(hb_body_displacement(body.Get(), static_cast<float *>(field.data), field.memory));
  });
  produce(arguments.transform, lattice, HB_FLOAT32, 3, [&](HauberkCall &call, auto &field) {
    call.Check(
        hb_body_transform(body.Get(), &lattice, static_cast<float *>(field.data), field.memory));
  });
  produce(
      arguments.image, scan.volume.grid, scan.volume.pixel, 1,
      [&](HauberkCall &call, auto &image) { body.Resample(call, scan.volume, HB_LINEAR, image); });
}

void report_job(Session &session, const hb_job &job) {
  session.note_device(job.device);
  Json &ms = session.report["ms"];
  ms.erase("run");
  ms["threshold"] = job.threshold_ms;
  ms["surface"] = job.surface_ms;
  ms["deform"] = job.deform_ms;
  ms["resample"] = job.resample_ms;
  session.report["mask_ml"] = job.mask_ml;
  session.say("mask", format("%.1f mL", job.mask_ml));
  report_mesh(session, job.surface.point_count, job.surface.triangle_count, job.surface_ml);
  report_pulls(session, job.deformation);
  session.report["deformed_surface_ml"] = job.deformed_surface_ml;
  session.report["largest_move"] = job.largest_move;
  session.say("deformed", format("%.1f mL; the surface moved by up to %.1f mm",
                                 job.deformed_surface_ml, job.largest_move));
}

// One thread for each file library, as none of them is safe on two.
void write_job(Outputs &outputs, const std::function<std::string(const char *)> &place,
               const hb_volume &scan, const hb_job &job) {
  auto transform = std::async(std::launch::async, [&] {
    outputs.write(place("transform.h5"),
                  [&](Path file) { write_field(file, job.deformed.grid, job.transform); });
  });
  auto meshes = std::async(std::launch::async, [&] {
    vtkNew<vtkPolyData> mesh;
    itk::hauberk::ViewMesh(job.surface, *mesh);
    outputs.write(place("surface.vtp"), [&](Path file) { write_mesh(file, *mesh); });
    itk::hauberk::ViewMesh(job.deformed_surface, *mesh);
    outputs.write(place("deformed.vtp"), [&](Path file) { write_mesh(file, *mesh); });
    outputs.write(place("preview.png"), [&](Path file) { write_preview(file, scan, job); });
  });
  outputs.write(place("mask.nrrd"), [&](Path file) { write_image(file, job.mask); });
  outputs.write(place("deformed.nrrd"), [&](Path file) { write_image(file, job.deformed); });
  transform.get();
  meshes.get();
}

} // namespace

void info(const Arguments &arguments) {
  Session session(arguments);
  session.report["version"] = hb_version();
  session.say("hauberk", hb_version());
  const int threads = hb_context_threads(HauberkCall(&session.context()).Get());
  session.report["threads"] = threads;
  session.say("cpu", format("threads: %d", threads));
  report_cards(session);
  if (!arguments.input.empty()) {
    const Image scan = session.read(arguments.input, false);
    report_geometry(session, scan);
    session.stage("info", arguments.input,
                  [&](HauberkCall &call) { report_values(session, call, scan.volume); });
    session.note_device(session.context().GetLastDevice());
  }
  session.print_report();
}

void threshold(const Arguments &arguments) {
  Outputs outputs({arguments.input});
  check_image_name(arguments.output);
  outputs.plan(arguments.output);
  Session session(arguments);
  const Image scan = session.read(arguments.input, arguments.body);

  const Image mask = make_image(session.context(), scan.volume.grid, HB_UINT8);
  int64_t voxels = 0;
  session.stage("threshold", arguments.input, [&](HauberkCall &call) {
    hb_threshold_options options = arguments.threshold;
    options.inside = 1;
    options.outside = 0;
    call.Check(arguments.body ? hb_mask_body(call.Get(), &scan.volume, &mask.volume)
                              : hb_threshold(call.Get(), &scan.volume, &options, &mask.volume));
    session.note_device(arguments.body ? HB_DEVICE_CPU : hb_context_last_device(call.Get()));
    call.SetStage(1, 1);
    call.Check(hb_mask_count(call.Get(), &mask.volume, &voxels));
    if (arguments.threshold.inside != 1 || arguments.threshold.outside != 0) {
      options = arguments.threshold;
      options.lower = options.upper = 1;
      call.Check(hb_threshold(call.Get(), &mask.volume, &options, &mask.volume));
    }
  });
  if (voxels == 0) {
    session.warn_empty("the mask", scan);
  }
  session.stage("write", arguments.output, [&](HauberkCall &) {
    outputs.write(arguments.output,
                  [&](Path file) { write_image(file, mask.volume, scan.dimension); });
    outputs.commit();
  });

  const double ml = static_cast<double>(voxels) * voxel_ml(scan.volume.grid);
  session.report["voxels"] = voxels;
  session.report["mask_ml"] = ml;
  session.say("mask", std::to_string(voxels) + format(" voxels, %.1f mL", ml));
  session.print_report();
}

void surface(const Arguments &arguments) {
  Outputs outputs({arguments.input});
  check_mesh_name(arguments.output);
  outputs.plan(arguments.output);
  Session session(arguments);
  const Image scan = session.read(arguments.input);

  vtkNew<vtkPolyData> polydata;
  hb_mesh mesh{};
  session.stage("surface", arguments.input, [&](HauberkCall &call) {
    mesh = itk::hauberk::ExtractSurface(call, scan.volume, arguments.surface, true, *polydata);
    session.note_device(hb_context_last_device(call.Get()));
  });
  std::optional<double> ml;
  if (mesh.triangle_count == 0) {
    session.warn_empty("the surface", scan);
  } else if (!arguments.surface.open) {
    session.stage("measure", arguments.input, [&](HauberkCall &call) {
      double volume = 0;
      double area = 0;
      call.Check(hb_mesh_measure(call.Get(), &mesh, &volume, &area));
      ml = volume / 1000;
    });
  }
  session.stage("write", arguments.output, [&](HauberkCall &) {
    outputs.write(arguments.output, [&](Path file) { write_mesh(file, *polydata); });
    outputs.commit();
  });
  report_mesh(session, mesh.point_count, mesh.triangle_count, ml);
  session.print_report();
}

void deform(const Arguments &arguments) {
  if (arguments.pulls.empty()) {
    throw WrongCall("deform needs at least one --pull or --press");
  }
  std::vector<std::string> inputs{arguments.input, arguments.fix,
                                  names_a_file(arguments.materials) ? arguments.materials : ""};
  for (const auto &mesh : arguments.meshes) {
    inputs.push_back(mesh.first);
  }
  Outputs outputs(inputs);
  plan_deformation(arguments, outputs);
  Session session(arguments);

  itk::ChainMailBody::Materials materials;
  std::vector<vtkSmartPointer<vtkPolyData>> meshes;
  session.stage("read", "--materials", [&](HauberkCall &call) {
    materials = load_materials(call, arguments.materials);
    for (const auto &mesh : arguments.meshes) {
      meshes.push_back(read_mesh(mesh.first));
    }
  });
  const Image scan = session.read(arguments.input);
  const Image fixed = arguments.fix.empty() ? Image() : read_mask(session, arguments.fix);

  std::unique_ptr<itk::ChainMailBody> body;
  session.stage("deform", arguments.input, [&](HauberkCall &call) {
    hb_body_options options = hb_body_defaults();
    options.materials = materials.get();
    options.fixed = fixed.storage ? &fixed.volume : nullptr;
    call.SetStage(0, 0.2);
    body = std::make_unique<itk::ChainMailBody>(call, scan.volume, options);
    session.note_device(hb_body_device(body->Get()));
    call.SetStage(0.2, 1);
    const int sweeps = arguments.sweeps.value_or(hb_deform_defaults().sweeps);
    report_pulls(session, body->Deform(call, arguments.pulls, sweeps));
  });

  write_deformation(arguments, session, outputs, *body, scan);
  for (size_t number = 0; number < meshes.size(); ++number) {
    vtkPolyData &mesh = *meshes[number];
    const std::string &path = arguments.meshes[number].second;
    session.stage("resample", arguments.meshes[number].first,
                  [&](HauberkCall &call) { body->Carry(call, mesh, mesh); });
    session.stage("write", path, [&](HauberkCall &) {
      outputs.write(path, [&](Path file) { write_mesh(file, mesh); });
    });
  }
  outputs.commit();
  session.print_report();
}

void run(const Arguments &arguments) {
  const auto place = [&](const char *name) {
    return (std::filesystem::path(arguments.output) / name).string();
  };
  Outputs outputs({arguments.input});
  outputs.make_folder(arguments.output);
  for (const char *name : {"mask.nrrd", "surface.vtp", "deformed.vtp", "deformed.nrrd",
                           "transform.h5", "report.json", "preview.png"}) {
    outputs.plan(place(name));
  }
  Session session(arguments);
  const Image scan = session.read(arguments.input);

  hb_job_options options = hb_job_defaults();
  options.lower = arguments.threshold.lower;
  options.upper = arguments.threshold.upper;
  options.pulls = arguments.pulls.data();
  options.pull_count = static_cast<int>(arguments.pulls.size());
  options.sweeps = arguments.sweeps.value_or(options.sweeps);
  std::shared_ptr<hb_job> job;
  session.stage("run", arguments.input, [&](HauberkCall &call) {
    hb_job *made = nullptr;
    call.Check(hb_job_run(call.Get(), &scan.volume, &options, &made));
    job.reset(made, [context = call.Get()](hb_job *done) { hb_job_destroy(context, done); });
  });
  report_job(session, *job);

  session.stage("write", arguments.output,
                [&](HauberkCall &) { write_job(outputs, place, scan.volume, *job); });
  outputs.write(place("report.json"), [&](Path file) {
    if (!(std::ofstream(file) << session.report_text() << std::flush)) {
      throw std::runtime_error(std::strerror(errno));
    }
  });
  outputs.commit();
  session.say("results", arguments.output + "; start with preview.png");
  session.print_report();
}

} // namespace cli
