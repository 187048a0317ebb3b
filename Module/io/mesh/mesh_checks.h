// VTK's readers believe a header's counts. These refuse a file that cannot hold them.
#pragma once

#include <string>

class vtkPointSet;
class vtkXMLDataElement;

namespace io {

void check_ply(const std::string &path);
void check_stl(const std::string &path);
void check_legacy_vtk(const std::string &path);
void check_xml(const std::string &path, vtkXMLDataElement &root);

// Refuses a mesh with a cell whose corner is no point, or an array that is too short.
void check_references(const std::string &path, vtkPointSet &mesh);

} // namespace io
