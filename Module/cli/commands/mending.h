// --within, --close, --min-size and --thicken, for the subcommands that have them.
#pragma once

#include "session.h"

namespace cli {

// Empty for none.
inline std::string within_file(const Arguments &arguments) {
  return arguments.within == "body" ? "" : arguments.within;
}

// `within` receives the mask, if there is one, and must outlast the options.
template <typename Options>
Options mended(Options options, const Arguments &arguments, Session &session, Image &within) {
  options.close_mm = arguments.close_mm;
  options.min_ml = arguments.threshold.min_ml;
  options.thicken_mm = arguments.thicken_mm;
  if (!within_file(arguments).empty()) {
    within = session.read(arguments.within, Need::labels);
  } else if (!arguments.within.empty() && !arguments.scan.empty()) {
    const hb_volume &scan = session.scan().volume;
    within = make_image(session.context(), scan.grid, HB_UINT8);
    session.stage("threshold", arguments.scan, [&](itk::HauberkCall &call) {
      call.Check(hb_mask_body(call.Get(), &scan, &within.volume));
    });
  } else {
    options.within_body = !arguments.within.empty();
  }
  options.within = within.storage ? &within.volume : nullptr;
  return options;
}

} // namespace cli
