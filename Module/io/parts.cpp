#include "parts.h"

#include <filesystem>
#include <stdexcept>
#include <string>

#include <dlfcn.h>

namespace io {

// A part lies beside the core. The system loads it once, and it stays until the end, as its
// objects and exceptions outlive the call.
const void *find_in_part(const char *part, const char *entry) {
  const std::string name = std::string("libhauberk-") + part + ".so";
  static const char in_core = 0;
  Dl_info core{};
  dladdr(&in_core, &core);
  const auto path = std::filesystem::path(core.dli_fname).replace_filename(name);
  void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void *found = library != nullptr ? dlsym(library, entry) : nullptr;
  const std::string cause = found == nullptr ? dlerror() : "";
  if (found == nullptr) {
    throw std::logic_error("a part of Hauberk cannot be loaded; install it again: " + cause);
  }
  return found;
}

} // namespace io
