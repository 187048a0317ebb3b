// Flocking: a million agents, and the study's experiment with its two methods beside ours.
#include "Benchmarks/bench.h"
#include "Benchmarks/flock_baseline.h"
#include "Support/plain_flock.h"

namespace {

using namespace bench;
using namespace support;

// The study's CPU method: agents in the cells of a grid, which is searched ring by ring.
class Grid {
public:
  Grid(const Points<float> &points, int k)
      : points_(points), k_(k),
        side_(std::max(1, static_cast<int>(2 * std::cbrt(static_cast<double>(points.size()) / k)))),
        cells_(static_cast<size_t>(side_) * side_ * side_) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto [least, most] = std::minmax_element(
          points.begin(), points.end(), [&](auto &a, auto &b) { return a[axis] < b[axis]; });
      low_[axis] = (*least)[axis];
      width_ = std::max(width_, ((*most)[axis] - low_[axis]) / side_);
    }
    for (int i = 0; i < static_cast<int>(points.size()); ++i) {
      const std::array<int, 3> cell = cell_of(i);
      cells_[cell[0] + side_ * (cell[1] + side_ * cell[2])].push_back(i);
    }
  }

  Ranked operator()(int agent) const {
    Ranked seen;
    for (int ring = 0; ring < side_; ++ring) {
      add_ring(agent, ring, seen);
      const double sure = ring * width_ * ring * width_;
      if (std::count_if(seen.begin(), seen.end(), [&](auto &it) { return it.first < sure; }) >=
          k_) {
        break;
      }
    }
    if (static_cast<int>(seen.size()) > k_) { // the forces need no order
      std::nth_element(seen.begin(), seen.begin() + k_, seen.end());
      seen.resize(k_);
    }
    return seen;
  }

private:
  std::array<int, 3> cell_of(int point) const {
    std::array<int, 3> cell{};
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] =
          std::min(side_ - 1, static_cast<int>((points_[point][axis] - low_[axis]) / width_));
    }
    return cell;
  }

  void add_ring(int agent, int ring, Ranked &seen) const {
    const std::array<int, 3> home = cell_of(agent);
    const auto first = [&](int axis) { return std::max(home[axis] - ring, 0); };
    const auto last = [&](int axis) { return std::min(home[axis] + ring, side_ - 1); };
    for (int z = first(2); z <= last(2); ++z) {
      for (int y = first(1); y <= last(1); ++y) {
        for (int x = first(0); x <= last(0); ++x) {
          if (std::max({abs(x - home[0]), abs(y - home[1]), abs(z - home[2])}) < ring) {
            continue;
          }
          for (const int other : cells_[x + side_ * (y + side_ * z)]) {
            if (other != agent) {
              seen.emplace_back(squared_distance(points_[other], points_[agent]), other);
            }
          }
        }
      }
    }
  }

  const Points<float> &points_;
  int k_;
  int side_;
  std::vector<std::vector<int>> cells_;
  std::array<double, 3> low_{};
  double width_ = 0;
};

hb_flock_options options_for(int k) {
  hb_flock_options options = hb_flock_defaults();
  options.neighbours = k;
  return options;
}

#if HAUBERK_CUDA
// Positions go up, neighbours come down, and the CPU finds the forces.
void time_bitonic(Bench &run, const std::string &work, const Agents &start, const Agents &expected,
                  int k) {
  hb_context *context = run.cuda();
  const auto count = static_cast<int>(start.positions.size());
  const Buffer<float> positions(context, HB_MEMORY_DEVICE, 3 * start.positions.size());
  const Buffer<int32_t> nearest(context, HB_MEMORY_DEVICE, start.positions.size() * k);
  const auto sort = [&] {
    require(sort_all_distances(positions.data(), count, k, nearest.data()), "the sort runs");
  };
  Agents next;
  const Timing timing = run.time([&] {
    check(context, hb_copy(context, positions.data(), HB_MEMORY_DEVICE, start.positions.data(),
                           HB_MEMORY_HOST, positions.bytes()));
    sort();
    const std::vector<int32_t> rows = nearest.read();
    next = plain_step(start, options_for(k), [&](int agent) {
      Ranked row(k);
      for (int column = 0; column < k; ++column) {
        row[column].second = rows[agent * k + column];
      }
      return row;
    });
  });
  // It sorts floats, so a near tie for the last place may go the other way.
  const double gap = greatest_gap(next.velocities, expected.velocities);
  require(gap < 0.05, "the bitonic sort steers as ours does");
  run.add(
      {work, "bitonic sort, forces on the CPU", timing, NAN,
       format("the sort alone %.3g ms; velocities within %.1g", run.time(sort).median_ms, gap)});
}
#endif

// Every method takes the first step of the same flock, again and again.
void time_study(Bench &run, int count, int k) {
  const std::string work = format("step, n %d, k %d", count, k);
  Agents start;
  Agents expected;
  for (hb_context *context : run.contexts()) {
    Flock flock;
    const auto make = [&] { flock = make_flock(context, scattered(count), options_for(k)); };
    make();
    start = agents_of(context, flock);
    const Timing timing = run.time([&] { check(context, hb_flock_step(flock.get(), 1)); }, make);
    run.add({work, "Hauberk " + name_of(context), timing, NAN, ""});
    const Agents next = agents_of(context, flock);
    require(expected.positions.empty() || next == expected, "CPU and CUDA agree bit for bit");
    expected = next;
  }
  if (run.cpu() != nullptr) {
    Agents next;
    const Timing timing =
        run.time([&] { next = plain_step(start, options_for(k), Grid(start.positions, k)); });
    require(greatest_gap(next.velocities, expected.velocities) < 1e-6, "the grid steers as ours");
    run.add({work, "grid, 1 thread", timing, NAN, ""});
  }
#if HAUBERK_CUDA
  if (run.cuda() != nullptr) {
    time_bitonic(run, work, start, expected, k);
  }
#endif
}

// Times `steps` at a go, after `earlier` steps in which the flock forms.
void time_run(Bench &run, hb_context *context, const std::string &work, int count, int k,
              int earlier, int steps) {
  const Flock flock = make_flock(context, scattered(count), options_for(k));
  check(context, hb_flock_step(flock.get(), earlier));
  const Timing timing = run.time([&] { check(context, hb_flock_step(flock.get(), steps)); }, {},
                                 context == run.cpu() ? 3 : 0);
  run.add({work, "Hauberk " + name_of(context), timing, NAN,
           earlier > 0 ? format("after %d steps", earlier) : ""});
}

void run_flock(Bench &run) {
  for (hb_context *context : run.contexts()) {
    time_run(run, context, "step, 1 M agents, k 16", 1000000, 16, 0, 1);
    time_run(run, context, "1,000 steps, n 1024, k 51", 1024, 51, 0, 1000);
  }
  if (run.cuda() != nullptr) {
    time_run(run, run.cuda(), "step, 1 M agents, k 16", 1000000, 16, 200, 1);
  }
  for (const int count : {64, 256, 1024}) {
    for (const int percent : {5, 10, 25, 50}) {
      time_study(run, count, count * percent / 100);
    }
  }
}

const Suite suite("flock", run_flock);

} // namespace
