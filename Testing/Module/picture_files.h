// PNG and PFM files in every form that other programs save, written from the formats' definitions.
#pragma once

#include "itk_zlib.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace support {

inline std::string big_endian(uint32_t value) {
  return {char(value >> 24), char(value >> 16), char(value >> 8), char(value)};
}

inline std::string png_chunk(const std::string &type, const std::string &data) {
  const std::string body = type + data;
  const auto sum = crc32(0, reinterpret_cast<const Bytef *>(body.data()), uInt(body.size()));
  return big_endian(uint32_t(data.size())) + body + big_endian(uint32_t(sum));
}

struct PngForm {
  enum Kind : uint8_t { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgba = 6 };
  Kind kind = rgb;
  int bits = 8;
  std::string chunks = {}; // those before the pixels
  bool interlaced = false;
};

// `samples` run row by row from the top.
template <typename Sample>
std::string png_file(int width, int height, const std::vector<Sample> &samples,
                     const PngForm &form = {}) {
  struct Pass {
    int left, top, across, down;
  };
  const std::vector<Pass> adam7 = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                   {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
  const int channels = int(samples.size()) / (width * height);
  std::vector<Bytef> rows;
  for (const Pass &pass : form.interlaced ? adam7 : std::vector<Pass>{{0, 0, 1, 1}}) {
    for (int y = pass.top; y < height; y += pass.down) {
      rows.push_back(0); // no filter
      int used = 0;
      for (int x = pass.left; x < width; x += pass.across) {
        for (int bit = 0; bit < channels * form.bits; ++bit, ++used) {
          const auto sample = unsigned(samples[(y * width + x) * channels + bit / form.bits]);
          rows.resize(rows.size() + (used % 8 == 0 ? 1 : 0));
          rows.back() |= (sample >> (form.bits - 1 - bit % form.bits) & 1) << (7 - used % 8);
        }
      }
    }
  }
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef *>(packed.data()), &size, rows.data(), rows.size());
  const std::string layout{char(form.bits), char(form.kind), 0, 0, char(form.interlaced)};
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", big_endian(width) + big_endian(height) + layout) +
         form.chunks + png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
}

// `values` run from the top, and the file's rows from the bottom.
inline std::string pfm_values(int height, const std::vector<float> &values, bool little_endian) {
  const size_t row = values.size() / height;
  std::string bytes;
  for (size_t y = height; y-- > 0;) {
    for (size_t x = 0; x < row; ++x) {
      uint32_t bits = 0;
      std::memcpy(&bits, &values[y * row + x], sizeof bits);
      const std::string four = big_endian(bits);
      bytes += little_endian ? std::string(four.rbegin(), four.rend()) : four;
    }
  }
  return bytes;
}

} // namespace support
