// The flags of `views`.
#include "flags.h"
#include "io/parts.h"

namespace cli {
namespace {

// Under either name, a map holds depths when there are cameras.
void add_map(CLI::App &command, const std::string &side, std::string &path, const char *about) {
  CLI::Option *disparity =
      command.add_option("--" + side + "-disparity", path, about)->type_name("FILE");
  command.add_option("--" + side + "-depth", path, "The same, for depths along the optical axis")
      ->type_name("FILE")
      ->needs("--cameras")
      ->excludes(disparity);
}

void add_layouts(CLI::App &command, ViewArguments &views) {
  const auto place = [&views](const std::string &text) {
    double position = 0;
    if (!read_number(text, position) || position < 0 || position > 1) {
      throw WrongCall("--at " + text + ": expected a number from 0 to 1");
    }
    views.at = position;
  };
  add_text(command, "--at", "0..1", "One view, from the left picture to the right", place);
  add_count(command, "--count", views.count, 1, HB_MOST_VIEWS, "Evenly spaced views, a file each")
      ->excludes("--at");
  add_text(command, "--quilt", "COLSxROWS", "Evenly spaced views in one picture",
           [&views](const std::string &text) { read_quilt(text, views.columns, views.rows); })
      ->excludes("--at", "--count");
  command.add_option("--name", views.name, "Of the quilt. Default: the left picture's")
      ->needs("--quilt");
}

} // namespace

void declare_views(CLI::App &app, Arguments &arguments) {
  ViewArguments &asked = arguments.views;
  CLI::App &command = add_command(
      app, "views", "Make views for a 3D display from a stereo pair with depth", arguments, [&] {
        if (asked.left_map.empty()) {
          throw WrongCall("views needs --left-disparity, or --cameras and --left-depth");
        }
        IN_PART(commands, views)(arguments);
      });
  command.add_option("OUT", arguments.output, "A .png file for --at, and otherwise a folder")
      ->required();
  command.add_option("--left", asked.left, "The left picture")->type_name("PNG")->required();
  command.add_option("--right", asked.right, "The right picture")->type_name("PNG")->required();
  command.add_option("--cameras", asked.cameras, "Calibrated cameras; the maps then hold depths")
      ->type_name("FILE.json");
  add_map(command, "left", asked.left_map, "PNG, PFM or NRRD, in pixels; 0 is unknown");
  add_map(command, "right", asked.right_map, "Optional, and with the same sign");
  add_text(command, "--scale", "NUMBER", "Multiplies the maps' values, such as 0.25 or 1/256",
           [&asked](const std::string &text) { asked.scale = read_scale(text); });
  add_layouts(command, asked);
}

} // namespace cli
