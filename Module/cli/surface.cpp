// hauberk surface: the mesh at one value.
#include "meshes.h"
#include "outputs.h"
#include "session.h"

#include "itkPolyDataObject.h"

#include <vtkNew.h>

namespace cli {

void surface(const Arguments &arguments) {
  Outputs outputs({arguments.input});
  check_mesh_name(arguments.output);
  outputs.plan(arguments.output);
  Session session(arguments);
  const Image scan = session.read(arguments.input);

  vtkNew<vtkPolyData> polydata;
  hb_mesh mesh{};
  session.stage("surface", arguments.input, [&](itk::HauberkCall &call) {
    mesh = itk::hauberk::ExtractSurface(call, scan.volume, arguments.surface, true, *polydata);
    session.report.add_device(hb_context_last_device(call.Get()));
  });
  std::optional<double> ml;
  if (mesh.triangle_count == 0) {
    session.warn_empty("the surface", scan);
  } else if (!arguments.surface.open) {
    session.stage("measure", arguments.input, [&](itk::HauberkCall &call) {
      double volume = 0;
      double area = 0;
      call.Check(hb_mesh_measure(call.Get(), &mesh, &volume, &area));
      ml = volume / 1000;
    });
  }
  session.stage("write", arguments.output, [&](itk::HauberkCall &) {
    outputs.write(arguments.output, [&](Path file) { write_mesh(file, *polydata); });
    outputs.commit();
  });
  session.report.add_mesh(mesh.point_count, mesh.triangle_count, ml);
  session.print_report();
}

} // namespace cli
