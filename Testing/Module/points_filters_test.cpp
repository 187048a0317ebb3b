// The filters of points, against brute force and a plain flocking step.
#include "Module/agents.h"
#include "Module/filters.h"

#include "itkDefaultDynamicMeshTraits.h"
#include "itkFlockingPointSetFilter.h"
#include "itkNearestNeighboursPointSetFilter.h"

namespace {

using namespace support;
using Flocking = itk::FlockingPointSetFilter<>;
using Swarm = Flocking::PointSetType;
using Mask = Flocking::MaskImageType;
using Velocity = Swarm::PixelType;
using Sparse = itk::PointSet<Velocity, 3, itk::DefaultDynamicMeshTraits<Velocity, 3, 3, double>>;

// With the identifiers 0, `stride`, and so on.
template <typename TSet, typename T>
typename TSet::Pointer set_of(const Points<T> &points, const Points<float> &velocities = {},
                              size_t stride = 1) {
  auto set = TSet::New();
  for (size_t number = 0; number < points.size(); ++number) {
    set->SetPoint(stride * number, typename TSet::PointType(points[number].data()));
  }
  for (size_t number = 0; number < velocities.size(); ++number) {
    set->SetPointData(stride * number, Velocity(velocities[number].data()));
  }
  return set;
}

// Without queries, the points are.
template <typename TFilter, typename T>
void expect_brute_force(TFilter &filter, const Points<T> &points, const Points<T> &queries = {}) {
  filter.Update();
  const int k = filter.GetNumberOfNeighbours();
  const Points<T> &rows = queries.empty() ? points : queries;
  std::vector<int32_t> indices;
  std::vector<double> distances;
  for (int row = 0; row < int(rows.size()); ++row) {
    Ranked nearest = brute_force(points, rows[row], k, queries.empty() ? row : -1);
    nearest.resize(k, {HUGE_VAL, -1});
    for (const auto &[square, index] : nearest) {
      indices.push_back(index);
      distances.push_back(std::sqrt(square));
    }
  }
  EXPECT_EQ(filter.GetOutput()->GetBufferedRegion().GetSize(),
            (itk::Size<2>{{size_t(k), rows.size()}}));
  EXPECT_EQ(voxels_of(*filter.GetOutput()), indices);
  EXPECT_EQ(voxels_of(*filter.GetDistances()), distances);
}

testing::AssertionResult refuses(itk::ProcessObject &filter, const std::string &cause) {
  const std::string error = error_of(filter);
  return testing::AssertionResult(error.find(cause) != std::string::npos) << error;
}

class PointFilters : public OnEachDevice {
protected:
  Flocking::Pointer scatter(int64_t count) {
    auto filter = make<Flocking>(nullptr);
    filter->SetNumberOfAgents(count);
    return filter;
  }

