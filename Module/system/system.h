// The calls that differ between operating systems. posix.cpp and windows.cpp have them.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>

namespace os {

// Makes text UTF-8 and its line ends plain, and a limit on a file's size act as a full disk. It
// throws where file names cannot be UTF-8.
void prepare_process();

// Ctrl-C and the other polite requests to end go to `handler`.
void catch_interrupts(void (*handler)(int signal));

// An unbuffered stream that stays where standard error is now; null if there can be none.
FILE *copy_of_stderr();

// Null sends it nowhere.
void send_stderr_to(FILE *stream);

bool is_terminal(FILE *stream);

std::string host_name();

// A new file, whose lock the system lifts however the process ends. There is no file where it
// cannot be locked.
class LockedFile {
public:
  explicit LockedFile(const std::filesystem::path &path);
  LockedFile(const LockedFile &) = delete;
  LockedFile &operator=(const LockedFile &) = delete;
  ~LockedFile();

private:
  intptr_t handle_;
};

// Whether it is such a file that has lost its lock, and in a real folder of this user's.
bool is_abandoned(const std::filesystem::path &path);

// Waits until a file's contents are on the disk.
std::error_code sync_to_disk(const std::filesystem::path &path);

} // namespace os
