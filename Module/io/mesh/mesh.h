// A mesh as its file has it, and what the writers are given beside it.
#pragma once

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

#include <memory>
#include <string>
#include <vector>

namespace io {

struct ObjText;
struct PlyTable;

// An OBJ's .mtl file.
struct MaterialFile {
  std::string path;
  std::string text;
};

struct Mesh {
  // A vtkPolyData or a vtkUnstructuredGrid, in LPS, with the file's own points in their order.
  vtkSmartPointer<vtkPointSet> data;

  // Where an OBJ's points do not have one normal each: a point for each pair of the two.
  vtkSmartPointer<vtkPolyData> corner_normals;

  std::vector<std::string> pictures; // the paths of its textures
  std::vector<MaterialFile> materials;
  std::vector<std::string> missing; // files of those two kinds that it names in vain

  // The whole file, so that a copy in the same format loses nothing.
  std::shared_ptr<const ObjText> obj;
  std::shared_ptr<const PlyTable> ply;
  std::vector<uint8_t> torn; // 1 for each of the file's cells that `data` has lost; or empty
};

// What a written file says of itself and of other files.
struct MeshNotes {
  std::string maker = "Hauberk mesh.";
  std::string materials;             // the name of its .mtl, if that is a new one
  std::vector<std::string> pictures; // how it refers to each of Mesh::pictures
};

inline constexpr const char *lps_mark = "SPACE=LPS";

// Whether a comment is one that a copy of its file must not repeat.
inline bool is_mark(std::string_view comment) {
  return comment.find("SPACE=") != std::string_view::npos ||
         comment.find("Hauberk#") != std::string_view::npos;
}

} // namespace io
