// What it takes to write a mesh that was read under another name, so that it looks the same.
#pragma once

#include "mesh.h"

#include <map>

namespace io {

struct Conversion {
  MeshNotes notes;
  std::map<std::string, std::string> companions; // files to write beside it, with their bytes
  std::vector<std::string> lost;                 // such as `colours`: what its format cannot hold
};

// In another folder, a mesh gets copies of its materials and pictures, which are named after it.
Conversion plan_conversion(const Mesh &mesh, const std::string &from, const std::string &to);

} // namespace io
