// Nearest neighbours of a million points, build and query. python_bench.py has SciPy's times.
#include "Benchmarks/bench.h"
#include "Support/points.h"

namespace {

using namespace bench;
using namespace support;

void time_search(Bench &run, const std::string &kind, int count, int k, bool from_host) {
  const Points<float> points = make_points<float>(kind, count);
  const std::string work = format("%d of %.1f M, %s", k, count / 1e6, kind.c_str());
  const size_t entries = points.size() * k;
  std::vector<int32_t> first_result;
  for (hb_context *context : run.contexts()) {
    const hb_memory memory = memory_of(context);
    const Buffer<std::array<float, 3>> resident(context, memory, points);
    const Buffer<int32_t> indices(context, memory, entries);
    const Buffer<double> distances(context, memory, entries);
    const hb_points view{resident.data(), memory, HB_FLOAT32, count};
    const hb_neighbours found{indices.data(), distances.data(), memory, k};
    const size_t held = hb_context_memory(context, memory).bytes;
    hb_context_reset_peak(context);
    const Timing timing =
        run.time([&] { check(context, hb_find_neighbours(context, &view, nullptr, &found)); }, {},
                 memory == HB_MEMORY_HOST ? 3 : 0);
    const size_t scratch = hb_context_memory(context, memory).peak_bytes - held;

    const std::vector<int32_t> result = indices.read();
    for (int row = 0; row < count; row += count / 4) {
      auto entry = result.begin() + static_cast<ptrdiff_t>(row) * k;
      for (const auto &expected : brute_force(points, points[row], k, row)) {
        require(*entry++ == expected.second, "neighbours equal brute force");
      }
    }
    require(first_result.empty() || result == first_result, "CPU and CUDA find the same");
    first_result = result;
    run.add({work, "Hauberk " + name_of(context) + ", resident", timing,
             run.floor_ms(memory, 12.0 * static_cast<double>(count + entries)),
             format("scratch %.0f B a point", static_cast<double>(scratch) / count)});
    if (from_host && memory == HB_MEMORY_DEVICE) {
      const auto host_to_host = [&] {
        const std::unique_ptr<int32_t[]> new_indices(new int32_t[entries]);
        const std::unique_ptr<double[]> new_distances(new double[entries]);
        const hb_points given = view_of(points);
        const hb_neighbours fresh{new_indices.get(), new_distances.get(), HB_MEMORY_HOST, k};
        check(context, hb_find_neighbours(context, &given, nullptr, &fresh));
      };
      run.add({work, "Hauberk CUDA, host to host", run.time(host_to_host), NAN, ""});
    }
  }
}

void run_neighbours(Bench &run) {
  for (const std::string &kind : point_kinds) {
    time_search(run, kind, 1000000, 16, kind == "uniform");
  }
  for (const int k : {1, 32, 64, 128, 512}) {
    time_search(run, "uniform", 100000, k, false);
  }
}

const Suite suite("neighbours", run_neighbours);

} // namespace
