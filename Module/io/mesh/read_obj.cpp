#include "obj.h"

#include "appearance.h"
#include "io/names.h"
#include "io/text.h"
#include "mtl.h"
#include "statements.h"

#include <vtkCellData.h>
#include <vtkFloatArray.h>
#include <vtkIntArray.h>
#include <vtkPointData.h>

#include <charconv>

namespace io {
namespace {

using Corner = std::array<vtkIdType, 3>; // a vertex, a texture point and a normal; -1 for none

class ObjReader {
public:
  explicit ObjReader(const std::string &path) : path_(path) { points_->SetDataTypeToDouble(); }

  Mesh read() {
    const auto obj = std::make_shared<ObjText>();
    obj->text = read_text(path_);
    each_statement(obj->text, [&](const Statement &statement) { take(statement); });
    data_->SetPoints(points_);
    data_->SetVerts(cells_[0]);
    data_->SetLines(cells_[1]);
    data_->SetPolys(cells_[2]);
    if (!colours_.empty()) {
      colours_.resize(3 * points_->GetNumberOfPoints(), 1);
      const double most = *std::max_element(colours_.begin(), colours_.end());
      add_colours(*data_->GetPointData(), colours_, 3, most > 2 ? 255 : 1);
    }
    check_corners();
    add_places();
    add_normals(*obj);
    add_materials();
    mesh_.data = data_;
    mesh_.obj = obj;
    return mesh_;
  }

private:
  [[noreturn]] void refuse(const Statement &statement) const {
    throw FileFailure(path_, "is truncated or damaged: line " + std::to_string(statement.line) +
                                 " is " + for_terminal(std::string(statement.text.substr(0, 60))));
  }

  double number(const Statement &statement, size_t word) const {
    double value = 0;
    if (word >= statement.words.size() || !read_number(std::string(statement.words[word]), value)) {
      refuse(statement);
    }
    return value;
  }

  Corner corner_of(const Statement &statement, std::string_view word) const {
    const vtkIdType counts[3] = {points_->GetNumberOfPoints(),
                                 static_cast<vtkIdType>(places_.size() / 2),
                                 static_cast<vtkIdType>(normals_.size() / 3)};
    Corner corner{-1, -1, -1};
    for (int kind = 0; kind < 3 && !word.empty(); ++kind) {
      const std::string_view digits = word.substr(0, word.find('/'));
      const char *end = digits.data() + digits.size();
      vtkIdType given = 0;
      const bool is_number =
          std::from_chars(digits.data(), digits.data() + digits.size(), given).ptr == end;
      corner[kind] = given < 0 ? counts[kind] + given : given - 1; // negative: from the latest
      if (!is_number || ((kind == 0 || given != 0) && corner[kind] < 0)) {
        refuse(statement);
      }
      word.remove_prefix(std::min(digits.size() + 1, word.size()));
    }
    return corner;
  }

  void take_cell(const Statement &statement, size_t kind) {
    if (statement.words.size() < kind + 2) {
      refuse(statement);
    }
    cells_[kind]->InsertNextCell(static_cast<int>(statement.words.size() - 1));
    for (size_t word = 1; word < statement.words.size(); ++word) {
      const Corner corner = corner_of(statement, statement.words[word]);
      cells_[kind]->InsertCellPoint(corner[0]);
      if (kind == 2) {
        corners_.push_back(corner);
      }
    }
  }

  void take(const Statement &statement) {
    const size_t count = statement.words.size();
    const auto append = [&](auto &values, size_t first) {
      for (size_t word = first; word < first + 3; ++word) {
        values.push_back(number(statement, word));
      }
    };
    if (statement.is("v")) {
      if (count >= 7) {
        colours_.resize(3 * points_->GetNumberOfPoints(), 1);
        append(colours_, 4);
      }
      points_->InsertNextPoint(number(statement, 1), number(statement, 2), number(statement, 3));
    } else if (statement.is("vt")) {
      places_.push_back(number(statement, 1));
      places_.push_back(count > 2 ? number(statement, 2) : 0);
    } else if (statement.is("vn")) {
      append(normals_, 1);
    } else if (statement.is("f")) {
      take_cell(statement, 2);
    } else if (statement.is("p") || statement.is("l")) {
      take_cell(statement, statement.is("p") ? 0 : 1);
    } else if (statement.is("usemtl")) {
      used_[cells_[2]->GetNumberOfCells()] = statement.from(1);
    } else if (statement.is("mtllib") &&
               !read_materials(path_, statement.from(1), mesh_, materials_)) {
      bool found = false; // it may be a list, rather than a name with spaces
      for (size_t word = 1; word < count; ++word) {
        found = read_materials(path_, statement.words[word], mesh_, materials_) || found;
      }
      if (!found && count > 1) {
        mesh_.missing.emplace_back(statement.from(1));
      }
    }
  }

