// Work that should follow what it touches. Suite "surgery": small changes to a body with an element
// for each voxel. Suite "coils": settling long, thin tissue.
#include "Benchmarks/tissue.h"
#include "Support/coils.h"

namespace {

using namespace bench;
using namespace support;

// Each call is at another place in a row, 30 mm under the skin of the belly.
void time_surgery(Bench &run, hb_context *context, const std::string &size, const Scan &scan) {
  const hb_volume view = scan.view();
  hb_body *made = nullptr;
  check(context, hb_body_create(context, &view, nullptr, &made));
  const Body body(made);
  Vector skin{};
  Vector inwards{};
  check(context, hb_body_find_press(made, HB_ANTERIOR, 3, 5, skin.data(), inwards.data()));
  const hb_move press = move_of(hold(context, made, skin, 5), inwards);
  check(context, hb_body_pull(made, &press, 1, nullptr));

  constexpr int repeats = 9;
  int row = 0;
  const auto time = [&](const std::string &work, const std::function<void(const Vector &)> &call,
                        bool operates) {
    int calls = 0;
    const uint64_t before = hb_body_surgery(made);
    const Timing timing =
        run.time([&] { call({skin[0] - 45 + 10 * calls++, skin[1] + 30 + 10 * row, skin[2]}); }, {},
                 repeats);
    require(hb_body_surgery(made) - before == static_cast<uint64_t>(operates ? calls : 0),
            "each surgery is counted");
    run.add({work + " " + size, "Hauberk " + name_of(context), timing, NAN, ""});
    ++row;
  };
  for (const bool deformed : {false, true}) {
    const auto cut = [&](const Vector &at) {
      hb_cut disc = cut_at(at, {1, 0, 0}, 3);
      disc.deformed = deformed;
      check(context, hb_body_cut(made, &disc));
    };
    time(deformed ? "deformed cut, 3 mm" : "cut, 3 mm", cut, true);
  }
  const auto pick = [&](const Vector &at) {
    Vector found{};
    check(context, hb_body_locate(made, at.data(), found.data()));
    check(context, hb_body_release(made, hold(context, made, found, 5)));
  };
  time("pick, hold, release", pick, false);

  Image<uint8_t> cube(6, 6, 6, 1);
  const int64_t tissue = hb_body_tissue_count(made);
  for (const bool carves : {false, true}) {
    const auto part = [&](const Vector &at) {
      std::copy(at.begin(), at.end(), cube.grid.origin);
      const hb_volume mask = cube.view();
      const int64_t label = 1;
      check(context, carves ? hb_body_carve(made, &mask) : hb_body_detach(made, &mask, &label, 1));
    };
    time(carves ? "carve, 6 mm" : "detach, 6 mm", part, true);
  }
  require(hb_body_tissue_count(made) < tissue, "carving takes tissue away");
}

void surgery_suite(Bench &run) {
  for (hb_context *context : run.contexts()) {
    time_surgery(run, context, "QUARTER", run.quarter());
    time_surgery(run, context, "FULL", run.full());
  }
}

// One end is pinned and the other pulled, so the middle must settle half way.
void time_coils(Bench &run, hb_context *context, const std::string &name,
                const std::vector<Coil> &coils) {
  double last_count = 0;
  double last_ms = 0;
  for (const Coil &coil : coils) {
    const TissueModel &model = coil.model;
    Body body;
    const auto pull = [&] {
      body = make_body(context, model.image.view(), model.materials_file());
      hold(context, body.get(), coil.path.front());
      const hb_move move = move_of(hold(context, body.get(), coil.path.back()), {0, 0, 5});
      check(context, hb_body_pull(body.get(), &move, 1, nullptr));
    };
    const Timing timing = run.time([&] { check(context, hb_body_settle(body.get())); }, pull, 3);
    const Vector &middle = coil.path[coil.path.size() / 2];
    const int64_t *size = model.image.grid.size;
    const double index = middle[0] + static_cast<double>(size[0]) *
                                         (middle[1] + static_cast<double>(size[1]) * middle[2]);
    require(std::fabs(field_of(context, body.get())[static_cast<size_t>(index)][2] - 2.5) < 0.05,
            "the middle of a coil settles half way");
    const auto count = static_cast<double>(hb_body_tissue_count(body.get()));
    run.add({format("settle %s, %.0f", name.c_str(), count), "Hauberk " + name_of(context), timing,
             NAN,
             last_count == 0
                 ? ""
                 : format("grows as the power %.2f of the elements",
                          std::log(timing.median_ms / last_ms) / std::log(count / last_count))});
    last_count = count;
    last_ms = timing.median_ms;
  }
}

void coil_suite(Bench &run) {
  for (hb_context *context : run.contexts()) {
    time_coils(run, context, "strand",
               {winding_tube(24, 1), winding_tube(48, 1), winding_tube(96, 1)});
    time_coils(run, context, "tube",
               {winding_tube(32, 3), winding_tube(64, 3), winding_tube(128, 3)});
    time_coils(run, context, "helix", {helix(16), helix(64), helix(256)});
  }
}

const Suite surgery("surgery", surgery_suite);
const Suite coils("coils", coil_suite);

} // namespace
