#include "vtk_files.h"

#include "io/names.h"
#include "io/seal.h"
#include "io/text.h"
#include "mesh_checks.h"

#include <vtkDataSetReader.h>
#include <vtkFieldData.h>
#include <vtkNew.h>
#include <vtkPolyDataReader.h>
#include <vtkPolyDataWriter.h>
#include <vtkSTLReader.h>
#include <vtkStringArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkUnstructuredGridReader.h>
#include <vtkUnstructuredGridWriter.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLPolyDataReader.h>
#include <vtkXMLPolyDataWriter.h>
#include <vtkXMLUnstructuredGridReader.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include <fstream>

namespace io {
namespace {

template <typename Reader>
Mesh read_through(const vtkNew<Reader> &reader, const std::string &path) {
  reader->SetFileName(path.c_str());
  reader->Update();
  if (reader->GetErrorCode() != vtkErrorCode::NoError) {
    throw FileFailure(path, unreadable_mesh);
  }
  Mesh mesh;
  mesh.data = reader->GetOutput();
  return mesh;
}

template <typename Reader> Mesh read_xml(const std::string &path) {
  const vtkNew<Reader> reader;
  reader->SetFileName(path.c_str());
  reader->UpdateInformation();
  vtkXMLDataParser *parser = reader->GetXMLParser();
  if (parser == nullptr || parser->GetRootElement() == nullptr) {
    throw FileFailure(path, unreadable_mesh);
  }
  check_xml(path, *parser->GetRootElement());
  return read_through(reader, path);
}

template <typename Reader> Mesh read_legacy(const std::string &path) {
  check_legacy_vtk(path);
  const vtkNew<Reader> reader;
  reader->ReadAllScalarsOn(); // or else only the first array of each kind is read
  reader->ReadAllColorScalarsOn();
  reader->ReadAllVectorsOn();
  reader->ReadAllNormalsOn();
  reader->ReadAllTensorsOn();
  reader->ReadAllTCoordsOn();
  reader->ReadAllFieldsOn();
  // VTK repeats the last number of a text that ends within it, unless a line's end follows.
  std::ifstream file(path, std::ios::binary);
  if (std::isspace(file.seekg(-1, std::ios::end).get()) == 0 &&
      lower_case(read_text(path, 512)).find("\nascii") != std::string::npos) {
    reader->ReadFromInputStringOn();
    reader->SetInputString(read_text(path) + '\n');
  }
  return read_through(reader, path);
}

template <typename Writer> void write_raw_xml(const std::string &path, vtkDataSet &mesh) {
  vtkNew<Writer> writer;
  writer->SetCompressorTypeToNone(); // zlib would take longer than all the kernels
  writer->EncodeAppendedDataOff();
  writer->SetHeaderTypeToUInt64();
  write_with(*writer, path, mesh);
}

template <typename Writer>
void write_legacy(const std::string &path, vtkDataSet &mesh, const MeshNotes &notes) {
  vtkNew<Writer> writer;
  writer->SetHeader((notes.maker + ' ' + lps_mark).c_str());
  writer->SetFileTypeToBinary();
  writer->SetFileVersion(42); // the last that ITK and most other programs read
  write_with(*writer, path, mesh);
}

} // namespace

Mesh read_vtp(const std::string &path) { return read_xml<vtkXMLPolyDataReader>(path); }

Mesh read_vtu(const std::string &path) { return read_xml<vtkXMLUnstructuredGridReader>(path); }

Mesh read_vtk(const std::string &path) {
  const vtkNew<vtkDataSetReader> header;
  header->SetFileName(path.c_str());
  switch (header->ReadOutputType()) {
  case VTK_POLY_DATA:
    return read_legacy<vtkPolyDataReader>(path);
  case VTK_UNSTRUCTURED_GRID:
    return read_legacy<vtkUnstructuredGridReader>(path);
  case -1:
    throw FileFailure(path, unreadable_mesh);
  default:
    throw FileFailure(path,
                      "holds an image or a structured grid, and a mesh must be POLYDATA or an "
                      "UNSTRUCTURED_GRID");
  }
}

Mesh read_stl(const std::string &path) {
  check_stl(path);
  return read_through(vtkNew<vtkSTLReader>(), path);
}

void write_xml(const std::string &path, vtkPointSet &mesh, const MeshNotes &notes) {
  const auto marked = vtkSmartPointer<vtkPointSet>::Take(mesh.NewInstance());
  marked->ShallowCopy(&mesh);
  for (const int kind : {vtkDataObject::POINT, vtkDataObject::CELL, vtkDataObject::FIELD}) {
    vtkFieldData &arrays = *marked->GetAttributesAsFieldData(kind);
    for (int number = 0; number < arrays.GetNumberOfArrays(); ++number) {
      if (const char *name = arrays.GetArrayName(number)) {
        arrays.GetAbstractArray(number)->SetName(for_array_name(name).c_str());
      }
    }
  }
  const auto add = [&](const char *name, const char *value) {
    vtkNew<vtkStringArray> array;
    array->SetName(name);
    array->InsertNextValue(value);
    marked->GetFieldData()->AddArray(array);
  };
  add("SPACE", "LPS");
  if (notes.maker == blank_seal) {
    add(blank_seal, seal_remark);
  }
  mesh.GetDataObjectType() == VTK_POLY_DATA
      ? write_raw_xml<vtkXMLPolyDataWriter>(path, *marked)
      : write_raw_xml<vtkXMLUnstructuredGridWriter>(path, *marked);
}

void write_vtk(const std::string &path, vtkPointSet &mesh, const MeshNotes &notes) {
  mesh.GetDataObjectType() == VTK_POLY_DATA
      ? write_legacy<vtkPolyDataWriter>(path, mesh, notes)
      : write_legacy<vtkUnstructuredGridWriter>(path, mesh, notes);
}

void write_lattice(const std::string &path, vtkUnstructuredGrid &lattice) {
  write_raw_xml<vtkXMLUnstructuredGridWriter>(path, lattice);
}

} // namespace io
