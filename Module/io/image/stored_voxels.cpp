#include "stored_voxels.h"

#include "image_io.h"
#include "io/bytes.h"
#include "io/machine.h"
#include "io/paths.h"

#include "itk_zlib.h"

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
bool trailer_says(std::ifstream &file, double bytes) {
  char size[4];
  return file.seekg(-4, std::ios::end).read(size, 4) &&
         number_at(size, 4) == std::fmod(bytes, 0x1p32);
}

// Counts the bytes of whole streams with the right checksum, until there are `enough`.
double count_inflated(std::ifstream &file, double enough) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 32) != Z_OK) { // with either header
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream *)> owner(&stream, inflateEnd);
  std::vector<Bytef> packed(1 << 16);
  std::vector<Bytef> plain(1 << 18);
  double seen = 0;
  double whole = 0;
  for (int status = Z_OK; status == Z_OK && whole < enough;) {
    if (stream.avail_in == 0) {
      file.read(reinterpret_cast<char *>(packed.data()),
                static_cast<std::streamsize>(packed.size()));
      stream.next_in = packed.data();
      stream.avail_in = static_cast<uInt>(file.gcount());
    }
    stream.next_out = plain.data();
    stream.avail_out = static_cast<uInt>(plain.size());
    status = inflate(&stream, Z_NO_FLUSH);
    seen += static_cast<double>(plain.size() - stream.avail_out);
    if (status == Z_STREAM_END) {
      whole = seen;
      status = inflateReset(&stream);
    }
  }
  return whole;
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

void check_length(const std::string &path, int64_t start, Packing packing, double bytes) {
  const double stored = static_cast<double>(fs::file_size(path)) - static_cast<double>(start);
  std::ifstream file(path, std::ios::binary);
  const bool is_gzip = file.seekg(start).get() == 0x1f && file.get() == 0x8b;
  if (packing == Packing::none || (packing == Packing::gzip && !is_gzip)) { // as gzread() does
    check_size(stored, bytes);
    return;
  }
  check_size(stored * most_deflation, bytes);
  check_voxels_fit(path, bytes);
  if (packing == Packing::zlib || !trailer_says(file, bytes)) {
    file.clear();
    file.seekg(start);
    check_size(count_inflated(file, bytes), bytes);
  }
}

} // namespace io
