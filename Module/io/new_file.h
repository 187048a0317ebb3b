// A file that is being written. Every failure is thrown, in the system's words.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace io {

// As they lie in memory, which is little-endian wherever Hauberk runs.
template <typename T> std::string_view bytes_of(const T *values, size_t count) {
  return {reinterpret_cast<const char *>(values), count * sizeof(T)};
}

class NewFile {
public:
  explicit NewFile(const std::string &path) : stream_(path, std::ios::binary) { check(); }

  void put(std::string_view bytes) {
    stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    size_ += bytes.size();
    check();
  }

  // Over what has been put, for a count that was not yet known.
  void mend(uint64_t offset, std::string_view bytes) {
    stream_.seekp(static_cast<std::streamoff>(offset));
    stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    stream_.seekp(0, std::ios::end);
    check();
  }

  uint64_t size() const { return size_; }

  void close() {
    stream_.close();
    check();
  }

private:
  void check() const {
    if (!stream_) {
      throw std::runtime_error(std::strerror(errno));
    }
  }

  std::ofstream stream_;
  uint64_t size_ = 0;
};

} // namespace io