  static Agents after(Flocking &filter, int64_t steps) {
    filter.SetNumberOfSteps(steps);
    filter.Update();
    return agents_in(*filter.GetPolyData());
  }
};
INSTANTIATE_TEST_SUITE_P(, PointFilters, testing::Values(Path::cpu, Path::cuda), path_name);

TEST_P(PointFilters, NeighboursEqualBruteForceAsTheInputsChange) {
  const auto points = make_points<double>("clustered", 300);
  const auto filter =
      make<itk::NearestNeighboursPointSetFilter<Sparse>>(set_of<Sparse>(points, {}, 3));
  filter->SetNumberOfNeighbours(9);
  expect_progress_abort_and_print(*filter);
  expect_brute_force(*filter, points);

  const auto queries = make_points<double>("uniform", 40, 2);
  filter->SetQueries(set_of<Sparse>(queries));
  expect_brute_force(*filter, points, queries);

  const auto few = make_points<double>("duplicated", 5);
  filter->SetInput(set_of<Sparse>(few));
  expect_brute_force(*filter, few, queries);
  filter->SetQueries(nullptr);
  expect_brute_force(*filter, few);
}

TEST_P(PointFilters, NeighboursFollowAFilterUpstream) {
  const auto flock = scatter(50);
  const auto filter = make<itk::NearestNeighboursPointSetFilter<itk::PolyDataObject, Swarm>>(
      flock->GetPolyDataOutput());
  filter->SetNumberOfNeighbours(3);
  for (const int count : {50, 80, 20}) {
    flock->SetNumberOfAgents(count);
    filter->SetQueries(count == 20 ? flock->GetOutput() : nullptr);
    filter->GetDistances()->Update();
    const Points<float> points = agents_in(*flock->GetPolyData()).positions;
    ASSERT_EQ(points.size(), size_t(count));
    expect_brute_force(*filter, points, count == 20 ? points : Points<float>());
  }
}

TEST_P(PointFilters, NeighboursNameWhatIsWrong) {
  const Points<double> good = {{0, 0, 0}, {1, 0, 0}};
  const Points<double> bad = {{0, 0, 0}, {1, NAN, 0}};
  const auto filter = make<itk::NearestNeighboursPointSetFilter<Sparse>>(set_of<Sparse>(bad));
  EXPECT_TRUE(refuses(*filter, "point 1 has a coordinate that is not finite"));
  filter->SetInput(Sparse::New());
  EXPECT_TRUE(refuses(*filter, "no points"));
  filter->SetInput(set_of<Sparse>(good));
  filter->SetQueries(set_of<Sparse>(bad));
  EXPECT_TRUE(refuses(*filter, "query 1 has a coordinate that is not finite"));
  filter->SetNumberOfNeighbours(513);
  EXPECT_TRUE(refuses(*filter, "from 1 to 512"));
}

TEST_P(PointFilters, AFlockingStepIsThePlainOneAndKeepsIdentifiers) {
  const Agents start = crowd(200);
  const hb_flock_options options = unusual_steering();
  const auto filter = make<itk::FlockingPointSetFilter<Sparse>>(
      set_of<Sparse>(start.positions, start.velocities, 3));
  filter->SetNumberOfNeighbours(options.neighbours);
  filter->SetSeparation(options.separation);
  filter->SetAlignment(options.alignment);
  filter->SetCohesion(options.cohesion);
  filter->SetHeading(Flocking::VectorType(options.heading));
  filter->SetSpacing(options.spacing);
  filter->SetMaximumSpeed(options.max_speed);
  filter->SetMaximumForce(options.max_force);
  filter->SetNumberOfSteps(1);
  expect_progress_abort_and_print(*filter);
  const Agents moved = agents_in(*filter->GetPolyData());
  ASSERT_LT(step_error(start, options, moved), 1e-5);
  EXPECT_EQ(filter->GetPolyData()->GetNumberOfVerts(), 200);
  const auto expected = set_of<Sparse>(moved.positions, moved.velocities, 3);
  EXPECT_EQ(filter->GetOutput()->GetPoints()->CastToSTLConstContainer(),
            expected->GetPoints()->CastToSTLConstContainer());
  EXPECT_EQ(filter->GetOutput()->GetPointData()->CastToSTLConstContainer(),
            expected->GetPointData()->CastToSTLConstContainer());
}

TEST_P(PointFilters, AFlockGoesOnOnlyWhileNothingElseChanges) {
  const auto filter = scatter(60);
  const Agents early = after(*filter, 4);
  const Agents late = after(*filter, 9);
  EXPECT_EQ(late, after(*scatter(60), 9));
  EXPECT_EQ(after(*filter, 4), early);

  const auto other = scatter(60);
  other->SetSeed(5);
  filter->SetSeed(5);
  EXPECT_EQ(after(*filter, 9), after(*other, 9));
  EXPECT_FALSE(after(*filter, 9) == late);

  const auto second = make<Flocking>(other->GetOutput());
  after(*second, 2);
  other->SetNumberOfSteps(3);
  const Agents chained = after(*second, 6);
  EXPECT_EQ(chained, after(*filter, 9));
}

TEST_P(PointFilters, AFlockStaysInItsMask) {
  const auto pipe = draw<Mask>({{{4, -6, 2}}, {{9, 9, 12}}}, [](auto at) {
    return std::hypot(at[0] - 8, at[1] + 2) < 3.5 ? 5 : 0;
  });
  place_awkwardly(*pipe);
  const auto filter = scatter(150);
  filter->SetMaskImage(pipe);
  filter->SetHeading(point(1, 0, 1).GetVectorFromOrigin());
  const Agents start = after(*filter, 0);
  for (int steps = 0; steps <= 40; ++steps) {
    ASSERT_EQ(count_on(*pipe, 5, after(*filter, steps).positions), 150) << steps;
  }
  EXPECT_GT(greatest_gap(start.positions, after(*filter, 40).positions), 5);

  pipe->FillBuffer(0);
  pipe->Modified();
  EXPECT_TRUE(refuses(*filter, "the mask is empty"));
}

TEST_P(PointFilters, AFlockNamesWhatIsWrong) {
  const auto filter = scatter(0);
  EXPECT_TRUE(refuses(*filter, "either an input or NumberOfAgents"));
  filter->SetInput(Swarm::New());
  EXPECT_TRUE(refuses(*filter, "no points"));
  filter->SetInput(set_of<Swarm, float>({{0, 0, 0}, {INFINITY, 0, 0}}));
  EXPECT_TRUE(refuses(*filter, "agent 1 has a coordinate that is not finite"));
  filter->SetInput(set_of<Swarm, float>({{0, 0, 0}, {9, 0, 0}}, {{1, 0, 0}}));
  EXPECT_TRUE(refuses(*filter, "others have none"));
  filter->SetInput(set_of<Swarm, float>({{0, 0, 0}, {9, 0, 0}}));
  filter->SetMaskImage(draw<Mask>({{{0, 0, 0}}, {{2, 2, 2}}}, [](auto) { return 1; }));
  EXPECT_TRUE(refuses(*filter, "agent 1 starts outside the mask"));
  filter->SetNumberOfSteps(-1);
  EXPECT_TRUE(refuses(*filter, "NumberOfSteps"));
}

} // namespace
