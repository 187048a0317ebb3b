#include "byte_source.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <memory>
#include <vector>

namespace io {

ByteSource open_bytes(const std::string &path) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (!*file) {
    throw std::filesystem::filesystem_error("", {errno, std::generic_category()});
  }
  const uint64_t size = std::filesystem::file_size(path);
  return {size, [file, left = size](char *into, uint64_t count) mutable {
            const auto wanted = static_cast<std::streamsize>(std::min(count, left));
            into == nullptr ? file->seekg(wanted, std::ios::cur) : file->read(into, wanted);
            const auto given = static_cast<uint64_t>(into == nullptr ? wanted : file->gcount());
            left -= given;
            return given;
          }};
}

ByteSource unpacked_bytes(uint64_t size, std::function<size_t(char *, size_t)> unpack) {
  return {size, [unpack = std::move(unpack)](char *into, uint64_t count) {
            constexpr uint64_t block = 1 << 16;
            std::vector<char> skipped(into == nullptr ? block : 0);
            uint64_t given = 0;
            for (size_t more = 1; more > 0 && given < count; given += more) {
              more = unpack(into == nullptr ? skipped.data() : into + given,
                            std::min(count - given, block));
            }
            return given;
          }};
}

} // namespace io
