// The hauberk command: parses the line, runs a subcommand, and turns failures into exit codes.
#include "cli/flags/flags.h"
#include "cli/output/messages.h"
#include "cli/output/outputs.h"
#include "system/staging.h"

#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace cli {
namespace {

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

// Skips the libraries' exit handlers: HDF5 1.10's crashes after a write has failed.
[[noreturn]] void fail(int code, const char *cause) {
  const std::string_view prefix = "hauberk: ";
  if (std::string_view(cause).substr(0, prefix.size()) != prefix) { // CLI11 may have put it there
    (void)std::fwrite(prefix.data(), 1, prefix.size(), messages());
  }
  for (const char *letter = cause; *letter != '\0'; ++letter) {
    (void)std::fputc(*letter == '\n' || *letter == '\r' ? ' ' : *letter, messages());
  }
  (void)std::fputc('\n', messages());
  std::_Exit(code);
}

void interrupt(int signal) {
  if (os::is_terminal(messages())) {
    (void)std::fputc('\n', messages()); // after the progress bar
  }
  fail(128 + signal, Outputs::any_committed() ? "interrupted after the files were written"
                                              : "interrupted; nothing was written");
}

void parse_and_run(int count, char **words) {
  os::prepare_process();
  messages();
  os::end_on_signals(interrupt);
  CLI::App app("Threshold, mesh and deform medical scans; make views for 3D displays; move and "
               "search points. Lengths are mm, and points LPS.",
               "hauberk");
  app.set_version_flag("--version", std::string("hauberk ") + hb_version());
  app.require_subcommand(0, 1);
  Arguments arguments;
  declare_scans(app, arguments);
  declare_views(app, arguments);
  declare_points(app, arguments);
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
    throw WrongCall("expected info, convert, threshold, surface, deform, run, views, flock or "
                    "neighbours (see --help)");
  }
}

} // namespace
} // namespace cli

int main(int count, char **words) {
  try {
    cli::parse_and_run(count, words);
    std::cout.flush();
    std::_Exit(0); // every file is closed, and CUDA's and VTK's exit handlers only take time
  } catch (const cli::WrongCall &error) {
    cli::fail(2, error.what());
  } catch (const io::WrongRequest &error) {
    cli::fail(2, error.what());
  } catch (const std::bad_alloc &) {
    cli::fail(1, "out of memory");
  } catch (const std::exception &error) {
    cli::fail(1, error.what());
  }
}
