// A full disk, a read-only folder and a signal in mid-write, for every subcommand and every writer.
#include "Module/hardships.h"
#include "Module/picture_files.h"
#include "Module/scan_files.h"

#include <csignal>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace {

using namespace support;
using Files = std::map<fs::path, std::string>;

// Each writes into the folder `to`.
const std::string deform = "deform ct.nrrd --materials uniform --press left:2 --relax none ";
const std::string views = "views --left a.png --right a.png --left-disparity a.pfm ";
const std::map<std::string, std::string> jobs = {
    {"nrrd", "threshold noise.nrrd to/a.nrrd --lower 0"},
    {"nhdr", "threshold noise.nrrd to/a.nhdr --lower 0"},
    {"nii", "threshold noise.nrrd to/a.nii --lower 0"},
    {"nii_gz", "threshold noise.nrrd to/a.nii.gz --lower 0"},
    {"mha", "threshold noise.nrrd to/a.mha --lower 0"},
    {"mhd", "threshold noise.nrrd to/a.mhd --lower 0"},
    {"vtp", "surface ct.nrrd to/a.vtp --iso 1"},
    {"vtk", "surface ct.nrrd to/a.vtk --iso 1"},
    {"stl", "surface ct.nrrd to/a.stl --iso 1"},
    {"ply", "surface ct.nrrd to/a.ply --iso 1"},
    {"obj", "surface ct.nrrd to/a.obj --iso 1"},
    {"labels", "surface labels.nrrd to/labels --labels all"},
    {"h5", deform + "--transform to/a.h5"},
    {"vtu", deform + "--lattice to/a.vtu"},
    {"markups", deform + "--points a.mrk.json to/a.mrk.json"},
    {"deform", deform + "--image to/a.mhd --strain to/b.nii --points a.mrk.json to/a.mrk.json"},
    {"run", "run ct.nrrd --out to --press left:2 --relax none"},
    {"view", views + "--at 0.5 to/a.png"},
    {"views", views + "--count 3 to"},
    {"quilt", views + "--quilt 2x2 to"},
    {"flock", "flock --agents 900 --steps 1 to/a.vtk"},
    {"series", "flock --agents 900 --steps 2 to/a.pvd"},
    {"table", "neighbours a.mrk.json to/a.csv -k 9"},
    {"neighbours", "neighbours a.mrk.json to/a.vtp -k 9"}};

Words job_names() {
  Words names;
  for (const auto &[name, line] : jobs) {
    names.push_back(name);
  }
  return names;
}

Files files_written() {
  Files files;
  for (const auto &entry : fs::recursive_directory_iterator("to")) {
    files[entry] = entry.is_directory() ? "a folder" : text_of(entry);
  }
  return files;
}

Files without_hidden(Files files) {
  for (auto file = files.begin(); file != files.end();) {
    file = has(file->first, "/.") ? files.erase(file) : std::next(file);
  }
  return files;
}

std::set<fs::path> names_in(const Files &files) {
  std::set<fs::path> names;
  for (const auto &[path, bytes] : files) {
    names.insert(path);
  }
  return names;
}

void put_inputs() {
  std::mt19937 random(1);
  std::vector<int16_t> ct;
  std::vector<int16_t> labels;
  for (int voxel = 0; voxel < 16 * 16 * 16; ++voxel) {
    const int row = voxel / 16 % 16;
    const int slice = voxel / 256;
    const bool inside = std::hypot(voxel % 16 - 7.5, row - 7.5, slice - 7.5) < 6;
    ct.push_back(int16_t(inside ? 40 : -1000));
    labels.push_back(int16_t(inside ? 1 + slice / 7 : 0));
  }
  put("ct.nrrd", nrrd_header("16 16 16", "raw", "8 8 8") + '\n' + raw(ct));
  put("labels.nrrd", nrrd_header("16 16 16") + '\n' + raw(labels));
  std::vector<int16_t> noise(size_t{48} * 48 * 48);
  std::generate(noise.begin(), noise.end(), [&] { return int16_t(random()); });
  put("noise.nrrd", nrrd_header("48 48 48") + '\n' + raw(noise));
  put("a.png", png_file(96, 96, std::vector<uint8_t>(noise.begin(), noise.begin() + 3L * 96 * 96)));
  put("a.pfm", "Pf\n96 96\n-1\n" + raw(std::vector<float>(size_t{96} * 96, 2)));
  Json points;
  for (int point = 0; point < 200; ++point) {
    points.push_back({{"position", {50 + random() % 20, 50 + random() % 20, 50 + point / 10.}}});
  }
  put("a.mrk.json", Json{{"markups", {{{"controlPoints", points}}}}}.dump());
}

