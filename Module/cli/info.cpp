// hauberk info: the version, the devices, and a description of a scan.
#include "session.h"

namespace cli {

void info(const Arguments &arguments) {
  Session session(arguments);
  session.report.add_machine(session.threads());
  if (!arguments.input.empty()) {
    const Image scan = session.read(arguments.input, false);
    session.report.add_geometry(scan);
    session.stage("info", arguments.input, [&](itk::HauberkCall &call) {
      double least = 0;
      double greatest = 0;
      call.Check(hb_volume_range(call.Get(), &scan.volume, &least, &greatest));
      session.report.add_values(scan.volume.grid, {least, greatest}, session.labels_of(scan));
    });
    session.report.add_device(session.context().GetLastDevice());
  }
  session.print_report();
}

} // namespace cli
