// hauberk neighbours: the nearest points to each query, as arrays on the queries or as a table.
#include "cli/output/outputs.h"
#include "io/machine.h"
#include "io/points/points.h"
#include "io/text.h"
#include "session.h"

#include "itkHauberkPoints.h"

#include <vtkDoubleArray.h>
#include <vtkIntArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>

#include <cmath>
#include <fstream>

namespace cli {
namespace {

using itk::HauberkCall;
using itk::hauberk::Coordinates;

template <typename Array> auto *add_array(vtkPolyData &mesh, const char *name, int components) {
  vtkNew<Array> array;
  array->SetName(name);
  array->SetNumberOfComponents(components);
  if (!array->SetNumberOfValues(components * mesh.GetNumberOfPoints())) {
    throw std::bad_alloc();
  }
  mesh.GetPointData()->AddArray(array);
  return array->GetPointer(0);
}

void write_table(Path path, const hb_neighbours &found, int64_t queries) {
  std::ofstream file(path, std::ios::binary);
  file.precision(17);
  file << "query,rank,neighbour,distance\n";
  for (int64_t entry = 0; entry < queries * found.k && file; ++entry) {
    if (found.indices[entry] >= 0) {
      file << entry / found.k << ',' << entry % found.k + 1 << ',' << found.indices[entry] << ','
           << found.distances[entry] << '\n';
    }
  }
  if (!file.flush()) {
    throw std::runtime_error(std::strerror(errno));
  }
}

} // namespace

void neighbours(const Arguments &arguments) {
  const bool is_table = extension_of(arguments.output) == ".csv";
  if (!is_table && !holds_arrays(arguments.output)) {
    throw WrongCall(arguments.output + ": the extension must be .vtp, .vtk, .vtu or .csv");
  }
  const bool apart = !arguments.queries.empty();
  check_points_name(arguments.input);
  check_points_name(apart ? arguments.queries : arguments.input);
  Outputs outputs({arguments.input, arguments.queries, points_file_of(arguments.input),
                   points_file_of(arguments.queries)});
  outputs.plan(arguments.output);
  Session session(arguments);
  const auto read = [&](Path path) {
    vtkSmartPointer<vtkPolyData> points;
    session.stage("read", path, [&](HauberkCall &) { points = read_points(path, arguments.ras); });
    return points;
  };
  const auto points = read(arguments.input);
  const auto queries = apart ? read(arguments.queries) : points;

  const int k = arguments.neighbours;
  const int64_t rows = queries->GetNumberOfPoints();
  check_memory(apart ? arguments.queries : arguments.input,
               counted(k, "neighbour") + " for each of its " + counted(rows, "point"),
               static_cast<double>(rows) * k * (sizeof(int32_t) + sizeof(double)));
  hb_neighbours found{};
  session.stage(
      "neighbours", names_of({arguments.input, arguments.queries}), [&](HauberkCall &call) {
        found = {add_array<vtkIntArray>(*queries, "Neighbours", k),
                 add_array<vtkDoubleArray>(*queries, "Distances", k), HB_MEMORY_HOST, k};
        const Coordinates coordinates[] = {Coordinates(*points), Coordinates(*queries)};
        const hb_points views[] = {coordinates[0].Get(), coordinates[1].Get()};
        call.Check(hb_find_neighbours(call.Get(), &views[0], apart ? &views[1] : nullptr, &found));
        session.add_device(hb_context_last_device(call.Get()));
      });
  const int64_t others = points->GetNumberOfPoints() - (apart ? 0 : 1);
  if (others < k) {
    session.warn(arguments.input + ": each query has only " + counted(others, "neighbour") +
                 format(", and -k is %d", k));
  }

  double *nearest = add_array<vtkDoubleArray>(*queries, "Distance", 1);
  double sum = 0;
  double greatest = 0;
  for (int64_t row = 0; row < rows; ++row) {
    nearest[row] = found.distances[row * k];
    sum += nearest[row];
    greatest = std::max(greatest, nearest[row]);
  }
  queries->GetPointData()->SetActiveScalars("Distance");
  if (queries->GetNumberOfCells() == 0) {
    itk::hauberk::AddVertices(*queries);
  }
  session.stage("write", arguments.output, [&](HauberkCall &) {
    outputs.write(arguments.output, [&](Path file) {
      is_table ? write_table(file, found, rows) : write_mesh(file, *queries);
    });
    outputs.commit();
  });
  session.report.add_neighbours(points->GetNumberOfPoints(), rows, k);
  if (others > 0) {
    session.report.add_nearest(sum / static_cast<double>(rows), greatest);
  }
  session.print_report();
}

} // namespace cli
