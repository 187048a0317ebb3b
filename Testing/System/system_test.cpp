#include "system/staging.h"

#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <set>

namespace {

namespace fs = std::filesystem;

std::set<fs::path> entries_of(const fs::path &folder) {
  return {fs::directory_iterator(folder), {}};
}

class System : public testing::Test {
protected:
  void SetUp() override {
    os::prepare_process();
    folder = fs::temp_directory_path() / ("hauberk скан " + std::to_string(std::random_device()()));
    fs::create_directory(folder);
  }
  void TearDown() override { fs::remove_all(folder); }

  fs::path folder;
};

// ITK and VTK open files by such names.
TEST_F(System, NarrowNamesAreUtf8) {
  FILE *file = std::fopen((folder.string() + "/腹部.nrrd").c_str(), "wb");
  const bool is_written = file != nullptr && std::fclose(file) == 0;
  ASSERT_TRUE(is_written);
  ASSERT_EQ(entries_of(folder).size(), 1U);
  EXPECT_TRUE(entries_of(folder).begin()->filename().u16string() == u"\u8179\u90e8.nrrd");
}

TEST_F(System, AFileIsAbandonedOnlyOnceItsLockIsGone) {
  EXPECT_FALSE(os::is_abandoned(folder / "lock"));
  {
    const os::LockedFile held(folder / "lock");
    EXPECT_FALSE(os::is_abandoned(folder / "lock"));
  }
  EXPECT_TRUE(os::is_abandoned(folder / "lock"));
}

TEST_F(System, StagingRemovesItsOwnAndDeadFoldersAndNoOthers) {
  const fs::path dead = folder / ".hauberk-1";
  const fs::path foreign = folder / ".hauberk-2";
  {
    const os::Staging first(folder);
    ASSERT_EQ(entries_of(first.path()).size(), 1U);
    fs::create_directory(dead);
    fs::create_directory(foreign);
    std::ofstream(dead / entries_of(first.path()).begin()->filename()) << "";
    std::ofstream(foreign / "lock-of another machine") << "";
    std::ofstream(first.path() / "half.stl") << "half";
    const os::Staging second(folder);
    EXPECT_EQ(entries_of(folder), (std::set{first.path(), second.path(), foreign}));
  }
  EXPECT_EQ(entries_of(folder), std::set{foreign});
}

TEST_F(System, WhatAnOpenFileKeepsIsRemovedByTheNextStaging) {
  std::ofstream writing;
  {
    const os::Staging first(folder);
    writing.open(first.path() / "half.stl");
    ASSERT_TRUE(writing);
  }
  writing.close();
  const os::Staging second(folder);
  EXPECT_EQ(entries_of(folder), std::set{second.path()});
}

TEST_F(System, ANameIsReservedOnceHoweverTheFileSystemSpellsIt) {
  std::ofstream(folder / "probe") << "";
  const bool ignores_case = fs::exists(folder / "PROBE");
  const os::Staging staging(folder);
  EXPECT_TRUE(staging.reserve(folder / "new" / "a.nrrd"));
  EXPECT_TRUE(staging.reserve(folder / "a.nrrd"));
  EXPECT_FALSE(staging.reserve(folder / "a.nrrd"));
  EXPECT_EQ(staging.reserve(folder / "NEW" / "A.nrrd"), !ignores_case);
  EXPECT_EQ(entries_of(folder), (std::set{folder / "probe", staging.path()}));
}

TEST_F(System, ASyncLeavesTheContentsAndNamesAMissingFile) {
  std::ofstream(folder / "a") << "four";
  EXPECT_FALSE(os::sync_to_disk(folder / "a"));
  EXPECT_EQ(fs::file_size(folder / "a"), 4U);
  EXPECT_TRUE(os::sync_to_disk(folder / "b"));
}

TEST_F(System, ACopyOfStandardErrorOutlastsItsSilence) {
  testing::internal::CaptureStderr();
  FILE *copy = os::copy_of_stderr();
  ASSERT_NE(copy, nullptr);
  EXPECT_FALSE(os::is_terminal(copy));
  os::send_stderr_to(nullptr);
  EXPECT_GE(std::fputs("noise ", stderr), 0);
  EXPECT_EQ(std::fflush(stderr), 0);
  EXPECT_GE(std::fputs("kept ", copy), 0);
  os::send_stderr_to(copy);
  EXPECT_GE(std::fputs("back", stderr), 0);
  EXPECT_EQ(std::fclose(copy), 0);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "kept back");
}

} // namespace
