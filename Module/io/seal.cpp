#include "seal.h"

#include "paths.h"

#include <isa-l/crc.h>

namespace io {
namespace {

constexpr size_t digits = 8;
constexpr size_t start_size = 4096; // within which the seal lies

// A PNG chunk is a length, a type, data, and a checksum of those two. The first chunk ends here.
constexpr size_t png_header_size = 33;
constexpr std::string_view png_comment("tEXtComment\0", 12);

uint32_t checksum(std::string_view bytes, uint32_t before = 0) {
  return crc32_gzip_refl(before, reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size());
}

std::string big_endian(size_t value) {
  return {char(value >> 24), char(value >> 16), char(value >> 8), char(value)};
}

// Where the digits are, or npos.
size_t find_seal(std::string_view bytes) {
  const std::string_view blank = blank_seal;
  const size_t at = bytes.substr(0, start_size).find(blank.substr(0, blank.size() - digits));
  return at == std::string::npos || at + blank.size() > bytes.size() ? std::string::npos
                                                                     : at + blank.size() - digits;
}

// Of all but the digits, and the four bytes after them, which a PNG derives from them. The file
// goes on in `rest`, if there is one.
std::string digits_for(Path path, std::string_view start, size_t at, std::istream *rest = nullptr) {
  uint32_t sum = checksum(std::filesystem::path(path).filename().string());
  sum = checksum(start.substr(0, at), sum);
  sum = checksum(start.substr(std::min(at + digits + 4, start.size())), sum);
  for (std::string block(rest != nullptr ? 1 << 18 : 0, '\0'); rest != nullptr && *rest;) {
    rest->read(block.data(), static_cast<std::streamsize>(block.size()));
    sum = checksum({block.data(), static_cast<size_t>(rest->gcount())}, sum);
  }
  return format("%08x", sum);
}

// More than the seal can lie in.
std::string start_of(std::istream &file) {
  std::string start(2 * start_size, '\0');
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.resize(static_cast<size_t>(file.gcount()));
  return start;
}

void seal_png(Path path) {
  std::string bytes = read_text(path);
  const std::string chunk = std::string(png_comment) + blank_seal;
  bytes.insert(png_header_size, big_endian(chunk.size() - 4) + chunk + big_endian(0));
  const size_t at = find_seal(bytes);
  bytes.replace(at, digits, digits_for(path, bytes, at));
  bytes.replace(at + digits, 4,
                big_endian(checksum(bytes.substr(png_header_size + 4, chunk.size()))));
  write_text(path, bytes);
}

} // namespace

void seal(Path path) {
  check_room(path);
  if (extension_of(path) == ".png") {
    seal_png(path);
    return;
  }
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  const std::string start = start_of(file);
  const size_t at = find_seal(start);
  if (at == std::string::npos) {
    return; // VTK leaves the header out of some empty meshes
  }
  const std::string found = digits_for(path, start, at, &file);
  file.clear(file.rdstate() & std::ios::badbit);
  if (!file.seekp(static_cast<std::streamoff>(at)).write(found.data(), digits).flush()) {
    throw std::runtime_error(std::strerror(errno));
  }
}

std::string sealed_dicom(Path name, std::string bytes) {
  bytes.replace(0, std::strlen(blank_seal), blank_seal);
  const size_t at = find_seal(bytes);
  bytes.replace(at, digits, digits_for(name, bytes, at));
  return bytes;
}

bool is_sealed(Path path) {
  std::ifstream file(path, std::ios::binary);
  const std::string start = start_of(file);
  const size_t at = find_seal(start);
  return at != std::string::npos && start.substr(at, digits) == digits_for(path, start, at, &file);
}

} // namespace io
