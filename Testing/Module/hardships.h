// Runs the command in a process that has been put under some limit, on Linux.
#pragma once

#include "Module/programs.h"

#include <fcntl.h>
#include <functional>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace support {

class Hardships : public Programs {
protected:
  using Hardship = std::function<void()>; // runs in the new process

  static Hardship limit(int resource, rlim_t most) {
    return [=] {
      const rlimit both{most, most};
      setrlimit(resource, &both);
    };
  }

  pid_t start_under(const Hardship &hardship, Words words) const {
    words.insert(words.begin(), path_of("hauberk"));
    words.insert(words.end(), {"--device", "cpu", "--threads", "2"});
    std::vector<char *> pointers(words.size() + 1);
    std::transform(words.begin(), words.end(), pointers.begin(),
                   [](auto &word) { return word.data(); });
    const pid_t child = fork();
    if (child == 0) {
      for (const int stream : {1, 2}) {
        const int file =
            open(stream == 1 ? "../out" : "../err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (file < 0 || dup2(file, stream) < 0) {
          _exit(127);
        }
      }
      hardship();
      execv(pointers[0], pointers.data());
      _exit(127);
    }
    if (child < 0) {
      throw std::runtime_error("cannot start " + words[0]);
    }
    return child;
  }

  static Result finish(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return result_of(WIFEXITED(status) ? WEXITSTATUS(status) : -1);
  }

  // The call must fail with one line that has all the `causes`, and leave no file behind.
  void refuses_under(const Hardship &hardship, const Words &words, int code,
                     const Words &causes) const {
    SCOPED_TRACE(testing::PrintToString(words));
    const auto before = listing();
    const Result result = finish(start_under(hardship, words));
    EXPECT_EQ(result.code, code) << result.err;
    EXPECT_EQ(std::count(result.err.begin(), result.err.end(), '\n'), 1) << result.err;
    for (const std::string &cause : causes) {
      EXPECT_TRUE(has(result.err, cause)) << result.err;
    }
    EXPECT_EQ(listing(), before);
  }
};

} // namespace support
