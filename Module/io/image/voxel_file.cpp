// Plain voxels are read by all threads. A deflated stream can occupy only one, so a second takes
// from it all else: it touches the pages of the next piece, and converts the last.
#include "voxel_file.h"

#include "image_io.h"
#include "io/workers.h"

#include "itkHauberkContext.h"

#include <cstring>

namespace io {
namespace {

// Of values. Whole huge pages, and long enough to be worth a thread's start.
constexpr size_t piece_values = 1 << 21;

// Of values, which stay in the cache between reading and converting.
constexpr size_t run_values = 1 << 16;

constexpr size_t page_bytes = 4096;

template <typename Word> void swap_words(char *bytes, size_t count) {
  auto *words = reinterpret_cast<Word *>(bytes);
  for (size_t number = 0; number < count; ++number) {
    Word swapped = 0;
    for (size_t byte = 0; byte < sizeof(Word); ++byte) {
      swapped = static_cast<Word>(swapped << 8 | (words[number] >> 8 * byte & 0xff));
    }
    words[number] = swapped;
  }
}

template <typename Stored, typename Value = float>
void scale(const Coding &coding, const char *from, char *to, size_t count) {
  const double slope = coding.slope;
  const double intercept = coding.intercept;
  for (size_t number = 0; number < count; ++number) {
    const auto stored = static_cast<double>(reinterpret_cast<const Stored *>(from)[number]);
    reinterpret_cast<Value *>(to)[number] = static_cast<Value>(stored * slope + intercept);
  }
}

// In the order of hb_pixel.
constexpr decltype(&scale<float>) scalers[] = {
    scale<uint8_t>, scale<int8_t>,   scale<uint16_t>, scale<int16_t>, scale<uint32_t>,
    scale<int32_t>, scale<uint64_t>, scale<int64_t>,  scale<float>,   scale<double, double>};

// The way of stored numbers to the image. Those that change their type pass through a buffer.
struct Conversion {
  const Coding &coding;
  char *values;
  size_t count;
  size_t stored_size = hb_pixel_size(coding.pixel);
  size_t value_size = hb_pixel_size(coding.value_pixel());

  size_t pieces() const { return (count + piece_values - 1) / piece_values; }
  size_t length(size_t first, size_t most) const { return std::min(most, count - first); }

  char *place(size_t first, size_t most, std::vector<char> &buffer) const {
    if (coding.pixel == coding.value_pixel()) {
      return values + first * value_size;
    }
    buffer.resize(length(first, most) * stored_size);
    return buffer.data();
  }

  void convert(size_t first, size_t most, char *stored) const {
    if (coding.swapped && stored_size > 1) {
      (stored_size == 2   ? swap_words<uint16_t>
       : stored_size == 4 ? swap_words<uint32_t>
                          : swap_words<uint64_t>)(stored, length(first, most));
    }
    if (coding.is_scaled()) {
      scalers[coding.pixel](coding, stored, values + first * value_size, length(first, most));
    }
  }

  void touch(size_t first, size_t most) const {
    for (size_t at = 0; at < length(first, most) * value_size; at += page_bytes) {
      values[first * value_size + at] = 0;
    }
  }
};

void expect(uint64_t given, uint64_t wanted) {
  if (given != wanted) {
    throw Refusal(too_short);
  }
}

void read_piece(const Conversion &job, size_t start, const ByteSource &source) {
  std::vector<char> buffer;
  for (size_t first = start; first < start + job.length(start, piece_values); first += run_values) {
    char *stored = job.place(first, run_values, buffer);
    const size_t bytes = job.length(first, run_values) * job.stored_size;
    expect(source.read(stored, bytes), bytes);
    job.convert(first, run_values, stored);
  }
}

void inflate_pieces(int threads, const Conversion &job,
                    const std::function<void(size_t first, char *into, size_t bytes)> &inflate) {
  std::vector<char> buffers[2];
  char *last = nullptr;
  for (size_t piece = 0; piece < job.pieces(); ++piece) {
    const size_t first = piece * piece_values;
    char *stored = job.place(first, piece_values, buffers[piece % 2]);
    in_parallel(threads, job.pieces() > 1 ? 2 : 1, [&](size_t task) {
      if (task == 0) {
        inflate(first, stored, job.length(first, piece_values) * job.stored_size);
        return;
      }
      if (piece > 0) {
        job.convert(first - piece_values, piece_values, last);
      }
      if (piece + 1 < job.pieces()) {
        job.touch(first + piece_values, piece_values);
      }
    });
    last = stored;
  }
  job.convert((job.pieces() - 1) * piece_values, piece_values, last);
}

} // namespace

VoxelFile::VoxelFile(std::string path, int64_t start, Packing packing)
    : path_(std::move(path)), start_(static_cast<uint64_t>(start)),
      wrapper_(wrapper_of(path_, start, packing)) {}

ByteSource VoxelFile::open_at(uint64_t offset) const {
  ByteSource source = open_bytes(path_);
  source.read(nullptr, start_ + offset);
  return source;
}

uint64_t VoxelFile::take(uint64_t offset, char *into, uint64_t count) {
  if (wrapper_ == Wrapper::none) {
    return open_at(offset).read(into, count);
  }
  if (!inflater_ || offset < inflated_) {
    inflater_ = std::make_unique<Inflater>(wrapper_, open_at(0));
    inflated_ = 0;
  }
  inflated_ += inflater_->read(nullptr, offset - inflated_);
  const uint64_t given = inflater_->read(into, count);
  inflated_ += given;
  return given;
}

std::string VoxelFile::text_at(uint64_t offset, size_t bytes) {
  std::string text(bytes, '\0');
  text.resize(take(offset, text.data(), bytes));
  return text;
}

Image VoxelFile::read(itk::HauberkContext &context, uint64_t offset, const Coding &coding,
                      const hb_grid &grid, unsigned components) {
  Image image = make_image(context, grid, coding.value_pixel(), components);
  const Conversion job{coding, static_cast<char *>(image.volume.data),
                       static_cast<size_t>(hb_grid_voxels(&grid)) * components};
  const int threads = hb_context_threads(itk::HauberkCall(&context).Get());
  if (wrapper_ == Wrapper::none) {
    in_parallel(threads, job.pieces(), [&](size_t piece) {
      const size_t first = piece * piece_values;
      read_piece(job, first, open_at(offset + first * job.stored_size));
    });
  } else {
    inflate_pieces(threads, job, [&](size_t first, char *into, size_t bytes) {
      expect(take(offset + first * job.stored_size, into, bytes), bytes);
    });
  }
  return image;
}

void VoxelFile::finish() {
  if (inflater_ && !inflater_->finish()) {
    throw Refusal(too_short);
  }
}

Image read_to_end(itk::HauberkContext &context, VoxelFile file, uint64_t offset,
                  const Coding &coding, const hb_grid &grid, int64_t components) {
  Image image = file.read(context, offset, coding, grid, static_cast<unsigned>(components));
  file.finish();
  return image;
}

} // namespace io
