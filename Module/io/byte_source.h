// The bytes of a file, or of an archive's entry, which can be read once from start to end.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace io {

struct ByteSource {
  uint64_t size = 0; // it has no more than this

  // Gives the next bytes, and fewer than were asked for only at the end. With no place to put them,
  // it skips them.
  std::function<uint64_t(char *into, uint64_t count)> read;
};

ByteSource open_bytes(const std::string &path);

// For a source that has to unpack the bytes that it skips. `unpack` gives some, or 0 at the end.
ByteSource unpacked_bytes(uint64_t size, std::function<size_t(char *, size_t)> unpack);

} // namespace io
