// hauberk threshold: a mask from a range of values, or of the patient.
#include "outputs.h"
#include "session.h"

namespace cli {

void threshold(const Arguments &arguments) {
  Outputs outputs({arguments.input});
  check_image_name(arguments.output);
  outputs.plan(arguments.output);
  Session session(arguments);
  const Image scan = session.read(arguments.input, arguments.body);
  check_grid_fits(arguments.output, scan.volume.grid);

  const Image mask = make_image(session.context(), scan.volume.grid, HB_UINT8);
  int64_t voxels = 0;
  session.stage("threshold", arguments.input, [&](itk::HauberkCall &call) {
    hb_threshold_options options = arguments.threshold;
    options.inside = 1;
    options.outside = 0;
    call.Check(arguments.body ? hb_mask_body(call.Get(), &scan.volume, &mask.volume)
                              : hb_threshold(call.Get(), &scan.volume, &options, &mask.volume));
    session.report.add_device(arguments.body ? HB_DEVICE_CPU : hb_context_last_device(call.Get()));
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
  session.stage("write", arguments.output, [&](itk::HauberkCall &) {
    outputs.write(arguments.output,
                  [&](Path file) { write_image(file, mask.volume, scan.dimension); });
    outputs.commit();
  });
  session.report.add_mask(scan.volume.grid, voxels);
  session.print_report();
}

} // namespace cli
