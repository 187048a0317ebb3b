// Lets GDCM read a file or an archive's entry, taking no more of it than it needs. Where GDCM is
// built with assertions, as in Debian, it aborts or hangs at the end of a file that is cut short.
// So this stream never ends: it throws.
#pragma once

#include "io/byte_source.h"

#include <gdcmDataSet.h>
#include <gdcmTransferSyntax.h>

#include <exception>
#include <optional>
#include <streambuf>
#include <string_view>

namespace io {

struct DicomContent { // NOLINT(bugprone-exception-escape): GDCM asserts by throwing
  enum class End {
    pixels,  // the element Pixel Data
    file,    // which has no such element
    damage,  // `set` has the elements before it
    encoding // which GDCM does not know
  };
  End end = End::damage;
  gdcm::DataSet set;
  gdcm::TransferSyntax syntax;
  std::string syntax_uid;
  std::string storage_class;
  uint64_t pixel_start = 0;
  uint32_t pixel_length = 0;    // all ones if they are compressed
  bool pixels_in_words = false; // of the type OW
};

class DicomStream : private std::streambuf {
public:
  explicit DicomStream(ByteSource source);

  // By its first bytes. Without a preamble, this is a guess.
  bool is_dicom() const { return is_dicom_; }
  bool has_preamble() const { return has_preamble_; }
  bool is_deflated() const { return is_deflated_; }

  // Up to the pixels, or with them. Plain pixels that the file is too short for are damage.
  DicomContent read(bool with_pixels);

  // Copies bytes that lie after all that were copied before, and gives how many there were.
  uint64_t extract(uint64_t start, uint64_t count, char *into);

  // Lets an archive compare its checksum.
  void finish();

private:
  bool hold(uint64_t count);
  void read_meta();
  bool is_false_length() const;
  bool follows_pixel_tag() const;
  std::streamsize xsgetn(char *into, std::streamsize count) override;
  int_type underflow() override;
  int_type uflow() override;
  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode) override;
  pos_type seekpos(pos_type position, std::ios::openmode) override;

  ByteSource source_;
  std::string held_;    // the first bytes
  uint64_t passed_ = 0; // the bytes after those, which extract() has taken or skipped
  uint64_t at_ = 0;
  std::streamsize last_count_ = 0; // of the bytes that GDCM asked for, or went back by
  int zeros_ = 0;                  // how many reads in a row gave only zeros
  uint64_t big_endian_from_ = UINT64_MAX;
  std::optional<gdcm::TransferSyntax> named_syntax_; // by a meta group that was taken off
  bool is_dicom_ = false;
  bool has_preamble_ = false;
  bool is_deflated_ = false;
  bool ended_before_tag_ = false;
  std::exception_ptr failure_; // of the source, which GDCM would swallow
};

} // namespace io
