#include "obj.h"

#include "appearance.h"
#include "io/text.h"
#include "mesh_labels.h"
#include "mtl.h"
#include "statements.h"
#include "text_sink.h"

#include <vtkCellData.h>
#include <vtkPointData.h>

#include <fstream>
#include <utility>

namespace io {
namespace {

void write_lines(const std::string &path, const MeshNotes &notes,
                 const std::function<void(TextSink &)> &fill) {
  std::ofstream file(path, std::ios::binary);
  TextSink text([&](std::string_view block) { file << block; });
  text << "# " << notes.maker << ' ' << lps_mark << '\n';
  if (!notes.materials.empty()) {
    text << "mtllib " << notes.materials << '\n';
  }
  fill(text);
  text.flush();
  if (!file.flush()) {
    throw std::runtime_error(std::strerror(errno));
  }
}

void write_values(TextSink &text, vtkDataArray &array, vtkIdType tuple, int count) {
  const bool is_float = array.GetDataType() == VTK_FLOAT;
  const double *values = array.GetTuple(tuple);
  for (int place = 0; place < count; ++place) {
    is_float ? text << ' ' << static_cast<float>(values[place]) : text << ' ' << values[place];
  }
}

void write_all(TextSink &text, const char *keyword, vtkDataArray *array, int count) {
  for (vtkIdType tuple = 0; array != nullptr && tuple < array->GetNumberOfTuples(); ++tuple) {
    write_values(text << keyword, *array, tuple, count);
    text << '\n';
  }
}

void write_vertices(TextSink &text, vtkPolyData &mesh) {
  vtkUnsignedCharArray *colours = colours_of(*mesh.GetPointData());
  for (vtkIdType point = 0; point < mesh.GetNumberOfPoints(); ++point) {
    write_values(text << "v", *mesh.GetPoints()->GetData(), point, 3);
    for (int channel = 0; channel < 3 && colours != nullptr; ++channel) {
      text << ' ' << static_cast<float>(colour_at(*colours, point)[channel]) / 255;
    }
    text << '\n';
  }
}

// Only the points of the texture are split at its seams, and not the vertices.
void write_faces(TextSink &text, vtkPolyData &mesh, const MeshNotes &notes) {
  const auto split = split_at_seams(mesh);
  vtkDataArray *places = split->GetPointData()->GetTCoords();
  places = places != nullptr && places->GetNumberOfComponents() >= 2 ? places : nullptr;
  vtkDataArray *normals = mesh.GetPointData()->GetNormals();
  write_all(text, "vt", places, 2);
  write_all(text, "vn", normals, 3);
  std::string material;
  vtkNew<vtkIdList> copies;
  vtkIdType polygon = 0;
  each_polygon(mesh, [&](vtkIdType cell, vtkIdType count, const vtkIdType *corners) {
    if (!notes.materials.empty()) {
      if (const std::string next = material_of(mesh, cell, notes); next != material) {
        material = next;
        text << "usemtl " << (next.empty() ? "none" : next) << '\n';
      }
    }
    if (places != nullptr) {
      split->GetPolys()->GetCellAtId(polygon++, copies);
    }
    text << 'f';
    for (vtkIdType corner = 0; corner < count; ++corner) {
      text << ' ' << corners[corner] + 1;
      if (places != nullptr) {
        text << '/' << copies->GetId(corner) + 1;
      }
      if (normals != nullptr) {
        text << (places != nullptr ? "/" : "//") << corners[corner] + 1;
      }
    }
    text << '\n';
  });
}

void rewrite_face(TextSink &text, const Statement &face, const vtkIdType *normals) {
  text << 'f';
  for (size_t word = 1; word < face.words.size(); ++word) {
    const std::string_view corner = face.words[word];
    const vtkIdType normal = normals[word - 1];
    normal < 0 ? text << ' ' << corner
               : text << ' ' << corner.substr(0, corner.rfind('/') + 1) << normal + 1;
  }
  text << '\n';
}

} // namespace

void write_obj(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes) {
  const auto whole = mesh.GetNumberOfStrips() > 0 ? triangles_of(mesh) : vtkSmartPointer(&mesh);
  write_lines(path, notes, [&](TextSink &text) {
    for (const Segment &segment : named_labels(mesh)) {
      text << "# " << comment_on(segment, longest_comment) << '\n';
    }
    write_vertices(text, *whole);
    write_faces(text, *whole, notes);
    each_cell(*whole->GetLines(), 0, [&](vtkIdType, vtkIdType count, const vtkIdType *corners) {
      text << 'l';
      std::for_each(corners, corners + count, [&](vtkIdType point) { text << ' ' << point + 1; });
      text << '\n';
    });
  });
}

void rewrite_obj(const std::string &path, const Mesh &mesh, const MeshNotes &notes) {
  std::array<size_t, 3> cells{}; // the next point, line and face, as VTK numbers them
  each_statement(mesh.torn.empty() ? std::string_view() : mesh.obj->text,
                 [&](const Statement &statement) {
                   cells[1] += statement.is("p") ? 1 : 0;
                   cells[2] += statement.is("p") || statement.is("l") ? 1 : 0;
                 });
  const auto is_kept = [&](int kind) { return mesh.torn.empty() || mesh.torn[cells[kind]++] == 0; };
  vtkDataArray *normals = (mesh.corner_normals ? mesh.corner_normals.Get() : mesh.data.Get())
                              ->GetPointData()
                              ->GetNormals();
  vtkIdType point = 0;
  const vtkIdType *corners = mesh.obj->normals.data();
  write_lines(path, notes, [&](TextSink &text) {
    each_statement(mesh.obj->text, [&](const Statement &statement) {
      if (statement.is("v")) {
        write_values(text << "v", *mesh.data->GetPoints()->GetData(), point++, 3);
        text << (statement.words.size() > 4 ? " " : "") << statement.from(4) << '\n';
      } else if (statement.is("vn")) {
        write_all(text, "vn", std::exchange(normals, nullptr), 3);
      } else if (statement.is("f")) {
        if (is_kept(2)) {
          rewrite_face(text, statement, corners);
        }
        corners += statement.words.size() - 1;
      } else if (statement.is("p")        ? is_kept(0)
                 : statement.is("l")      ? is_kept(1)
                 : statement.is("mtllib") ? notes.materials.empty()
                                          : !statement.words.empty() || !is_mark(statement.text)) {
        text << statement.text << '\n';
      }
    });
  });
}

} // namespace io
