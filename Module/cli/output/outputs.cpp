#include "outputs.h"

#include "io/dicom/objects/objects.h"
#include "io/dicom/objects/writers.h"
#include "io/names.h"
#include "io/parts.h"
#include "io/seal.h"
#include "messages.h"

#include <algorithm>
#include <atomic>

namespace cli {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> committed{false};

// An output, and the data file that goes with it if it is a header.
std::vector<fs::path> files_of(const std::string &path) {
  std::vector<fs::path> files{path};
  if (extension_of(path) == ".mhd" || extension_of(path) == ".nhdr") {
    files.push_back(fs::path(path).replace_extension(".raw"));
  }
  return files;
}

fs::path resolved(const fs::path &path) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(fs::absolute(path.empty() ? "." : path), ignored);
  return real.empty() ? path : real.has_filename() ? real : real.parent_path();
}

bool is_among(const fs::path &file, const std::vector<fs::path> &files) {
  return std::any_of(files.begin(), files.end(), [&](const fs::path &other) {
    std::error_code missing;
    return fs::equivalent(file, other, missing) || resolved(file) == resolved(other);
  });
}

bool is_missing(const fs::path &path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() == fs::file_type::not_found;
}

// Changes to the user's folders, which are undone unless they are kept.
class Changes {
public:
  Changes() = default;
  Changes(const Changes &) = delete;
  Changes &operator=(const Changes &) = delete;
  ~Changes() {
    std::error_code ignored;
    for (auto change = undo_.rbegin(); change != undo_.rend(); ++change) {
      change->old.empty() ? (void)fs::remove(change->place, ignored) // a folder only while empty
                          : fs::rename(change->old, change->place, ignored);
    }
  }

  void make_folder(const fs::path &folder) {
    if (!folder.empty() && is_missing(folder)) {
      make_folder(folder.parent_path());
      std::error_code error;
      if (fs::create_directory(folder, error)) {
        undo_.push_back({folder, {}});
      }
      check(folder, "cannot make this folder: ", error);
    }
  }

  // The file that is at `place` keeps the second name `old`, so that the place is never empty.
  void replace(const fs::path &place, const fs::path &file, const fs::path &old) {
    const bool is_new = is_missing(place);
    std::error_code error;
    fs::create_hard_link(place, old, error);
    fs::rename(file, place, error);
    check(place, "cannot be replaced: ", error);
    undo_.push_back({place, is_new ? fs::path() : old});
  }

  void remove(const fs::path &place, const fs::path &old) {
    std::error_code error;
    fs::rename(place, old, error);
    check(place, "is of an earlier run, and cannot be removed: ", error);
    undo_.push_back({place, old});
  }

  void keep() { undo_.clear(); }

  static void check(const fs::path &path, const char *fault, const std::error_code &error) {
    if (error) {
      throw FileFailure(path.string(), fault + error.message());
    }
  }

private:
  struct Change {
    fs::path place;
    fs::path old; // empty if there was nothing
  };
  std::vector<Change> undo_;
};

} // namespace

Outputs::Outputs(const std::vector<std::string> &inputs) {
  const Hush hush;
  for (const std::string &input : inputs) {
    if (!input.empty()) {
      const std::vector<std::string> files = files_of_image(input);
      inputs_.insert(inputs_.end(), files.begin(), files.end());
    }
  }
}

// That for `folder`, which lies in the nearest folder that exists.
const os::Staging &Outputs::staging_for(const std::string &name, const fs::path &folder) try {
  fs::path nearest = resolved(folder);
  if (folders_.count(nearest) > 0) {
    while (is_missing(nearest) && nearest.has_relative_path()) {
      nearest = nearest.parent_path();
    }
  }
  return stagings_.try_emplace(nearest, nearest).first->second;
} catch (const fs::filesystem_error &error) {
  throw FileFailure(name, "cannot write into its folder: " + error.code().message());
}

// A new name in that staging folder.
fs::path Outputs::hide(const std::string &name, const fs::path &folder) {
  return staging_for(name, folder).path() / std::to_string(++hidden_count_);
}

void Outputs::make_folder(const std::string &path) {
  if (std::error_code ignored; !is_missing(resolved(path)) && !fs::is_directory(path, ignored)) {
    throw FileFailure(path, "cannot make this folder: " +
                                (ignored ? ignored.message() : "a file has its name"));
  }
  folders_.emplace(resolved(path), path);
  hide((fs::path(path) / "").string(), path);
}

void Outputs::replace_set(const std::string &folder, const std::string &prefix,
                          const std::string &extension) {
  make_folder(folder);
  sets_.push_back({folder, prefix, extension});
}

bool Outputs::Set::has_name_of(const fs::path &file) const {
  const std::string name = file.filename().string();
  return name.substr(0, name.find_first_of("0123456789")) == prefix &&
         file.extension() == extension;
}

void Outputs::replace_series(const std::string &folder) {
  if (is_among(folder, inputs_)) {
    throw WrongCall(folder + ": the output would replace an input");
  }
  if (!planned_.insert(resolved(folder)).second) {
    throw WrongCall(folder + ": two outputs have this name");
  }
  replace_set(folder, slice_prefix, ".dcm");
  const Hush hush;
  std::error_code missing;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, missing)) {
    const std::string file = entry.path().string();
    const bool is_slice = sets_.back().has_name_of(entry.path());
    if (is_slice && is_among(file, inputs_)) {
      throw WrongCall(file + ": the output would replace an input");
    }
    if (is_slice ? !fs::is_regular_file(entry.symlink_status()) || !is_sealed(file)
                 : entry.is_regular_file() && IN_PART(dicom, series_of_image)(file)) {
      throw FileFailure(folder, "holds " + for_terminal(entry.path().filename().string()) +
                                    ", which is no slice as Hauberk wrote it; a series needs a "
                                    "folder with no other");
    }
  }
}

