// Whether an image's file holds as many voxels as its header says. ITK's readers allocate first and
// find out later, and some never do.
#pragma once

#include "io/inflater.h"

#include <cstdint>
#include <string>

namespace io {

inline constexpr const char *too_short =
    "is truncated or damaged: it holds fewer voxels than its header says";

inline constexpr const char *short_header = "is truncated or damaged: its header is not whole";

// Deflate, as in gzip and PNG, cannot shrink data by more than this.
inline constexpr double most_deflation = 1032;

// Other codecs have no such bound. No scan comes near this one.
inline constexpr double most_compression = 1 << 15;

enum class Packing { none, gzip, zlib };

// What is said to be in gzip may be plain, and what is said to be in zlib may be in gzip.
Wrapper wrapper_of(const std::string &path, int64_t start, Packing packing);

// Whether to take a packed file's word for its size. A scan seldom shrinks by more, and a file that
// does is quick to unpack, so its bytes are counted before any room is made for them.
inline bool is_in_proportion(double bytes, double stored) { return bytes <= 4 * stored; }

// Refuses a file with fewer than `bytes` after `start`, once unpacked, in a fixed amount of memory.
// A stream that seems whole is not unpacked for this, so its reader must notice a fault.
void check_length(const std::string &path, int64_t start, Packing packing, double bytes);

// The same for numbers as text.
void check_numbers(const std::string &path, int64_t start, double values);

// The same for a file whose codec shrinks data by no more than `most_shrinking`.
void check_packed(const std::string &path, double most_shrinking, double bytes);

// Refuses an image whose voxels do not fit in memory.
void check_voxels_fit(const std::string &path, double bytes);

} // namespace io
