// How much memory the machine has, and refusing work that needs more.
#include "runtime/state.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <unistd.h>
#endif

// Any machine has this much, so smaller amounts need no question to the system.
#define SURELY_HELD 256e6

static uint64_t physical_memory(void) {
#ifdef _WIN32
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : UINT64_MAX;
#else
  const long pages = sysconf(_SC_PHYS_PAGES);
  const long page_bytes = sysconf(_SC_PAGESIZE);
  return pages > 0 && page_bytes > 0 ? (uint64_t)pages * (uint64_t)page_bytes : UINT64_MAX;
#endif
}

#ifdef __linux__
// A control group without a limit has no such file, or one that says "max".
static uint64_t limit_in(const char *path) {
  char text[32] = "";
  FILE *file = fopen(path, "re");
  if (file == NULL) {
    return UINT64_MAX;
  }
  const uint64_t limit = fgets(text, sizeof text, file) != NULL ? strtoull(text, NULL, 10) : 0;
  (void)fclose(file);
  return limit > 0 ? limit : UINT64_MAX;
}
#endif

uint64_t hb_machine_memory(void) {
  uint64_t bytes = physical_memory();
#ifdef __linux__
  const char *const limits[] = {"/sys/fs/cgroup/memory.max",
                                "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  for (size_t i = 0; i < sizeof limits / sizeof *limits; ++i) {
    const uint64_t limit = limit_in(limits[i]);
    bytes = HB_MIN(bytes, limit);
  }
#endif
  return bytes;
}

bool hb_machine_holds(double bytes) {
  return bytes <= SURELY_HELD || bytes <= (double)hb_machine_memory();
}

hb_status hb_check_room(hb_context *context, hb_memory memory, double bytes, const char *what) {
  if (memory != HB_MEMORY_HOST || hb_machine_holds(bytes)) {
    return HB_OK;
  }
  context->card_refused = false;
  return HB_FAIL(context, HB_ERROR_MEMORY,
                 "out of host memory: %s would take %.1f GB, and this machine has %.1f GB", what,
                 bytes / 1e9, (double)hb_machine_memory() / 1e9);
}
