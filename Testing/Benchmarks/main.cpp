// hauberk-bench: runs the suites, and prints a table or JSON.
#include "Benchmarks/bench.h"

#include <CLI/CLI.hpp>
#include <itksys/SystemInformation.hxx>
#include <nlohmann/json.hpp>

#include <cstdio>

namespace {

using bench::Bench;
using bench::Row;

std::string processor_name() {
  itksys::SystemInformation system;
  system.RunCPUCheck();
  return system.GetModelName();
}

std::string card_name(const Bench &run) {
  return run.cuda() != nullptr ? hb_cuda_describe(0).name : "none";
}

std::string cell(double ms) {
  return std::isnan(ms) ? "" : bench::format(ms < 100 ? "%.3g" : "%.0f", ms);
}

void print_row(const Row &row) {
  std::printf("| %-26s | %-44s | %8s | %8s | %8s | %s |\n", row.work.c_str(), row.method.c_str(),
              cell(row.timing.median_ms).c_str(), cell(row.timing.first_ms).c_str(),
              cell(row.floor_ms).c_str(), row.note.c_str());
}

void print_json(const Bench &run) {
  nlohmann::json rows = nlohmann::json::array();
  for (const Row &row : run.rows()) {
    rows.push_back({{"work", row.work},
                    {"method", row.method},
                    {"median_ms", row.timing.median_ms},
                    {"first_ms", row.timing.first_ms},
                    {"floor_ms", row.floor_ms},
                    {"note", row.note}});
  }
  const nlohmann::json report = {{"processor", processor_name()},
                                 {"threads", run.threads()},
                                 {"card", card_name(run)},
                                 {"rows", rows}};
  std::puts(report.dump(1).c_str());
}

void run_suites(Bench &run, const std::vector<std::string> &suites, bool json) {
  if (!json) {
    std::printf("%s, %d threads; card: %s\n\n", processor_name().c_str(), run.threads(),
                card_name(run).c_str());
    std::puts(
        "| Work | Method | Median ms | First ms | Floor ms | Note |\n|---|---|--:|--:|--:|---|");
  }
  size_t printed = 0;
  for (const std::string &suite : suites) {
    bench::Suite::all().at(suite)(run);
    for (hb_context *context : run.contexts()) {
      hb_context_trim(context);
    }
    while (!json && printed < run.rows().size()) {
      print_row(run.rows()[printed++]);
    }
    std::fflush(stdout);
  }
  if (json) {
    print_json(run);
  }
}

int run_command(int argc, char **argv) {
  std::vector<std::string> suites;
  for (const auto &suite : bench::Suite::all()) {
    suites.push_back(suite.first);
  }
  std::string data;
  std::string full_path;
  std::string device = "all";
  const std::map<std::string, hb_device> devices{
      {"all", HB_DEVICE_AUTO}, {"cpu", HB_DEVICE_CPU}, {"cuda", HB_DEVICE_CUDA}};
  int threads = 0;
  int repeats = 9;
  bool json = false;

  CLI::App app("Times Hauberk's kernels beside their peers, after checking their results.");
  app.add_option("suites", suites, "The suites to run (default: all)")
      ->check(CLI::IsMember(std::vector<std::string>(suites)));
  app.add_option("--data", data, "The folder that holds abdomen/ct.nii.gz")
      ->envname("HAUBERK_TEST_DATA")
      ->required();
  app.add_option("--device", device, "cuda leaves out the CPU and its peers")
      ->check(CLI::IsMember(devices));
  app.add_option("--threads", threads, "For Hauberk and its peers (default: all)");
  app.add_option("--repeats", repeats, "Timed runs after the first")->check(CLI::PositiveNumber);
  app.add_option("--save-full", full_path, "Write the FULL scan as NRRD, and stop");
  app.add_flag("--json", json, "Print JSON instead of a table");
  CLI11_PARSE(app, argc, argv);

  if (!full_path.empty()) {
    bench::save_scan(bench::load_scan(data, 512, 512, 300), full_path);
    return 0;
  }
  Bench run(data, threads, repeats, devices.at(device));
  run_suites(run, suites, json);
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  try {
    return run_command(argc, argv);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "hauberk-bench: %s\n", error.what());
    return 1;
  }
}