int Outputs::number_of_set(const std::string &folder) const {
  const auto is_it = [&](const Set &set) { return set.folder == folder; };
  return static_cast<int>(std::find_if(sets_.begin(), sets_.end(), is_it) - sets_.begin());
}

void Outputs::plan(const std::string &path) {
  if (files_of(path).size() > 1 &&
      fs::path(path).filename().string().find('%') != std::string::npos) {
    throw WrongCall(path + ": this format takes % in a name as a pattern for one file a slice");
  }
  for (const fs::path &file : files_of(path)) {
    if (is_among(file, inputs_)) {
      throw WrongCall(file.string() + ": the output would replace an input");
    }
    if (!planned_.insert(resolved(file)).second) {
      throw WrongCall(file.string() + ": two outputs have this name");
    }
    std::error_code ignored;
    if (fs::exists(file, ignored) && !fs::is_regular_file(file, ignored)) {
      throw FileFailure(file.string(), "exists, and is not a regular file");
    }
    const fs::path folder = file.parent_path();
    if (!staging_for(path, folder).reserve(resolved(folder) / file.filename())) {
      throw WrongCall(file.string() + ": two outputs have this name, as this disk spells names");
    }
  }
  hidden_[path] = hide(path, fs::path(path).parent_path());
}

void Outputs::write(const std::string &path,
                    const std::function<void(const std::string &)> &writer) {
  const fs::path &folder = hidden_.at(path);
  std::error_code failed;
  fs::create_directory(folder, failed);
  Changes::check(path, "cannot be written: ", failed);
  const std::string file = (folder / fs::path(path).filename()).string();
  std::string cause;
  try {
    writer(file);
  } catch (const std::exception &error) {
    cause = error.what();
  }
  try {
    for (const fs::path &written : fs::directory_iterator(folder)) {
      check_room(written);
    }
  } catch (const std::exception &error) {
    cause = error.what(); // the system's words are plainer than a library's
  }
  if (!cause.empty()) {
    throw FileFailure(path, "cannot be written: " + cause);
  }
  if (!fs::exists(file)) {
    throw FileFailure(path, "cannot be written under this name");
  }
}

std::vector<fs::path> Outputs::stale_files(const Set &set) const {
  std::vector<fs::path> stale;
  if (!is_missing(set.folder)) {
    for (const auto &entry : fs::directory_iterator(set.folder)) {
      const fs::path &file = entry.path();
      if (set.has_name_of(file) && fs::is_regular_file(entry.symlink_status()) &&
          planned_.count(resolved(file)) == 0 && is_sealed(file.string()) &&
          !is_among(file, inputs_)) {
        stale.push_back(file);
      }
    }
  }
  std::sort(stale.begin(), stale.end());
  return stale;
}

std::optional<std::string> Outputs::commit() {
  std::vector<std::pair<fs::path, fs::path>> moves; // each file, and its place
  for (const auto &[path, folder] : hidden_) {
    const fs::path place = path;
    for (const fs::path &file : fs::directory_iterator(folder)) {
      if (file.filename() != place.filename()) {
        moves.emplace_back(file, place.parent_path() / file.filename());
      }
    }
    moves.emplace_back(folder / place.filename(), place); // after its data file
  }
  std::stable_partition(moves.begin(), moves.end(), [](const auto &move) {
    return extension_of(move.second.string()) != ".pvd"; // after its frames
  });
  std::vector<std::pair<fs::path, fs::path>> stale; // each file, and where it is put aside
  for (const Set &set : sets_) {
    for (const fs::path &file : stale_files(set)) {
      stale.emplace_back(file, hide(set.folder.string(), set.folder));
    }
  }

  // Or else a power cut could leave neither the old contents nor the new.
  const bool replaces =
      !stale.empty() || std::any_of(moves.begin(), moves.end(),
                                    [](const auto &move) { return !is_missing(move.second); });
  for (size_t number = 0; replaces && number < moves.size(); ++number) {
    Changes::check(moves[number].second,
                   "cannot be written: ", os::sync_to_disk(moves[number].first));
  }

  const auto held = os::hold_signals();
  Changes changes;
  for (const auto &[real, folder] : folders_) {
    changes.make_folder(folder);
  }
  for (const auto &[file, aside] : stale) {
    changes.remove(file, aside);
  }
  for (size_t number = 0; number < moves.size(); ++number) {
    const auto &[file, place] = moves[number];
    changes.replace(place, file, file.parent_path().string() + "-old-" + std::to_string(number));
  }
  changes.keep();
  committed = true;
  if (stale.empty()) {
    return std::nullopt;
  }
  return "removed " + counted(static_cast<int64_t>(stale.size()), "file") + " of an earlier run" +
         (stale.size() > 1 ? ", among them " : ": ") + for_terminal(stale.front().first.string());
}

bool Outputs::any_committed() { return committed; }

} // namespace cli
