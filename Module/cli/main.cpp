// The hauberk command: parses the line, runs a subcommand, and turns failures into exit codes.
#include "arguments.h"
#include "failure.h"
#include "outputs.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace cli {
namespace {

// Flags whose values have a syntax of their own.
struct Typed {
  std::string device = "auto";
  std::vector<std::string> pulls;
  std::vector<std::string> presses;
  std::optional<std::string> relax;
  std::string interpolation = "auto";
};

std::vector<std::string> split(const std::string &text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

bool read_number(const std::string &text, double &value, bool finite = true) {
  char *end = nullptr;
  value = std::strtod(text.c_str(), &end);
  return !text.empty() && *end == '\0' && !std::isnan(value) && !(finite && std::isinf(value));
}

bool read_count(const std::string &text, int &value) {
  const char *end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end && value >= 0;
}

bool read_vector(const std::string &text, bool ras, double vector[3]) {
  const auto parts = split(text, ',');
  for (size_t axis = 0; axis < 3; ++axis) {
    if (parts.size() != 3 || !read_number(parts[axis], vector[axis])) {
      return false;
    }
    vector[axis] *= ras && axis < 2 ? -1 : 1;
  }
  return true;
}

hb_pull read_pull(const std::string &text, bool ras) {
  hb_pull pull{};
  pull.kind = HB_PULL_POINT;
  const auto parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3 || !read_vector(parts[0], ras, pull.point) ||
      !read_vector(parts[1], ras, pull.by) ||
      (parts.size() == 3 && !(read_number(parts[2], pull.radius) && pull.radius >= 0))) {
    throw WrongCall(
        "--pull " + text +
        ": expected X,Y,Z:DX,DY,DZ[:RADIUS], in finite numbers, with no negative radius");
  }
  return pull;
}

hb_pull read_press(const std::string &text) {
  hb_pull press{};
  press.kind = HB_PULL_PRESS;
  const auto parts = split(text, ':');
  const auto *side = std::find(std::begin(side_names), std::end(side_names), parts[0]);
  if (parts.size() != 2 || side == std::end(side_names) || !read_number(parts[1], press.depth) ||
      press.depth <= 0) {
    throw WrongCall("--press " + text +
                    ": expected anterior, posterior, left or right, a colon, and a depth above 0");
  }
  press.side = static_cast<hb_side>(side - side_names);
  return press;
}

void read_device(const std::string &text, hb_context_options &options) {
  const auto parts = split(text, ':');
  if (text == "auto" || text == "cpu") {
    options.device = text == "cpu" ? HB_DEVICE_CPU : HB_DEVICE_AUTO;
  } else if (text == "cuda" || (parts.size() == 2 && parts[0] == "cuda" &&
                                read_count(parts[1], options.cuda_index))) {
    options.device = HB_DEVICE_CUDA;
  } else {
    throw WrongCall("--device " + text + ": expected auto, cpu, cuda or cuda:N");
  }
}

// Completes the arguments, and finds what is wrong with them before any file is read.
void interpret(const Typed &typed, Arguments &arguments) {
  read_device(typed.device, arguments.context);
  for (const std::string &text : typed.pulls) {
    arguments.pulls.push_back(read_pull(text, arguments.ras));
  }
  for (const std::string &text : typed.presses) {
    arguments.pulls.push_back(read_press(text));
  }
  if (typed.relax) {
    int sweeps = 0;
    if (*typed.relax != "none" && !read_count(*typed.relax, sweeps)) {
      throw WrongCall("--relax " + *typed.relax + ": expected none, or a number of sweeps");
    }
    arguments.sweeps = sweeps;
  }
  if (typed.interpolation == "linear" || typed.interpolation == "nearest") {
    arguments.interpolation = typed.interpolation == "linear" ? HB_LINEAR : HB_NEAREST;
  } else if (typed.interpolation != "auto") {
    throw WrongCall("--interpolation " + typed.interpolation +
                    ": expected auto, linear or nearest");
  }
  if (arguments.threshold.lower > arguments.threshold.upper) {
    throw WrongCall("--lower is above --upper");
  }
}

// CLI11's own conversion takes blank text for 0, and 010 for 8.
CLI::Option *add_number(CLI::App &command, const std::string &flag, double &value, bool finite,
                        const char *about) {
  const auto read = [flag, &value, finite](const std::string &text) {
    if (!read_number(text, value, finite)) {
      throw WrongCall(flag + ' ' + text + ": expected a number, and not NaN" +
                      (finite ? " or infinity" : ""));
    }
  };
  return command.add_option_function<std::string>(flag, read, about)->type_name("NUMBER");
}

template <typename Value>
CLI::Option *add_count(CLI::App &command, const std::string &flag, Value &value, int most,
                       const char *about) {
  const auto read = [flag, &value, most](const std::string &text) {
    int count = 0;
    if (!read_count(text, count) || count > most) {
      throw WrongCall(flag + ' ' + text + ": expected a whole number from 0 to " +
                      std::to_string(most));
    }
    value = count;
  };
  return command.add_option_function<std::string>(flag, read, about)->type_name("N");
}

// An unset variable in a script must not pass for a flag that was left out.
void refuse_empty_values(CLI::App &app) {
  for (CLI::App *command : app.get_subcommands(nullptr)) {
    for (CLI::Option *option : command->get_options()) {
      if (option->get_items_expected_min() > 0) {
        option->check(
            [](const std::string &text) { return text.empty() ? "the value is empty" : ""; });
      }
    }
  }
}

CLI::App *add_command(CLI::App &app, const char *name, const char *about, Typed &typed,
                      Arguments &arguments) {
  CLI::App *command = app.add_subcommand(name, about);
  const std::string group = "COMMON OPTIONS";
  command->add_option("--device", typed.device, "auto (the default), cpu, cuda or cuda:N")
      ->group(group);
  add_count(*command, "--threads", arguments.context.threads, 4096,
            "Default: one for each processor")
      ->group(group);
  command->add_flag("--ras", arguments.ras, "Points and vectors are RAS, as 3D Slicer shows them")
      ->group(group);
  command->add_flag("--json", arguments.json, "Report as one JSON object")->group(group);
  command->add_flag("--quiet", arguments.quiet, "Print no report, warnings or progress")
      ->group(group);
  return command;
}

void add_bounds(CLI::App &command, Arguments &arguments) {
  add_number(command, "--lower", arguments.threshold.lower, false, "The least value inside");
  add_number(command, "--upper", arguments.threshold.upper, false, "The greatest value inside");
}

void add_pulls(CLI::App &command, Typed &typed) {
  command.add_option("--pull", typed.pulls, "Move the tissue at a point; may be repeated")
      ->type_name("X,Y,Z:DX,DY,DZ[:RADIUS]")
      ->allow_extra_args(false);
  command.add_option("--press", typed.presses, "Press the anterior, posterior, left or right skin")
      ->type_name("SIDE:MM")
      ->allow_extra_args(false);
  command.add_option("--relax", typed.relax, "Sweeps of relaxation after the pulls")
      ->type_name("none|N");
}

void declare(CLI::App &app, Typed &typed, Arguments &arguments) {
  const auto add = [&](const char *name, const char *about, void (*action)(const Arguments &)) {
    return add_command(app, name, about, typed, arguments)->callback([&, action] {
      interpret(typed, arguments);
      action(arguments);
    });
  };
  const char *scan = "An image file, or a folder of DICOM files";

  CLI::App *command = add("info", "Show the version and devices, or describe a scan", info);
  command->add_option("SCAN", arguments.input, scan);

  command = add("threshold", "Make a mask from a range of values, or of the patient", threshold);
  command->add_option("IN", arguments.input, scan)->required();
  command->add_option("OUT", arguments.output, "The mask, as uint8")->required();
  add_bounds(*command, arguments);
  command->add_flag("--body", arguments.body, "The patient in a CT, without the table")
      ->excludes("--lower", "--upper");
  add_count(*command, "--inside", arguments.threshold.inside, 255, "Default: 1");
  add_count(*command, "--outside", arguments.threshold.outside, 255, "Default: 0");

  command = add("surface", "Mesh the surface at one value", surface);
  command->add_option("IN", arguments.input, scan)->required();
  command->add_option("OUT", arguments.output, "A .vtp, .vtk, .stl, .ply or .obj file")->required();
  add_number(*command, "--iso", arguments.surface.iso, true, "Inside is this value or more")
      ->required();
  command->add_flag("--open", arguments.surface.open, "Leave the mesh open at the scan's border");

  command = add("deform", "Pull or press tissue, with 3D ChainMail", deform);
  command->add_option("IN", arguments.input, scan)->required();
  add_pulls(*command, typed);
  command->add_option("--materials", arguments.materials, "ct (the default), uniform or FILE.json");
  command->add_option("--fix", arguments.fix, "A mask of tissue that never moves");
  command->add_option("--displacement", arguments.displacement, "Write where each rest point goes");
  command->add_option("--transform", arguments.transform,
                      "Write the opposite field, for ITK and Slicer: an image or .h5");
  command->add_option("--image", arguments.image, "Write the deformed image");
  command
      ->add_option("--interpolation", typed.interpolation,
                   "For --image; auto takes nearest for labels")
      ->type_name("auto|linear|nearest");
  command->add_option("--mesh", arguments.meshes, "Carry a mesh along; may be repeated")
      ->type_name("IN OUT")
      ->allow_extra_args(false);

  command = add("run", "Threshold, mesh and deform a CT, and draw the result", run);
  command->add_option("CT", arguments.input, scan)->required();
  command->add_option("--out", arguments.output, "The folder for the results")->required();
  add_bounds(*command, arguments);
  add_pulls(*command, typed);
}

int fail(int code, const char *cause) {
  const std::string_view prefix = "hauberk: ";
  if (std::string_view(cause).substr(0, prefix.size()) != prefix) { // CLI11 may have put it there
    (void)std::fwrite(prefix.data(), 1, prefix.size(), stderr);
  }
  for (const char *letter = cause; *letter != '\0'; ++letter) {
    (void)std::fputc(*letter == '\n' || *letter == '\r' ? ' ' : *letter, stderr);
  }
  (void)std::fputc('\n', stderr);
  return code;
}

void parse_and_run(int count, char **words) {
  CLI::App app("Threshold, mesh and deform medical scans. Lengths are mm, and points LPS.",
               "hauberk");
  app.set_version_flag("--version", std::string("hauberk ") + hb_version());
  app.require_subcommand(0, 1);
  Typed typed;
  Arguments arguments;
  declare(app, typed, arguments);
  refuse_empty_values(app);
  try {
    app.parse(count, words);
  } catch (const CLI::Success &request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError &error) {
    throw WrongCall(std::string(error.what()) + " (see --help)");
  }
  if (app.get_subcommands().empty()) {
    throw WrongCall("expected info, threshold, surface, deform or run (see --help)");
  }
}

} // namespace
} // namespace cli

int main(int count, char **words) {
  try {
    cli::parse_and_run(count, words);
    return 0;
  } catch (const cli::WrongCall &error) {
    return cli::fail(2, error.what());
  } catch (const cli::Interrupted &stop) {
    return cli::fail(128 + stop.signal, "interrupted; nothing was written");
  } catch (const std::bad_alloc &) {
    return cli::fail(1, "out of memory");
  } catch (const std::exception &error) {
    return cli::fail(1, error.what());
  }
}
