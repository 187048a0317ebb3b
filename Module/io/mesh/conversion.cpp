#include "conversion.h"

#include "appearance.h"
#include "glb.h"
#include "io/names.h"
#include "io/paths.h"
#include "meshes.h"
#include "mtl.h"

#include <vtkCellData.h>
#include <vtkPointData.h>

#include <set>

namespace io {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path &file) {
  return fs::weakly_canonical(fs::absolute(file).parent_path());
}

// Many readers of OBJ end a name at a space or a #.
std::string companion_stem(const fs::path &file) {
  std::string stem = for_file_name(file.stem().string(), longest_name);
  std::replace_if(
      stem.begin(), stem.end(), [](char letter) { return letter == ' ' || letter == '#'; }, '_');
  return stem;
}

// Those that colour a face, as against maps of bumps and the like.
std::set<int> shown_pictures(const Mesh &mesh, vtkPolyData &polygons) {
  const PictureFinder picture_of(polygons, mesh.pictures.size());
  std::set<int> shown;
  for (vtkIdType cell = 0; !mesh.pictures.empty() && cell < polygons.GetNumberOfCells(); ++cell) {
    if (const int picture = picture_of(cell); picture >= 0 && !mesh.pictures[picture].empty()) {
      shown.insert(picture);
    }
  }
  return shown;
}

void link_picture(const Mesh &mesh, int picture, Path to, Conversion &conversion) {
  const fs::path source = mesh.pictures[picture];
  const fs::path relative =
      (folder_of(source) / source.filename()).lexically_relative(folder_of(to));
  std::string &name = conversion.notes.pictures[picture];
  if (!relative.empty() && *relative.begin() != "..") {
    name = relative.generic_string();
    return;
  }
  name = companion_stem(to) + '_' + extension_of(to).substr(1) + '_' + std::to_string(picture + 1) +
         source.extension().string();
  conversion.companions[(fs::path(to).parent_path() / name).string()] = read_text(source.string());
}

void link_materials(const Mesh &mesh, Path to, const std::string &text, Conversion &conversion) {
  if (text.empty()) {
    return;
  }
  conversion.notes.materials = companion_stem(to) + ".mtl";
  const std::string path = (fs::path(to).parent_path() / conversion.notes.materials).string();
  for (const MaterialFile &file : mesh.materials) {
    if (std::error_code missing; fs::equivalent(file.path, path, missing)) {
      throw WrongRequest(path, "the output would replace an input");
    }
  }
  conversion.companions[path] = text;
}

void list_lost_arrays(vtkPolyData &polygons, std::vector<std::string> &lost) {
  for (vtkDataSetAttributes *arrays : std::initializer_list<vtkDataSetAttributes *>{
           polygons.GetPointData(), polygons.GetCellData()}) {
    for (int number = 0; number < arrays->GetNumberOfArrays(); ++number) {
      const vtkAbstractArray *array = arrays->GetAbstractArray(number);
      const char *given = arrays->GetArrayName(number);
      const std::string name = given == nullptr ? "" : given;
      if (array != arrays->GetNormals() && array != arrays->GetTCoords() &&
          array != colours_of(*arrays) && name != corner_array && name != picture_array &&
          name != label_array) {
        lost.push_back("array " + for_terminal(name));
      }
    }
  }
}

void list_lost(vtkPolyData &polygons, Path to, std::vector<std::string> &lost) {
  const std::string extension = extension_of(to);
  vtkUnsignedCharArray *of_points = colours_of(*polygons.GetPointData());
  const bool of_faces = colours_of(*polygons.GetCellData()) != nullptr;
  if (extension == ".stl" && (of_points != nullptr || of_faces)) {
    lost.emplace_back("colours");
  } else if (holds_labels(to) && of_points != nullptr && of_faces) {
    lost.emplace_back("faces' colours");
  } else if (extension == ".obj" && of_points != nullptr &&
             of_points->GetNumberOfComponents() == 4 && of_points->GetRange(3)[0] < 255) {
    lost.emplace_back("points' opacity");
  }
  if (extension != ".obj" && polygons.GetNumberOfLines() > 0) {
    lost.emplace_back("lines");
  }
  vtkDataArray *labels = polygons.GetCellData()->GetArray(label_array);
  if (!holds_labels(to) && labels != nullptr && labels->GetRange()[0] < labels->GetRange()[1]) {
    lost.emplace_back("labels");
  }
  list_lost_arrays(polygons, lost);
}

} // namespace

Conversion plan_conversion(const Mesh &mesh, Path from, Path to) {
  check_mesh_fits(to, *mesh.data);
  Conversion conversion;
  MeshNotes &notes = conversion.notes;
  notes.pictures.resize(mesh.pictures.size());
  const std::string extension = extension_of(to);
  if (extension == extension_of(from)) {
    if (folder_of(from) != folder_of(to)) {
      for (size_t picture = 0; picture < mesh.pictures.size(); ++picture) {
        if (!mesh.pictures[picture].empty()) {
          link_picture(mesh, static_cast<int>(picture), to, conversion);
        }
      }
      link_materials(mesh, to, copy_materials(mesh, notes), conversion);
    }
    return conversion;
  }
  const auto polygons = polygons_of(*mesh.data);
  if (!polygons) {
    return conversion;
  }
  const std::set<int> shown = shown_pictures(mesh, *polygons);
  for (const int picture : shown) {
    if (extension == ".glb" && fits_glb(mesh.pictures[picture])) {
      notes.pictures[picture] = mesh.pictures[picture];
    } else if (extension == ".obj" || (extension == ".ply" && shown.size() == 1)) {
      link_picture(mesh, picture, to, conversion);
    } else {
      conversion.lost.push_back("picture " + for_terminal(mesh.pictures[picture]));
    }
  }
  if (extension == ".obj") {
    link_materials(mesh, to, make_materials(*polygons, notes), conversion);
  }
  if (extension == ".glb" && !shown.empty() && conversion.lost.empty() &&
      colours_of(*polygons->GetPointData()) != nullptr) {
    conversion.lost.emplace_back("points' colours under a picture");
  }
  if (!holds_arrays(to)) {
    list_lost(*polygons, to, conversion.lost);
  }
  return conversion;
}

} // namespace io
