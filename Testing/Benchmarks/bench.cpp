#include "Benchmarks/bench.h"

#include <algorithm>
#include <chrono>
#include <cstdarg>
#include <cstdio>

namespace bench {

using support::Buffer;
using support::check;

std::map<std::string, Suite::Run> &Suite::all() {
  static std::map<std::string, Run> suites;
  return suites;
}

std::string format(const char *pattern, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  return text;
}

void require(bool holds, const std::string &what) {
  if (!holds) {
    throw std::runtime_error("wrong result: " + what);
  }
}

hb_memory memory_of(const hb_context *context) {
  return hb_context_device(context) == HB_DEVICE_CUDA ? HB_MEMORY_DEVICE : HB_MEMORY_HOST;
}

std::string name_of(const hb_context *context) {
  return hb_context_device(context) == HB_DEVICE_CUDA ? "CUDA" : "CPU";
}

static double once_ms(const std::function<void()> &work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const auto end = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::milli>(end - start).count();
}

Bench::Bench(std::string data, int threads, int repeats, hb_device device)
    : data_(std::move(data)), repeats_(repeats),
      cpu_(support::make_context(HB_DEVICE_CPU, threads)) {
  threads_ = hb_context_threads(cpu());
  set_peer_threads(threads_);
  measure_copy(cpu(), HB_MEMORY_HOST);
  if (device == HB_DEVICE_CUDA) {
    cpu_.reset();
  }
  if (device == HB_DEVICE_CPU) {
    return;
  }
  cuda_ = support::make_context(HB_DEVICE_CPU, threads);
  hb_status started = HB_OK;
  const double start_ms = once_ms([&] { started = hb_context_set_device(cuda(), HB_DEVICE_CUDA); });
  if (started != HB_OK && device == HB_DEVICE_AUTO) {
    cuda_.reset();
    return;
  }
  check(cuda(), started);
  add({"ceiling", "CUDA start", {NAN, start_ms}, NAN, ""});
  measure_copy(cuda(), HB_MEMORY_DEVICE);
  measure_transfers();
}

std::vector<hb_context *> Bench::contexts() const {
  std::vector<hb_context *> present{cpu(), cuda()};
  present.erase(std::remove(present.begin(), present.end(), nullptr), present.end());
  return present;
}

void Bench::measure_copy(hb_context *context, hb_memory memory) {
  const std::vector<char> values(size_t{512} << 20, 'x'); // several times any cache
  {
    const Buffer<char> from(context, memory, values);
    const Buffer<char> to(context, memory, values.size());
    const Timing timing = time([&] {
      check(context, hb_copy(context, to.data(), memory, from.data(), memory, values.size()));
    });
    bytes_per_ms_[memory] = 2.0 * static_cast<double>(values.size()) / timing.median_ms;
    add({"ceiling", name_of(context) + " copy, 512 MiB", timing, NAN,
         format("%.0f GB/s read plus written", bytes_per_ms_[memory] / 1e6)});
  }
  hb_context_trim(context);
}

void Bench::measure_transfers() {
  std::vector<char> host(size_t{150} << 20, 'x');
  const Buffer<char> device(cuda(), HB_MEMORY_DEVICE, host.size());
  const auto measure = [&](const char *method, void *to, hb_memory to_memory, const void *from,
                           hb_memory from_memory) {
    const Timing timing = time(
        [&] { check(cuda(), hb_copy(cuda(), to, to_memory, from, from_memory, host.size())); });
    add({"ceiling", method, timing, NAN,
         format("%.1f GB/s", static_cast<double>(host.size()) / timing.median_ms / 1e6)});
  };
  measure("staged upload, 150 MiB", device.data(), HB_MEMORY_DEVICE, host.data(), HB_MEMORY_HOST);
  measure("staged download, 150 MiB", host.data(), HB_MEMORY_HOST, device.data(), HB_MEMORY_DEVICE);
}

const Scan &Bench::scan(int64_t x, int64_t y, int64_t z) {
  Scan &found = scans_[{x, y, z}];
  if (found.voxels.empty()) {
    found = load_scan(data_, x, y, z);
  }
  return found;
}

Timing Bench::time(const std::function<void()> &work, const std::function<void()> &prepare,
                   int repeats) const {
  const double slow_ms = 500;
  const int fewest = repeats > 0 ? repeats : std::min(repeats_, 3);
  repeats = repeats > 0 ? repeats : repeats_;
  std::vector<double> times;
  for (int run = 0; run <= repeats; ++run) {
    if (prepare) {
      prepare();
    }
    times.push_back(once_ms(work));
    repeats = run == 1 && times[1] > slow_ms ? fewest : repeats;
  }
  std::sort(times.begin() + 1, times.end());
  return {times[1 + repeats / 2], times[0]};
}

void Bench::add(Row row) { rows_.push_back(std::move(row)); }

} // namespace bench
