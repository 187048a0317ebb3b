#include "outputs.h"

#include "failure.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <csignal>
#include <random>

namespace cli {
namespace {

namespace fs = std::filesystem;

std::atomic<int> caught_signal{0};

void on_signal(int number) { caught_signal = number; }

// The file, and the data file that goes with it if it is a header.
std::vector<fs::path> files_of(const std::string &path) {
  static const std::map<std::string, const char *> partners = {
      {".mhd", ".raw"}, {".nhdr", ".raw"}, {".hdr", ".img"}, {".img", ".hdr"}};
  std::vector<fs::path> files{path};
  if (const auto partner = partners.find(extension_of(path)); partner != partners.end()) {
    files.push_back(fs::path(path).replace_extension(partner->second));
  }
  return files;
}

fs::path resolved(const fs::path &path) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), ignored);
  return real.empty() ? path : real;
}

bool is_among(const fs::path &file, const std::vector<fs::path> &files) {
  return std::any_of(files.begin(), files.end(), [&](const fs::path &other) {
    std::error_code missing;
    return fs::equivalent(file, other, missing) || resolved(file) == resolved(other);
  });
}

void make_hidden(const std::string &path, const fs::path &folder) {
  std::error_code error;
  if (!fs::create_directory(folder, error)) {
    throw FileFailure(path, "cannot write into its folder: " + error.message());
  }
}

} // namespace

std::string extension_of(const std::string &path) {
  fs::path name = fs::path(path).filename();
  std::string lower = name.string();
  std::transform(lower.begin(), lower.end(), lower.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  name = lower;
  return (name.extension() == ".gz" ? name.stem().extension().string() : "") +
         name.extension().string();
}

bool interrupted() { return caught_signal != 0; }

void stop_if_interrupted() {
  if (interrupted()) {
    throw Interrupted(caught_signal);
  }
}

Outputs::Outputs(const std::vector<std::string> &inputs) {
  for (const std::string &input : inputs) {
    if (!input.empty()) {
      const auto files = files_of(input);
      inputs_.insert(inputs_.end(), files.begin(), files.end());
    }
  }
  (void)std::signal(SIGINT, on_signal);
  (void)std::signal(SIGTERM, on_signal);
}

Outputs::~Outputs() {
  std::error_code ignored;
  for (const auto &[path, folder] : hidden_) {
    fs::remove_all(folder, ignored);
  }
  for (const fs::path &folder : made_folders_) {
    fs::remove(folder, ignored); // only while it is empty
  }
}

void Outputs::make_folder(const std::string &path) {
  std::error_code error;
  for (fs::path folder = path;
       !folder.empty() && fs::symlink_status(folder, error).type() == fs::file_type::not_found;
       folder = folder.parent_path()) {
    made_folders_.push_back(folder);
  }
  fs::create_directories(path, error);
  if (error) {
    throw FileFailure(path, "cannot make this folder: " + error.message());
  }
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
  }
  const fs::path folder =
      fs::path(path).parent_path() / (".hauberk-" + std::to_string(std::random_device()()));
  make_hidden(path, folder);
  fs::remove(folder); // until it is needed, so that a kill during the work leaves nothing
  hidden_[path] = folder;
}

void Outputs::write(const std::string &path,
                    const std::function<void(const std::string &)> &writer) {
  stop_if_interrupted();
  const fs::path &folder = hidden_.at(path);
  make_hidden(path, folder);
  const std::string file = (folder / fs::path(path).filename()).string();
  try {
    writer(file);
  } catch (const std::exception &error) {
    throw FileFailure(path, std::string("cannot be written: ") + error.what());
  }
  if (!fs::exists(file)) {
    throw FileFailure(path, "cannot be written under this name");
  }
}

void Outputs::commit() {
  stop_if_interrupted();
  for (const auto &[path, folder] : hidden_) {
    const fs::path name = fs::path(path).filename();
    const std::vector<fs::path> files(fs::directory_iterator(folder), {});
    for (const fs::path &file : files) { // data before its header
      if (file.filename() != name) {
        fs::rename(file, folder.parent_path() / file.filename());
      }
    }
    fs::rename(folder / name, path);
  }
  made_folders_.clear();
}

} // namespace cli
