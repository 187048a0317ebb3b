#include "Support/fixture.h"

#include <cstdlib>
#include <filesystem>

namespace support {

void need_cuda() {
  const hb_cuda_info card = hb_cuda_describe(0);
  if (card.usable) {
    return;
  }
  const char *required = std::getenv("HAUBERK_REQUIRE_CUDA");
  if (required != nullptr && std::string(required) == "1") {
    FAIL() << "HAUBERK_REQUIRE_CUDA is 1, but " << card.reason;
  }
  GTEST_SKIP() << card.reason;
}

std::string test_data(const std::string &name) {
  const char *folder = std::getenv("HAUBERK_TEST_DATA");
  if (folder == nullptr) {
    return {};
  }
  const std::filesystem::path path = std::filesystem::path(folder) / name;
  return std::filesystem::exists(path) ? path.string() : std::string();
}

void OnEachPath::SetUp() {
  if (on_cuda()) {
    need_cuda();
  }
  // An odd number of threads, so that work never divides evenly.
  const bool portable = GetParam() == Path::portable;
  context_ = make_context(device(), portable ? 1 : 3, portable);
  hb_context_set_warning(
      context(),
      [](void *user, const char *message) {
        static_cast<OnEachPath *>(user)->warnings.emplace_back(message);
      },
      this);
}

testing::AssertionResult OnEachPath::fails(hb_status status, hb_status expected,
                                           const std::string &words) const {
  const std::string error = hb_context_error(context());
  if (status == expected && error.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ", error: " << error;
}

testing::AssertionResult OnEachPath::warned(const std::string &words) const {
  for (const std::string &warning : warnings) {
    if (warning.find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
  }
  return testing::AssertionFailure() << "warnings: " << testing::PrintToString(warnings);
}

std::string path_name(const testing::TestParamInfo<Path> &info) {
  static const char *const names[] = {"portable", "cpu", "cuda"};
  return names[static_cast<int>(info.param)];
}

} // namespace support
