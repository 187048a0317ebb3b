// Output files that appear whole or not at all.
//
// Each is written under its own name into a hidden folder, so that a header finds its data file,
// and all are renamed together once every one is complete.
#pragma once

#include "cli/flags/arguments.h"
#include "io/paths.h"
#include "system/staging.h"

#include <functional>
#include <map>
#include <set>

namespace cli {

class Outputs {
public:
  // Empty names are ignored.
  explicit Outputs(const std::vector<std::string> &inputs);

  // A folder for outputs. If it is missing, it is made only by commit(), so that a command that
  // fails has no folder to remove, in which another may be at work.
  void make_folder(const std::string &path);

  // The same for a run that writes a whole set of sealed files, such as a mesh for every label.
  // commit() removes those of an earlier set: named `prefix`, a number, anything, and `extension`.
  void replace_set(const std::string &folder, const std::string &prefix,
                   const std::string &extension);

  // The same for the slices of a DICOM series. Refuses a folder that holds other DICOM images, or
  // an input.
  void replace_series(const std::string &folder);

  // Counts from 0, in the order in which they were planned.
  int number_of_set(const std::string &folder) const;

  // Refuses, before the work, a path that cannot be written or that names an input or an output.
  void plan(const std::string &path);

  // Has `writer` make the hidden copy of a planned path. Several threads may call this.
  void write(const std::string &path, const std::function<void(const std::string &)> &writer);

  // Moves all the files into place, or none. Gives a warning if an earlier set has lost files.
  std::optional<std::string> commit();

  // Whether any commit() has succeeded.
  static bool any_committed();

private:
  struct Set {
    std::filesystem::path folder;
    std::string prefix;
    std::string extension;

    bool has_name_of(const std::filesystem::path &file) const;
  };

  const os::Staging &staging_for(const std::string &name, const std::filesystem::path &folder);
  std::filesystem::path hide(const std::string &name, const std::filesystem::path &folder);
  std::vector<std::filesystem::path> stale_files(const Set &set) const;

  std::vector<std::filesystem::path> inputs_;
  std::set<std::filesystem::path> planned_; // with links resolved, as are the next keys
  std::map<std::filesystem::path, std::string> folders_;  // and as they were given
  std::map<std::filesystem::path, os::Staging> stagings_; // by the folder that each lies in
  std::map<std::string, std::filesystem::path> hidden_;   // the folder for each output
  std::vector<Set> sets_;
  int64_t hidden_count_ = 0;
};

} // namespace cli
