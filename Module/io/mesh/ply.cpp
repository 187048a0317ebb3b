#include "ply.h"

#include "appearance.h"
#include "io/image/segments.h"
#include "io/text.h"
#include "io/typed_text.h"
#include "mesh_labels.h"
#include "mtl.h"
#include "ply_table.h"
#include "vtk_files.h"

#include <vtkCellData.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkPLY.h>
#include <vtkPLYWriter.h>
#include <vtkPointData.h>

#include <filesystem>
#include <set>

namespace io {
namespace {

using Names = std::vector<std::string>;

const Names position_names = {"x", "y", "z"};
const Names normal_names = {"nx", "ny", "nz"};
constexpr std::string_view picture_comment = "TextureFile ";

template <typename List> auto *find_named(List &list, const std::string &name) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const auto &entry) { return entry.name == name; });
  return found == list.end() ? nullptr : &*found;
}

bool names_a_picture(const std::string &comment) {
  return lower_case(comment).rfind(lower_case(std::string(picture_comment)), 0) == 0;
}

// Turns one element's columns into arrays, each column once.
class Columns {
public:
  explicit Columns(const PlyRecords &records) : records_(records) {}

  // The values of some columns, record by record; none unless all are there.
  std::vector<double> take(const Names &names) {
    std::vector<const PlyColumn *> found;
    for (const std::string &name : names) {
      found.push_back(find_named(records_.columns, name));
      if (found.back() == nullptr || found.back()->count_type != 0) {
        return {};
      }
    }
    taken_.insert(names.begin(), names.end());
    std::vector<double> values;
    values.reserve(records_.count * found.size());
    for (size_t record = 0; record < records_.count; ++record) {
      for (const PlyColumn *column : found) {
        values.push_back(column->values[record]);
      }
    }
    return values;
  }

  // Null unless all are there.
  vtkSmartPointer<vtkDataArray> take_array(const Names &names, const std::string &name) {
    const std::vector<double> values = take(names);
    if (values.empty()) {
      return nullptr;
    }
    const int type = find_named(records_.columns, names[0])->type;
    const auto fill = [&](auto array) -> vtkSmartPointer<vtkDataArray> {
      array->SetName(name.c_str());
      array->SetNumberOfComponents(static_cast<int>(names.size()));
      array->SetNumberOfValues(static_cast<vtkIdType>(values.size()));
      std::copy(values.begin(), values.end(), array->GetPointer(0));
      return array;
    };
    return type == PLY_FLOAT || type == PLY_FLOAT32 ? fill(vtkSmartPointer<vtkFloatArray>::New())
                                                    : fill(vtkSmartPointer<vtkDoubleArray>::New());
  }

  void take_the_rest(vtkDataSetAttributes &arrays) {
    for (Names names : {Names{"red", "green", "blue", "alpha"},
                        Names{"diffuse_red", "diffuse_green", "diffuse_blue", "diffuse_alpha"},
                        Names{"r", "g", "b", "a"}}) {
      names.resize(find_named(records_.columns, names[3]) == nullptr ? 3 : 4);
      if (const std::vector<double> values = take(names); !values.empty()) {
        const int type = find_named(records_.columns, names[0])->type;
        const double most = *std::max_element(values.begin(), values.end());
        const double full = type >= PLY_FLOAT && most <= 1 ? 1 : most > 255 ? 65535 : 255;
        add_colours(arrays, values, static_cast<int>(names.size()), full);
        break;
      }
    }
    for (const PlyColumn &column : records_.columns) {
      if (taken_.count(column.name) == 0) {
        if (const auto array = take_array({column.name}, column.name)) {
          arrays.AddArray(array);
        }
      }
    }
  }

private:
  const PlyRecords &records_;
  std::set<std::string> taken_;
};

