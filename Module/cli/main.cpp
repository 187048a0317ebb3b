// The hauberk command: parses the line, runs a subcommand, and turns failures into exit codes.
#include "arguments.h"
#include "failure.h"
#include "outputs.h"
#include "values.h"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace cli {
namespace {

// Flags whose values have a syntax of their own.
struct Typed {
  std::string device = "auto";
  std::vector<std::pair<hb_pull_kind, std::string>> pulls;
  std::vector<std::string> cuts;
  std::vector<std::string> detached;
  std::string labels;
  std::string relax = "settle";
  std::string interpolation = "auto";
};

void interpret_surface(const Typed &typed, Arguments &arguments) {
  if (!typed.labels.empty()) {
    arguments.surface.by_label = true;
    arguments.labels = read_meshed(typed.labels);
  }
  if (arguments.finish.smooth < 0 || arguments.finish.smooth > 1) {
    throw WrongCall("--smooth must be from 0 to 1");
  }
  if (arguments.finish.decimate < 0 || arguments.finish.decimate > 1) {
    throw WrongCall("--decimate must be from 0 to 1");
  }
}

// Completes the arguments, and finds what is wrong with them before any file is read.
void interpret(const Typed &typed, Arguments &arguments) {
  read_device(typed.device, arguments.context);
  for (const auto &[kind, text] : typed.pulls) {
    arguments.pulls.push_back(kind == HB_PULL_PRESS   ? read_press(text)
                              : kind == HB_PULL_LABEL ? read_label_pull(text, arguments.ras)
                                                      : read_pull(text, arguments.ras));
  }
  for (const std::string &text : typed.cuts) {
    arguments.cuts.push_back(read_cut(text, arguments.ras));
  }
  for (const std::string &text : typed.detached) {
    const std::vector<int64_t> labels = read_detached(text);
    arguments.detached.insert(arguments.detached.end(), labels.begin(), labels.end());
  }
  arguments.sweeps = read_relax(typed.relax);
  interpret_surface(typed, arguments);
  if (arguments.threshold.min_ml < 0) {
    throw WrongCall("--min-size cannot be negative");
  }
  if (arguments.element_size < 0) {
    throw WrongCall("--element-size cannot be negative");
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

void add_meshing(CLI::App &command, Typed &typed, Arguments &arguments) {
  hb_finish_options &finish = arguments.finish;
  add_number(command, "--iso", arguments.surface.iso, true, "Inside is this value or more")
      ->each([&arguments](const std::string &) { arguments.has_iso = true; });
  command.add_option("--labels", typed.labels, "Mesh labels, or the segments of a .seg.nrrd")
      ->type_name("all|1,5,9")
      ->excludes("--iso");
  command.add_option("--format", arguments.mesh_format, "Of the files in a folder. Default: vtp")
      ->type_name("vtp|vtk|stl|ply|obj")
      ->needs("--labels");
  command.add_flag("--open", arguments.surface.open, "Leave the mesh open at the scan's border");
  command.add_flag("--largest", finish.largest, "Keep the largest connected piece of each label");
  add_number(command, "--smooth", finish.smooth, true, "3D Slicer's smoothing factor")
      ->type_name("0..1");
  command.add_flag("--joint", finish.joint, "Labels that touch stay in contact")->needs("--smooth");
  command
      .add_flag_callback(
          "--no-keep-volume", [&finish] { finish.keep_volume = false; },
          "Let small and thin pieces shrink, as 3D Slicer does")
      ->disable_flag_override()
      ->needs("--smooth");
  add_number(command, "--decimate", finish.decimate, true, "The share of triangles to remove")
      ->type_name("0..1");
}

// Pulls of all kinds keep the order of the line, by which warnings number them.
void add_pull(CLI::App &command, Typed &typed, hb_pull_kind kind, const char *flag,
              const char *syntax, const char *about) {
  const auto keep = [&typed, kind](const std::string &text) {
    typed.pulls.emplace_back(kind, text);
  };
  command.add_option_function<std::string>(flag, keep, about)
      ->type_name(syntax)
      ->trigger_on_parse();
}

void add_pulls(CLI::App &command, Typed &typed) {
  add_pull(command, typed, HB_PULL_POINT, "--pull", "X,Y,Z:DX,DY,DZ[:RADIUS]",
           "Move the tissue at a point; may be repeated");
  add_pull(command, typed, HB_PULL_PRESS, "--press", "SIDE:MM",
           "Press the anterior, posterior, left or right skin");
  command.add_option("--relax", typed.relax, "After the pulls: N sweeps, or settle (the default)")
      ->type_name("none|N|settle");
}

void add_element_size(CLI::App &command, Arguments &arguments) {
  add_number(command, "--element-size", arguments.element_size, true,
             "Simulate on a lattice that is coarser than the voxels")
      ->type_name("MM");
}

void add_tissue(CLI::App &command, Typed &typed, Arguments &arguments) {
  command.add_option("--materials", arguments.materials,
                     "ct (the default), uniform, totalsegmentator or FILE.json");
  command.add_option("--segmentation", arguments.segmentation, "A label image, on any grid");
  command.add_option("--fix", arguments.fix, "A mask of tissue that never moves");
  add_element_size(command, arguments);
  command.add_option("--detach", typed.detached, "Unlink these labels from all else")
      ->type_name("1,5,9")
      ->allow_extra_args(false)
      ->needs("--segmentation");
  command.add_option("--cut", typed.cuts, "Unlink the two sides of a disc; may be repeated")
      ->type_name("X,Y,Z:NX,NY,NZ:RADIUS")
      ->allow_extra_args(false);
  command.add_option("--carve", arguments.carve, "A mask of tissue to remove");
}

void add_products(CLI::App &command, Typed &typed, Arguments &arguments) {
  const auto add = [&](const char *flag, auto &value, const char *syntax, const char *about) {
    return command.add_option(flag, value, about)
        ->type_name(syntax)
        ->allow_extra_args(false)
        ->group("OUTPUTS");
  };
  add("--image", arguments.image, "OUT", "The deformed image");
  add("--interpolation", typed.interpolation, "auto|linear|nearest",
      "For --image; auto takes nearest for labels");
  add("--label-image", arguments.label_image, "OUT", "The deformed segmentation")
      ->needs("--segmentation");
  add("--displacement", arguments.displacement, "OUT", "Where each rest point goes");
  add("--transform", arguments.transform, "OUT",
      "The opposite field, for ITK and Slicer: an image or .h5");
  add("--strain", arguments.strain, "OUT", "The Green-Lagrange strain tensor");
  add("--jacobian", arguments.jacobian, "OUT", "The ratio of deformed to scanned volume");
  add("--mesh", arguments.meshes, "IN OUT", "Carry a mesh along; may be repeated");
  add("--points", arguments.points, "IN OUT", "Carry Slicer's .mrk.json, or a mesh file's points");
  add("--lattice", arguments.lattice, "OUT.vtu", "Hexahedra, for a finite-element solver");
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
  command->add_flag("--body", arguments.threshold.body, "The patient in a CT, without the table")
      ->excludes("--lower", "--upper");
  add_count(*command, "--inside", arguments.threshold.inside, 255, "Default: 1");
  add_count(*command, "--outside", arguments.threshold.outside, 255, "Default: 0");
  command->add_flag("--fill-holes", arguments.threshold.fill_holes, "Fill enclosed cavities");
  add_number(*command, "--min-size", arguments.threshold.min_ml, true,
             "Drop connected pieces that are smaller")
      ->type_name("ML");

  command = add("surface", "Mesh the surface at one value, or each label", surface);
  command->add_option("IN", arguments.input, scan)->required();
  command
      ->add_option("OUT", arguments.output,
                   "A .vtp, .vtk, .stl, .ply or .obj file, or a folder for a file per label")
      ->required();
  add_meshing(*command, typed, arguments);

  command = add("deform", "Pull, press or cut tissue, with 3D ChainMail", deform);
  command->add_option("IN", arguments.input, scan)->required();
  add_pulls(*command, typed);
  add_pull(*command, typed, HB_PULL_LABEL, "--pull-label", "L:DX,DY,DZ",
           "Move a label as one piece");
  add_tissue(*command, typed, arguments);
  command->get_option("--pull-label")->needs("--segmentation");
  add_products(*command, typed, arguments);

  command = add("run", "Threshold, mesh and deform a CT, and draw the result", run);
  command->add_option("CT", arguments.input, scan)->required();
  command->add_option("--out", arguments.output, "The folder for the results")->required();
  add_bounds(*command, arguments);
  add_pulls(*command, typed);
  add_element_size(*command, arguments);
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
