// hauberk info: the version, the devices, and a description of a scan.
#include "session.h"

#include <algorithm>
#include <cmath>

namespace cli {

void info(const Arguments &arguments) {
  Session session(arguments);
  session.report.add_machine(session.threads());
  if (!arguments.input.empty()) {
    const Image scan = session.read_layers(arguments.input, Need::any);
    session.report.add_geometry(scan);
    std::array<double, 2> range{NAN, NAN};
    std::vector<hb_label_summary> labels;
    for (unsigned number = 0; number < scan.layers; ++number) {
      const Image layer = session.layer_of(arguments.input, scan, number);
      session.stage("info", arguments.input, [&](itk::HauberkCall &call) {
        double least = 0;
        double greatest = 0;
        call.Check(hb_volume_range(call.Get(), &layer.volume, &least, &greatest));
        range = {std::fmin(range[0], least), std::fmax(range[1], greatest)};
        hb_kind kind = HB_KIND_LABELS;
        if (scan.segments.empty()) {
          call.Check(hb_image_kind(call.Get(), &layer.volume, &kind));
        }
        const auto found =
            session.labels_of(layer, kind == HB_KIND_LABELS ? HB_MOST_SEGMENTS : most_labels);
        labels.insert(labels.end(), found.begin(), found.end());
      });
    }
    std::sort(labels.begin(), labels.end(),
              [](const auto &one, const auto &other) { return one.label < other.label; });
    session.report.add_values(scan, range, labels);
    session.add_device(session.context().GetLastDevice());
  }
  session.print_report();
}

} // namespace cli
