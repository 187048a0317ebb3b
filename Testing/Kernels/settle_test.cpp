// Settling, against OSQP and the small cases.
#include "Support/least_energy.h"
#include "Support/with_body.h"

using namespace support;

namespace {

class Settle : public WithBody {
protected:
  void settle() { ok(hb_body_settle(body.get())); }

  // Pulls a handle, settles, and gives the worst error as a share of the pull.
  double error_after_pull(const Vector &centre, double radius, const Vector &by) {
    const Grip grip = model.grip(centre, radius);
    const double reached = pull({move_of(hold_at(centre, radius), model.physical(by))}).reached;
    const Field pulled = field();
    settle();
    const Field settled = field();
    EXPECT_LT(model.violation(settled), 2e-6);
    EXPECT_TRUE(warnings.empty());
    for (const Grip &still : {grip, model.fixed_grip()}) {
      for (const int64_t i : still.elements) {
        EXPECT_EQ(settled[i], pulled[i]);
      }
    }
    // The oracle's slack of a millionth lets it accept a pull that float32 rounded past taut.
    TissueModel eased = model;
    for (Kind &kind : eased.kinds) {
      kind = {kind.stretch + 1e-6, kind.compress + 1e-6, kind.shear + 1e-6, kind.modulus,
              kind.fixed};
    }
    return distance(settled, least_energy(eased, pulled, grip.elements)) /
           (reached * std::hypot(by[0], by[1], by[2]));
  }
};

// A soft block on a fixed floor, with stiff balls, layers or speckle in it.
TissueModel phantom(int pattern, double ratio) {
  TissueModel model{Image<uint8_t>(11, 9, 10),
                    {{0, 0, 0, 1, true}, {0.4, 0.35, 0.3, 1}, {0.2, 0.1, 0.15, ratio}}};
  std::mt19937 random(pattern);
  model.image.each([&](int64_t x, int64_t y, int64_t z) {
    const bool stiff[] = {std::hypot(x % 6 - 2, y % 5 - 2, z % 5 - 2) < 1.8, z % 3 == 1,
                          random() % 3 == 0};
    model.image.at(x, y, z) = z == 0 ? 1 : stiff[pattern] ? 3 : 2;
  });
  return model;
}

} // namespace

HAUBERK_ON_EACH_PATH(Settle);

TEST_P(Settle, ARowWithAFixedEndTakesEvenSteps) {
  make_row(true);
  pull({move_of(hold_at({0, 0, 0}), {-1, 0, 0})});
  settle();
  expect_row(-1, 0.1);
}

TEST_P(Settle, ATautRowStaysTaut) {
  make_row(true);
  pull({move_of(hold_at({0, 0, 0}), {-4, 0, 0})});
  settle();
  expect_row(-2, 0.2);
}

TEST_P(Settle, AFreeRowFollowsItsHandle) {
  make_row(false);
  pull({move_of(hold_at({0, 0, 0}), {-1, 0, 0})});
  settle();
  expect_row(-1, 0);
}

TEST_P(Settle, ReleasedTissueSpringsBack) {
  make_row(true);
  const int handle = hold_at({0, 0, 0});
  pull({move_of(handle, {-1, 0.5, 0})});
  ok(hb_body_release(body.get(), handle));
  settle();
  expect_row(0, 0);
}

TEST_P(Settle, WhatNothingHoldsKeepsOnlyItsSharedDisplacement) {
  make_row(false);
  const int handle = hold_at({0, 0, 0});
  pull({move_of(handle, {-5, 1, 0})});
  ok(hb_body_release(body.get(), handle));
  settle();
  expect_row(-3, 0);

  TissueModel apart = row_of_tissue(false);
  apart.image.voxels[5] = 0;
  make(apart);
  pull({move_of(hold_at({0, 0, 0}), {-1, 0, 0})});
  settle();
  EXPECT_NEAR(field()[4][0], -1, 1e-4);
  EXPECT_EQ(field()[6], Vector{});
}

TEST_P(Settle, MatchesOsqpAtStiffnessRatiosUpToAMillion) {
  for (int pattern = 0; pattern < 3; ++pattern) {
    for (const double ratio : {10.0, 1e3, 1e6}) {
      make(phantom(pattern, ratio));
      EXPECT_LT(error_after_pull({5, 4, 9}, 1.5, {0.9, 0, -1.3}), 0.01) << pattern << ' ' << ratio;
    }
  }
}

TEST_P(Settle, MatchesOsqpOnSpeckledTissueWithHoles) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    make(random_tissue(seed, 6, 13));
    std::mt19937 random(seed);
    const Vector centre = model.point(random_movable(model, random));
    EXPECT_LT(error_after_pull(centre, 1.2, random_move(random, 2)), 0.01) << seed;
  }
}

TEST_P(Settle, ATinyPullIsAsAccurateAsALargeOne) {
  make(phantom(0, 100));
  EXPECT_LT(error_after_pull({5, 4, 9}, 1.5, {0, 0, -0.02}), 0.01);
}

TEST_P(Settle, ACancelLeavesEveryLinkInBoundsAndNoScratch) {
  make(phantom(2, 1e3));
  pull({move_of(hold_at({5, 4, 9}), {1, 1, -1})});
  const size_t bytes = hb_context_memory(context(), memory()).bytes;
  hb_context_set_progress(context(), [](void *, double done) { return done < 0.5; }, nullptr);
  EXPECT_EQ(hb_body_settle(body.get()), HB_ERROR_CANCELLED);
  hb_context_set_progress(context(), nullptr, nullptr);
  EXPECT_LT(model.violation(field()), 2e-6);
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, bytes);
}

TEST_P(Settle, ThreadsDoNotChangeTheResult) {
  TissueModel tissue = random_tissue(4, 6);
  tissue.image = Image<uint8_t>(48, 40, 36);
  std::mt19937 random(1);
  for (uint8_t &voxel : tissue.image.voxels) {
    voxel = random() % 5000 == 0 ? 1 : 2 + random() % 5;
  }
  std::vector<Field> results;
  for (const int threads : {1, 3}) {
    hb_context_set_threads(context(), threads);
    make(tissue);
    pull({move_of(hold_at({0, 0, 0}, 3), {0, 2, 0})});
    settle();
    results.push_back(field());
  }
  EXPECT_EQ(distance(results[0], results[1]), 0);
}
