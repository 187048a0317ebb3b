// All that a PLY file holds, whatever it means.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace io {

struct PlyColumn {
  std::string name;
  int type = 0;       // by vtkPLY's numbers
  int count_type = 0; // 0 unless it is a list
  std::vector<double> values;
  std::vector<size_t> starts{0}; // of each record's list in `values`, and the end
};

struct PlyRecords {
  std::string name;
  size_t count = 0;
  std::vector<PlyColumn> columns;
  std::vector<uint8_t> dropped; // 1 for each record that is not to be written; or empty
};

struct PlyTable {
  std::vector<std::string> comments;
  std::vector<std::string> information;
  std::vector<PlyRecords> elements;
};

PlyTable read_ply_table(const std::string &path);
void write_ply_table(const std::string &path, const PlyTable &table);

} // namespace io