void read_vertices(const std::string &path, const PlyRecords &vertices, vtkPolyData &mesh) {
  Columns columns(vertices);
  const auto positions = columns.take_array(position_names, "Points");
  if (!positions) {
    throw FileFailure(path, "its vertices have no x, y and z");
  }
  vtkNew<vtkPoints> points;
  points->SetData(positions);
  mesh.SetPoints(points);
  mesh.GetPointData()->SetNormals(columns.take_array(normal_names, "Normals"));
  for (const Names &names : {Names{"u", "v"}, Names{"s", "t"}, Names{"texture_u", "texture_v"}}) {
    if (mesh.GetPointData()->GetTCoords() == nullptr) {
      mesh.GetPointData()->SetTCoords(columns.take_array(names, "TCoords"));
    }
  }
  columns.take_the_rest(*mesh.GetPointData());
}

void read_faces(const std::string &path, const PlyRecords &faces, vtkPolyData &mesh) {
  const PlyColumn *corners = find_named(faces.columns, "vertex_indices");
  corners = corners != nullptr ? corners : find_named(faces.columns, "vertex_index");
  if (corners == nullptr || corners->count_type == 0) {
    throw FileFailure(path, "its faces have no list vertex_indices");
  }
  const PlyColumn *given = find_named(faces.columns, "texcoord");
  std::vector<float> places;
  vtkNew<vtkCellArray> polygons;
  for (size_t face = 0; face < faces.count; ++face) {
    const size_t count = corners->starts[face + 1] - corners->starts[face];
    polygons->InsertNextCell(static_cast<int>(count));
    for (size_t corner = 0; corner < count; ++corner) {
      polygons->InsertCellPoint(std::llround(corners->values[corners->starts[face] + corner]));
    }
    if (given != nullptr && given->count_type != 0) {
      const double *first = given->values.data() + given->starts[face];
      places.insert(places.end(), first,
                    first + std::min(2 * count, given->starts[face + 1] - given->starts[face]));
      places.resize(2 * corners->starts[face + 1]);
    }
  }
  mesh.SetPolys(polygons);
  if (!places.empty()) {
    add_corner_coordinates(path, mesh, places);
  }
  Columns(faces).take_the_rest(*mesh.GetCellData());
}

// Each cell's colour, by its label.
void colour_labels(vtkPolyData &mesh, const std::vector<Segment> &segments) {
  vtkDataArray *labels = mesh.GetCellData()->GetArray(label_array);
  if (labels == nullptr || segments.empty() || colours_of(*mesh.GetCellData()) != nullptr) {
    return;
  }
  vtkNew<vtkUnsignedCharArray> colours;
  colours->SetName("RGB");
  colours->SetNumberOfComponents(3);
  colours->SetNumberOfTuples(labels->GetNumberOfTuples());
  for (vtkIdType cell = 0; cell < labels->GetNumberOfTuples(); ++cell) {
    colours->SetTypedTuple(
        cell, colour_of_label(segments, std::llround(labels->GetComponent(cell, 0))).data());
  }
  mesh.GetCellData()->AddArray(colours);
}

// VTK's writer takes the colours of points and faces by one name, and knows of no other cells.
// Gives whether they have an alpha.
bool offer_colours(vtkDataSetAttributes &arrays, vtkIdType first, const char *name) {
  vtkUnsignedCharArray *given = colours_of(arrays);
  if (given == nullptr) {
    return false;
  }
  vtkNew<vtkUnsignedCharArray> offered;
  offered->SetName(name);
  offered->SetNumberOfComponents(given->GetNumberOfComponents());
  offered->InsertTuples(0, given->GetNumberOfTuples() - first, first, given);
  const bool has_alpha = given->GetNumberOfComponents() == 4;
  arrays.AddArray(offered);
  return has_alpha;
}

void replace(PlyRecords &vertices, const Names &names, vtkDataArray *vectors) {
  for (int axis = 0; axis < 3 && vectors != nullptr; ++axis) {
    PlyColumn &column = *find_named(vertices.columns, names[axis]);
    column.type = column.type < PLY_FLOAT ? PLY_DOUBLE : column.type; // no longer whole numbers
    for (vtkIdType point = 0; point < vectors->GetNumberOfTuples(); ++point) {
      column.values[point] = vectors->GetComponent(point, axis);
    }
  }
}

} // namespace

