#include "dicom_codecs.h"

#include "io/bytes.h"
#include "io/image/stored_voxels.h"
#include "io/names.h"
#include "tags.h"

#include <gdcmBitmap.h>
#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmSequenceOfFragments.h>

#include <sstream>

namespace io {
namespace {

using Refusal = std::runtime_error;

const gdcm::Tag pixel_data(0x7fe0, 0x0010);

// A run of 128 bytes takes 2.
constexpr double most_run_length_packing = 64;

// A frame may take several fragments. Then each frame's first starts with the same marker.
std::vector<PackedFrame> joined(const gdcm::SequenceOfFragments &fragments, size_t count) {
  constexpr size_t marker = 3;
  std::vector<PackedFrame> frames;
  for (size_t index = 0; index < fragments.GetNumberOfFragments(); ++index) {
    const gdcm::ByteValue *value = fragments.GetFragment(index).GetByteValue();
    const std::string_view bytes = value == nullptr || value->GetPointer() == nullptr
                                       ? std::string_view()
                                       : std::string_view(value->GetPointer(), value->GetLength());
    if (frames.empty() || fragments.GetNumberOfFragments() == count ||
        (count > 1 && frames[0].bytes.compare(0, marker, bytes.substr(0, marker)) == 0)) {
      frames.emplace_back();
    }
    frames.back().bytes += bytes;
  }
  return frames;
}

gdcm::PixelFormat format_of(const DicomFile &file, int sample_bytes) {
  const auto word = [&](uint16_t element) {
    return first_of(binaries_of<uint16_t>(file.content.set, {0x0028, element})).value_or(0);
  };
  const auto allocated = static_cast<uint16_t>(8 * sample_bytes);
  const uint16_t bits = word(0x101) > 0 && word(0x101) < allocated ? word(0x101) : allocated;
  return gdcm::PixelFormat(1, allocated, bits, static_cast<uint16_t>(bits - 1), word(0x103) == 1);
}

// By the picture's own header, which decides what the decoder writes.
int sample_bytes_of(const DicomFile &file, const std::string &bytes) {
  gdcm::TransferSyntax syntax = file.content.syntax;
  if (syntax == gdcm::TransferSyntax::RLELossless) {
    if (static_cast<double>(bytes.size()) * most_run_length_packing * 8 <
        1. * file.columns * file.rows * file.bits) {
      throw Refusal(too_short);
    }
    return file.bits / 8;
  }
  gdcm::JPEGCodec jpeg;
  gdcm::JPEGLSCodec jpeg_ls;
  gdcm::JPEG2000Codec jpeg_2000;
  for (gdcm::ImageCodec *codec :
       std::initializer_list<gdcm::ImageCodec *>{&jpeg, &jpeg_ls, &jpeg_2000}) {
    if (codec->CanDecode(syntax)) {
      codec->SetPixelFormat(format_of(file, std::min(file.bits / 8, 2)));
      std::istringstream stream(bytes);
      if (bytes.empty() || !codec->GetHeaderInfo(stream, syntax)) {
        throw Refusal("is damaged: its compressed pixels cannot be decoded");
      }
      if (static_cast<int>(codec->GetDimensions()[0]) != file.columns ||
          static_cast<int>(codec->GetDimensions()[1]) != file.rows) {
        throw Refusal("is damaged: it holds more or fewer voxels than its header says");
      }
      const gdcm::PixelFormat &format = codec->GetPixelFormat();
      if (format.GetSamplesPerPixel() != 1 || 8 * format.GetPixelSize() > file.bits) {
        throw Refusal("is damaged: its pixels are wider than its header says");
      }
      return format.GetPixelSize();
    }
  }
  throw Refusal("has the transfer syntax " + for_terminal(file.content.syntax_uid) +
                ", which cannot be read");
}

// One byte of each sample, as runs: of one byte repeated, or of several as they are. With no
// checksum, a run that passes the last sample is often the only sign of damage.
bool expand_runs(std::string_view runs, size_t count, size_t step, char *into) {
  for (size_t done = 0, at = 0; done < count;) {
    if (at + 1 >= runs.size()) {
      return false;
    }
    const auto code = static_cast<uint8_t>(runs[at++]);
    const bool repeats = code > 128;
    const size_t length = code == 128 ? 0 : repeats ? 257 - code : code + 1;
    if (length > count - done || (!repeats && length > runs.size() - at)) {
      return false;
    }
    for (size_t byte = 0; byte < length; ++byte) {
      into[done++ * step] = runs[repeats ? at : at + byte];
    }
    at += repeats ? 1 : length;
  }
  return true;
}

// GDCM's decoder sends each byte through a stream, and is ten times as slow. The header counts the
// segments and says where each starts; the first has the samples' highest bytes.
bool decode_run_lengths(const PackedFrame &frame, size_t samples, char *into) {
  constexpr size_t header_bytes = 64;
  const std::string_view bytes = frame.bytes;
  const auto width = static_cast<size_t>(frame.sample_bytes);
  const auto word = [&](size_t number) -> size_t { return number_at(&bytes[4 * number], 4); };
  bool is_sound = bytes.size() >= header_bytes && word(0) == width;
  for (size_t segment = 1; is_sound && segment <= width; ++segment) {
    const size_t start = word(segment);
    const size_t end = segment < width ? word(segment + 1) : bytes.size();
    is_sound =
        start >= header_bytes && start < end && end <= bytes.size() &&
        expand_runs(bytes.substr(start, end - start), samples, width, into + width - segment);
  }
  return is_sound;
}

} // namespace

std::vector<PackedFrame> packed_frames(const DicomFile &file, DicomStream &stream) try {
  const DicomContent content = stream.read(true);
  const gdcm::SequenceOfFragments *fragments =
      content.end == DicomContent::End::pixels && !content.set.GetDataElement(pixel_data).IsEmpty()
          ? content.set.GetDataElement(pixel_data).GetSequenceOfFragments()
          : nullptr;
  if (fragments == nullptr) {
    throw Refusal(too_short);
  }
  std::vector<PackedFrame> frames = joined(*fragments, static_cast<size_t>(file.frames));
  for (PackedFrame &frame : frames) {
    frame.sample_bytes = sample_bytes_of(file, frame.bytes);
  }
  if (frames.size() < static_cast<size_t>(file.frames)) {
    throw Refusal(too_short);
  }
  return frames;
} catch (const gdcm::Exception &) {
  throw Refusal("is damaged: its compressed pixels cannot be decoded");
}

bool decode(const DicomFile &file, const PackedFrame &frame, char *into) try {
  if (file.content.syntax == gdcm::TransferSyntax::RLELossless) {
    return decode_run_lengths(frame, static_cast<size_t>(file.columns) * file.rows, into);
  }
  gdcm::Fragment fragment;
  fragment.SetByteValue(frame.bytes.data(), static_cast<uint32_t>(frame.bytes.size()));
  const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = gdcm::SequenceOfFragments::New();
  fragments->AddFragment(fragment);
  gdcm::DataElement pixels(pixel_data);
  pixels.SetValue(*fragments);
  gdcm::Bitmap bitmap;
  bitmap.SetNumberOfDimensions(2);
  bitmap.SetColumns(static_cast<unsigned>(file.columns));
  bitmap.SetRows(static_cast<unsigned>(file.rows));
  bitmap.SetPixelFormat(format_of(file, frame.sample_bytes));
  bitmap.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
  bitmap.SetTransferSyntax(file.content.syntax);
  bitmap.SetDataElement(pixels);
  return bitmap.GetBuffer(into);
} catch (const std::bad_alloc &) {
  throw;
} catch (...) { // GDCM throws texts too
  return false;
}

} // namespace io
