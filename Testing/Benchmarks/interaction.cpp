// The suites "interaction" (a grab, a drag's step, a whole frame) and "settle".
#include "Benchmarks/tissue.h"

namespace {

using namespace bench;
using namespace support;

void time_interaction(Bench &run, hb_context *context, const std::string &size, const Scan &scan,
                      const TissueModel &model) {
  const hb_memory memory = memory_of(context);
  const std::string method = "Hauberk " + name_of(context);
  const auto voxels = static_cast<double>(model.count());
  const auto bytes_a_voxel = [&, before = hb_context_memory(context, memory).bytes] {
    return static_cast<double>(hb_context_memory(context, memory).bytes - before) / voxels;
  };
  const int repeats = memory == HB_MEMORY_HOST && &scan == &run.full() ? 1 : 0;
  Drag drag(context, model);
  const Vector point = model.point(drag.element());
  const Timing grabbing =
      run.time([&] { grab(context, drag.body(), point); },
               [&] { check(context, hb_body_release(drag.body(), drag.handle())); }, repeats);
  run.add({"grab " + size, method, grabbing, run.floor_ms(memory, 38 * voxels),
           format("the body takes %.1f bytes a voxel", bytes_a_voxel())});

  const Timing step = run.time([&] { drag.drag(drag.next_step()); }, {}, Drag::steps);
  if (repeats == 0) {
    Drag pulled(context, model);
    for (int taken = 0; taken <= Drag::steps; ++taken) {
      pulled.pull(pulled.next_step());
    }
    require(displacement(context, drag.body()) == displacement(context, pulled.body()),
            "a drag equals a pull, bit for bit");
  }
  const double tissue = voxels - static_cast<double>(std::count(model.image.voxels.begin(),
                                                                model.image.voxels.end(), 0));
  run.add({"drag step " + size, method, step, run.floor_ms(memory, 36 * tissue), ""});
  {
    const Skin skin(context, scan);
    const Timing frame = run.time(
        [&] {
          drag.drag(drag.next_step());
          check(context, hb_body_relax(drag.body(), 8));
          check(context, skin.carry(drag.body()));
        },
        {}, repeats == 0 ? Drag::steps : 3);
    run.add({"frame " + size, method, frame, NAN,
             format("drag, 8 sweeps, %.2f M carried points and normals",
                    static_cast<double>(skin.points()) / 1e6)});
  }
  const Timing commit = run.time([&] { check(context, hb_body_commit(drag.body())); }, {}, repeats);
  run.add({"commit " + size, method, commit, NAN,
           format("the body then takes %.1f bytes a voxel", bytes_a_voxel())});
}

void time_size(Bench &run, const Scan &scan, const std::string &size) {
  const TissueModel model = drag_tissue(scan);
  for (hb_context *context : run.contexts()) {
    time_interaction(run, context, size, scan, model);
  }
}

double farthest_apart(const std::vector<float> &one, const std::vector<float> &other) {
  double most = 0;
  for (size_t i = 0; i < one.size(); ++i) {
    const double apart = std::fabs(one[i] - other[i]);
    most = std::isnan(apart) ? HUGE_VAL : std::max(most, apart);
  }
  return most;
}

// At the least energy no sweep can move anything far, and the devices agree.
void time_settling(Bench &run, hb_context *context, const std::string &size, const Scan &scan,
                   std::vector<float> &other_device) {
  const hb_memory memory = memory_of(context);
  Body body;
  const Timing timing = run.time([&] { check(context, hb_body_settle(body.get())); },
                                 [&] {
                                   body = pressed_body(context, scan);
                                   hb_context_reset_peak(context);
                                 },
                                 memory == HB_MEMORY_HOST || &scan == &run.full() ? 3 : 0);
  const hb_memory_use use = hb_context_memory(context, memory);
  std::string note =
      format("borrows %.0f bytes a voxel", static_cast<double>(use.peak_bytes - use.bytes) /
                                               static_cast<double>(scan.voxels.size()));
  const std::vector<float> settled = displacement(context, body.get());
  check(context, hb_body_relax(body.get(), 32));
  require(farthest_apart(settled, displacement(context, body.get())) < 0.15,
          "sweeps leave a settled body within 1 % of the press");
  if (!other_device.empty()) {
    const double apart = farthest_apart(settled, other_device);
    require(apart < 0.15, "the devices settle within 1 % of the press");
    note += format("; within %.4f mm of the CPU", apart);
  }
  other_device = settled;
  run.add({"settle " + size, "Hauberk " + name_of(context), timing, NAN, note});
}

void settle_suite(Bench &run) {
  std::vector<float> result;
  for (hb_context *context : run.contexts()) {
    time_settling(run, context, "QUARTER", run.quarter(), result);
  }
  if (run.cuda() != nullptr) { // the CPU would take minutes
    result.clear();
    time_settling(run, run.cuda(), "FULL", run.full(), result);
  }
}

const Suite quarter("interaction", [](Bench &run) { time_size(run, run.quarter(), "QUARTER"); });
const Suite full("interaction-full", [](Bench &run) { time_size(run, run.full(), "FULL"); });
const Suite settle("settle", settle_suite);

} // namespace
