// In a build without OSQP, a test that asks for the settled shape ends there, as skipped.
#include "Support/least_energy.h"

#include <gtest/gtest.h>

namespace support {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is that of the real one
Field least_energy(const TissueModel & /*model*/, const Field & /*u*/,
                   std::vector<int64_t> /*held*/) {
  const char *reason = "OSQP 1.0 was not found";
  [&] { GTEST_SKIP() << reason; }();
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, reason});
}

} // namespace support
