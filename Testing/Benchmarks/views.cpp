// The suite "views": the experiment of Shin, Park and Park (2008), on a rendered scene.
#include "Benchmarks/bench.h"
#include "Support/stereo.h"

#include <algorithm>
#include <future>

namespace bench {
namespace {

using support::BallScene;
using support::check;
using support::Pair;
using support::Pixels;

struct Job {
  std::string work;
  const Pair &pair;
  hb_views_options options;
  Pixels expected; // from the CPU
};

// The median of each stage. Each is waited for, so together they take longer than a plain call.
std::string stage_times(hb_context *context, const hb_stereo &stereo, hb_views_options options,
                        uint8_t *views, hb_memory memory) {
  constexpr int repeats = 3;
  double stage_ms[repeats][HB_VIEWS_STAGES];
  for (double *times : stage_ms) {
    options.stage_ms = times;
    check(context, hb_synthesise_views(context, &stereo, &options, views, memory));
  }
  const char *names[HB_VIEWS_STAGES] = {"prepare", "warp",    "specks",  "depth",
                                        "colour",  "remains", "transfer"};
  std::string note;
  for (int stage = 0; stage < HB_VIEWS_STAGES; ++stage) {
    const auto [least, most] = std::minmax(stage_ms[0][stage], stage_ms[1][stage]);
    note += format("%s%s %.3g", stage > 0 ? ", " : "", names[stage],
                   std::clamp(stage_ms[2][stage], least, most));
  }
  return note + " ms";
}

void time_resident(Bench &run, hb_context *context, const Job &job) {
  const hb_memory memory = memory_of(context);
  const support::ResidentPair resident(context, memory, job.pair);
  const support::Buffer<uint8_t> views(context, memory, job.expected.size());
  const Timing timing = run.time([&] {
    check(context,
          hb_synthesise_views(context, &resident.stereo, &job.options, views.data(), memory));
  });
  require(views.read() == job.expected, "resident views equal the CPU's");
  const size_t bytes = job.expected.size() + 2 * job.pair.bytes() +
                       sizeof(float) * (job.pair.left.map.size() + job.pair.right.map.size());
  run.add({job.work, "Hauberk " + name_of(context) + ", resident", timing,
           run.floor_ms(memory, double(bytes)),
           stage_times(context, resident.stereo, job.options, views.data(), memory)});
}

// Into a new array each time, as a caller would.
void time_host_to_host(Bench &run, hb_context *context, const Job &job) {
  const hb_stereo stereo = job.pair.view();
  const bool slow = memory_of(context) == HB_MEMORY_HOST && job.options.count > 9;
  std::unique_ptr<uint8_t[]> views;
  const Timing timing = run.time(
      [&] {
        views.reset(new uint8_t[job.expected.size()]);
        check(context,
              hb_synthesise_views(context, &stereo, &job.options, views.get(), HB_MEMORY_HOST));
      },
      [&] { views.reset(); }, slow ? 3 : 0);
  require(std::equal(job.expected.begin(), job.expected.end(), views.get()),
          "views equal the CPU's");
  run.add({job.work, "Hauberk " + name_of(context) + ", host to host", timing, NAN,
           stage_times(context, stereo, job.options, views.get(), HB_MEMORY_HOST)});
}

// `middle` is the true view at position 0.5.
void time_pair(Bench &run, const char *name, const Pair &pair, const Pixels &middle,
               std::initializer_list<int> counts) {
  const support::Context reference = support::make_context(HB_DEVICE_CPU, run.threads());
  require(support::psnr(middle, support::synthesise(reference.get(), pair).data()) > 35,
          "the middle view is like the rendered one");
  for (const int count : counts) {
    const hb_views_options options = support::views_of(count);
    const Job job = {format("%d views, %s", count, name), pair, options,
                     support::synthesise(reference.get(), pair, options)};
    if (run.cuda() != nullptr) {
      time_resident(run, run.cuda(), job);
    }
    for (hb_context *context : run.contexts()) {
      time_host_to_host(run, context, job);
    }
  }
}

void time_views(Bench &run) {
  const BallScene scene(720, 480);
  auto rendering = std::async(std::launch::async, [&] {
    return std::pair{scene.calibrated(), scene.render(scene.turned(0.5)).pixels};
  });
  const Pair rectified = scene.rectified();
  const Pixels middle = scene.render(scene.parallel(0.5)).pixels;
  const auto [calibrated, turned_middle] = rendering.get();
  time_pair(run, "rectified", rectified, middle, {9, 16, 25});
  time_pair(run, "rectified, one map", rectified.left_map_only(), middle, {9});
  time_pair(run, "calibrated", calibrated, turned_middle, {9});
  time_pair(run, "calibrated, one map", calibrated.left_map_only(), turned_middle, {9, 16, 25});
}

const Suite views("views", time_views);

} // namespace
} // namespace bench
