// Propagation, reach and relaxation, against the oracle and the small cases.
#include "Support/with_body.h"

using namespace support;

namespace {

class ChainMail : public WithBody {};

// Plain red-black sweeps over every element.
Field relaxed(const TissueModel &model, Field u, const std::vector<int64_t> &held, int sweeps) {
  for (int half = 0; half < 2 * sweeps; ++half) {
    for (int64_t i = 0; i < model.count(); ++i) {
      const Vector at = model.place(i);
      if (static_cast<int>(at[0] + at[1] + at[2]) % 2 != half % 2 || model.is_fixed(i) ||
          std::count(held.begin(), held.end(), i) > 0) {
        continue;
      }
      for (int c = 0; c < 3; ++c) {
        double sum = 0;
        double weight = 0;
        double least = -HUGE_VAL;
        double most = HUGE_VAL;
        model.each_link_of(i, [&](const TissueModel::Link &link, int64_t other) {
          sum += model.stiffness(link) * u[other][c];
          weight += model.stiffness(link);
          least = std::max(least, u[other][c] - model.slack(link, other, c));
          most = std::min(most, u[other][c] + model.slack(link, i, c));
        });
        u[i][c] = weight > 0 ? std::min(std::max(sum / weight, least), most) : u[i][c];
      }
    }
  }
  return u;
}

// The CPU looks materials up in three ways, by how many there are.
int kinds_for(unsigned seed) { return std::array{4, 7, 8, 15, 40}[seed % 5]; }

} // namespace

HAUBERK_ON_EACH_PATH(ChainMail);

TEST_P(ChainMail, ARowStretches) {
  make_row(false);
  EXPECT_EQ(pull({move_of(hold_at({0, 0, 0}), {-1, 0, 0})}).reached, 1);
  expect_row(-1, 0.2);
}

TEST_P(ChainMail, ARowCompresses) {
  make_row(false);
  pull({move_of(hold_at({0, 0, 0}), {0.5, 0, 0})});
  expect_row(0.5, 0.1);
}

TEST_P(ChainMail, AFixedEndHalvesALongPull) {
  make_row(true);
  const hb_reach reach = pull({move_of(hold_at({0, 0, 0}), {-4, 0, 0})});
  EXPECT_EQ(reach.reached, 0.5);
  EXPECT_EQ(reach.stopped, 0);
  EXPECT_EQ(reach.held_by, HB_FIXED_TISSUE);
  expect_row(-2, 0.2);
}

TEST_P(ChainMail, ARowRelaxesToEvenSteps) {
  make_row(true);
  pull({move_of(hold_at({0, 0, 0}), {-1, 0, 0})});
  ok(hb_body_relax(body.get(), 200));
  Field expected(11);
  for (int i = 0; i < 11; ++i) {
    expected[i][0] = -1 + 0.1 * i;
  }
  EXPECT_LT(distance(field(), expected), 3e-4);
}

TEST_P(ChainMail, ABlockDeformsAlikeAtAnySpacing) {
  std::vector<Field> in_voxels;
  for (const double spacing : {0.1, 5.0}) {
    TissueModel block{Image<uint8_t>(16, 16, 16, 1), {{0.3, 0.3, 0.3}}};
    std::fill_n(block.image.grid.spacing, 3, spacing);
    make(block);
    pull({move_of(hold_at({0, 0, 0}), {-2 * spacing, 0, 0})});
    ok(hb_body_relax(body.get(), 8));
    in_voxels.push_back(field());
    for (Vector &u : in_voxels.back()) {
      u[0] /= spacing;
    }
  }
  EXPECT_NEAR(in_voxels[0][0][0], -2, 1e-6);
  EXPECT_LT(distance(in_voxels[0], in_voxels[1]), 1e-4);
}

TEST_P(ChainMail, PullsEqualDijkstraAndKeepEveryLinkInBounds) {
  int short_pulls = 0;
  int whole_pulls = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    make(random_tissue(seed, kinds_for(seed)));
    std::mt19937 random(seed);
    std::vector<Grip> grips;
    for (unsigned i = 0; i <= seed % 4; ++i) {
      const Vector centre = model.point(random_movable(model, random));
      const double radius = 0.7 * static_cast<double>(random() % 4);
      grips.push_back(model.grip(centre, radius));
      ASSERT_EQ(hold_at(centre, radius), static_cast<int>(i));
    }
    for (int step = 0; step < 3; ++step) {
      std::vector<hb_move> moves;
      for (size_t i = 0; i < grips.size(); ++i) {
        grips[i].by = i == 2 ? Vector{} : random_move(random, step == 0 ? 1 : 4);
        moves.push_back(move_of(static_cast<int>(i), model.physical(grips[i].by)));
      }
      const Field before = field();
      const double reached = pull(moves).reached;
      ++(reached < 1 ? short_pulls : whole_pulls);
      EXPECT_NEAR(reached, model.reached(before, grips), 1e-4);
      EXPECT_LT(distance(field(), model.pulled(before, grips, reached)), 5e-5);
      EXPECT_LT(model.violation(field()), 2e-6);
      ok(hb_body_relax(body.get(), 2));
    }
  }
  EXPECT_GT(short_pulls, 5);
  EXPECT_GT(whole_pulls, 5);
}

