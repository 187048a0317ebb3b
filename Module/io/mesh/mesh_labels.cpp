#include "mesh_labels.h"

#include "io/image/segments.h"
#include "io/names.h"

#include <vtkDoubleArray.h>
#include <vtkFieldData.h>
#include <vtkNew.h>
#include <vtkPolyData.h>
#include <vtkStringArray.h>
#include <vtkUnsignedIntArray.h>

#include <cmath>

namespace io {

void name_labels(vtkPolyData &mesh, const std::vector<Segment> &segments) {
  vtkNew<vtkUnsignedIntArray> labels;
  vtkNew<vtkStringArray> names;
  vtkNew<vtkDoubleArray> colours;
  labels->SetName("LabelValues");
  names->SetName("LabelNames");
  colours->SetName("LabelColours");
  colours->SetNumberOfComponents(3);
  for (const Segment &segment : segments) {
    labels->InsertNextValue(static_cast<unsigned>(segment.label));
    names->InsertNextValue(segment.name);
    colours->InsertNextTuple(segment.colour.value_or(no_colour).data());
  }
  mesh.GetFieldData()->AddArray(labels);
  mesh.GetFieldData()->AddArray(names);
  mesh.GetFieldData()->AddArray(colours);
}

std::vector<Segment> named_labels(vtkPolyData &mesh) {
  vtkFieldData &field = *mesh.GetFieldData();
  vtkDataArray *labels = field.GetArray("LabelValues");
  vtkDataArray *colours = field.GetArray("LabelColours");
  auto *names = vtkStringArray::SafeDownCast(field.GetAbstractArray("LabelNames"));
  if (labels == nullptr || colours == nullptr || names == nullptr ||
      colours->GetNumberOfComponents() != 3 ||
      colours->GetNumberOfTuples() != labels->GetNumberOfTuples() ||
      names->GetNumberOfValues() != labels->GetNumberOfTuples()) {
    return {};
  }
  std::vector<Segment> segments;
  for (vtkIdType number = 0; number < labels->GetNumberOfTuples(); ++number) {
    Colour colour{};
    colours->GetTuple(number, colour.data());
    segments.push_back(
        {std::llround(labels->GetComponent(number, 0)), names->GetValue(number), colour});
  }
  return segments;
}

std::array<uint8_t, 3> colour_of_label(const std::vector<Segment> &segments, int64_t label) {
  const Segment *segment = find_segment(segments, label);
  const Colour colour = segment == nullptr ? no_colour : segment->colour.value_or(no_colour);
  const auto byte = [](double share) { return static_cast<uint8_t>(std::lround(255 * share)); };
  return {byte(colour[0]), byte(colour[1]), byte(colour[2])};
}

std::string comment_on(const Segment &segment, size_t most) {
  const std::string start = "label " + std::to_string(segment.label) + ' ' +
                            spell_colour(segment.colour.value_or(Colour{})) + ' ';
  return start + for_header(segment.name, most - std::min(most, start.size()));
}

} // namespace io
