#include "staging.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <random>
#include <set>
#include <thread>

namespace os {
namespace {

namespace fs = std::filesystem;

constexpr const char *prefix = ".hauberk-";
constexpr std::chrono::milliseconds signal_poll(20);

std::atomic<int> caught_signal{0};

struct Live {
  std::mutex mutex;
  std::set<Staging *> folders;
};

// Never destroyed, as a signal may come while the process exits.
Live &live() {
  static Live &all = *new Live;
  return all;
}

// Another machine that shares the folder may not see this one's locks.
std::string lock_name() {
  std::string name = "lock-" + host_name().substr(0, 200);
  std::replace(name.begin(), name.end(), '/', '-');
  return name;
}

} // namespace

void end_on_signals(void (*end)(int signal)) {
  catch_interrupts([](int caught) { caught_signal = caught; });
  std::thread([end] {
    while (caught_signal == 0) {
      std::this_thread::sleep_for(signal_poll);
    }
    live().mutex.lock(); // for good
    for (Staging *folder : live().folders) {
      folder->remove();
    }
    end(caught_signal);
  }).detach();
}

std::unique_lock<std::mutex> hold_signals() {
  while (caught_signal != 0) {
    std::this_thread::sleep_for(signal_poll);
  }
  return std::unique_lock(live().mutex);
}

Staging::Staging(const fs::path &parent) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().rfind(prefix, 0) == 0 &&
        is_abandoned(entry->path() / lock_name())) {
      std::error_code ignored;
      fs::remove_all(entry->path(), ignored);
    }
  }
  const auto held = hold_signals();
  do {
    path_ = parent / (prefix + std::to_string(std::random_device()()));
  } while (!fs::create_directory(path_));
  lock_.emplace(path_ / lock_name());
  live().folders.insert(this);
}

Staging::~Staging() {
  const auto held = hold_signals();
  remove();
  live().folders.erase(this);
}

bool Staging::reserve(const fs::path &output) const {
  std::error_code error; // such a name fails again, with its cause, when it is written
  const fs::path mark = path_ / "names" / output.lexically_relative(path_.parent_path());
  return fs::create_directories(mark, error) || error;
}

void Staging::remove() {
  lock_.reset(); // first, since NFS and Windows keep a file that is open

  // Under another name, a thread that is still writing can add nothing to the folder.
  const fs::path aside = fs::path(path_) += "-ended";
  std::error_code error;
  fs::rename(path_, aside, error);
  const fs::path &folder = error ? path_ : aside;
  fs::remove_all(folder, error);
  if (error) { // what such a thread has open is left to the next command
    const std::ofstream unlocked(folder / lock_name());
  }
}

} // namespace os
