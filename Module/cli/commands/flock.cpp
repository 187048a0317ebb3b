// hauberk flock: agents that steer by their neighbours, at the end or as a time series.
#include "cli/output/outputs.h"
#include "io/image/segments.h"
#include "io/machine.h"
#include "io/names.h"
#include "io/points/points.h"
#include "io/text.h"
#include "session.h"

#include "itkHauberkPoints.h"

#include <vtkDataArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>

#include <cmath>

namespace cli {
namespace {

namespace fs = std::filesystem;
using itk::HauberkCall;
using itk::hauberk::Flock;

constexpr int64_t most_frames = 10001;

// The least that an agent takes: in a file, its position, velocity and cell; in memory, also the
// flock's two states and its search.
constexpr double stored_agent_bytes = 32;
constexpr double agent_bytes = 140;

void check_fits(const Arguments &arguments, int64_t agents, size_t frames) {
  const auto count = static_cast<double>(agents);
  check_memory(arguments.input.empty() ? "--agents" : arguments.input, counted(agents, "agent"),
               count *
                   (arguments.context.device == HB_DEVICE_CUDA ? stored_agent_bytes : agent_bytes));
  std::error_code unknown;
  const auto room = static_cast<double>(
      fs::space(fs::absolute(arguments.output).parent_path(), unknown).available);
  const double bytes = count * stored_agent_bytes * static_cast<double>(frames);
  if (frames > 1 && room > 0 && bytes > room) { // some file systems always say 0
    throw FileFailure(arguments.output, "its frames would take " + spell_bytes(bytes) +
                                            ", and the disk has room for " + spell_bytes(room) +
                                            "; raise --every");
  }
}

// The steps at which to write, with their files as seen from the folder of OUT.
std::vector<Frame> plan_series(const Arguments &arguments, Outputs &outputs) {
  const FlockArguments &asked = arguments.flock;
  const int64_t every = std::max<int64_t>(asked.every, 1);
  const int64_t count = (asked.steps + every - 1) / every + 1;
  if (count > most_frames) {
    throw WrongCall(arguments.output + ": it would have " + counted(count, "frame") +
                    ", and the limit is " + std::to_string(most_frames) + "; raise --every");
  }
  check_fits(arguments, asked.agents, static_cast<size_t>(count)); // planning many takes a second
  const fs::path series = arguments.output;
  const std::string folder = for_file_name(series.stem().string(), longest_name) + "_frames";
  outputs.replace_set((series.parent_path() / folder).string(), "frame_", ".vtp");
  std::vector<Frame> frames;
  for (int64_t number = 0; number < count; ++number) {
    frames.emplace_back(std::min(number * every, asked.steps),
                        folder + format("/frame_%05d.vtp", static_cast<int>(number)));
    outputs.plan((series.parent_path() / frames.back().second).string());
  }
  return frames;
}

Image read_mask(const FlockArguments &asked, Session &session) {
  if (asked.label == 0) {
    return asked.within.empty() ? Image() : session.read(asked.within, Need::labels);
  }
  const Image image = session.read_layers(asked.within);
  const Segment *segment = find_segment(image.segments, asked.label);
  const Image layer =
      session.layer_of(asked.within, image, segment == nullptr ? 0 : segment->layer);
  Image mask = make_image(session.context(), layer.volume.grid, HB_UINT8);
  int64_t voxels = 0;
  session.stage("threshold", asked.within, [&](HauberkCall &call) {
    hb_mask_options options = hb_mask_defaults();
    options.lower = options.upper = static_cast<double>(asked.label);
    call.Check(hb_make_mask(call.Get(), &layer.volume, &options, &mask.volume, &voxels));
  });
  if (voxels == 0) {
    throw FileFailure(asked.within, "the mask is empty: no voxel has " +
                                        describe_label(image.segments, asked.label));
  }
  return mask;
}

std::vector<float> floats_of(vtkDataArray &vectors) {
  std::vector<float> values(static_cast<size_t>(vectors.GetNumberOfValues()));
  for (vtkIdType number = 0; number < static_cast<vtkIdType>(values.size()); ++number) {
    values[number] =
        static_cast<float>(vectors.GetComponent(number / 3, static_cast<int>(number % 3)));
  }
  return values;
}

std::unique_ptr<Flock> make_flock(const Arguments &arguments, Session &session, Path sources,
                                  size_t frames) {
  const FlockArguments &asked = arguments.flock;
  std::vector<float> positions;
  std::vector<float> velocities;
  hb_agents start{nullptr, nullptr, HB_MEMORY_HOST, asked.agents};
  if (!arguments.input.empty()) {
    session.stage("read", arguments.input, [&](HauberkCall &) {
      const auto points = read_points(arguments.input, arguments.ras);
      vtkDataArray *given = points->GetPointData()->GetArray(Flock::VelocityName);
      if (given != nullptr && (given->GetNumberOfComponents() != 3 ||
                               given->GetNumberOfTuples() != points->GetNumberOfPoints())) {
        throw FileFailure(arguments.input, "its array Velocity must have 3 values for each point");
      }
      positions = floats_of(*points->GetPoints()->GetData());
      velocities = given == nullptr ? std::vector<float>() : floats_of(*given);
      start = {positions.data(), given == nullptr ? nullptr : velocities.data(), HB_MEMORY_HOST,
               points->GetNumberOfPoints()};
    });
  }
  check_fits(arguments, start.count, frames);
  const Image mask = read_mask(asked, session);
  std::unique_ptr<Flock> flock;
  session.stage("flock", sources, [&](HauberkCall &call) {
    flock =
        std::make_unique<Flock>(call, start, mask.storage ? &mask.volume : nullptr, asked.options);
    session.add_device(hb_context_last_device(call.Get()));
  });
  session.report.add_agents(start.count, start.velocities != nullptr);
  return flock;
}

void report_motion(Session &session, int64_t steps, vtkPolyData &agents) {
  const vtkIdType count = agents.GetNumberOfPoints();
  double centre[3] = {0, 0, 0};
  double speed = 0;
  for (vtkIdType number = 0; number < count; ++number) {
    const double *velocity = agents.GetPointData()->GetVectors()->GetTuple3(number);
    speed += std::hypot(velocity[0], velocity[1], velocity[2]) / static_cast<double>(count);
    const double *point = agents.GetPoint(number);
    for (int axis = 0; axis < 3; ++axis) {
      centre[axis] += point[axis] / static_cast<double>(count);
    }
  }
  session.report.add_motion(steps, centre, speed);
}

} // namespace

void flock(const Arguments &arguments) {
  const FlockArguments &asked = arguments.flock;
  const bool is_series = extension_of(arguments.output) == ".pvd";
  if (!is_series && !holds_arrays(arguments.output)) {
    throw WrongCall(arguments.output +
                    ": the extension must be .vtp, .vtk or .vtu, or .pvd for a time series");
  }
  if (!is_series && asked.every > 0) {
    throw WrongCall(arguments.output + ": --every is for a time series, whose extension is .pvd");
  }
  if (!arguments.input.empty()) {
    check_points_name(arguments.input);
  }
  Outputs outputs({arguments.input, points_file_of(arguments.input), asked.within});
  outputs.plan(arguments.output);
  const std::vector<Frame> frames =
      is_series ? plan_series(arguments, outputs) : std::vector<Frame>{{asked.steps, ""}};
  Session session(arguments);
  const std::string files = names_of({arguments.input, asked.within});
  const std::string sources = files.empty() ? "flock" : files;
  const auto flock = make_flock(arguments, session, sources, frames.size());

  vtkNew<vtkPolyData> agents;
  session.repeat("flock", static_cast<int64_t>(frames.size()), [&](int64_t number) {
    session.stage("flock", sources, [&](HauberkCall &call) {
      flock->Step(call, frames[number].first - (number == 0 ? 0 : frames[number - 1].first));
      call.SetStage(1, 1);
      flock->Deliver(call, *agents);
    });
    const std::string path =
        is_series ? (fs::path(arguments.output).parent_path() / frames[number].second).string()
                  : arguments.output;
    session.stage("write", path, [&](HauberkCall &) {
      outputs.write(
          path, [&](Path file) { write_mesh(file, *agents, is_series ? Seal::yes : Seal::no); });
    });
  });
  if (is_series) {
    outputs.write(arguments.output, [&](Path file) { write_series(file, frames); });
    session.report.add_frames(static_cast<int64_t>(frames.size()));
  }
  session.commit(outputs);
  report_motion(session, asked.steps, *agents);
  session.print_report();
}

} // namespace cli
