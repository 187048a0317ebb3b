// Mesh files, read and written through VTK. In memory, and as written, a mesh is in LPS.
#pragma once

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

#include <string>

class vtkUnstructuredGrid;

namespace cli {

// Refuses an extension other than .vtp, .vtk, .stl, .ply and .obj.
void check_mesh_name(const std::string &path);

// A file that is marked as RAS is turned into LPS.
vtkSmartPointer<vtkPolyData> read_mesh(const std::string &path);

// Marks the file as LPS, in the way that 3D Slicer looks for.
void write_mesh(const std::string &path, vtkPolyData &mesh);

void check_lattice_name(const std::string &path);
void write_lattice(const std::string &path, vtkUnstructuredGrid &lattice);

} // namespace cli
