#include "system.h"

#include <clocale>
#include <csignal>
#include <stdexcept>

#include <fcntl.h>
#include <io.h>
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace os {
namespace {

namespace fs = std::filesystem;

void (*on_interrupt)(int signal) = nullptr;

// Windows runs this on a thread of its own. After a closed window it ends the process on return.
BOOL WINAPI handle_console_event(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  on_interrupt(is_key ? SIGINT : SIGTERM);
  Sleep(is_key ? 0 : INFINITE);
  return TRUE;
}

HANDLE open_to_write(const fs::path &path, DWORD sharing, DWORD creation) {
  return CreateFileW(path.c_str(), GENERIC_WRITE, sharing, nullptr, creation,
                     FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
}

} // namespace

void prepare_process() {
  if (GetACP() != CP_UTF8) { // which manifest.xml asks for
    throw std::runtime_error("file names need Windows 10 of 2019 (version 1903) or later");
  }
  (void)std::setlocale(LC_CTYPE, ".UTF-8"); // by which libarchive converts names
  SetConsoleOutputCP(CP_UTF8);
  (void)_setmode(_fileno(stdout), _O_BINARY);
  (void)_setmode(_fileno(stderr), _O_BINARY);
}

void catch_interrupts(void (*handler)(int signal)) {
  on_interrupt = handler;
  SetConsoleCtrlHandler(handle_console_event, TRUE);
}

FILE *copy_of_stderr() {
  const int number = _dup(_fileno(stderr));
  FILE *copy = number >= 0 && _setmode(number, _O_BINARY) >= 0 ? _fdopen(number, "wb") : nullptr;
  if (copy != nullptr) {
    (void)std::setvbuf(copy, nullptr, _IONBF, 0);
  }
  return copy;
}

void send_stderr_to(FILE *stream) {
  if (stream != nullptr) {
    (void)_dup2(_fileno(stream), _fileno(stderr));
  } else if (const int nowhere = _open("NUL", _O_WRONLY); nowhere >= 0) {
    (void)_dup2(nowhere, _fileno(stderr));
    _close(nowhere);
  }
}

bool is_terminal(FILE *stream) { return _isatty(_fileno(stream)) != 0; }

std::string host_name() {
  char name[256] = {};
  DWORD size = sizeof name;
  GetComputerNameA(name, &size);
  return name;
}

// The lock is that nothing else may open the file.
LockedFile::LockedFile(const fs::path &path)
    : handle_(reinterpret_cast<intptr_t>(open_to_write(path, 0, CREATE_NEW))) {}

LockedFile::~LockedFile() {
  if (handle_ != reinterpret_cast<intptr_t>(INVALID_HANDLE_VALUE)) {
    CloseHandle(reinterpret_cast<HANDLE>(handle_)); // NOLINT(performance-no-int-to-ptr)
  }
}

// Whoever may write to the file counts as its user.
bool is_abandoned(const fs::path &path) {
  if ((GetFileAttributesW(path.parent_path().c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
    return false;
  }
  const HANDLE file = open_to_write(path, 0, OPEN_EXISTING);
  return file != INVALID_HANDLE_VALUE && CloseHandle(file) != 0;
}

std::error_code sync_to_disk(const fs::path &path) {
  const HANDLE file = open_to_write(path, FILE_SHARE_READ | FILE_SHARE_WRITE, OPEN_EXISTING);
  const bool is_open = file != INVALID_HANDLE_VALUE;
  const DWORD error = is_open && FlushFileBuffers(file) != 0 ? 0 : GetLastError();
  if (is_open) {
    CloseHandle(file);
  }
  const bool has_no_sync = error == ERROR_INVALID_FUNCTION || error == ERROR_NOT_SUPPORTED;
  return {has_no_sync ? 0 : static_cast<int>(error), std::system_category()};
}

} // namespace os
