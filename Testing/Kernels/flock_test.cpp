// Flocking against a plain reference, and within masks.
#include "Support/fixture.h"
#include "Support/plain_flock.h"

#include <set>

namespace {

using namespace support;

// Oblique, left-handed and far from the origin, with voxels that are no cubes.
hb_grid awkward_grid(int64_t x, int64_t y, int64_t z) {
  return {{x, y, z}, {-310, 120, 1500}, {0.7, 1.1, 2.5}, {0.6, 0.8, 0, 0.8, -0.6, 0, 0, 0, 1}};
}

// The value of the voxel nearest to a point; 0 beyond the grid.
template <typename T> T value_at(const Image<T> &image, const std::array<float, 3> &point) {
  const hb_grid &grid = image.grid;
  std::array<int64_t, 3> voxel{};
  for (int axis = 0; axis < 3; ++axis) {
    double along = 0;
    for (int row = 0; row < 3; ++row) {
      along += grid.direction[3 * row + axis] * (point[row] - grid.origin[row]);
    }
    voxel[axis] = std::llround(along / grid.spacing[axis]);
    if (voxel[axis] < 0 || voxel[axis] >= grid.size[axis]) {
      return 0;
    }
  }
  return image.at(voxel[0], voxel[1], voxel[2]);
}

class Flocking : public OnEachPath {
protected:
  Agents run(const hb_agents &start, int steps, const hb_volume *within = nullptr) {
    const Flock flock = make_flock(context(), start, options, within);
    ok(hb_flock_step(flock.get(), steps));
    return agents_of(context(), flock);
  }

  hb_status create(const hb_agents &start, const hb_volume *within = nullptr) {
    hb_flock *flock = nullptr;
    const hb_status status = hb_flock_create(context(), &start, within, &options, &flock);
    hb_flock_destroy(flock);
    return status;
  }

