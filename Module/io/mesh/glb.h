// Binary glTF 2.0, for sharing: a named node and material for each label. It is in metres, with
// the head towards +Y, the face towards +Z and the patient's left towards +X.
#pragma once

#include "mesh.h"

namespace io {

// Whether a file is a picture of a kind that glTF holds.
bool fits_glb(const std::string &picture);

// `notes.pictures` are paths, whose files it takes in.
void write_glb(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes);

} // namespace io
