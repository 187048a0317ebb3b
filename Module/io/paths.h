#pragma once

#include "text.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

namespace io {

using Path = const std::string &;

// The lower-case extension, such as ".nrrd" or ".nii.gz".
inline std::string extension_of(Path path) {
  const std::filesystem::path name = lower_case(std::filesystem::path(path).filename().string());
  return (name.extension() == ".gz" ? name.stem().extension().string() : "") +
         name.extension().string();
}

inline bool has_extension(Path path, const std::vector<std::string> &extensions) {
  return std::count(extensions.begin(), extensions.end(), extension_of(path)) > 0;
}

// Many writers stop in silence on a full disk. So this refuses a file that could not be any longer.
inline void check_room(const std::filesystem::path &file) {
  const uintmax_t size = std::filesystem::file_size(file);
  const char block[4096] = {};
  std::ofstream longer(file, std::ios::binary | std::ios::app);
  longer.write(block, sizeof block);
  longer.close();
  if (!longer) {
    throw std::runtime_error(std::strerror(errno));
  }
  std::filesystem::resize_file(file, size);
}

} // namespace io
