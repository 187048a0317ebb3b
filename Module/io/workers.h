// Threads for the readers, whose work may throw.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace io {

// Does `count` items. Of those that throw, the first one's exception is passed on.
inline void in_parallel(int threads, size_t count, const std::function<void(size_t)> &work) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t first_failed = count;
  std::exception_ptr failure;
  const auto run = [&] {
    for (size_t item = next++; item < count; item = next++) {
      try {
        work(item);
      } catch (...) {
        const std::lock_guard<std::mutex> lock(mutex);
        failure = item < first_failed ? std::current_exception() : failure;
        first_failed = std::min(first_failed, item);
        next = count;
      }
    }
  };
  std::vector<std::thread> others;
  try {
    while (others.size() + 1 < std::min(static_cast<size_t>(threads), count)) {
      others.emplace_back(run);
    }
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  run();
  for (std::thread &other : others) {
    other.join();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

} // namespace io
