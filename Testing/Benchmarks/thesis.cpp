// The suite "thesis": a step of the drag under the schedules of Lee's thesis, beside Hauberk's wave
// and its clamp. thesis_baseline.cu says what the baselines do, and how they differ from the
// thesis.
//
// At QUARTER every method goes once round the loop, compared with Dijkstra's answer after each
// step, and is timed on a second round. At FULL the thesis's own schedule and the two fastest of
// each block size are timed on the first round, and compared with Hauberk's wave at its end.
#include "Benchmarks/thesis_baseline.h"
#include "Benchmarks/tissue.h"

namespace bench {
namespace {

#if HAUBERK_CUDA
using namespace support;

// In mm. Each link's slack is rounded down to fixed point, and a path has a few hundred.
constexpr double tolerance = 0.01;

// A body, and one way to move its handle.
struct Method {
  std::string name;
  std::function<void(const Vector &)> step;
  std::function<void(float *)> write_displacement; // into device memory
  std::function<std::string()> remark = [] { return ""; };
};

std::vector<Schedule> all_schedules() {
  std::vector<Schedule> schedules;
  for (const int side : {8, 16}) {
    schedules.push_back({Schedule::every_element, side});
    schedules.push_back({Schedule::active_blocks, side});
    for (int sweeps = 1; sweeps <= 64 && card_can_run({Schedule::inner_sweeps, side});
         sweeps *= 2) {
      schedules.push_back({Schedule::inner_sweeps, side, sweeps});
    }
  }
  return schedules;
}

std::string describe(const Schedule &schedule) {
  const std::string blocks = format("%d^3, ", schedule.side);
  if (schedule.kind == Schedule::inner_sweeps) {
    return blocks + format("active blocks, inner sweeps: %d", schedule.sweeps);
  }
  return blocks + (schedule.kind == Schedule::every_element ? "every element" : "active blocks") +
         ", a launch per sweep";
}

class Contest {
public:
  Contest(Bench &run, const Scan &scan, const std::string &size)
      : run_(run), work_("thesis step " + size), model_(drag_tissue(scan)),
        written_(run.cuda(), HB_MEMORY_DEVICE, 3 * scan.voxels.size()) {
    Drag drag(run.cuda(), model_);
    handle_ = drag.element();
    std::generate(steps_.begin(), steps_.end(), [&] { return drag.next_step(); });
  }

  Method ours(const char *name, decltype(hb_body_pull) *call) const {
    hb_context *context = run_.cuda();
    const auto drag = std::make_shared<Drag>(context, model_);
    return {name,
            [=](const Vector &step) {
              const hb_move move = drag->move(step);
              check(context, call(drag->body(), &move, 1, nullptr));
            },
            [=](float *vectors) {
              check(context, hb_body_displacement(drag->body(), vectors, HB_MEMORY_DEVICE));
            }};
  }
  Method wave() const { return ours("Hauberk CUDA, wave (hb_body_pull)", hb_body_pull); }
  Method clamp() const { return ours("Hauberk CUDA, clamp (hb_body_drag)", hb_body_drag); }

  Method baseline(const Schedule &schedule) const {
    std::vector<double> bounds;
    bounds.reserve(model_.kinds.size());
    for (const Kind &kind : model_.kinds) {
      bounds.push_back(kind.shear);
    }
    const auto body = std::make_shared<ThesisBody>(schedule, model_.image.view(), bounds, handle_);
    return {describe(schedule), [=](const Vector &step) { body->pull(step); },
            [=](float *vectors) { body->write_displacement(vectors); },
            [=] { return format("; %.0f launches", body->launches()); }};
  }

  void read(const Method &method, std::vector<float> &vectors) const {
    method.write_displacement(written_.data());
    vectors.resize(3 * model_.count());
    check(run_.cuda(), hb_copy(run_.cuda(), vectors.data(), HB_MEMORY_HOST, written_.data(),
                               HB_MEMORY_DEVICE, written_.bytes()));
  }

  // The largest difference in any component, which must be within the tolerance.
  double error(const Method &method, const std::vector<float> &expected) {
    read(method, found_);
    float worst = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
      worst = std::max(worst, std::fabs(found_[i] - expected[i]));
    }
    require(worst < tolerance, method.name + format(" is %g mm off", worst));
    return worst;
  }