Mesh read_ply(const std::string &path) {
  Mesh mesh;
  mesh.ply = std::make_shared<PlyTable>(read_ply_table(path));
  vtkNew<vtkPolyData> data;
  mesh.data = data;
  if (const auto *vertices = find_named(mesh.ply->elements, "vertex");
      vertices != nullptr && vertices->count > 0) {
    read_vertices(path, *vertices, *data);
  }
  if (const auto *faces = find_named(mesh.ply->elements, "face");
      faces != nullptr && faces->count > 0) {
    read_faces(path, *faces, *data);
  }
  for (const std::string &comment : mesh.ply->comments) {
    if (names_a_picture(comment)) {
      const std::string_view name =
          without_spaces(std::string_view(comment).substr(picture_comment.size()));
      const std::string found = find_picture(path, name);
      mesh.pictures.push_back(found);
      if (found.empty()) {
        mesh.missing.emplace_back(name);
      }
    }
  }
  return mesh;
}

void write_ply(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes) {
  auto whole = split_at_seams(mesh);
  whole = whole->GetNumberOfStrips() > 0 ? triangles_of(*whole) : whole;
  vtkNew<vtkPLYWriter> writer;
  writer->AddComment(lps_mark);
  writer->AddComment(notes.maker);
  writer->SetFileTypeToBinary();
  const std::vector<Segment> segments = named_labels(mesh);
  for (const Segment &segment : segments) {
    writer->AddComment(comment_on(segment, longest_comment));
  }
  for (const std::string &picture : notes.pictures) {
    if (!picture.empty()) {
      writer->AddComment(std::string(picture_comment) + picture);
    }
  }
  if (vtkDataArray *places = whole->GetPointData()->GetTCoords()) {
    vtkNew<vtkFloatArray> floats; // the only type that the writer takes
    floats->DeepCopy(places);
    whole->GetPointData()->SetTCoords(places->GetNumberOfComponents() == 2 ? floats.Get()
                                                                           : nullptr);
    writer->SetTextureCoordinatesNameToTextureUV();
  }
  if (vtkDataArray *normals = whole->GetPointData()->GetNormals();
      normals != nullptr && normals->GetDataType() != VTK_FLOAT) {
    vtkNew<vtkFloatArray> floats;
    floats->DeepCopy(normals);
    whole->GetPointData()->SetNormals(floats);
  }
  colour_labels(*whole, segments);
  writer->SetArrayName("Colours");
  const bool points_have_alpha = offer_colours(*whole->GetPointData(), 0, "Colours");
  const bool faces_have_alpha = offer_colours(
      *whole->GetCellData(), whole->GetNumberOfVerts() + whole->GetNumberOfLines(), "Colours");
  writer->SetEnableAlpha(points_have_alpha || faces_have_alpha);
  const auto written = std::filesystem::path(path).replace_extension(".ply"); // or VTK adds it
  write_with(*writer, written.string(), *whole);
  std::filesystem::rename(written, path);
}

void rewrite_ply(const std::string &path, const Mesh &mesh, const MeshNotes &notes) {
  PlyTable table = *mesh.ply;
  table.comments = {lps_mark};
  size_t picture = 0;
  for (const std::string &comment : mesh.ply->comments) {
    const std::string name = names_a_picture(comment) ? notes.pictures.at(picture++) : "";
    if (!is_mark(comment)) {
      table.comments.push_back(name.empty() ? comment : std::string(picture_comment) + name);
    }
  }
  table.information.erase(
      std::remove_if(table.information.begin(), table.information.end(), is_mark),
      table.information.end());
  PlyRecords &vertices = *find_named(table.elements, "vertex");
  replace(vertices, position_names, mesh.data->GetPoints()->GetData());
  replace(vertices, normal_names, mesh.data->GetPointData()->GetNormals());
  if (PlyRecords *faces = find_named(table.elements, "face")) {
    faces->dropped = mesh.torn;
  }
  write_ply_table(path, table);
}

} // namespace io
