#include "stored_voxels.h"

#include "image_io.h"
#include "io/bytes.h"
#include "io/machine.h"
#include "io/paths.h"

#include <cmath>
#include <fstream>
#include <iterator>

namespace io {
namespace {

namespace fs = std::filesystem;

void check_size(double stored, double bytes) {
  if (stored < bytes) {
    throw Refusal(too_short + (" (" + spell_bytes(bytes) + ')'));
  }
}

// A gzip file ends in its unpacked size, modulo 2^32. That of several joined is only the last's.
// One that is cut ends in any number, which is seldom so small.
bool seems_whole(const std::string &path, Wrapper wrapper, double stored, double bytes) {
  if (wrapper == Wrapper::zlib) {
    return is_in_proportion(bytes, stored);
  }
  char end[4] = {};
  std::ifstream(path, std::ios::binary).seekg(-4, std::ios::end).read(end, 4);
  const double last = number_at(end, 4);
  return last == std::fmod(bytes, 0x1p32) || (last < bytes && is_in_proportion(bytes, stored));
}

} // namespace

void check_voxels_fit(const std::string &path, double bytes) {
  check_memory(path, "its voxels", bytes);
}

// A reader of text repeats the last number of a file that ends too soon.
void check_numbers(const std::string &path, int64_t start, double values) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(start);
  if (static_cast<double>(std::distance(std::istream_iterator<std::string>(file), {})) < values) {
    throw Refusal(too_short);
  }
}

void check_packed(const std::string &path, double most_shrinking, double bytes) {
  check_size(static_cast<double>(fs::file_size(path)) * most_shrinking, bytes);
}

Wrapper wrapper_of(const std::string &path, int64_t start, Packing packing) {
  if (packing == Packing::none) {
    return Wrapper::none;
  }
  std::ifstream file(path, std::ios::binary);
  const bool is_gzip = file.seekg(start).get() == 0x1f && file.get() == 0x8b;
  return is_gzip ? Wrapper::gzip : packing == Packing::zlib ? Wrapper::zlib : Wrapper::none;
}

void check_length(const std::string &path, int64_t start, Packing packing, double bytes) {
  const double stored = static_cast<double>(fs::file_size(path)) - static_cast<double>(start);
  const Wrapper wrapper = wrapper_of(path, start, packing);
  if (wrapper == Wrapper::none) {
    check_size(stored, bytes);
    return;
  }
  check_size(stored * most_deflation, bytes);
  check_voxels_fit(path, bytes);
  if (!seems_whole(path, wrapper, stored, bytes)) {
    ByteSource source = open_bytes(path);
    source.read(nullptr, static_cast<uint64_t>(start));
    Inflater inflater(wrapper, std::move(source));
    const uint64_t count = inflater.read(nullptr, static_cast<uint64_t>(bytes));
    check_size(inflater.finish() ? static_cast<double>(count) : 0, bytes);
  }
}

} // namespace io
