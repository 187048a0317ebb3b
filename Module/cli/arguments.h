// A parsed command line. Points and vectors are in LPS, however they were typed.
#pragma once

#include <hauberk/hauberk.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cli {

struct Arguments {
  hb_context_options context = hb_context_defaults();
  bool json = false;
  bool quiet = false;
  bool ras = false;

  std::string input;
  std::string output;

  hb_threshold_options threshold = hb_threshold_defaults();
  bool body = false;
  hb_surface_options surface = hb_surface_defaults();

  std::vector<hb_pull> pulls;
  std::optional<int> sweeps; // none: the library's default
  std::string materials = "ct";
  std::string fix;
  std::string displacement;
  std::string transform;
  std::string image;
  std::optional<hb_interpolation> interpolation; // none: whichever suits the image
  std::vector<std::pair<std::string, std::string>> meshes;
};

// In the order of hb_side.
inline constexpr const char *side_names[] = {"anterior", "posterior", "left", "right"};

// The subcommands. Each checks its outputs, reads, works, writes and reports, in that order.
void info(const Arguments &arguments);
void threshold(const Arguments &arguments);
void surface(const Arguments &arguments);
void deform(const Arguments &arguments);
void run(const Arguments &arguments);

} // namespace cli
