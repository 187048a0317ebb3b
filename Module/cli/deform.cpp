// hauberk deform: one deformation, and whichever of its outputs are asked for.
#include "meshes.h"
#include "outputs.h"
#include "session.h"
#include "text.h"

#include "itkChainMailBody.h"

namespace cli {
namespace {

bool names_a_file(const std::string &materials) {
  return materials.find_first_of("./\\") != std::string::npos;
}

itk::ChainMailBody::Materials load_materials(itk::HauberkCall &call, const std::string &name) {
  if (!names_a_file(name)) {
    return itk::ChainMailBody::PresetMaterials(call, name);
  }
  try {
    return itk::ChainMailBody::ParseMaterials(call, read_text(name));
  } catch (const itk::HauberkError &error) {
    throw FileFailure(name, error.GetDescription());
  }
}

// The mask of --fix as uint8: any value but zero is inside.
Image read_mask(Session &session, const std::string &path) {
  const Image image = session.read(path);
  Image mask = make_image(session.context(), image.volume.grid, HB_UINT8);
  session.stage("read", path, [&](itk::HauberkCall &call) {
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
                           const std::function<void(itk::HauberkCall &, const hb_volume &)> &fill) {
    if (path.empty()) {
      return;
    }
    Image result;
    session.stage("resample", arguments.input, [&](itk::HauberkCall &call) {
      result = make_image(session.context(), grid, pixel, components);
      fill(call, result.volume);
    });
    session.stage("write", path, [&](itk::HauberkCall &) {
      outputs.write(path, [&](Path file) {
        components == 1 ? write_image(file, result.volume)
                        : write_field(file, grid, static_cast<float *>(result.volume.data));
      });
    });
  };
  const hb_grid lattice = hb_body_grid(body.Get());
  produce(arguments.displacement, lattice, HB_FLOAT32, 3, [&](itk::HauberkCall &call, auto &field) {
    call.Check(hb_body_displacement(body.Get(), static_cast<float *>(field.data), field.memory));
  });
  produce(arguments.transform, lattice, HB_FLOAT32, 3, [&](itk::HauberkCall &call, auto &field) {
    call.Check(
        hb_body_transform(body.Get(), &lattice, static_cast<float *>(field.data), field.memory));
  });
  produce(arguments.image, scan.volume.grid, scan.volume.pixel, 1,
          [&](itk::HauberkCall &call, auto &image) {
            const hb_interpolation interpolation = arguments.interpolation.value_or(
                session.labels_of(scan).empty() ? HB_LINEAR : HB_NEAREST);
            session.report.add_interpolation(interpolation, !arguments.interpolation);
            body.Resample(call, scan.volume, interpolation, image);
          });
}

} // namespace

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
  session.stage("read", "--materials", [&](itk::HauberkCall &call) {
    materials = load_materials(call, arguments.materials);
    for (const auto &mesh : arguments.meshes) {
      meshes.push_back(read_mesh(mesh.first));
    }
  });
  const Image scan = session.read(arguments.input);
  for (Path path : {arguments.displacement, arguments.transform, arguments.image}) {
    check_grid_fits(path, scan.volume.grid);
  }
  const Image fixed = arguments.fix.empty() ? Image() : read_mask(session, arguments.fix);

  std::unique_ptr<itk::ChainMailBody> body;
  session.stage("deform", arguments.input, [&](itk::HauberkCall &call) {
    hb_body_options options = hb_body_defaults();
    options.materials = materials.get();
    options.fixed = fixed.storage ? &fixed.volume : nullptr;
    call.SetStage(0, 0.2);
    body = std::make_unique<itk::ChainMailBody>(call, scan.volume, options);
    session.report.add_device(hb_body_device(body->Get()));
    call.SetStage(0.2, 1);
    const int sweeps = arguments.sweeps.value_or(hb_deform_defaults().sweeps);
    session.report.add_pulls(body->Deform(call, arguments.pulls, sweeps));
  });

  write_deformation(arguments, session, outputs, *body, scan);
  for (size_t number = 0; number < meshes.size(); ++number) {
    vtkPolyData &mesh = *meshes[number];
    const std::string &path = arguments.meshes[number].second;
    session.stage("resample", arguments.meshes[number].first,
                  [&](itk::HauberkCall &call) { body->Carry(call, mesh, mesh); });
    session.stage("write", path, [&](itk::HauberkCall &) {
      outputs.write(path, [&](Path file) { write_mesh(file, mesh); });
    });
  }
  outputs.commit();
  session.print_report();
}

} // namespace cli
