#include "frame_pixels.h"

#include "elements.h"
#include "io/dicom/dicom_codecs.h"
#include "io/image/stored_voxels.h"
#include "io/inflater.h"

#include "itkHauberkContext.h"

#include <gdcmSequenceOfFragments.h>

namespace io {
namespace {

constexpr uint32_t no_length = 0xffffffff;
constexpr const char *deflated_frames = "1.2.840.10008.1.2.8.1";
constexpr const char *undecodable = "is damaged: its compressed pixels cannot be decoded";

uint64_t bytes_for(int64_t bits) { return static_cast<uint64_t>(bits + 7) / 8; }
uint64_t even(uint64_t bytes) { return bytes + bytes % 2; }

void read_plain(itk::HauberkContext &context, DicomStream &stream, const DicomContent &content,
                int64_t frames, FramePixels &pixels) {
  // A frame starts at the bit where the last one ends. Older tools went on to a whole byte.
  const uint64_t length = even(content.pixel_length);
  const uint64_t padded = bytes_for(pixels.frame_bits);
  if (length > even(bytes_for(pixels.frame_bits * frames)) &&
      length == even(padded * static_cast<uint64_t>(frames))) {
    pixels.frame_bits = 8 * static_cast<int64_t>(padded);
  }
  const uint64_t bytes = bytes_for(pixels.frame_bits * frames);
  if (bytes > content.pixel_length) {
    throw std::runtime_error(too_short);
  }
  pixels.storage = context.Allocate(HB_MEMORY_HOST, even(bytes));
  char *data = static_cast<char *>(pixels.storage.get());
  if (stream.extract(content.pixel_start, even(bytes), data) < bytes) {
    throw std::runtime_error(too_short);
  }
  if (content.pixels_in_words && content.syntax == gdcm::TransferSyntax::ExplicitVRBigEndian) {
    for (uint64_t at = 0; at < bytes; at += 2) {
      std::swap(data[at], data[at + 1]);
    }
  }
}

bool inflate_frame(std::string_view packed, char *into, uint64_t bytes) {
  return Inflater(Wrapper::none, {}, packed).read(into, bytes) == bytes;
}

// Each frame is one fragment, and starts at a whole byte.
void read_deflated(itk::HauberkContext &context, DicomStream &stream, int64_t frames,
                   FramePixels &pixels) {
  const DicomContent content = stream.read(true);
  const gdcm::SequenceOfFragments *fragments =
      content.end == DicomContent::End::pixels
          ? content.set.GetDataElement(tag("PixelData")).GetSequenceOfFragments()
          : nullptr;
  const uint64_t bytes = bytes_for(pixels.frame_bits);
  const auto count = static_cast<size_t>(frames);
  if (fragments == nullptr || fragments->GetNumberOfFragments() != count ||
      static_cast<double>(bytes * count) >
          most_deflation * static_cast<double>(fragments->ComputeByteLength())) {
    throw std::runtime_error(too_short);
  }
  pixels.frame_bits = 8 * static_cast<int64_t>(bytes);
  pixels.storage = context.Allocate(HB_MEMORY_HOST, bytes * count);
  for (size_t frame = 0; frame < count; ++frame) {
    const gdcm::ByteValue *packed = fragments->GetFragment(frame).GetByteValue();
    if (packed == nullptr ||
        !inflate_frame({packed->GetPointer(), packed->GetLength()},
                       static_cast<char *>(pixels.storage.get()) + frame * bytes, bytes)) {
      throw std::runtime_error(undecodable);
    }
  }
}

// The codecs give a byte for a bit. Those are packed again, as a SEG may have thousands of frames.
void read_compressed(itk::HauberkContext &context, DicomStream &stream, const DicomContent &content,
                     int64_t frames, FramePixels &pixels) {
  if (pixels.bits == 1 && content.syntax == gdcm::TransferSyntax::RLELossless) {
    throw std::runtime_error("has single bits in RLE, which cannot be read");
  }
  DicomFile file;
  file.content = content;
  file.columns = static_cast<int>(pixels.columns);
  file.rows = static_cast<int>(pixels.rows);
  file.frames = static_cast<int>(frames);
  file.bits = std::max(pixels.bits, 8);
  const std::vector<PackedFrame> packed = packed_frames(file, stream);
  const uint64_t bytes = bytes_for(pixels.frame_bits * frames);
  pixels.storage = context.Allocate(HB_MEMORY_HOST, bytes);
  auto *data = static_cast<uint8_t *>(std::memset(pixels.storage.get(), 0, bytes));
  const int64_t count = pixels.columns * pixels.rows;
  for (int64_t frame = 0; frame < frames; ++frame) {
    const PackedFrame &own = packed[static_cast<size_t>(frame)];
    std::vector<uint8_t> samples(static_cast<size_t>(count * own.sample_bytes));
    if (!decode(file, own, reinterpret_cast<char *>(samples.data()))) {
      throw std::runtime_error(undecodable);
    }
    for (int64_t at = 0; at < count; ++at) {
      const int64_t bit = (frame * count + at) * pixels.bits;
      if (pixels.bits == 1) {
        data[bit / 8] |= static_cast<uint8_t>((samples[at] != 0) << bit % 8);
      } else {
        std::copy_n(&samples[at * own.sample_bytes], own.sample_bytes, data + bit / 8);
      }
    }
  }
}

} // namespace

FramePixels read_frame_pixels(itk::HauberkContext &context, DicomStream &stream,
                              const DicomContent &content, int64_t frames) {
  FramePixels pixels;
  pixels.columns = short_of(content.set, "Columns").value_or(0);
  pixels.rows = short_of(content.set, "Rows").value_or(0);
  pixels.count = pixels.columns * pixels.rows * frames;
  pixels.bits = short_of(content.set, "BitsAllocated").value_or(0);
  pixels.frame_bits = pixels.columns * pixels.rows * pixels.bits;
  if (pixels.count == 0) {
    throw std::runtime_error("is a SEG with no pixels");
  }
  if ((pixels.bits != 1 && pixels.bits != 8 && pixels.bits != 16) ||
      short_of(content.set, "SamplesPerPixel").value_or(1) != 1) {
    throw std::runtime_error("is a SEG whose pixels are not one value of 1, 8 or 16 bits");
  }
  if (content.pixel_length != no_length) {
    read_plain(context, stream, content, frames, pixels);
  } else if (content.syntax_uid == deflated_frames) {
    read_deflated(context, stream, frames, pixels);
  } else {
    read_compressed(context, stream, content, frames, pixels);
  }
  return pixels;
}

} // namespace io
