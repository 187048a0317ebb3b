#include "dicom_pixels.h"

#include "dicom_codecs.h"
#include "io/failure.h"
#include "io/image/stored_voxels.h"
#include "io/parts.h"
#include "io/workers.h"

#include <cstring>
#include <map>

namespace io {
namespace {

using Refusal = std::runtime_error;
using Syntax = gdcm::TransferSyntax;

// A file, with the plane of the volume for each of its frames that is wanted.
struct Wanted {
  const DicomFile *file;
  std::map<int, size_t> planes;
  std::vector<PackedFrame> packed;
};

struct Planes {
  char *data;
  size_t pixels; // of each
  size_t width;  // of a pixel, in bytes

  char *at(size_t plane) const { return data + plane * pixels * width; }
};

// Spreads samples of `bits` each, which start `first` bits into the bytes, over a plane's words.
void widen(const std::string &bytes, size_t first, size_t bits, const Planes &planes,
           size_t plane) {
  for (size_t pixel = 0; pixel < planes.pixels; ++pixel) {
    const size_t start = first + pixel * bits;
    uint64_t word = 0;
    std::memcpy(&word, &bytes[start / 8], (start % 8 + bits + 7) / 8);
    word = (word >> start % 8) & ((uint64_t{1} << bits) - 1);
    std::memcpy(planes.at(plane) + pixel * planes.width, &word, planes.width);
  }
}

bool is_big_endian(const DicomFile &file) {
  return file.content.syntax == Syntax::ExplicitVRBigEndian ||
         file.content.syntax == Syntax::ImplicitVRBigEndianPrivateGE;
}

bool lies_as_planes(const DicomFile &file, size_t width) {
  return static_cast<size_t>(file.bits) == 8 * width && !is_big_endian(file);
}

void copy_plain(const Wanted &wanted, DicomStream &stream, const Planes &planes) {
  const DicomContent &content = wanted.file->content;
  const auto bits = static_cast<size_t>(wanted.file->bits);
  const auto extract = [&](uint64_t start, uint64_t count, char *into) {
    if (stream.extract(content.pixel_start + start, count, into) != count) {
      throw Refusal(too_short);
    }
  };
  if (lies_as_planes(*wanted.file, planes.width)) {
    const size_t length = planes.pixels * planes.width;
    for (const auto &[frame, plane] : wanted.planes) {
      extract(static_cast<uint64_t>(frame) * length, length, planes.at(plane));
    }
    return;
  }
  std::string bytes(content.pixel_length, '\0');
  extract(0, bytes.size(), bytes.data());
  const size_t swapped = std::max<size_t>(bits / 8, content.pixels_in_words ? 2 : 1);
  for (size_t at = 0; is_big_endian(*wanted.file) && at + swapped <= bytes.size(); at += swapped) {
    std::reverse(&bytes[at], &bytes[at + swapped]);
  }
  for (const auto &[frame, plane] : wanted.planes) {
    widen(bytes, static_cast<size_t>(frame) * planes.pixels * bits, bits, planes, plane);
  }
}

void decode_frame(const DicomFrame &frame, const PackedFrame &packed, const Planes &planes,
                  size_t plane) {
  const auto width = static_cast<size_t>(packed.sample_bytes);
  std::string narrow(width == planes.width ? 0 : planes.pixels * width, '\0');
  if (!IN_PART(dicom, decode)(*frame.file, packed,
                              narrow.empty() ? planes.at(plane) : narrow.data())) {
    throw Refusal(frame.name + " is damaged: its compressed pixels cannot be decoded");
  }
  if (!narrow.empty()) {
    widen(narrow, 0, 8 * width, planes, plane);
  }
}

hb_pixel word_of(const std::vector<DicomFrame> &frames) {
  const DicomFile &first = *frames.front().file;
  int bits = 0;
  for (const DicomFrame &frame : frames) {
    if (frame.file->is_float != first.is_float ||
        (first.is_float && frame.file->bits != first.bits)) {
      throw Refusal(first.name + " and " + frame.file->name +
                    " differ in their type of pixel, though they are of one series");
    }
    bits = std::max(bits, frame.file->bits);
  }
  if (first.is_float) {
    return bits == 32 ? HB_FLOAT32 : HB_FLOAT64;
  }
  return bits <= 8 ? HB_UINT8 : bits <= 16 ? HB_UINT16 : HB_UINT32;
}

// Opens each file that is compressed, or each that is not.
void for_files(int threads, const Shelf &shelf, std::vector<Wanted> &all, bool compressed,
               const std::function<void(Wanted &, DicomStream &)> &work) {
  std::vector<Wanted *> chosen;
  std::vector<size_t> indices;
  for (Wanted &wanted : all) {
    if (wanted.file->is_compressed() == compressed) {
      chosen.push_back(&wanted);
      indices.push_back(wanted.file->index);
    }
  }
  shelf.visit(threads, indices, [&](size_t which, const Shelf::Open &open) {
    try {
      DicomStream stream(open());
      work(*chosen[which], stream);
      stream.finish();
    } catch (const FileFailure &) {
      throw;
    } catch (const Refusal &refusal) {
      throw Refusal(subject_of(shelf, *chosen[which]->file) + refusal.what());
    }
  });
}

// Threads share a file of many frames, if each can go straight to its own.
std::vector<Wanted> share_out(const std::vector<DicomFrame> &frames, size_t pixels, size_t width) {
  constexpr size_t share_bytes = 1 << 23;
  std::vector<Wanted> all;
  std::map<const DicomFile *, size_t> places;
  for (size_t plane = 0; plane < frames.size(); ++plane) {
    const DicomFile &file = *frames[plane].file;
    const auto [place, is_new] = places.emplace(&file, all.size());
    if (is_new || (!file.is_compressed() && !file.is_packed && lies_as_planes(file, width) &&
                   all[place->second].planes.size() * pixels * width >= share_bytes)) {
      place->second = all.size();
      all.push_back({&file, {}, {}});
    }
    all[place->second].planes[frames[plane].index] = plane;
  }
  return all;
}

// Refuses packed files that claim more than they hold, unless they claim little for their size.
void check_claims(int threads, const Shelf &shelf, const std::vector<Wanted> &all) {
  std::vector<Wanted> packed;
  std::vector<size_t> indices;
  double claimed = 0;
  for (const Wanted &wanted : all) {
    if (wanted.file->is_packed && !wanted.file->is_compressed() && !wanted.file->is_float) {
      packed.push_back(wanted);
      indices.push_back(wanted.file->index);
      claimed += wanted.file->content.pixel_length;
    }
  }
  if (is_in_proportion(claimed, shelf.stored_bytes(indices))) {
    return;
  }
  for_files(threads, shelf, packed, false, [](Wanted &wanted, DicomStream &stream) {
    const DicomContent &content = wanted.file->content;
    if (char last = 0;
        stream.extract(content.pixel_start + content.pixel_length - 1, 1, &last) == 0) {
      throw Refusal(too_short);
    }
  });
}

} // namespace

Image read_stored(itk::HauberkContext &context, int threads, const std::string &path,
                  const Shelf &shelf, const std::vector<DicomFrame> &frames, const hb_grid &grid) {
  const hb_pixel word = word_of(frames);
  const auto pixels = static_cast<size_t>(grid.size[0] * grid.size[1]);
  std::vector<Wanted> all = share_out(frames, pixels, hb_pixel_size(word));
  for_files(threads, shelf, all, true, [](Wanted &wanted, DicomStream &stream) {
    wanted.packed = IN_PART(dicom, packed_frames)(*wanted.file, stream);
  });
  check_voxels_fit(path, static_cast<double>(pixels * hb_pixel_size(word)) *
                             static_cast<double>(frames.size()));
  check_claims(threads, shelf, all);
  Image stored = make_image(context, grid, word);
  const Planes planes{static_cast<char *>(stored.volume.data), pixels, hb_pixel_size(word)};
  for_files(threads, shelf, all, false, [&](Wanted &wanted, DicomStream &stream) {
    if (!wanted.file->is_float) {
      copy_plain(wanted, stream, planes);
      return;
    }
    const size_t length = pixels * planes.width;
    for (const auto &[frame, plane] : wanted.planes) {
      floats_of(*wanted.file).copy(planes.at(plane), length, static_cast<size_t>(frame) * length);
    }
  });
  std::vector<const PackedFrame *> packed(frames.size());
  for (const Wanted &wanted : all) {
    for (const auto &[frame, plane] : wanted.planes) {
      packed[plane] = wanted.packed.empty() ? nullptr : &wanted.packed[static_cast<size_t>(frame)];
    }
  }
  in_parallel(threads, frames.size(), [&](size_t plane) {
    if (packed[plane] != nullptr) {
      decode_frame(frames[plane], *packed[plane], planes, plane);
    }
  });
  return stored;
}

} // namespace io