class Faults : public Hardships, public testing::WithParamInterface<std::string> {
protected:
  void SetUp() override {
    Hardships::SetUp();
    put_inputs();
    fs::create_directory("to");
    std::istringstream line(jobs.at(GetParam()));
    job.assign(std::istream_iterator<std::string>(line), {});
    const Result result = finish(start_under([] {}, job));
    ASSERT_EQ(result.code, 0) << result.err;
    whole = files_written();
  }

  // Puts an old file in the place of each output.
  Files put_old() const {
    for (const auto &[path, bytes] : whole) {
      if (bytes != "a folder") {
        fs::create_directories(path.parent_path());
        put(path, "old");
      }
    }
    return files_written();
  }

  size_t longest() const {
    size_t most = 0;
    for (const auto &[path, bytes] : whole) {
      most = std::max(most, bytes.size());
    }
    return most;
  }

  Words job;
  Files whole;
};

// The last byte is still in a buffer when the writer closes its file.
TEST_P(Faults, AFileThatCannotGrowSpoilsNothing) {
  const Files old = put_old();
  for (const size_t most : {size_t{300}, longest() / 2, longest() - 1}) {
    SCOPED_TRACE(most);
    refuses_under(limit(RLIMIT_FSIZE, most), job, 1, {"to/", "cannot be written"});
    EXPECT_EQ(files_written(), old);
  }
}

TEST_P(Faults, AFullDiskSpoilsNothing) {
  if (unshare(CLONE_NEWNS) != 0 ||
      mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) {
    GTEST_SKIP() << "only root can mount a small disk";
  }
  const auto page = size_t(getpagesize());
  size_t pages = 0;
  size_t files = 0;
  for (const auto &[path, bytes] : whole) {
    pages += bytes == "a folder" ? 0 : (bytes.size() + page - 1) / page;
    files += bytes == "a folder" ? 0 : 1;
  }
  for (const size_t free : {size_t{0}, pages - 1}) {
    SCOPED_TRACE(free);
    const std::string size = "size=" + std::to_string((files + free) * page);
    if (mount("tmpfs", "to", "tmpfs", 0, size.c_str()) != 0) {
      GTEST_SKIP() << "a small disk cannot be mounted";
    }
    const Files old = put_old();
    refuses_under([] {}, job, 1, {"to/", "cannot be written"});
    EXPECT_EQ(files_written(), old);
    ASSERT_EQ(umount("to"), 0);
  }
}

class FaultsOfACommand : public Faults {
protected:
  // Steps from one system call to the next, until a hidden file has its first bytes.
  pid_t stopped_in_mid_write() const {
    const pid_t child = start_under([] { ptrace(PTRACE_TRACEME, 0, nullptr, nullptr); }, job);
    const auto is_writing = [] {
      std::error_code gone;
      for (fs::recursive_directory_iterator entry("to", gone), end; entry != end;
           entry.increment(gone)) {
        if (has(entry->path(), "/.") && entry->is_regular_file(gone) &&
            entry->file_size(gone) > 0) {
          return true;
        }
      }
      return false;
    };
    for (int status = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
      if (is_writing()) {
        return child;
      }
      ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    }
    throw std::runtime_error("the command could not be stopped in mid-write");
  }

  static Result resume(pid_t child) {
    ptrace(PTRACE_DETACH, child, nullptr, nullptr);
    return finish(child);
  }
};

// The thread that writes is never let go again, so the command cannot be waiting for it.
TEST_P(FaultsOfACommand, ASignalInMidWriteEndsItAndSpoilsNothing) {
  for (const int signal : {SIGINT, SIGTERM}) {
    for (const bool fresh : {true, false}) {
      SCOPED_TRACE(testing::Message() << signal << (fresh ? ", new files" : ", old files"));
      fs::remove_all("to");
      fs::create_directory("to");
      const Files old = fresh ? Files() : put_old();
      const pid_t child = stopped_in_mid_write();
      kill(child, signal);
      const Result result = finish(child);
      EXPECT_EQ(result.code, 128 + signal);
      EXPECT_EQ(result.err, "hauberk: interrupted; nothing was written\n");
      EXPECT_EQ(files_written(), old);
    }
  }
}

