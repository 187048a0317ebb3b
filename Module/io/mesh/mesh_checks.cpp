#include "mesh_checks.h"

#include "io/bytes.h"
#include "io/image/stored_voxels.h"
#include "io/machine.h"
#include "io/text.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkGenericCell.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLDataElement.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

namespace io {
namespace {

double size_of(const std::string &path) {
  std::error_code no_regular_file;
  return static_cast<double>(std::filesystem::file_size(path, no_regular_file));
}

void check_count(const std::string &path, double count, double most) {
  if (count > most) {
    throw FileFailure(path, "is truncated or damaged: it holds less than its header says");
  }
}

// The values that a line of a legacy file announces; 0 for any other line.
double announced_by(const std::string &line) {
  static const std::set<std::string> sections = {"points",          "cells",      "cell_types",
                                                 "vertices",        "lines",      "polygons",
                                                 "triangle_strips", "point_data", "cell_data"};
  static const std::set<std::string> types = {
      "char", "unsigned_char", "short", "unsigned_short", "int",       "unsigned_int",
      "long", "unsigned_long", "float", "double",         "vtkidtype", "vtktypeint64"};
  std::string words[4];
  std::istringstream(lower_case(line)) >> words[0] >> words[1] >> words[2] >> words[3];
  const double first = std::strtod(words[1].c_str(), nullptr);
  const double second = std::strtod(words[2].c_str(), nullptr);
  return types.count(words[3]) > 0      ? first * second // an array of a field
         : words[0] == "points"         ? 3 * first
         : sections.count(words[0]) > 0 ? std::max(first, second)
                                        : 0;
}

// The greatest count in an element or those within it.
double announced_by(vtkXMLDataElement &element) {
  double greatest = 0;
  for (int number = 0; number < element.GetNumberOfAttributes(); ++number) {
    if (std::string_view(element.GetAttributeName(number)).substr(0, 8) == "NumberOf") {
      greatest = std::max(greatest, std::strtod(element.GetAttributeValue(number), nullptr));
    }
  }
  for (int number = 0; number < element.GetNumberOfNestedElements(); ++number) {
    greatest = std::max(greatest, announced_by(*element.GetNestedElement(number)));
  }
  return greatest;
}

// Bytes in a value of one of PLY's types, by either of its names.
int ply_size(const std::string &type) {
  const auto has = [&](const char *part) { return type.find(part) != std::string::npos; };
  return has("char") || has("8")      ? 1
         : has("short") || has("16")  ? 2
         : has("double") || has("64") ? 8
                                      : 4;
}

// Whether the file holds all the records that its header lists.
bool ply_is_whole(const std::string &path) {
  struct Property {
    int count_size; // 0 unless it is a list
    int size;
  };
  std::vector<std::pair<int64_t, std::vector<Property>>> elements;
  std::ifstream file(path, std::ios::binary);
  std::string encoding;
  for (std::string line; std::getline(file, line) && line.rfind("end_header", 0) != 0;) {
    std::string words[4];
    std::istringstream(line) >> words[0] >> words[1] >> words[2] >> words[3];
    if (words[0] == "format") {
      encoding = words[1];
    } else if (words[0] == "element") {
      elements.push_back({std::strtoll(words[2].c_str(), nullptr, 10), {}});
    } else if (words[0] == "property" && !elements.empty()) {
      elements.back().second.push_back(words[1] == "list"
                                           ? Property{ply_size(words[2]), ply_size(words[3])}
                                           : Property{0, ply_size(words[1])});
    }
  }
  const auto skip = [&](const Property &property) {
    int64_t count = property.count_size == 0 ? 1 : 0;
    if (encoding == "ascii") {
      if (property.count_size > 0) {
        file >> count;
      }
      for (std::string value; count > 0 && file >> value; --count) {
      }
      return !file.fail();
    }
    for (int byte = 0; byte < std::min(property.count_size, 4); ++byte) {
      const int place =
          encoding == "binary_big_endian" ? std::min(property.count_size, 4) - 1 - byte : byte;
      count |= int64_t{file.get() & 0xff} << 8 * place;
    }
    return file.good() && file.ignore(count * property.size).gcount() == count * property.size;
  };
  for (const auto &[records, properties] : elements) {
    for (int64_t record = 0; record < records && !properties.empty(); ++record) {
      if (!std::all_of(properties.begin(), properties.end(), skip)) {
        return false;
      }
    }
  }
  return !file.fail();
}

// VTK's cells of a fixed size read that many corners, whatever the file gives.
void check_cell_sizes(const std::string &path, vtkUnstructuredGrid &grid) {
  std::map<int, vtkIdType> sizes; // by type; 0 for any
  for (vtkIdType cell = 0; cell < grid.GetNumberOfCells(); ++cell) {
    const int type = grid.GetCellType(cell);
    if (sizes.count(type) == 0) {
      vtkNew<vtkGenericCell> sample;
      sample->SetCellType(type);
      sizes[type] = type >= VTK_LAGRANGE_CURVE ? 0 : sample->GetNumberOfPoints();
    }
    if (sizes[type] > 0 && grid.GetCells()->GetCellSize(cell) != sizes[type]) {
      throw FileFailure(
          path, format("is damaged: cell %lld is of type %d, but has not %lld corners",
                       static_cast<long long>(cell), type, static_cast<long long>(sizes[type])));
    }
  }
}

} // namespace

void check_ply(const std::string &path) {
  if (!ply_is_whole(path)) {
    throw FileFailure(path, "is truncated, or no PLY file");
  }
}

// A binary file has 80 bytes of text, which may start as a text file does, a count of triangles,
// and 50 bytes for each.
void check_stl(const std::string &path) {
  std::string start = read_text(path, 84);
  if (lower_case(start).find("solid") != std::string::npos &&
      start.find('\0') == std::string::npos) {
    return;
  }
  start.resize(84);
  const double triangles = number_at(&start[80], 4);
  check_count(path, 84 + 50 * triangles, size_of(path));
}

// Each value takes at least a byte.
void check_legacy_vtk(const std::string &path) {
  const double size = size_of(path);
  const auto is_text = [](unsigned char letter) { return letter >= '\t' && letter < 0x7f; };
  std::ifstream file(path, std::ios::binary);
  std::string line;
  std::getline(std::getline(file, line), line); // the title is any text
  double untyped = 0; // VTK drops the cells of a grid that ends before their types
  while (std::getline(file, line)) {
    if (std::isalpha(static_cast<unsigned char>(line[0])) != 0 &&
        std::all_of(line.begin(), line.end(), is_text)) {
      check_count(path, announced_by(line), size);
      const std::string start = lower_case(line.substr(0, 10));
      untyped = start.rfind("cells ", 0) == 0 ? announced_by(line)
                : start == "cell_types"       ? 0
                                              : untyped;
    }
  }
  check_count(path, untyped, 1); // an empty list has one offset
}

void check_xml(const std::string &path, vtkXMLDataElement &root) {
  const double count = announced_by(root);
  const bool packed = root.GetAttribute("compressor") != nullptr;
  check_count(path, count, size_of(path) * (packed ? most_deflation : 1));
  check_memory(path, "its points and cells", count * 3 * sizeof(float));
}

void check_references(const std::string &path, vtkPointSet &mesh) {
  auto *grid = vtkUnstructuredGrid::SafeDownCast(&mesh);
  auto *polygons = vtkPolyData::SafeDownCast(&mesh);
  bool sound = true;
  for (vtkCellArray *cells : grid != nullptr
                                 ? std::vector{grid->GetCells()}
                                 : std::vector{polygons->GetVerts(), polygons->GetLines(),
                                               polygons->GetPolys(), polygons->GetStrips()}) {
    if (cells != nullptr && cells->GetNumberOfConnectivityIds() > 0) {
      const double *range = cells->GetConnectivityArray()->GetRange();
      sound = sound && cells->IsValid() && range[0] >= 0 &&
              range[1] < static_cast<double>(mesh.GetNumberOfPoints());
    }
  }
  const auto covers = [](vtkFieldData &arrays, vtkIdType count) {
    for (int number = 0; number < arrays.GetNumberOfArrays(); ++number) {
      if (arrays.GetAbstractArray(number)->GetNumberOfTuples() < count) {
        return false;
      }
    }
    return true;
  };
  if (!sound) {
    throw FileFailure(path, "is truncated or damaged: a cell has a corner that is none of its " +
                                counted(mesh.GetNumberOfPoints(), "point"));
  }
  if (!covers(*mesh.GetPointData(), mesh.GetNumberOfPoints()) ||
      !covers(*mesh.GetCellData(), mesh.GetNumberOfCells())) {
    throw FileFailure(path,
                      "is truncated or damaged: an array lacks values for some points or cells");
  }
  if (grid != nullptr) {
    check_cell_sizes(path, *grid);
  }
}

} // namespace io
