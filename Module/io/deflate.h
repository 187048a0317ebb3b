// Deflates with ISA-L on several threads. Each block is deflated alone, so the bytes do not depend
// on the number of threads.
#pragma once

#include "new_file.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace io {

// A file's data, a block at a time. `get` is called from several threads; it gives a block where it
// lies, or makes it in `room`.
struct Blocks {
  size_t count = 0;
  std::function<std::string_view(size_t number, std::string &room)> get;
};

// Large enough to deflate well, and small enough to stay in the cache.
inline constexpr size_t block_bytes = 1 << 20;

Blocks blocks_of(std::string_view bytes);

// A block of its own for `start`, and then the rest.
Blocks after(std::string start, Blocks rest);

// `count` records of `size` bytes, each of which make(number, bytes) writes.
template <typename Make> Blocks records(int64_t count, size_t size, Make make) {
  const auto each = static_cast<int64_t>(block_bytes / size);
  return {static_cast<size_t>((count + each - 1) / each), [=](size_t block, std::string &room) {
            const int64_t first = static_cast<int64_t>(block) * each;
            const int64_t end = std::min(first + each, count);
            room.resize(static_cast<size_t>(end - first) * size);
            char *bytes = room.data();
            for (int64_t number = first; number < end; ++number, bytes += size) {
              make(number, bytes);
            }
            return std::string_view(room);
          }};
}

void put_plain(NewFile &file, const Blocks &blocks);

class Deflater {
public:
  explicit Deflater(int threads) : rooms_(static_cast<size_t>(threads)) {}

  // Each as one stream, which needs at least one block.
  void put_gzip(NewFile &file, const Blocks &blocks);
  void put_zlib(NewFile &file, const Blocks &blocks);

  // Is given the blocks in order, one at a time, on any of the threads.
  using Taker = std::function<void(size_t number, std::string_view plain, std::string_view packed)>;

  // Makes a zlib stream of each block.
  void each_alone(const Blocks &blocks, const Taker &take) { run(blocks, true, take); }

private:
  void run(const Blocks &blocks, bool alone, const Taker &take);

  struct Room {
    std::string plain;
    std::vector<uint8_t> packed;
    std::vector<uint8_t> tables;
  };
  std::vector<Room> rooms_; // one for each thread
};

} // namespace io
