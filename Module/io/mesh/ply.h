// PLY files, through the PLY library in VTK. Its vtkPLYReader keeps only a few of the properties.
#pragma once

#include "mesh.h"

namespace io {

Mesh read_ply(const std::string &path);

void write_ply(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes);

// The file that the mesh came from, with its present points and normals, and less its torn faces.
void rewrite_ply(const std::string &path, const Mesh &mesh, const MeshNotes &notes);

} // namespace io
