// ChainMail: one exact propagation step of the drag, relaxation, and setting up the press.
#include "Benchmarks/tissue.h"

namespace {

using namespace bench;
using namespace support;

// Takes two steps, and compares the second with Dijkstra's answer.
double error_against_dijkstra(hb_context *context, const TissueModel &model) {
  Drag drag(context, model);
  drag.pull(drag.next_step());
  const Field before = field_of(context, drag.body());
  const Grip grip{{drag.element()}, drag.next_step()};
  drag.pull(grip.by);
  return distance(field_of(context, drag.body()), model.pulled(before, {grip}, 1));
}

void time_drag(Bench &run, const std::string &name, const Scan &scan, bool is_small) {
  const TissueModel model = drag_tissue(scan);
  const auto tissue = static_cast<double>(
      model.count() - std::count(model.image.voxels.begin(), model.image.voxels.end(), 0));
  std::vector<float> first_result;
  for (hb_context *context : run.contexts()) {
    std::string note;
    if (is_small) {
      // Each link's slack is rounded down to fixed point, and a path has a few hundred.
      const double error = error_against_dijkstra(context, model);
      require(error < 0.01, "propagation equals Dijkstra");
      note = format("within %.4f mm of Dijkstra in doubles", error);
    }
    Drag drag(context, model);
    const Timing step = run.time([&] { drag.pull(drag.next_step()); }, {}, Drag::steps);
    const hb_memory memory = memory_of(context);
    run.add({"propagation step " + name, "Hauberk " + name_of(context) + ", wave", step,
             run.floor_ms(memory, tissue * 26), note});
    const Timing sweeps = run.time([&] { check(context, hb_body_relax(drag.body(), 8)); }, {},
                                   is_small || memory == HB_MEMORY_DEVICE ? 0 : 3);
    run.add({"8 sweeps " + name, "Hauberk " + name_of(context), sweeps,
             run.floor_ms(memory, 8 * tissue * 26), ""});
    if (is_small) {
      const std::vector<float> result = displacement(context, drag.body());
      require(first_result.empty() || result == first_result, "CPU and CUDA agree bit for bit");
      first_result = result;
    }
  }
}

void run_chainmail(Bench &run) {
  time_drag(run, "QUARTER", run.quarter(), true);
  time_drag(run, "FULL", run.full(), false);
  for (hb_context *context : run.contexts()) {
    for (const Scan *scan : {&run.quarter(), &run.full()}) {
      run.add({scan == &run.full() ? "press FULL" : "press QUARTER",
               "Hauberk " + name_of(context) + ", from the scan",
               run.time([&] { pressed_body(context, *scan); }, {}, scan == &run.full() ? 3 : 0),
               NAN, "body mask, materials, search and propagation"});
    }
  }
}

const Suite suite("chainmail", run_chainmail);

} // namespace
