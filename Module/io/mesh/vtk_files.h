// The formats that VTK's own classes read and write whole: .vtp, .vtu and .vtk. They read .stl too.
#pragma once

#include "mesh.h"
#include "vtk_faults.h"

#include <vtkErrorCode.h>

#include <stdexcept>

class vtkUnstructuredGrid;

namespace io {

inline constexpr const char *unreadable_mesh = "is truncated, damaged, or no mesh of this format";

Mesh read_vtp(const std::string &path);
Mesh read_vtu(const std::string &path);
Mesh read_vtk(const std::string &path);
Mesh read_stl(const std::string &path);

// A .vtp or a .vtu, by the kind of mesh.
void write_xml(const std::string &path, vtkPointSet &mesh, const MeshNotes &notes);
void write_vtk(const std::string &path, vtkPointSet &mesh, const MeshNotes &notes);

void write_lattice(const std::string &path, vtkUnstructuredGrid &lattice);

template <typename Writer>
void write_with(Writer &writer, const std::string &path, vtkDataSet &mesh) {
  bool failed = false;
  const VtkFaults faults([&] { failed = true; });
  writer.SetFileName(path.c_str());
  writer.SetInputData(&mesh);
  writer.Write();
  if (writer.GetErrorCode() == vtkErrorCode::OutOfDiskSpaceError) {
    throw std::runtime_error("the disk may be full");
  }
  if (writer.GetErrorCode() != vtkErrorCode::NoError) {
    throw std::runtime_error(vtkErrorCode::GetStringFromErrorCode(writer.GetErrorCode()));
  }
  if (failed) {
    throw std::runtime_error("this format cannot hold the mesh");
  }
}

} // namespace io