  // Some exporters number texture points or normals of which they write none.
  void check_corners() const {
    const auto is_beyond = [](vtkIdType number, size_t count) {
      return count > 0 && number >= static_cast<vtkIdType>(count);
    };
    for (const auto &[vertex, place, normal] : corners_) {
      if (vertex >= points_->GetNumberOfPoints() || is_beyond(place, places_.size() / 2) ||
          is_beyond(normal, normals_.size() / 3)) {
        throw FileFailure(path_, "is truncated or damaged: a face names a vertex, a texture point "
                                 "or a normal that is not there");
      }
    }
  }

  void add_places() {
    if (places_.empty() || corners_.empty()) {
      return;
    }
    std::vector<float> values;
    for (const Corner &corner : corners_) {
      for (int axis = 0; axis < 2; ++axis) {
        values.push_back(corner[1] < 0 ? 0 : static_cast<float>(places_[2 * corner[1] + axis]));
      }
    }
    add_corner_coordinates(path_, *data_, values);
  }

  // Vertices that share a normal may turn apart, so each gets its own, and one more at a crease.
  void add_normals(ObjText &obj) {
    const vtkIdType count = points_->GetNumberOfPoints();
    obj.normals.assign(corners_.size(), -1);
    if (normals_.empty()) {
      return;
    }
    const auto normal_at = [&](vtkIdType number) {
      return std::array{normals_[3 * number], normals_[3 * number + 1], normals_[3 * number + 2]};
    };
    std::vector<vtkIdType> sources(count, -1);
    vtkNew<vtkPoints> points;
    points->DeepCopy(points_);
    std::map<std::pair<vtkIdType, vtkIdType>, vtkIdType> creases;
    for (size_t corner = 0; corner < corners_.size(); ++corner) {
      const auto [vertex, place, normal] = corners_[corner];
      if (normal >= 0 && (sources[vertex] < 0 || normal_at(sources[vertex]) == normal_at(normal))) {
        sources[vertex] = normal;
        obj.normals[corner] = vertex;
      } else if (normal >= 0) {
        const auto [found, is_new] = creases.try_emplace({vertex, normal}, sources.size());
        if (is_new) {
          points->InsertNextPoint(points_->GetPoint(vertex));
          sources.push_back(normal);
        }
        obj.normals[corner] = found->second;
      }
    }
    const bool in_step = static_cast<vtkIdType>(normals_.size()) == 3 * count; // as in a cloud
    vtkNew<vtkFloatArray> normals;
    normals->SetName("Normals");
    normals->SetNumberOfComponents(3);
    for (vtkIdType point = 0; point < points->GetNumberOfPoints(); ++point) {
      const vtkIdType source = sources[point] >= 0 ? sources[point] : in_step ? point : 0;
      normals->InsertNextTuple(normal_at(source).data());
    }
    const bool has_all = std::count(obj.normals.begin(), obj.normals.end(), -1) == 0;
    if (creases.empty() && (in_step || (has_all && !corners_.empty()))) {
      data_->GetPointData()->SetNormals(normals);
      return;
    }
    mesh_.corner_normals = vtkSmartPointer<vtkPolyData>::New();
    mesh_.corner_normals->SetPoints(points);
    mesh_.corner_normals->GetPointData()->SetNormals(normals);
  }

  void add_materials() {
    if (materials_.empty() || used_.empty()) {
      return;
    }
    const vtkIdType first = data_->GetNumberOfCells() - data_->GetNumberOfPolys();
    vtkNew<vtkIntArray> pictures;
    pictures->SetName(picture_array);
    std::vector<double> colours;
    Material material;
    bool is_plain = false; // whether any face has no picture
    for (vtkIdType cell = 0; cell < data_->GetNumberOfCells(); ++cell) {
      if (const auto name = used_.find(cell - first); name != used_.end()) {
        const auto found = materials_.find(name->second);
        material = found == materials_.end() ? Material() : found->second;
      }
      is_plain = is_plain || material.picture < 0;
      pictures->InsertNextValue(material.picture);
      colours.insert(colours.end(), material.colour.begin(), material.colour.end());
    }
    if (!mesh_.pictures.empty()) {
      data_->GetCellData()->AddArray(pictures);
    }
    if (is_plain && colours_.empty()) {
      add_colours(*data_->GetCellData(), colours, 4, 1);
    }
  }

  const std::string &path_;
  Mesh mesh_;
  vtkNew<vtkPolyData> data_;
  vtkNew<vtkPoints> points_;
  std::array<vtkNew<vtkCellArray>, 3> cells_; // points, lines and faces
  std::vector<Corner> corners_;               // of the faces
  std::vector<double> colours_;
  std::vector<double> places_;
  std::vector<double> normals_;
  Materials materials_;
  std::map<vtkIdType, std::string_view> used_; // each material, by its first face
};

} // namespace

Mesh read_obj(const std::string &path) { return ObjReader(path).read(); }

} // namespace io
