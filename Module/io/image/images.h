// Image files, read and written through ITK in their own pixel type.
#pragma once

#include <hauberk/hauberk.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace itk {
class HauberkContext;
}

namespace io {

using Colour = std::array<double, 3>; // red, green and blue, from 0 to 1

// A label that its file lists, with a name or a colour.
struct Segment {
  int64_t label = 0; // which no other segment has
  std::string name;
  std::optional<Colour> colour;
  unsigned layer = 0;
  int64_t value = 0; // of its voxels in that layer
  std::string id{};  // a second name, as in hb_named_segment
};

struct DicomStudy; // the patient, study and slices that a scan came from
struct NiftiForms; // both of a NIfTI file's statements of its place

struct Image {
  hb_volume volume{};
  unsigned dimension = 3; // 2 for a picture, which is then a volume of one slice
  std::shared_ptr<void> storage;
  std::vector<Segment> segments;
  unsigned layers = 1;     // with more, each voxel holds that many values in a row; see flatten()
  bool has_spacing = true; // false where the file states none, so that 1 mm is a guess
  std::shared_ptr<const DicomStudy> study;
  std::shared_ptr<const NiftiForms> forms;
};

inline std::map<int64_t, std::string> names_of(const Image &image) {
  std::map<int64_t, std::string> names;
  for (const Segment &segment : image.segments) {
    names[segment.label] = segment.name;
  }
  return names;
}

// Of a volume in host memory.
inline double voxel_of(const hb_volume &volume, int64_t offset) {
  const auto read = [&](auto type) {
    return static_cast<double>(static_cast<const decltype(type) *>(volume.data)[offset]);
  };
  switch (volume.pixel) {
    // clang-format off
  case HB_UINT8: return read(uint8_t{});
  case HB_INT8: return read(int8_t{});
  case HB_UINT16: return read(uint16_t{});
  case HB_INT16: return read(int16_t{});
  case HB_UINT32: return read(uint32_t{});
  case HB_INT32: return read(int32_t{});
  case HB_UINT64: return read(uint64_t{});
  case HB_INT64: return read(int64_t{});
  case HB_FLOAT32: return read(float{});
  default: return read(double{});
    // clang-format on
  }
}

// Uninitialised voxels in host memory.
Image make_image(itk::HauberkContext &context, const hb_grid &grid, hb_pixel pixel,
                 unsigned components = 1);

// What a file or folder may leave open.
struct Reading {
  std::string series;                           // a number or a UID; empty for the only one
  int phase = 0;                                // from 1; 0 where none is chosen
  std::optional<std::array<double, 3>> spacing; // in mm, for a file that states none
  bool wants_labels = false;                    // it is meant as a segmentation or a mask
  const Image *scan = nullptr;                  // on whose grid contours are filled
};

// Reads a file, a folder or an archive. Adds what the reader remarked on to `warnings`.
Image read_image(itk::HauberkContext &context, const std::string &path, const Reading &reading,
                 std::vector<std::string> &warnings);

// The file itself, and any others that hold its header or its voxels.
std::vector<std::string> files_of_image(const std::string &path);

// These refuse a name whose format cannot hold the result.
void check_image_name(const std::string &path);
void check_transform_name(const std::string &path);

// Refuses a format that would change the grid's axes.
void check_grid_fits(const std::string &path, const hb_grid &grid);

// Deflating takes a third off a grey scan, and ten times as long as writing it.
enum class Deflating { if_sparse, always };

// In these, `like` is the input that the result was made from, and must lie on. All but the first
// always deflate, where the format can.
void write_image(const std::string &path, const hb_volume &volume, const Image &like, int threads,
                 Deflating deflating);

// With the names and colours of `like`'s labels: as segments in NRRD, and as a table in NIfTI.
void write_labels(const std::string &path, const hb_volume &volume, const Image &like, int threads);

enum class Field {
  displacement, // from the rest shape to the deformed one
  transform     // the other way, as resamplers take it
};

// Writes 3 floats a voxel, as a vector image, marked as 3D Slicer expects where the format allows.
void write_field(const std::string &path, const hb_volume &vectors, Field kind, const Image &like,
                 int threads);

// Writes 6 floats a voxel, as symmetric tensors in ITK's order.
void write_tensors(const std::string &path, const hb_volume &tensors, const Image &like,
                   int threads);

} // namespace io
