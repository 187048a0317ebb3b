// Small jobs that between them make every public call that takes memory.
#pragma once

#include "Support/handles.h"

#include <gtest/gtest.h>

#include <functional>
#include <list>
#include <string>

namespace support {

using Call = std::function<hb_status()>;

// One run of a scenario.
class Trial {
public:
  // `make` makes each call, as often as it likes, until that has succeeded once.
  Trial(hb_context *tested, std::function<void(const Call &)> make)
      : context(tested), call(std::move(make)) {}
  explicit Trial(hb_context *tested)
      : Trial(tested, [tested](const Call &once) { check(tested, once()); }) {}

  // An input, which must last the trial: itself, or a copy on the card when there is a lender.
  template <typename T> hb_volume place(const Image<T> &image) {
    hb_volume view = image.view();
    if (lender != nullptr) {
      view.data = copies_.emplace_back(lender, HB_MEMORY_DEVICE, image.bytes()).data();
      view.memory = HB_MEMORY_DEVICE;
      check(lender, hb_copy(lender, view.data, view.memory, image.voxels.data(), HB_MEMORY_HOST,
                            image.bytes()));
    }
    return view;
  }

  template <typename T> void record(const T *values, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      results.push_back(static_cast<double>(values[i]));
    }
  }
  template <typename T> void record(const std::vector<T> &values) {
    record(values.data(), static_cast<int64_t>(values.size()));
  }

  hb_context *context;
  std::function<void(const Call &)> call;
  hb_context *lender = nullptr;
  std::vector<double> results;

private:
  std::list<Buffer<char>> copies_;
};

struct Scenario {
  std::string name;
  void (*run)(Trial &);
  bool suits_card = true; // HB_DEVICE_AUTO prefers a started card to one thread
  double tolerance = 0;

  std::vector<double> results_on(hb_context *context) const {
    Trial trial(context);
    run(trial);
    return trial.results;
  }
};

const std::vector<Scenario> &scenarios();

testing::AssertionResult agree(const std::vector<double> &found,
                               const std::vector<double> &expected, double tolerance);

} // namespace support
