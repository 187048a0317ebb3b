// hauberk threshold: a mask from a range of values, or of the patient.
#include "image_output.h"
#include "mending.h"

namespace cli {

void threshold(const Arguments &arguments) {
  Outputs outputs({arguments.input, within_file(arguments)});
  plan_image(outputs, arguments.output, Content::labels);
  Session session(arguments);
  const bool is_solid = arguments.threshold.body || !arguments.within.empty() ||
                        arguments.close_mm > 0 || arguments.thicken_mm > 0 ||
                        arguments.threshold.min_ml > 0;
  const Image scan = session.read(arguments.input, is_solid ? Need::scan : Need::any);
  Image within;
  const hb_mask_options options = mended(arguments.threshold, arguments, session, within);
  check_image(session, arguments.output, scan);

  const Image mask = make_image(session.context(), scan.volume.grid, HB_UINT8);
  int64_t voxels = 0;
  session.stage("threshold", arguments.input, [&](itk::HauberkCall &call) {
    call.Check(hb_make_mask(call.Get(), &scan.volume, &options, &mask.volume, &voxels));
    session.add_device(hb_context_last_device(call.Get()));
  });
  if (voxels == 0) {
    session.warn_empty(arguments.threshold.min_ml > 0 ? "after --min-size, the mask" : "the mask",
                       scan);
  }
  Image unnamed = scan;
  unnamed.segments.clear();
  put_image(session, outputs, arguments.output, Content::labels, mask.volume, unnamed);
  session.stage("write", arguments.output, [&](itk::HauberkCall &) { session.commit(outputs); });
  session.report.add_mask(scan.volume.grid, voxels, scan.has_spacing);
  session.print_report();
}

} // namespace cli