TEST_P(FaultsOfACommand, TheNextRunTidiesUpAfterAKill) {
  fs::create_directory("to/.hauberk-1"); // the user's, and another machine's
  put("to/.hauberk-1/lock-elsewhere", "");
  const Files old = put_old();
  const pid_t child = stopped_in_mid_write();
  kill(child, SIGKILL);
  EXPECT_EQ(finish(child).code, -1);
  EXPECT_EQ(without_hidden(files_written()), without_hidden(old));
  EXPECT_NE(files_written(), old);
  EXPECT_EQ(finish(start_under([] {}, job)).code, 0);
  EXPECT_EQ(names_in(files_written()), names_in(old));
}

TEST_P(FaultsOfACommand, AnotherRunLeavesALiveOneAlone) {
  put_old();
  const pid_t child = stopped_in_mid_write();
  EXPECT_EQ(finish(start_under([] {}, job)).code, 0);
  EXPECT_EQ(resume(child).code, 0);
  EXPECT_EQ(names_in(files_written()), names_in(whole));
}

TEST_P(FaultsOfACommand, CancellingLeavesTheFoldersThatAnotherHasAskedFor) {
  fs::remove_all("to");
  fs::create_directory("to");
  const pid_t child = stopped_in_mid_write();
  for (const auto &[path, bytes] : whole) {
    fs::create_directories(path.parent_path());
  }
  const Files folders = without_hidden(files_written());
  kill(child, SIGINT);
  EXPECT_EQ(finish(child).code, 130);
  EXPECT_EQ(files_written(), folders);
}

TEST_P(FaultsOfACommand, NothingIsReplacedByAFileThatIsNotOnTheDisk) {
  const auto failing_sync = [] {
    sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fsync, 0, 1),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EIO),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const sock_fprog filter{std::size(steps), steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
  };
  const Files old = put_old();
  refuses_under(failing_sync, job, 1, {"to/", "Input/output error"});
  EXPECT_EQ(files_written(), old);
}

TEST_P(FaultsOfACommand, AnOutputThatCannotBeReplacedUndoesTheOthers) {
  put_old();
  const pid_t child = stopped_in_mid_write();
  const fs::path last = whole.rbegin()->first;
  fs::remove(last);
  fs::create_directory(last);
  const Files old = without_hidden(files_written());
  const Result result = resume(child);
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(has(result.err, last)) << result.err;
  EXPECT_EQ(files_written(), old);
}

TEST_P(FaultsOfACommand, AReadOnlyFolderIsRefused) {
  fs::remove_all("to");
  fs::create_directory("to");
  fs::permissions("to", fs::perms::owner_read | fs::perms::owner_exec);
  const auto as_any_user = [] { prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0); };
  refuses_under(as_any_user, job, 1, {"to/", "Permission denied"});
}

std::string name_of(const testing::TestParamInfo<std::string> &job) { return job.param; }

INSTANTIATE_TEST_SUITE_P(Writers, Faults, testing::ValuesIn(job_names()), name_of);
INSTANTIATE_TEST_SUITE_P(Subcommands, FaultsOfACommand,
                         testing::Values("mhd", "labels", "deform", "run", "views", "series",
                                         "table"),
                         name_of);

TEST_F(Hardships, CtrlCEndsAReadThatWouldNeverEnd) {
  put("kept.vtp", "old");
  ASSERT_EQ(mkfifo("slow.obj", 0600), 0);
  const auto before = listing();
  const pid_t child = start_under([] {}, {"neighbours", "slow.obj", "kept.vtp"});
  const std::ofstream silent("slow.obj"); // opens when the command has begun to read
  kill(child, SIGINT);
  const Result result = finish(child);
  EXPECT_EQ(result.code, 130);
  EXPECT_TRUE(has(result.err, "interrupted")) << result.err;
  EXPECT_EQ(text_of("kept.vtp"), "old");
  EXPECT_EQ(listing(), before);
}

} // namespace
