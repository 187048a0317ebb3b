#include "messages.h"

#include "system/system.h"

namespace cli {

FILE *messages() {
  static FILE *const copy = os::copy_of_stderr();
  return copy != nullptr ? copy : stderr;
}

Hush::Hush() {
  if (messages() != stderr) {
    os::send_stderr_to(nullptr);
  }
}

Hush::~Hush() { os::send_stderr_to(messages()); }

} // namespace cli