  hb_flock_options options = hb_flock_defaults();
};
HAUBERK_ON_EACH_PATH(Flocking);

TEST_P(Flocking, AStepEqualsThePlainReference) {
  std::mt19937 random(4);
  std::uniform_real_distribution<double> some(0.1, 2);
  for (const auto &[count, k] : {std::pair(1, 4), {2, 16}, {40, 512}, {1024, 51}, {1500, 7}}) {
    options = {options.struct_size, k,
               some(random),        some(random),
               some(random),        {0.3, 0, -0.4},
               some(random),        some(random),
               3 * some(random),    random()};
    const Flock flock = make_flock(context(), scattered(count), options);
    for (int step = 0; step < 3; ++step) {
      const Agents now = agents_of(context(), flock);
      const Agents expected = plain_step(now, options, [&](int agent) {
        return brute_force(now.positions, now.positions[agent], options.neighbours, agent);
      });
      ok(hb_flock_step(flock.get(), 1));
      const Agents next = agents_of(context(), flock);
      EXPECT_LT(greatest_gap(next.velocities, expected.velocities), 1e-6) << count;
      EXPECT_LT(greatest_gap(next.positions, expected.positions), 1e-5) << count;
    }
  }
}

TEST_P(Flocking, EachRuleSteersItsOwnWay) {
  const Agents pair{{{0, 0, 0}, {1, 0, 0}}, {{0, 0, 0}, {0, 0.5, 0}}};
  const auto first_velocity = [&](double separation, double alignment, double cohesion) {
    options.separation = separation;
    options.alignment = alignment;
    options.cohesion = cohesion;
    return run(pair.view(), 1).velocities[0];
  };
  EXPECT_EQ(first_velocity(1, 0, 0), (std::array<float, 3>{-0.1F, 0, 0}));
  EXPECT_EQ(first_velocity(0, 1, 0), (std::array<float, 3>{0, 0.1F, 0}));
  EXPECT_EQ(first_velocity(0, 0, 1), (std::array<float, 3>{0.1F, 0, 0}));
  options.spacing = 1;
  EXPECT_EQ(first_velocity(1, 0, 0), (std::array<float, 3>{0, 0, 0}));
}

TEST_P(Flocking, AgentsAtOnePlaceStayFinite) {
  const Agents still{Points<float>(50, {1, 2, 3}), Points<float>(50)};
  EXPECT_EQ(run(still.view(), 3), still);
}

TEST_P(Flocking, ASeedRepeatsARunOnEveryPath) {
  Image<uint8_t> mask(awkward_grid(40, 30, 20), 1);
  const hb_volume within = mask.view();
  options.seed = 12;
  for (const hb_volume *walls : {&within, static_cast<const hb_volume *>(nullptr)}) {
    for (const auto &[count, steps] : {std::pair(300, 40), {17000, 2}}) {
      const Context other = make_context(HB_DEVICE_CPU, 1);
      const Flock flock = make_flock(other.get(), scattered(count), options, walls);
      for (int step = 0; step < steps; ++step) {
        check(other.get(), hb_flock_step(flock.get(), 1));
      }
      EXPECT_TRUE(run(scattered(count), steps, walls) == agents_of(other.get(), flock));
    }
  }
  const Agents before = run(scattered(10), 0);
  ++options.seed;
  EXPECT_NE(run(scattered(10), 0).positions, before.positions);
}

TEST_P(Flocking, ARunGoesOnFromItsOwnOutput) {
  const Agents halfway = run(scattered(200), 10);
  EXPECT_EQ(run(halfway.view(), 10), run(scattered(200), 20));
}

// Four rooms: a wall of one voxel parts two, and the others only meet those along an edge.
TEST_P(Flocking, NoAgentLeavesItsRoomAtAnySpeed) {
  Image<int16_t> rooms(awkward_grid(13, 12, 4));
  rooms.each([&](int64_t x, int64_t y, int64_t z) {
    const int lower = x < 3 ? 1 : (x > 3 && x < 8 ? -2 : 0);
    const int upper = x == 3 ? 3 : (x >= 8 ? 4 : 0);
    rooms.at(x, y, z) = static_cast<int16_t>(y < 6 ? lower : upper);
  });
  const hb_volume within = rooms.view();
  for (const double speed : {0.3, 3.0, 1e6}) {
    options.max_speed = speed;
    options.max_force = speed / 5;
    options.heading[0] = 0.5;
    const Flock flock = make_flock(context(), scattered(300), options, &within);
    const Agents first = agents_of(context(), flock);
    Agents now;
    for (int step = 0; step < 60; ++step) {
      ok(hb_flock_step(flock.get(), 1));
      now = agents_of(context(), flock);
      for (size_t agent = 0; agent < first.positions.size(); ++agent) {
        ASSERT_NE(value_at(rooms, first.positions[agent]), 0);
        ASSERT_EQ(value_at(rooms, now.positions[agent]), value_at(rooms, first.positions[agent]));
        ASSERT_LE(vector_of(now.velocities[agent]).length(), speed * (1 + 1e-6));
      }
    }
    EXPECT_TRUE(speed > 100 || greatest_gap(now.positions, first.positions) > 3);
  }
}

TEST_P(Flocking, AnAgentCrossesFacesExactlyAndBouncesOffTheEnd) {
  const Image<uint8_t> tube(4, 3, 1, 1);
  const hb_volume within = tube.view();
  const Agents one{{{0, 0, 0}}, {{0.5, 0.125, 0}}};
  const Agents before_the_wall = run(one.view(), 6, &within);
  EXPECT_LT(greatest_gap(before_the_wall.positions, {{3, 0.75, 0}}), 0.01);
  EXPECT_EQ(before_the_wall.velocities, one.velocities);
  const Agents after = run(one.view(), 9, &within);
  EXPECT_LT(greatest_gap(after.positions, {{2, 1.125, 0}}), 0.01);
  EXPECT_EQ(after.velocities, (Points<float>{{-0.5, 0.125, 0}}));
}

TEST_P(Flocking, ScattersEvenlyThroughTheMask) {
  Image<float> mask(awkward_grid(9, 7, 5), NAN);
  const int voxels = 12;
  for (int number = 1; number <= voxels; ++number) {
    mask.voxels[(number - 1) * (mask.voxels.size() - 1) / (voxels - 1)] =
        static_cast<float>(number);
  }
  const hb_volume within = mask.view();
  const Agents agents = run(scattered(1000 * voxels), 0, &within);
  std::multiset<float> values;
  for (const auto &position : agents.positions) {
    ASSERT_GT(value_at(mask, position), 0);
    values.insert(value_at(mask, position));
  }
  for (int number = 1; number <= voxels; ++number) {
    EXPECT_NEAR(static_cast<double>(values.count(static_cast<float>(number))), 1000, 150);
  }
  Vector drift;
  for (const auto &velocity : agents.velocities) {
    ASSERT_NEAR(vector_of(velocity).length(), 0.5, 1e-6);
    drift = drift + vector_of(velocity) * (1.0 / (1000 * voxels));
  }
  EXPECT_LT(drift.length(), 0.02);
}

TEST_P(Flocking, ACancelledCallStopsAfterAWholeStep) {
  const Flock flock = make_flock(context(), scattered(100), options);
  hb_context_set_progress(context(), [](void *, double done) { return done < 0.25; }, nullptr);
  EXPECT_TRUE(fails(hb_flock_step(flock.get(), 10), HB_ERROR_CANCELLED, "cancelled"));
  hb_context_set_progress(context(), nullptr, nullptr);
  const Agents stopped = agents_of(context(), flock);
  EXPECT_TRUE(stopped == run(scattered(100), 2) || stopped == run(scattered(100), 3));
}

TEST_P(Flocking, BadInputGetsItsCauseAndLeaksNothing) {
  Image<uint8_t> mask(3, 3, 3);
  const hb_volume within = mask.view();
  EXPECT_TRUE(fails(create(scattered(5), &within), HB_ERROR_DATA, "the mask is empty"));
  mask.at(1, 1, 1) = 1;
  Agents agents{{{1, 1, 1}, {1, 1, 2}, {1e30F, 1, 1}}, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
  EXPECT_TRUE(fails(create(agents.view(), &within), HB_ERROR_DATA, "agent 1 starts outside"));
  agents.velocities[2][0] = INFINITY;
  EXPECT_TRUE(fails(create(agents.view()), HB_ERROR_DATA, "the velocity of agent 2 has"));
  agents.positions[1][1] = NAN;
  EXPECT_TRUE(fails(create(agents.view()), HB_ERROR_DATA, "agent 1 has a coordinate that is not"));
  EXPECT_TRUE(fails(create(scattered(0)), HB_ERROR_ARGUMENT, "agents, not 0"));
  EXPECT_TRUE(fails(create(scattered(1LL << 40)), HB_ERROR_ARGUMENT, "1 to 1073741824 agents"));
  EXPECT_TRUE(fails(hb_flock_step(make_flock(context(), scattered(5), options, &within).get(), -1),
                    HB_ERROR_ARGUMENT, "steps, not -1"));
  options.max_speed = 0;
  EXPECT_TRUE(fails(create(scattered(5)), HB_ERROR_ARGUMENT, "speed must be above 0"));
  options.cohesion = NAN;
  EXPECT_TRUE(fails(create(scattered(5)), HB_ERROR_ARGUMENT, "cohesion must be"));
  options.neighbours = 513;
  EXPECT_TRUE(fails(create(scattered(5)), HB_ERROR_ARGUMENT, "neighbours, not 513"));
  EXPECT_EQ(hb_context_memory(context(), memory()).bytes, 0);
  EXPECT_EQ(hb_context_memory(context(), HB_MEMORY_HOST).bytes, 0);
}

} // namespace
