// The caller opens a job, works on it itself, closes it, and waits only for the threads that came
// in. So a thread that the system has set aside for another program holds nothing up.
#include "runtime/team.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <new>
#include <thread>

#ifdef _WIN32
#include <process.h>
#else
#include <sched.h>
#include <unistd.h>
#endif

#if HB_AVX2
#include <emmintrin.h>
#endif

namespace {

using Clock = std::chrono::steady_clock;

// Waking a thread takes some 50 microseconds, which is a twentieth of this.
constexpr std::chrono::milliseconds watch_before_sleep(1);

// A program may keep many idle contexts, so their threads end.
constexpr std::chrono::seconds sleep_before_end(2);

// Watches for `ready` for a moment, but gives the processor to any thread that wants it.
template <typename Ready> bool comes_soon(const Ready &ready) {
  const Clock::time_point until = Clock::now() + watch_before_sleep;
  do {
    for (int look = 0; look < 64; ++look) {
      if (ready()) {
        return true;
      }
#if HB_AVX2
      _mm_pause();
#elif HB_NEON && HB_GNU
      __asm__ volatile("isb"); // most cores take no pause at `yield`
#endif
    }
    std::this_thread::yield();
  } while (Clock::now() < until);
  return false;
}

// Where one thread sleeps. Whoever makes its condition true calls rouse() afterwards.
class alignas(64) Bed {
public:
  enum State { awake, asleep, gone };

  // Gives false, and counts the thread as gone, when nobody has roused it for long.
  template <typename Ready> bool sleep_unless(const Ready &ready) {
    std::unique_lock lock(mutex_);
    state_ = asleep;
    if (ready()) {
      state_ = awake;
    }
    alarm_.wait_for(lock, sleep_before_end, [&] { return state_ == awake; });
    State expected = asleep;
    return !state_.compare_exchange_strong(expected, gone);
  }

  bool is_awake() const { return state_ == awake; }

  // Gives the state that it found.
  State rouse() {
    const State found = is_awake() ? awake : state_.exchange(awake);
    if (found == asleep) {
      mutex_.lock(); // so that the sleeper has begun to wait
      mutex_.unlock();
      alarm_.notify_one();
    }
    return found;
  }

private:
  std::atomic<State> state_{gone};
  std::mutex mutex_;
  std::condition_variable alarm_;
};

struct Worker {
  Bed bed;
  std::thread thread;
};

// A job's door is one word: the threads inside, the threads wanted (0 once it is closed), and the
// job's number.
constexpr uint64_t inside_bits = 0xffff;
constexpr int wanted_shift = 16;
constexpr uint64_t wanted_bits = inside_bits << wanted_shift;
constexpr int number_shift = 32;

bool is_open_to(uint64_t door, int worker) {
  return static_cast<int>((door & wanted_bits) >> wanted_shift) > worker;
}

} // namespace

struct hb_team {
  alignas(64) std::atomic<uint64_t> door{0};
  void (*share)(void *, int) = nullptr; // these two change only while the door is closed
  void *data = nullptr;
  std::atomic<bool> ending{false};

  alignas(64) std::atomic<bool> running{false};
  int most_threads = HB_MOST_THREADS; // lower once the system has refused one
  long process = getpid();
  Bed caller;
  std::unique_ptr<Worker> workers[HB_MOST_THREADS]; // from 1
};

namespace {

// Gives the number of the job that it found.
uint64_t take_part(hb_team *team, int worker) {
  const uint64_t door = team->door++;
  if (is_open_to(door, worker)) {
    team->share(team->data, worker);
  }
  if ((--team->door & (inside_bits | wanted_bits)) == 0) {
    team->caller.rouse();
  }
  return door >> number_shift;
}

void serve(hb_team *team, Bed *bed, int worker) {
  uint64_t done = UINT64_MAX;
  const auto is_called = [&] {
    const uint64_t door = team->door;
    return (is_open_to(door, worker) && door >> number_shift != done) || team->ending;
  };
  while (!team->ending) {
    if (comes_soon(is_called)) {
      done = take_part(team, worker);
    } else if (!bed->sleep_unless(is_called)) {
      return;
    }
  }
}

// Work goes on with the threads that there are when the system refuses another.
void summon(hb_team *team, int number) {
  std::unique_ptr<Worker> &worker = team->workers[number];
  try {
    if (worker == nullptr) {
      worker = std::make_unique<Worker>();
    }
    if (worker->bed.is_awake() || hb_team_is_inherited(team)) { // a callback may have forked
      return;
    }
    if (worker->bed.rouse() == Bed::gone) {
      if (worker->thread.joinable()) {
        worker->thread.join();
      }
      worker->thread = std::thread(serve, team, &worker->bed, number);
    }
  } catch (const std::exception &) {
    team->most_threads = number;
  }
}

bool wait_until_empty(hb_team *team) {
  const auto is_empty = [&] { return (team->door & inside_bits) == 0; };
  while (!is_empty() && !comes_soon(is_empty)) {
    if (hb_team_is_inherited(team)) {
      return false;
    }
    team->caller.sleep_unless(is_empty);
  }
  return true;
}

} // namespace

hb_team *hb_team_create(void) { return new (std::nothrow) hb_team; }

void hb_team_destroy(hb_team *team) {
  if (hb_team_is_inherited(team)) {
    hb_team_adopt(team);
  }
  team->ending = true;
  for (const std::unique_ptr<Worker> &worker : team->workers) {
    if (worker != nullptr) {
      worker->bed.rouse();
    }
  }
  for (const std::unique_ptr<Worker> &worker : team->workers) {
    if (worker != nullptr && worker->thread.joinable()) {
      worker->thread.join();
    }
  }
  delete team;
}

bool hb_team_is_inherited(const hb_team *team) { return team->process != getpid(); }

// The old threads cannot be joined, and may have held their locks, so nothing is destroyed.
void hb_team_adopt(hb_team *team) { new (team) hb_team; }

bool hb_team_run(hb_team *team, int threads, void (*share)(void *data, int worker), void *data) {
  HB_ASSERT(threads >= 1 && threads <= HB_MOST_THREADS);
  if (threads == 1 || team->running.exchange(true)) { // a loop within a loop gets no help
    share(data, 0);
    return true;
  }
  team->share = share;
  team->data = data;
  team->door += (uint64_t{1} << number_shift) + (static_cast<uint64_t>(threads) << wanted_shift);
  for (int worker = 1; worker < HB_MIN(threads, team->most_threads); ++worker) {
    summon(team, worker);
  }
  share(data, 0);
  team->door &= ~wanted_bits;
  const bool whole = wait_until_empty(team);
  team->running = !whole;
  return whole;
}

int hb_processors(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
#endif
  return HB_MAX(static_cast<int>(std::thread::hardware_concurrency()), 1);
}
