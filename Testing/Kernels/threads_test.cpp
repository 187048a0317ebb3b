// Contexts share nothing.
#include "Kernels/scenarios.h"
#include "Support/fixture.h"

#include <future>

using namespace support;

HAUBERK_SUITE(TwoContexts);

// Each context has one thread, as ThreadSanitizer cannot follow libgomp's barriers.
TEST_P(TwoContexts, OnTwoThreadsGiveTheSerialResults) {
  const auto run_all = [&] {
    const Context own = make_context(device(), 1, GetParam() == Path::portable);
    std::vector<std::vector<double>> results;
    for (const Scenario &scenario : scenarios()) {
      results.push_back(scenario.results_on(own.get()));
    }
    return results;
  };
  auto first = std::async(std::launch::async, run_all);
  auto second = std::async(std::launch::async, run_all);
  const auto side_by_side = {first.get(), second.get()};
  const auto serial = run_all();
  for (const auto &results : side_by_side) {
    for (size_t i = 0; i < serial.size(); ++i) {
      EXPECT_TRUE(agree(results[i], serial[i], scenarios()[i].tolerance)) << scenarios()[i].name;
    }
  }
}
