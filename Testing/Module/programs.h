// Runs the command and the examples as subprocesses, and reads what they write.
#pragma once

#include "Module/measures.h"
#include "Support/fixture.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <nlohmann/json.hpp>
#include <vtkXMLPolyDataReader.h>

#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <set>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it

namespace support {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Scan = itk::Image<float, 3>;
using Words = std::vector<std::string>;

inline std::string text_of(const fs::path &path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline void put(const std::string &path, const std::string &text) {
  std::ofstream(path, std::ios::binary) << text;
}

inline bool has(const std::string &text, const std::string &words) {
  return text.find(words) != std::string::npos;
}

inline std::set<fs::path> listing() { return {fs::recursive_directory_iterator("."), {}}; }

template <typename TImage = Scan> typename TImage::Pointer load(const std::string &path) {
  return itk::ReadImage<TImage>(path);
}

template <typename Reader = vtkXMLPolyDataReader>
vtkSmartPointer<vtkPolyData> load_mesh(const std::string &path) {
  vtkNew<Reader> reader;
  reader->SetFileName(path.c_str());
  reader->Update();
  return reader->GetOutput();
}

struct Result {
  int code;
  std::string out;
  std::string err;
};

// Each test runs in a folder of its own.
class Programs : public testing::Test {
protected:
  // The absolute path of a file of the test data; empty when it is not there. Call it before
  // SetUp().
  static std::string data(const std::string &name) {
    const std::string path = test_data(name);
    return path.empty() ? path : fs::absolute(path).string();
  }

  void SetUp() override {
    fs::create_directories(folder_ / "work");
    fs::current_path(folder_ / "work");
  }

  void TearDown() override {
    fs::current_path(home_);
    fs::remove_all(folder_);
  }

  // The programs lie beside this one.
  pid_t start(const std::string &program, Words words) const {
    words.insert(words.begin(), (programs_ / program).string());
    std::vector<char *> pointers(words.size() + 1);
    std::transform(words.begin(), words.end(), pointers.begin(),
                   [](auto &word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, "../out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, "../err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    const int error = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
      throw std::runtime_error("cannot start " + words[0]);
    }
    return child;
  }

  static Result finish(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text_of("../out"), text_of("../err")};
  }

  Result hauberk(const Words &words) const { return finish(start("hauberk", words)); }

  Json report(Words words) const {
    words.emplace_back("--json");
    const Result result = hauberk(words);
    EXPECT_EQ(result.code, 0) << result.err;
    return Json::parse(result.out);
  }

  // The call must fail with one line that has all the `causes`, and leave no file behind.
  void refuses(const Words &words, int code, const Words &causes) const {
    SCOPED_TRACE(testing::PrintToString(words));
    const auto before = listing();
    const Result result = hauberk(words);
    EXPECT_EQ(result.code, code) << result.err;
    EXPECT_EQ(std::count(result.err.begin(), result.err.end(), '\n'), 1) << result.err;
    for (const std::string &cause : causes) {
      EXPECT_TRUE(has(result.err, cause)) << result.err;
    }
    EXPECT_EQ(result.out, "");
    EXPECT_EQ(listing(), before);
  }

private:
  fs::path home_ = fs::current_path();
  fs::path programs_ = fs::absolute(testing::internal::GetArgvs()[0]).parent_path();
  fs::path folder_ = fs::temp_directory_path() / ("hauberk tést " + std::to_string(getpid()));
};

} // namespace support
