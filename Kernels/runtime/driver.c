// Looks for NVIDIA's cards and driver without starting CUDA, which takes a third of a second.
#include "runtime/state.h"

#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <dlfcn.h>
#include <glob.h>
#endif

// The library stays loaded, so that the next question is quick.
int hb_driver_version(void) {
#ifdef _WIN32
  const HMODULE driver = LoadLibraryExW(L"nvcuda.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
  const FARPROC found = driver != NULL ? GetProcAddress(driver, "cuDriverGetVersion") : NULL;
#else
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  const void *found = driver != NULL ? dlsym(driver, "cuDriverGetVersion") : NULL;
#endif
  int (*get_version)(int *) = NULL;
  memcpy((void *)&get_version, (const void *)&found, sizeof get_version);
  int version = 0;
  return get_version != NULL && get_version(&version) == 0 ? version : 0;
}

#ifdef _WIN32

bool hb_bus_has_card(void) { return false; } // Windows installs the driver itself

#else

static bool is_nvidia_display(const char *alias_file) {
  char alias[64] = "";
  FILE *file = fopen(alias_file, "re");
  if (file == NULL) {
    return false;
  }
  const bool read = fgets(alias, sizeof alias, file) != NULL;
  (void)fclose(file);
  return read && strstr(alias, "v000010DE") != NULL && strstr(alias, "bc03") != NULL;
}

bool hb_bus_has_card(void) {
  glob_t devices = {0};
  bool found = false;
  if (glob("/sys/bus/pci/devices/*/modalias", GLOB_NOSORT, NULL, &devices) == 0) {
    for (size_t i = 0; i < devices.gl_pathc && !found; ++i) {
      found = is_nvidia_display(devices.gl_pathv[i]);
    }
  }
  globfree(&devices);
  return found;
}

#endif
