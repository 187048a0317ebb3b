#include "io/archive.h"

#include "image/stored_voxels.h"
#include "machine.h"
#include "names.h"
#include "paths.h"

#include <map>

#include <archive.h>
#include <archive_entry.h>

namespace io {
namespace {

[[noreturn]] void refuse(const std::string &path, archive *zip) {
  const char *text = archive_error_string(zip);
  const std::string cause = text == nullptr ? "" : text;
  throw FileFailure(path, "is a zip that is damaged or unsupported: " +
                              for_terminal(cause.substr(0, cause.find('\n'))));
}

std::string name_of(archive_entry *entry, size_t number) {
  const char *name = archive_entry_pathname(entry);
  name = name != nullptr ? name : archive_entry_pathname_utf8(entry);
  return name != nullptr ? name : format("entry %zu", number);
}

} // namespace

void for_each_entry(const std::string &path,
                    const std::function<void(const std::string &, const ByteSource &)> &visit) {
  const std::unique_ptr<archive, int (*)(archive *)> owner(archive_read_new(), archive_read_free);
  archive *zip = owner.get();
  archive_read_support_format_zip_seekable(zip);
  if (archive_read_open_filename(zip, path.c_str(), 1 << 16) != ARCHIVE_OK) {
    throw FileFailure(path, "is a zip that is truncated or damaged: it has no list of its files");
  }
  const double most = most_deflation * static_cast<double>(std::filesystem::file_size(path));
  double claimed = 0;
  archive_entry *entry = nullptr;
  for (size_t number = 1;; ++number) {
    const int status = archive_read_next_header(zip, &entry);
    if (status == ARCHIVE_EOF) {
      return;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) { // which is for a name's alphabet
      refuse(path, zip);
    }
    const std::string name = name_of(entry, number);
    if (archive_entry_filetype(entry) != AE_IFREG || name.find("__MACOSX/") != std::string::npos) {
      continue;
    }
    if (archive_entry_is_encrypted(entry) != 0) {
      throw FileFailure(path, "is a zip with a password; unpack it first");
    }
    const auto size = static_cast<uint64_t>(archive_entry_size(entry));
    if (claimed += static_cast<double>(size); claimed > most) {
      throw FileFailure(path, "is a zip that claims to hold " + spell_bytes(claimed) +
                                  ", which is too large for its size");
    }
    uint64_t given = 0;
    visit(name, unpacked_bytes(size, [&](char *into, size_t count) {
            const la_ssize_t more = archive_read_data(zip, into, count);
            if (more < 0) {
              refuse(path, zip);
            }
            if (given += static_cast<uint64_t>(more); given > size) {
              throw FileFailure(path, "is a damaged zip: " + for_terminal(name) +
                                          " is longer than it says");
            }
            return static_cast<size_t>(more);
          }));
  }
}

std::string describe_archive(const std::string &path) {
  std::map<std::string, int64_t> counts;
  for_each_entry(path, [&](const std::string &name, const ByteSource &) {
    constexpr size_t most_kinds = 4;
    const std::string kind = for_terminal(extension_of(name));
    ++counts[!kind.empty() && (counts.size() < most_kinds || counts.count(kind) > 0) ? kind
                                                                                     : "other"];
  });
  std::string text;
  for (const auto &[kind, count] : counts) {
    text += text.empty() ? "" : ", ";
    text += counted(count, (kind + " file").c_str());
  }
  return text.empty() ? "no files" : text;
}

} // namespace io
