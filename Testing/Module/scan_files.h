// DICOM, NIfTI and NRRD files, written from the formats' definitions.
#pragma once

#include "itk_zlib.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace support {

// The tests run on little-endian machines.
template <typename T> std::string raw(const std::vector<T> &values, bool big_endian = false) {
  std::string bytes;
  for (const T &value : values) {
    const auto *first = reinterpret_cast<const char *>(&value);
    bytes.append(first, sizeof value);
    if (big_endian) {
      std::reverse(bytes.end() - sizeof value, bytes.end());
    }
  }
  return bytes;
}

enum Wrapper { bare_stream = -MAX_WBITS, zlib_stream = MAX_WBITS, gzip_file = MAX_WBITS + 16 };

inline std::string deflated(std::string bytes, Wrapper wrapper = gzip_file) {
  z_stream stream{};
  deflateInit2(&stream, 6, Z_DEFLATED, wrapper, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef *>(bytes.data());
  stream.avail_in = uInt(bytes.size());
  stream.next_out = reinterpret_cast<Bytef *>(packed.data());
  stream.avail_out = uInt(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

inline std::string nrrd_header(const std::string &sizes, const std::string &encoding = "raw",
                               const std::string &spacings = "1 1 1") {
  return "NRRD0004\ntype: short\ndimension: 3\nendian: little\nsizes: " + sizes +
         "\nencoding: " + encoding + "\nspacings: " + spacings + '\n';
}

inline std::string meta_header(const std::string &sizes, const std::string &more = "",
                               const std::string &data = "LOCAL") {
  return "NDims = 3\nDimSize = " + sizes + "\nElementSpacing = 1 1 1\nBinaryData = True\n" + more +
         "ElementType = MET_SHORT\nElementDataFile = " + data + '\n';
}

struct Nifti {
  std::vector<int16_t> size;
  int16_t type = 4; // int16
  int16_t bits = 16;
  std::vector<float> spacing{1, 1, 1};
  float slope = 0;
  float intercept = 0;
  float handedness = 1;
  std::vector<float> qform = {}; // b, c, d and the offset
  std::vector<float> sform = {}; // three rows of four
  int16_t sform_code = 1;
  bool big_endian = false;

  std::string header() const {
    std::string bytes(352, '\0');
    const auto set = [&](size_t at, const auto &values) {
      const std::string field = raw(values, big_endian);
      bytes.replace(at, field.size(), field);
    };
    set(0, std::vector<int32_t>{348});
    set(40, std::vector<int16_t>{int16_t(size.size()), 1, 1, 1, 1, 1, 1, 1});
    set(42, size);
    set(70, std::vector{type, bits});
    set(76, std::vector<float>{handedness, spacing[0], spacing[1], spacing[2], 1, 1, 1, 1});
    set(108, std::vector<float>{352, slope, intercept});
    bytes[123] = 2; // mm
    set(252, std::vector{int16_t(qform.empty() ? 0 : 1), int16_t(sform.empty() ? 0 : sform_code)});
    set(256, qform);
    set(280, sform);
    return bytes.replace(344, 3, "n+1");
  }
};

// Each tag's value representation and value.
using Elements = std::map<uint32_t, std::pair<std::string, std::string>>;

inline std::string encoded(const Elements &elements, bool implicit = false) {
  std::string bytes;
  for (auto [tag, element] : elements) {
    auto &[kind, value] = element;
    value.append(value.size() % 2, kind == "UI" ? '\0' : ' ');
    const std::string length = raw<uint32_t>({uint32_t(value.size())});
    bytes += raw<uint16_t>({uint16_t(tag >> 16), uint16_t(tag)});
    bytes += implicit ? "" : kind;
    bytes += implicit                       ? length
             : kind == "OW" || kind == "SQ" ? std::string(2, '\0') + length
                                            : length.substr(0, 2);
    bytes += value;
  }
  return bytes;
}

inline std::pair<std::string, std::string> sequence(const std::vector<Elements> &items) {
  std::string bytes;
  for (const Elements &item : items) {
    bytes += encoded({{0xfffee000, {"", encoded(item)}}}, true);
  }
  return {"SQ", bytes};
}

inline std::string dicom_start(const Elements &elements, const std::string &syntax) {
  const std::string meta = encoded({{0x00020002, elements.at(0x00080016)},
                                    {0x00020003, elements.at(0x00080018)},
                                    {0x00020010, {"UI", syntax}}});
  return std::string(128, '\0') + "DICM" +
         encoded({{0x00020000, {"UL", raw<uint32_t>({uint32_t(meta.size())})}}}) + meta;
}

inline std::string dicom_file(const Elements &elements, bool implicit = false) {
  return dicom_start(elements, implicit ? "1.2.840.10008.1.2" : "1.2.840.10008.1.2.1") +
         encoded(elements, implicit);
}

// The tags that tests change.
enum Tag : uint32_t {
  sop_class = 0x00080016,
  series_number = 0x00200011,
  position = 0x00200032,
  orientation = 0x00200037,
  photometric = 0x00280004,
  frame_count = 0x00280008,
  row_count = 0x00280010,
  column_count = 0x00280011,
  pixel_spacing = 0x00280030,
  rescale_intercept = 0x00281052,
  rescale_slope = 0x00281053,
  pixel_data = 0x7fe00010,
};

// The stored value of a pixel of ct_slice().
inline uint16_t stored_value(int pixel, int slice) { return uint16_t(7 * pixel % 1000 + slice); }

// 40 columns 0.75 mm apart, and 32 rows 0.5 mm apart, at (1, 2, 3 + 2 * slice).
inline Elements ct_slice(int slice, int series = 1) {
  std::vector<uint16_t> pixels(size_t{40} * 32);
  for (size_t pixel = 0; pixel < pixels.size(); ++pixel) {
    pixels[pixel] = stored_value(int(pixel), slice);
  }
  const auto word = [](uint16_t value) { return std::pair{"US", raw<uint16_t>({value})}; };
  const std::string uid = "1.2.3." + std::to_string(series);
  return {{sop_class, {"UI", "1.2.840.10008.5.1.4.1.1.2"}},
          {0x00080018, {"UI", uid + '.' + std::to_string(slice + 1)}},
          {0x00080060, {"CS", "CT"}},
          {0x0008103e, {"LO", "phase " + std::to_string(series)}},
          {0x0020000e, {"UI", uid}},
          {series_number, {"IS", std::to_string(series)}},
          {0x00200013, {"IS", std::to_string(100 - slice)}},
          {position, {"DS", "1\\2\\" + std::to_string(3 + 2 * slice)}},
          {orientation, {"DS", R"(1\0\0\0\1\0)"}},
          {0x00280002, word(1)},
          {photometric, {"CS", "MONOCHROME2"}},
          {row_count, word(32)},
          {column_count, word(40)},
          {pixel_spacing, {"DS", "0.5\\0.75"}},
          {0x00280100, word(16)},
          {0x00280101, word(16)},
          {0x00280102, word(15)},
          {0x00280103, word(0)},
          {rescale_intercept, {"DS", "-1024"}},
          {rescale_slope, {"DS", "1"}},
          {pixel_data, {"OW", raw(pixels)}}};
}

} // namespace support
