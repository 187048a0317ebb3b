// The files of a folder or of a zip, which are read alike.
#pragma once

#include "io/byte_source.h"

#include <vector>

namespace io {

class Shelf {
public:
  using Open = std::function<ByteSource()>;
  using Visit = std::function<void(size_t which, const Open &open)>;

  static Shelf of_files(const std::string &folder, std::vector<std::string> names);
  static Shelf of_folder(const std::string &folder, bool with_inner_folders);
  static Shelf of_archive(const std::string &path);

  // From the folder or the zip's top, with slashes.
  const std::vector<std::string> &names() const { return names_; }
  bool is_archive() const { return is_archive_; }

  // What the files with these indices take on the disk; for a zip, what all do.
  double stored_bytes(const std::vector<size_t> &files) const;

  // Visits the files with these indices, several at a time. `which` counts within `files`.
  void visit(int threads, const std::vector<size_t> &files, const Visit &visit) const;

private:
  std::string path_;
  std::vector<std::string> names_;
  bool is_archive_ = false;
};

} // namespace io
