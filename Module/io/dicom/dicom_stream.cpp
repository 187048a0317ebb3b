#include "dicom_stream.h"

#include "io/bytes.h"
#include "io/image/stored_voxels.h"
#include "io/inflater.h"
#include "tags.h"

#include <gdcmReader.h>
#include <gdcmTrace.h>
#include <hauberk/memory.h>

#include <istream>
#include <memory>

namespace io {
namespace {

constexpr size_t preamble_length = 132;
constexpr uint32_t no_length = 0xffffffff;
const gdcm::Tag pixel_data(0x7fe0, 0x0010);

struct Ended : std::exception {};

// A short first element of the group 2 or 8.
bool starts_with_element(const std::string &start) {
  const bool is_explicit = start[4] == 'U' || start[4] == 'C';
  return (start[0] == 2 || start[0] == 8) && start[1] == 0 && start[3] == 0 && start[7] == 0 &&
         (is_explicit || (start[5] == 0 && start[6] == 0));
}

} // namespace

DicomStream::DicomStream(ByteSource source) : source_(std::move(source)) {
  [[maybe_unused]] static const bool is_quiet =
      (gdcm::Trace::WarningOff(), gdcm::Trace::ErrorOff(), true);
  if (hold(preamble_length)) {
    has_preamble_ = held_.compare(preamble_length - 4, 4, "DICM") == 0;
    is_dicom_ = has_preamble_ || starts_with_element(held_);
  }
  if (has_preamble_) {
    read_meta();
  }
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

// A deflated file is inflated here, since GDCM would do so behind this stream's back.
void DicomStream::read_meta() {
  std::istream stream(this);
  stream.exceptions(std::ios::badbit);
  gdcm::FileMetaInformation meta;
  try {
    at_ = preamble_length;
    meta.Read(stream);
  } catch (const std::exception &) {
    return; // read() tries harder, and tells
  }
  using Syntax = gdcm::TransferSyntax;
  const Syntax syntax = meta.GetDataSetTransferSyntax();
  if (syntax == Syntax::ExplicitVRBigEndian) {
    big_endian_from_ = at_;
  } else if (syntax == Syntax::ExplicitVRLittleEndian || syntax == Syntax::ImplicitVRLittleEndian ||
             syntax.IsEncapsulated()) {
    // Some writers are wrong about whether types are explicit. GDCM finds out if it is not told.
    if (hold(at_ + 8) && held_[at_] == 8 && (held_[at_ + 5] == 0) == syntax.IsExplicit()) {
      held_.erase(0, at_);
      source_.size -= at_;
      named_syntax_ = syntax;
    }
  } else if (syntax == Syntax::DeflatedExplicitVRLittleEndian) {
    const auto inflater =
        std::make_shared<Inflater>(Wrapper::none, source_, std::string_view(held_).substr(at_));
    source_ = {source_.size * static_cast<uint64_t>(most_deflation),
               [inflater](char *into, uint64_t count) { return inflater->read(into, count); }};
    is_deflated_ = true;
    held_.clear();
  }
}

// One of GDCM's second tries may stop elsewhere.
bool DicomStream::follows_pixel_tag() const {
  const std::string_view tag(at_ > big_endian_from_ ? "\x7f\xe0\x00\x10" : "\xe0\x7f\x10\x00", 4);
  return at_ >= 12 && at_ <= held_.size() &&
         (held_.compare(at_ - 12, 4, tag) == 0 || held_.compare(at_ - 8, 4, tag) == 0);
}

DicomContent DicomStream::read(bool with_pixels) {
  at_ = 0;
  zeros_ = 0;
  ended_before_tag_ = false;
  std::istream stream(this);
  stream.exceptions(std::ios::badbit);
  gdcm::Reader reader;
  reader.SetStream(stream);
  const bool stopped = reader.ReadUpToTag(
      pixel_data, with_pixels ? std::set<gdcm::Tag>() : std::set<gdcm::Tag>{pixel_data});
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  const gdcm::FileMetaInformation &meta = reader.GetFile().GetHeader();
  DicomContent content;
  content.set = reader.GetFile().GetDataSet();
  content.syntax = named_syntax_.value_or(meta.GetDataSetTransferSyntax());
  content.syntax_uid = text_of(meta, {0x0002, 0x0010});
  content.storage_class = text_of(content.set, {0x0008, 0x0016});
  if (content.storage_class.empty()) {
    content.storage_class = text_of(meta, {0x0002, 0x0002});
  }
  using End = DicomContent::End;
  if (content.set.IsEmpty()) {
    const bool is_unknown =
        !content.syntax_uid.empty() &&
        gdcm::TransferSyntax::GetTSType(content.syntax_uid.c_str()) == gdcm::TransferSyntax::TS_END;
    content.end = is_unknown ? End::encoding : End::damage;
  } else if (!stopped) {
    content.end = ended_before_tag_ ? End::file : End::damage;
  } else if (with_pixels) {
    content.end = content.set.FindDataElement(pixel_data) ? End::pixels : End::file;
  } else if (pixel_data < content.set.GetDES().rbegin()->GetTag()) {
    content.end = End::file;
  } else if (follows_pixel_tag()) { // GDCM has stopped after the element's type and length, and
                                    // does not give them
    content.pixel_start = at_;
    content.pixel_length =
        number_at(&held_[at_ - 4], 4, content.syntax == gdcm::TransferSyntax::ExplicitVRBigEndian);
    content.pixels_in_words = held_.compare(at_ - 8, 2, "OW") == 0;
    const bool fits =
        content.pixel_length == no_length || at_ + content.pixel_length <= source_.size;
    content.end = fits ? End::pixels : End::damage;
  }
  return content;
}

uint64_t DicomStream::extract(uint64_t start, uint64_t count, char *into) {
  const uint64_t known = start < held_.size() ? held_.copy(into, count, start) : 0;
  if (known == count) {
    return count;
  }
  passed_ += source_.read(nullptr, start + known - held_.size() - passed_);
  const uint64_t more = source_.read(into + known, count - known);
  passed_ += more;
  return known + more;
}

void DicomStream::finish() { source_.read(nullptr, UINT64_MAX); }

// Whether there are so many bytes. It grows by blocks, since the source's size may be false.
bool DicomStream::hold(uint64_t count) {
  constexpr size_t least_block = 1 << 13;
  constexpr size_t large = 1 << 26;
  try {
    for (bool more = count <= source_.size; more && held_.size() < count;) {
      const size_t had = held_.size();
      const size_t block = std::max<size_t>(least_block, std::min<uint64_t>(count - had, had));
      if (had > large && had + block > hb_machine_memory() / 4) { // GDCM makes a copy
        throw std::bad_alloc();
      }
      held_.resize(had + block);
      held_.resize(had + source_.read(&held_[had], block));
      more = held_.size() == had + block;
    }
  } catch (const std::exception &) {
    failure_ = std::current_exception();
    held_.clear();
    source_.size = 0;
  }
  return count <= held_.size();
}

// Whether GDCM is about to read a length that the file is too short for, and to allocate as much.
// From 3.2 on it checks for itself, but not in the meta group.
bool DicomStream::is_false_length() const {
  if (at_ < 4) {
    return false;
  }
  const std::string_view before(&held_[at_ - 4], 4);
  const bool follows_type =
      last_count_ == 2 && before[2] == 0 && before[3] == 0 &&
      (before[0] == 'O' || before.substr(0, 2) == "UN" || before.substr(0, 2) == "UT");
  const bool follows_item = last_count_ == 4 && before == std::string_view("\xfe\xff\x00\xe0", 4);
  const uint32_t length = number_at(&held_[at_], 4, at_ > big_endian_from_);
  const bool follows_bad_type = last_count_ == -2; // which GDCM then tries as an implicit length
  return (follows_type || follows_item || follows_bad_type) && length != no_length &&
         at_ + length > source_.size;
}

std::streamsize DicomStream::xsgetn(char *into, std::streamsize count) {
  const auto wanted = static_cast<uint64_t>(count);
  if (!hold(at_ + wanted)) {
    ended_before_tag_ = count == 4 && !hold(at_ + 1) && at_ == held_.size();
    throw Ended();
  }
  // GDCM would take any run of zeros for as many empty elements.
  constexpr int most_zeros = 8;
  zeros_ = count <= 4 && number_at(&held_[at_], static_cast<int>(count)) == 0 ? zeros_ + 1 : 0;
  if (zeros_ > most_zeros || (count == 4 && is_false_length())) {
    throw Ended();
  }
  last_count_ = count;
  at_ += held_.copy(into, wanted, at_);
  return count;
}

DicomStream::int_type DicomStream::underflow() {
  const int_type letter = uflow();
  --at_;
  return letter;
}

DicomStream::int_type DicomStream::uflow() {
  char letter = 0;
  xsgetn(&letter, 1);
  return traits_type::to_int_type(letter);
}

DicomStream::pos_type DicomStream::seekoff(off_type offset, std::ios::seekdir from,
                                           std::ios::openmode mode) {
  last_count_ = from == std::ios::cur && offset < 0 ? offset : last_count_;
  const uint64_t base = from == std::ios::beg ? 0 : from == std::ios::cur ? at_ : source_.size;
  return seekpos(static_cast<off_type>(base) + offset, mode);
}

DicomStream::pos_type DicomStream::seekpos(pos_type position, std::ios::openmode) {
  if (position < 0) {
    throw Ended();
  }
  at_ = static_cast<uint64_t>(position);
  return position;
}

} // namespace io
