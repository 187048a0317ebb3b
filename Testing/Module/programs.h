// Runs the command and the examples as subprocesses, and reads what they write.
#pragma once

#include "Module/measures.h"
#include "Support/fixture.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <itksys/Process.h>
#include <nlohmann/json.hpp>
#include <vtkXMLPolyDataReader.h>

#include <filesystem>
#include <fstream>
#include <set>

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
  std::string path_of(const std::string &program) const { return (programs_ / program).string(); }

  Result run_program(const std::string &program, Words words) const {
    words.insert(words.begin(), path_of(program));
    std::vector<const char *> pointers(words.size() + 1);
    std::transform(words.begin(), words.end(), pointers.begin(),
                   [](auto &word) { return word.c_str(); });
    const std::unique_ptr<itksysProcess, void (*)(itksysProcess *)> child(itksysProcess_New(),
                                                                          itksysProcess_Delete);
    itksysProcess_SetCommand(child.get(), pointers.data());
    itksysProcess_SetPipeFile(child.get(), itksysProcess_Pipe_STDOUT, "../out");
    itksysProcess_SetPipeFile(child.get(), itksysProcess_Pipe_STDERR, "../err");
    itksysProcess_Execute(child.get());
    itksysProcess_WaitForExit(child.get(), nullptr);
    const bool exited = itksysProcess_GetState(child.get()) == itksysProcess_State_Exited;
    return result_of(exited ? itksysProcess_GetExitValue(child.get()) : -1);
  }

  static Result result_of(int code) { return {code, text_of("../out"), text_of("../err")}; }

  Result hauberk(const Words &words) const { return run_program("hauberk", words); }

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
  fs::path folder_ =
      fs::temp_directory_path() / ("hauberk tést " + std::to_string(std::random_device()()));
};

} // namespace support
