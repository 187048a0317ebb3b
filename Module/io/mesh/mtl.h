// The files that a mesh refers to: an OBJ's materials, and pictures.
#pragma once

#include "mesh.h"

#include <array>
#include <map>

namespace io {

// The path of the picture that the file `owner` calls `name`; empty if there is none.
std::string find_picture(const std::string &owner, std::string_view name);

struct Material {
  std::array<double, 4> colour{1, 1, 1, 1};
  int picture = -1; // in Mesh::pictures
};
using Materials = std::map<std::string, Material, std::less<>>;

// Adds the .mtl file that the OBJ `owner` calls `name` to `mesh`, with its pictures. Gives whether
// there is such a file.
bool read_materials(const std::string &owner, std::string_view name, Mesh &mesh,
                    Materials &materials);

// The mesh's .mtl files as one, which calls its pictures by the notes' names.
std::string copy_materials(const Mesh &mesh, const MeshNotes &notes);

// For a mesh from another format: a cell's material, and the .mtl of all. Either may be empty.
std::string material_of(vtkPolyData &mesh, vtkIdType cell, const MeshNotes &notes);
std::string make_materials(vtkPolyData &mesh, const MeshNotes &notes);

} // namespace io
