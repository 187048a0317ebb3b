// The flags of `flock` and `neighbours`.
#include "flags.h"
#include "io/parts.h"
#include "io/text.h"

namespace cli {
namespace {

const char *const points_file =
    "Slicer's .mrk.json or .fcsv, a table such as .csv, a mesh file, or a .pvd's last frame";

void add_steering(CLI::App &command, hb_flock_options &options) {
  const auto add = [&](const std::string &flag, double &value, const char *about) {
    const auto read = [flag, &value](const std::string &text) {
      if (!read_number(text, value) || value < 0) {
        throw WrongCall(flag + ' ' + text + ": expected a finite number that is not negative");
      }
    };
    add_text(command, flag, "NUMBER", format("%s. Default: %g", about, value), read)
        ->group("STEERING");
  };
  add_count(command, "-k,--neighbours", options.neighbours, 1, HB_MOST_NEIGHBOURS,
            format("How many others an agent steers by. Default: %d", options.neighbours))
      ->group("STEERING");
  add("--separation", options.separation, "The weight of keeping --spacing apart");
  add("--alignment", options.alignment, "The weight of moving as the neighbours do");
  add("--cohesion", options.cohesion, "The weight of moving to their centre");
  add_text(command, "--heading", "X,Y,Z", "A direction for all; its length is its weight",
           [&options](const std::string &text) { read_heading(text, options.heading); })
      ->group("STEERING");
  add("--spacing", options.spacing, "In mm");
  add("--max-speed", options.max_speed, "In mm a step");
  add("--max-force", options.max_force, "The greatest change of velocity in a step");
}

void declare_flock(CLI::App &app, Arguments &arguments) {
  FlockArguments &asked = arguments.flock;
  CLI::App &command =
      add_command(app, "flock", "Move agents that steer by their neighbours", arguments, [&] {
        if (arguments.input.empty() || arguments.output.empty() != (asked.agents > 0)) {
          throw WrongCall("flock needs either POINTS and OUT, or --agents and OUT");
        }
        if (asked.agents > 0) { // the only name was taken for POINTS
          std::swap(arguments.input, arguments.output);
        }
        for (int axis = 0; axis < 2 && arguments.ras; ++axis) {
          asked.options.heading[axis] = 0 - asked.options.heading[axis];
        }
        IN_PART(commands, flock)(arguments);
      });
  command.add_option("POINTS", arguments.input, points_file);
  command.add_option("OUT", arguments.output, "A .vtp or .vtk file, or a .pvd time series");
  add_count(command, "--agents", asked.agents, 1, HB_MOST_POINTS,
            "Scatter this many, in place of POINTS");
  add_count(command, "--steps", asked.steps, 0, HB_MOST_STEPS, "Default: 100");
  add_count(command, "--every", asked.every, 1, HB_MOST_STEPS,
            "Steps between a .pvd's frames. Default: 1");
  command.add_option("--within", asked.within, "A mask that no agent leaves")->type_name("MASK");
  add_count(command, "--label", asked.label, 1, UINT32_MAX, "Only this label of it")
      ->needs("--within");
  add_count(command, "--seed", asked.options.seed, 0, UINT64_MAX,
            "For the positions and velocities that are not given. Default: 0");
  add_steering(command, asked.options);
}

} // namespace

void declare_points(CLI::App &app, Arguments &arguments) {
  declare_flock(app, arguments);
  CLI::App &command = add_command(app, "neighbours", "Find the exact nearest points", arguments,
                                  [&] { IN_PART(commands, neighbours)(arguments); });
  command.add_option("POINTS", arguments.input, points_file)->required();
  command.add_option("OUT", arguments.output, "The queries as .vtp or .vtk, or a .csv table")
      ->required();
  add_count(command, "-k,--neighbours", arguments.neighbours, 1, HB_MOST_NEIGHBOURS,
            "How many for each query. Default: 1");
  command.add_option("--queries", arguments.queries, "Default: each of POINTS, without itself")
      ->type_name("POINTS");
}

} // namespace cli
