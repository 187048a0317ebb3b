// Wavefront OBJ. VTK's reader renumbers the vertices at a seam, and drops their colours and the
// groups' names, so a carried file is changed line by line.
#pragma once

#include "mesh.h"

namespace io {

struct ObjText {
  std::string text;
  std::vector<vtkIdType> normals; // for each corner of each face: its place in the mesh's, or -1
};

Mesh read_obj(const std::string &path);

void write_obj(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes);

// The file that the mesh came from, with its present points and normals, and less its torn cells.
void rewrite_obj(const std::string &path, const Mesh &mesh, const MeshNotes &notes);

} // namespace io
