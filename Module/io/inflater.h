// Unpacks deflated bytes with ISA-L, which is nearly three times as fast as zlib.
#pragma once

#include "byte_source.h"

#include <memory>
#include <string_view>

namespace io {

enum class Wrapper { none, zlib, gzip };

class Inflater {
public:
  // The stream is `first`, and then `rest`. One of gzip may be several, joined.
  Inflater(Wrapper wrapper, ByteSource rest, std::string_view first = {});
  Inflater(const Inflater &) = delete;
  Inflater &operator=(const Inflater &) = delete;
  ~Inflater();

  // As ByteSource::read. It gives fewer bytes also where the stream is cut or damaged.
  uint64_t read(char *into, uint64_t count);

  // Whether the stream that gave the last bytes is whole, with the right checksum. This skips the
  // rest of it, and ignores whatever follows.
  bool finish();

private:
  struct State;
  bool refill();
  void start_member();
  uint64_t advance(char *into, uint64_t count);

  std::unique_ptr<State> state_;
  Wrapper wrapper_;
  ByteSource source_;
  std::string packed_;
  bool failed_ = false;
};

} // namespace io
