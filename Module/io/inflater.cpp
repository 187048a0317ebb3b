#include "inflater.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace io {
namespace {

// Blocks grow to this, so that a header costs little. ISA-L copies its window at each call, and
// longer ones would leave the cache.
constexpr size_t least_block = 1 << 13;
constexpr size_t most_block = 1 << 18;

} // namespace

struct Inflater::State : inflate_state {
  char skipped[most_block];
  bool has_ended() const { return block_state == ISAL_BLOCK_FINISH; }
};

Inflater::Inflater(Wrapper wrapper, ByteSource rest, std::string_view first)
    : state_(new State), wrapper_(wrapper), source_(std::move(rest)), packed_(first) {
  isal_inflate_init(state_.get());
  state_->next_in = reinterpret_cast<uint8_t *>(packed_.data());
  state_->avail_in = static_cast<uint32_t>(packed_.size());
  state_->crc_flag = wrapper == Wrapper::zlib ? ISAL_ZLIB : ISAL_DEFLATE;
  if (wrapper == Wrapper::gzip) {
    start_member();
  }
}

Inflater::~Inflater() = default;

bool Inflater::refill() {
  if (state_->avail_in == 0 && source_.read) {
    packed_.resize(std::clamp(2 * packed_.size(), least_block, most_block));
    state_->next_in = reinterpret_cast<uint8_t *>(packed_.data());
    state_->avail_in = static_cast<uint32_t>(source_.read(packed_.data(), packed_.size()));
  }
  return state_->avail_in > 0;
}

// Left to itself, isal_inflate() forgets a header's flags between two blocks.
void Inflater::start_member() {
  isal_inflate_reset(state_.get());
  isal_gzip_header header;
  isal_gzip_header_init(&header);
  int status = ISAL_END_INPUT;
  while (status == ISAL_END_INPUT && refill()) {
    status = isal_read_gzip_header(state_.get(), &header);
  }
  state_->crc_flag = ISAL_GZIP_NO_HDR_VER;
  failed_ = status != ISAL_DECOMP_OK;
}

// A call in which a fault shows gives nothing.
uint64_t Inflater::advance(char *into, uint64_t count) {
  const auto room = static_cast<uint32_t>(std::min<uint64_t>(count, into ? 1 << 30 : most_block));
  const bool has_input = refill();
  state_->next_out = reinterpret_cast<uint8_t *>(into ? into : state_->skipped);
  state_->avail_out = room;
  failed_ = isal_inflate(state_.get()) != ISAL_DECOMP_OK ||
            (!has_input && state_->avail_out == room && !state_->has_ended());
  return failed_ ? 0 : room - state_->avail_out;
}

uint64_t Inflater::read(char *into, uint64_t count) {
  uint64_t given = 0;
  while (given < count && !failed_) {
    if (!state_->has_ended()) {
      given += advance(into ? into + given : nullptr, count - given);
    } else if (wrapper_ == Wrapper::gzip) {
      start_member();
    } else {
      break;
    }
  }
  return given;
}

bool Inflater::finish() {
  while (!failed_ && !state_->has_ended()) {
    advance(nullptr, most_block);
  }
  return !failed_;
}

} // namespace io
