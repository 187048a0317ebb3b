#include "runtime/call.h"

#include <chrono>

double hb_now_ms(void) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}
