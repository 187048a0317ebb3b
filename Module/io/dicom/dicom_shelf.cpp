#include "dicom_shelf.h"

#include "io/archive.h"
#include "io/parts.h"
#include "io/workers.h"

#include <filesystem>

namespace io {
namespace {

namespace fs = std::filesystem;

template <typename Entries> std::vector<std::string> names_in(const std::string &folder) {
  std::vector<std::string> names;
  for (const auto &entry : Entries(folder, fs::directory_options::skip_permission_denied)) {
    if (std::error_code ignored; entry.is_regular_file(ignored)) {
      names.push_back(entry.path().lexically_relative(folder).generic_string());
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

} // namespace

Shelf Shelf::of_files(const std::string &folder, std::vector<std::string> names) {
  Shelf shelf;
  shelf.path_ = folder;
  shelf.names_ = std::move(names);
  return shelf;
}

Shelf Shelf::of_folder(const std::string &folder, bool with_inner_folders) {
  return of_files(folder, with_inner_folders ? names_in<fs::recursive_directory_iterator>(folder)
                                             : names_in<fs::directory_iterator>(folder));
}

Shelf Shelf::of_archive(const std::string &path) {
  Shelf shelf = of_files(path, {});
  shelf.is_archive_ = true;
  IN_PART(zip, for_each_entry)(
      path, [&](const std::string &name, const ByteSource &) { shelf.names_.push_back(name); });
  return shelf;
}

double Shelf::stored_bytes(const std::vector<size_t> &files) const {
  if (is_archive_) {
    return static_cast<double>(fs::file_size(path_));
  }
  double bytes = 0;
  for (const size_t file : files) {
    bytes += static_cast<double>(fs::file_size(fs::path(path_) / names_[file]));
  }
  return bytes;
}

void Shelf::visit(int threads, const std::vector<size_t> &files, const Visit &visit) const {
  if (!is_archive_) {
    in_parallel(threads, files.size(), [&](size_t which) {
      visit(which, [&] { return open_bytes((fs::path(path_) / names_[files[which]]).string()); });
    });
    return;
  }
  // Each thread goes through the zip, and unpacks its share of the entries.
  std::vector<size_t> which_of(names_.size(), SIZE_MAX);
  for (size_t which = 0; which < files.size(); ++which) {
    which_of[files[which]] = which;
  }
  const size_t shares = std::min(static_cast<size_t>(threads), files.size());
  in_parallel(threads, shares, [&](size_t share) {
    size_t entry = 0;
    IN_PART(zip, for_each_entry)(path_, [&](const std::string &, const ByteSource &bytes) {
      if (const size_t which = which_of.at(entry++); which != SIZE_MAX && which % shares == share) {
        visit(which, [&] { return bytes; });
      }
    });
  });
}

} // namespace io
