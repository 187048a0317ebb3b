#include "system.h"

#include <csignal>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace os {

namespace fs = std::filesystem;

void prepare_process() { (void)std::signal(SIGXFSZ, SIG_IGN); }

void catch_interrupts(void (*handler)(int signal)) {
  for (const int number : {SIGINT, SIGTERM}) {
    (void)std::signal(number, handler);
  }
}

FILE *copy_of_stderr() {
  const int number = dup(STDERR_FILENO);
  FILE *copy = number >= 0 ? fdopen(number, "w") : nullptr;
  if (copy != nullptr) {
    (void)std::setvbuf(copy, nullptr, _IONBF, 0);
  }
  return copy;
}

void send_stderr_to(FILE *stream) {
  if (stream != nullptr) {
    dup2(fileno(stream), STDERR_FILENO);
  } else if (const int nowhere = open("/dev/null", O_WRONLY); nowhere >= 0) {
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
  }
}

bool is_terminal(FILE *stream) { return isatty(fileno(stream)) != 0; }

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

// The file gets its name only once it is locked.
LockedFile::LockedFile(const fs::path &path) {
  const fs::path unnamed = path.parent_path() / "locking";
  const int file = open(unnamed.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (std::error_code ignored; file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0) {
    fs::rename(unnamed, path, ignored);
  }
  handle_ = file;
}

LockedFile::~LockedFile() {
  if (handle_ >= 0) {
    close(static_cast<int>(handle_));
  }
}

bool is_abandoned(const fs::path &path) {
  struct stat folder{};
  if (lstat(path.parent_path().c_str(), &folder) != 0 || !S_ISDIR(folder.st_mode) ||
      folder.st_uid != geteuid()) {
    return false;
  }
  const int file = open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) {
    return false;
  }
  const bool is_free = flock(file, LOCK_EX | LOCK_NB) == 0;
  close(file);
  return is_free;
}

std::error_code sync_to_disk(const fs::path &path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return {errno, std::generic_category()};
  }
  int error = 0;
#ifdef __linux__
  constexpr off_t sync_step = 16 << 20;
  // In steps, because a process cannot end while it waits for the disk.
  for (off_t done = 0, size = lseek(file, 0, SEEK_END); error == 0 && done < size;
       done += sync_step) {
    constexpr int flags =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    if (sync_file_range(file, done, sync_step, flags) != 0 && (errno == EIO || errno == ENOSPC)) {
      error = errno;
    }
  }
#endif
  if (error == 0 && fsync(file) != 0 && errno != EINVAL && errno != ENOTSUP) { // or it has no sync
    error = errno;
  }
  close(file);
  return {error, std::generic_category()};
}

} // namespace os