TEST_P(ChainMail, AWaveFollowsAMazeThatReentersItsTiles) {
  TissueModel maze{Image<uint8_t>(19, 19, 1), {{0.01, 0.02, 0.03}}};
  maze.image.each([&](int64_t x, int64_t y, int64_t z) {
    maze.image.at(x, y, z) = y % 2 == 0 || x == (y % 4 == 1 ? 18 : 0);
  });
  make(maze);
  pull({move_of(hold_at({0, 0, 0}), {9, -9, 9})});
  const Field expected = model.pulled(Field(model.count()), {{{0}, {9, -9, 9}}}, 1);
  EXPECT_GT(expected.back()[2], 1);
  EXPECT_LT(distance(field(), expected), 1e-5);
}

TEST_P(ChainMail, SweepsEqualPlainOnesAndNeverRaiseTheEnergy) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    make(random_tissue(seed, kinds_for(seed)));
    std::mt19937 random(seed);
    const int64_t held = random_movable(model, random);
    pull({move_of(hold_at(model.point(held)), model.physical(random_move(random, 2)))});
    const Field start = field();
    double energy = model.energy(start);
    for (int sweep = 0; sweep < 6; ++sweep) {
      ok(hb_body_relax(body.get(), 1));
      const Field now = field();
      EXPECT_LE(model.energy(now), energy * (1 + 1e-6));
      EXPECT_LT(model.violation(now), 2e-6);
      energy = model.energy(now);
    }
    EXPECT_LT(distance(field(), relaxed(model, start, {held}, 6)), 2e-4);
  }
}

TEST_P(ChainMail, EveryPathGivesTheSameBits) {
  const Context plain = make_context(HB_DEVICE_CPU, 2, true);
  for (unsigned seed = 0; seed < 5; ++seed) {
    const TissueModel tissue = random_tissue(seed, kinds_for(seed), 40);
    const auto deformed = [&](hb_context *on) {
      const Body other = make_body(on, tissue.image.view(), tissue.materials_file());
      std::mt19937 random(seed);
      const int handle = hold(on, other.get(), tissue.point(random_movable(tissue, random)), 1.5);
      for (int step = 0; step < 3; ++step) {
        const hb_move move = move_of(handle, random_move(random, 5));
        check(on, hb_body_pull(other.get(), &move, 1, nullptr));
        check(on, hb_body_relax(other.get(), 5));
      }
      return displacement(on, other.get());
    };
    EXPECT_TRUE(deformed(context()) == deformed(plain.get())) << seed;
  }
}

TEST_P(ChainMail, APointSnapsToTissueWithinTwoVoxels) {
  make_row(true);
  pull({move_of(hold_at({-2.2, 1, 0}), {-1, 0, 0})});
  expect_row(-1, 0.2);
  const auto refused = [&](const Vector &point, double radius) {
    const hb_handle handle = handle_at(point, radius);
    int number = 0;
    return hb_body_hold(body.get(), &handle, &number);
  };
  EXPECT_TRUE(fails(refused({-3, 0, 0}, 0), HB_ERROR_DATA, "two voxels from any tissue"));
  EXPECT_TRUE(fails(refused({1e300, 0, 0}, 1), HB_ERROR_DATA, "two voxels from any tissue"));
  EXPECT_TRUE(fails(refused({12, 0, 0}, 0), HB_ERROR_DATA, "fixed tissue"));
  EXPECT_TRUE(fails(refused({NAN, 0, 0}, 0), HB_ERROR_ARGUMENT, "finite"));
  EXPECT_TRUE(fails(refused({0, 0, 0}, -1), HB_ERROR_ARGUMENT, "radius"));
}

TEST_P(ChainMail, BadMovesAreRefusedAndMoveNothing) {
  make_row(false);
  const int handle = hold_at({0, 0, 0});
  const auto refused = [&](const std::vector<hb_move> &moves) {
    return hb_body_pull(body.get(), moves.data(), static_cast<int>(moves.size()), nullptr);
  };
  const hb_move good = move_of(handle, {1, 0, 0});
  EXPECT_TRUE(fails(refused({good, move_of(7, {})}), HB_ERROR_ARGUMENT, "not held"));
  EXPECT_TRUE(fails(refused({good, good}), HB_ERROR_ARGUMENT, "two moves"));
  EXPECT_TRUE(fails(refused({move_of(handle, {0, NAN, 0})}), HB_ERROR_ARGUMENT, "not finite"));
  EXPECT_TRUE(fails(refused({move_of(handle, {1e9, 0, 0})}), HB_ERROR_DATA, "too long"));
  expect_row(0, 0);
  pull({move_of(handle, {2000, 0, 0})});
  EXPECT_NEAR(field()[10][0], 1999, 1e-3);
  EXPECT_TRUE(fails(refused({move_of(handle, {2000, 0, 0})}), HB_ERROR_DATA, "too far"));
}

TEST_P(ChainMail, ACancelledPullLeavesTheBodyAsItWas) {
  make_row(true);
  const hb_move move = move_of(hold_at({0, 0, 0}), {-1, 0, 0});
  int allowed = on_cuda() ? 0 : 1;
  hb_context_set_progress(
      context(), [](void *left, double) { return (*static_cast<int *>(left))-- > 0; }, &allowed);
  EXPECT_EQ(hb_body_pull(body.get(), &move, 1, nullptr), HB_ERROR_CANCELLED);
  hb_context_set_progress(context(), nullptr, nullptr);
  expect_row(0, 0);
  pull({move});
  expect_row(-1, 0.2);
  body.reset();
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0U);
}
