// 3MF, for printers: a named and coloured object for each label, in LPS millimetres.
#pragma once

#include "mesh.h"

namespace io {

void write_3mf(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes);

// Makes the archive's own checksums true again, once seal() has filled in its digits.
void mend_sealed_3mf(const std::string &path);

} // namespace io
