// The hidden folders in which outputs are written, and how they go when the command does not
// finish.
#pragma once

#include "system.h"

#include <mutex>
#include <optional>

namespace os {

// From now on, an interrupt ends the command at once, whatever it is doing: a thread of its
// own removes the staging folders and calls `end`, which must not return.
void end_on_signals(void (*end)(int signal));

// Keeps that from happening, for a step that is short and must not be left half done. After a
// signal, this never returns.
[[nodiscard]] std::unique_lock<std::mutex> hold_signals();

// A hidden folder that is removed with all that it holds. It contains a locked file, and the system
// lifts that lock however the command ends. So a later command can tell a folder that a kill or a
// crash has left, and removes those beside its own.
class Staging {
public:
  explicit Staging(const std::filesystem::path &parent);
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;
  ~Staging();

  const std::filesystem::path &path() const { return path_; }

  // Gives false for a path that this file system takes for one reserved before, as many do when
  // only the case differs. The path must lie within the folder that holds this one.
  bool reserve(const std::filesystem::path &output) const;

private:
  friend void end_on_signals(void (*end)(int signal));
  void remove();

  std::filesystem::path path_;
  std::optional<LockedFile> lock_;
};

} // namespace os
