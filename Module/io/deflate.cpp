#include "deflate.h"

#include "workers.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <condition_variable>

namespace io {
namespace {

const uint8_t *unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const uint8_t *>(bytes.data());
}

// A block that is not the last ends on a whole byte, so that the next can follow it.
std::string_view deflate(std::string_view plain, bool alone, bool last,
                         std::vector<uint8_t> &packed, std::vector<uint8_t> &tables) {
  tables.resize(ISAL_DEF_LVL2_DEFAULT);
  packed.resize(std::max(packed.size(), plain.size() + plain.size() / 1024 + 1024)); // if stored
  isal_zstream stream{};
  isal_deflate_stateless_init(&stream);
  stream.level = 2;
  stream.level_buf = tables.data();
  stream.level_buf_size = static_cast<uint32_t>(tables.size());
  stream.gzip_flag = alone ? IGZIP_ZLIB : IGZIP_DEFLATE;
  stream.end_of_stream = alone || last;
  stream.flush = alone || last ? NO_FLUSH : FULL_FLUSH;
  stream.next_in = const_cast<uint8_t *>(unsigned_bytes(plain));
  stream.avail_in = static_cast<uint32_t>(plain.size());
  stream.next_out = packed.data();
  stream.avail_out = static_cast<uint32_t>(packed.size());
  if (packed.size() > UINT32_MAX || isal_deflate_stateless(&stream) != COMP_OK) {
    throw std::runtime_error("its data cannot be compressed");
  }
  return bytes_of(packed.data(), stream.total_out);
}

} // namespace

Blocks blocks_of(std::string_view bytes) {
  return {(bytes.size() + block_bytes - 1) / block_bytes, [bytes](size_t number, std::string &) {
            return bytes.substr(number * block_bytes, block_bytes);
          }};
}

Blocks after(std::string start, Blocks rest) {
  const size_t count = rest.count + 1;
  return {count,
          [start = std::move(start), rest = std::move(rest)](size_t number, std::string &room) {
            return number == 0 ? std::string_view(start) : rest.get(number - 1, room);
          }};
}

void put_plain(NewFile &file, const Blocks &blocks) {
  std::string room;
  for (size_t number = 0; number < blocks.count; ++number) {
    file.put(blocks.get(number, room));
  }
}

void Deflater::run(const Blocks &blocks, bool alone, const Taker &take) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::condition_variable turned;
  size_t turn = 0;
  bool failed = false;
  const size_t workers = std::min(rooms_.size(), blocks.count);
  in_parallel(static_cast<int>(workers), workers, [&](size_t worker) {
    Room &room = rooms_[worker];
    try {
      for (size_t number = next++; number < blocks.count; number = next++) {
        const std::string_view plain = blocks.get(number, room.plain);
        const std::string_view packed =
            deflate(plain, alone, number + 1 == blocks.count, room.packed, room.tables);
        std::unique_lock lock(mutex);
        turned.wait(lock, [&] { return turn == number || failed; });
        if (failed) {
          return;
        }
        take(number, plain, packed);
        ++turn;
        turned.notify_all();
      }
    } catch (...) {
      const std::lock_guard lock(mutex);
      failed = true;
      turned.notify_all();
      throw;
    }
  });
}

void Deflater::put_gzip(NewFile &file, const Blocks &blocks) {
  file.put({"\x1f\x8b\x08\0\0\0\0\0\x04\xff", 10}); // with no name, time or system
  uint32_t ending[2] = {0, 0};                      // the checksum, and the length's low bits
  run(blocks, false, [&](size_t, std::string_view plain, std::string_view packed) {
    ending[0] = crc32_gzip_refl(ending[0], unsigned_bytes(plain), plain.size());
    ending[1] += static_cast<uint32_t>(plain.size());
    file.put(packed);
  });
  file.put(bytes_of(ending, 2));
}

void Deflater::put_zlib(NewFile &file, const Blocks &blocks) {
  file.put("\x78\x01");
  uint32_t sum = 1;
  run(blocks, false, [&](size_t, std::string_view plain, std::string_view packed) {
    sum = isal_adler32(sum, unsigned_bytes(plain), plain.size());
    file.put(packed);
  });
  file.put(std::string{char(sum >> 24), char(sum >> 16), char(sum >> 8), char(sum)});
}

} // namespace io
