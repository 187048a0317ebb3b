#include "seal.h"

#include "paths.h"

#include "itk_zlib.h"

namespace io {
namespace {

constexpr size_t digits = 8;
constexpr size_t start_size = 4096; // within which the seal lies

// A PNG chunk is a length, a type, data, and a checksum of those two. The first chunk ends here.
constexpr size_t png_header_size = 33;
constexpr std::string_view png_comment("tEXtComment\0", 12);

uLong checksum(std::string_view bytes, uLong before = 0) {
  for (; !bytes.empty(); bytes.remove_prefix(std::min<size_t>(bytes.size(), INT32_MAX))) {
    before = crc32(before, reinterpret_cast<const Bytef *>(bytes.data()),
                   static_cast<uInt>(std::min<size_t>(bytes.size(), INT32_MAX)));
  }
  return before;
}

std::string big_endian(uLong value) {
  return {char(value >> 24), char(value >> 16), char(value >> 8), char(value)};
}

// Where the digits are, or npos.
size_t find_seal(std::string_view bytes) {
  const std::string_view blank = blank_seal;
  const size_t at = bytes.substr(0, start_size).find(blank.substr(0, blank.size() - digits));
  return at == std::string::npos || at + blank.size() > bytes.size() ? std::string::npos
                                                                     : at + blank.size() - digits;
}

// Of all but the digits, and the four bytes after them, which a PNG derives from them.
std::string digits_for(Path path, std::string_view bytes, size_t at) {
  uLong sum = checksum(std::filesystem::path(path).filename().string());
  sum = checksum(bytes.substr(0, at), sum);
  sum = checksum(bytes.substr(std::min(at + digits + 4, bytes.size())), sum);
  return format("%08lx", sum);
}

} // namespace

void seal(Path path) {
  check_room(path);
  std::string bytes = read_text(path);
  const bool is_png = extension_of(path) == ".png";
  const std::string chunk = std::string(png_comment) + blank_seal;
  if (is_png) {
    bytes.insert(png_header_size, big_endian(chunk.size() - 4) + chunk + big_endian(0));
  }
  const size_t at = find_seal(bytes);
  if (at == std::string::npos) {
    return; // VTK leaves the header out of some empty meshes
  }
  bytes.replace(at, digits, digits_for(path, bytes, at));
  if (is_png) {
    bytes.replace(at + digits, 4,
                  big_endian(checksum(bytes.substr(png_header_size + 4, chunk.size()))));
  }
  write_text(path, bytes);
}

std::string sealed_dicom(Path name, std::string bytes) {
  bytes.replace(0, std::strlen(blank_seal), blank_seal);
  const size_t at = find_seal(bytes);
  bytes.replace(at, digits, digits_for(name, bytes, at));
  return bytes;
}

bool is_sealed(Path path) try {
  const size_t at = find_seal(read_text(path, start_size));
  if (at == std::string::npos) {
    return false;
  }
  const std::string bytes = read_text(path);
  return at < bytes.size() && bytes.substr(at, digits) == digits_for(path, bytes, at);
} catch (const FileFailure &) {
  return false;
}

} // namespace io
