// In a build without OSQP, a test that asks for the settled shape ends there, as skipped.
#include "Support/least_energy.h"

#include <gtest/gtest.h>

namespace support {

Field least_energy(const TissueModel & /*model*/, const Field & /*u*/,
                   const std::vector<int64_t> & /*held*/) {
  const char *reason = "OSQP 1.0 was not found";
  [&] { GTEST_SKIP() << reason; }();
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, reason});
}

} // namespace support