  // Leads all methods round the loop, and gives each one's worst error. The distances from the
  // handle do not change, so Dijkstra's algorithm runs only at the start.
  std::vector<double> errors_against_dijkstra(const std::vector<Method> &methods) {
    Field u(model_.count());
    std::vector<double> least[3];
    std::vector<double> most[3];
    for (int component = 0; component < 3; ++component) {
      least[component] = model_.envelope(u, {handle_}, component, -1);
      most[component] = model_.envelope(u, {handle_}, component, 1);
    }
    std::vector<float> expected(3 * u.size());
    std::vector<double> errors(methods.size());
    for (const Vector &step : steps_) {
      const Vector from = u[handle_];
      for (size_t i = 0; i < u.size(); ++i) {
        for (int component = 0; component < 3; ++component) {
          const double target = from[component] + step[component];
          u[i][component] = std::clamp(u[i][component], target + least[component][i],
                                       target + most[component][i]);
        }
        const Vector moved = model_.physical(u[i]);
        std::copy(moved.begin(), moved.end(), &expected[3 * i]);
      }
      for (size_t m = 0; m < methods.size(); ++m) {
        methods[m].step(step);
        errors[m] = std::max(errors[m], error(methods[m], expected));
      }
    }
    return errors;
  }

  Timing time(const Method &method) const {
    size_t taken = 0;
    return run_.time([&] { method.step(steps_[taken++ % steps_.size()]); }, {}, Drag::steps);
  }

  void add(const Method &method, const Timing &timing, const std::string &note) const {
    const auto tissue = static_cast<double>(
        model_.count() - std::count(model_.image.voxels.begin(), model_.image.voxels.end(), 0));
    run_.add({work_, method.name, timing, run_.floor_ms(HB_MEMORY_DEVICE, tissue * 26),
              note + method.remark()});
  }

private:
  Bench &run_;
  std::string work_;
  TissueModel model_;
  int64_t handle_ = 0;
  std::array<Vector, Drag::steps> steps_{};
  Buffer<float> written_;
  std::vector<float> found_;
};

// Gives the schedules, fastest first.
std::multimap<double, Schedule> time_quarter(Bench &run) {
  Contest contest(run, run.quarter(), "QUARTER");
  const std::vector<Schedule> schedules = all_schedules();
  std::vector<Method> methods;
  methods.reserve(schedules.size() + 2);
  for (const Schedule &schedule : schedules) {
    methods.push_back(contest.baseline(schedule));
  }
  methods.push_back(contest.wave());
  methods.push_back(contest.clamp());
  const std::vector<double> errors = contest.errors_against_dijkstra(methods);
  std::multimap<double, Schedule> ranking;
  for (size_t m = 0; m < methods.size(); ++m) {
    const double median_ms = contest.time(methods[m]).median_ms;
    contest.add(methods[m], {median_ms, NAN}, format("within %.4f mm of Dijkstra", errors[m]));
    if (m < schedules.size()) {
      ranking.emplace(median_ms, schedules[m]);
    }
  }
  return ranking;
}

void time_full(Bench &run, const std::multimap<double, Schedule> &ranking) {
  Contest contest(run, run.full(), "FULL");
  const Method wave = contest.wave();
  const Timing wave_timing = contest.time(wave);
  std::vector<float> expected;
  contest.read(wave, expected);
  const auto enter = [&](const Method &method) {
    const Timing timing = contest.time(method);
    contest.add(method, timing,
                format("within %.4f mm of the wave", contest.error(method, expected)));
  };
  std::map<int, int> faster; // by block size
  for (const auto &[median_ms, schedule] : ranking) {
    const bool is_lees = schedule.side == 8 && schedule.sweeps == 8;
    if (faster[schedule.side]++ < 2 || is_lees) {
      enter(contest.baseline(schedule));
    }
  }
  contest.add(wave, wave_timing, "");
  enter(contest.clamp());
}
#endif

void thesis_suite([[maybe_unused]] Bench &run) {
#if HAUBERK_CUDA
  if (run.cuda() != nullptr) {
    time_full(run, time_quarter(run));
  }
#endif
}

const Suite suite("thesis", thesis_suite);

} // namespace
} // namespace bench
