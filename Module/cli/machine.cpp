#include "machine.h"

#include "text.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#ifdef __linux__
#include <sys/resource.h>
#include <sys/sysinfo.h>
#endif

namespace cli {
namespace {

// Elsewhere, an allocation that cannot be met fails.
double most_memory() {
  double most = HUGE_VAL;
#ifdef __linux__
  if (struct sysinfo system{}; sysinfo(&system) == 0) {
    most = static_cast<double>(system.totalram + system.totalswap) * system.mem_unit;
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
      most = std::min(most, static_cast<double>(limit.rlim_cur));
    }
  }
  for (const char *container :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(container) >> limit) {
      most = std::min(most, limit);
    }
  }
#endif
  return most;
}

} // namespace

std::string spell_bytes(double bytes) {
  return bytes < 1e6   ? format("%.0f bytes", bytes)
         : bytes < 1e9 ? format("%.1f MB", bytes / 1e6)
                       : format("%.1f GB", bytes / 1e9);
}

void check_memory(const std::string &name, const std::string &what, double bytes) {
  static const double most = most_memory();
  if (bytes > most) {
    throw FileFailure(name, what + " would take " + spell_bytes(bytes) +
                                " of memory, and there is only " + spell_bytes(most));
  }
}

} // namespace cli
