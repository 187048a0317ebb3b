// Mesh files, read and written through VTK. In memory, and as written, a mesh is in LPS.
#pragma once

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

#include <string>

namespace cli {

// Refuses an extension other than .vtp, .vtk, .stl, .ply and .obj.
void check_mesh_name(const std::string &path);

// A file that is marked as RAS is turned into LPS.
vtkSmartPointer<vtkPolyData> read_mesh(const std::string &path);

// Marks the file as LPS, in the way that 3D Slicer looks for.
void write_mesh(const std::string &path, vtkPolyData &mesh);

} // namespace cli
