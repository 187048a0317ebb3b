// The ways in which users spell a file's name, and in which their editors save its text.
#include "Module/picture_files.h"
#include "Module/programs.h"
#include "Module/scan_files.h"

namespace {

using namespace support;

class Names : public Programs {
protected:
  void SetUp() override {
    Programs::SetUp();
    std::vector<int16_t> values(216);
    for (const int voxel : {86, 87, 92, 93, 122, 123, 128, 129}) { // a cube in the middle
      values[voxel] = 9;
    }
    voxels = raw(values);
    put("a.nrrd", nrrd_header("6 6 6") + '\n' + voxels);
  }

  std::string voxels;
};

TEST_F(Names, OfImagesHaveAnyCaseAndAlphabet) {
  fs::create_directory("Пациент 1");
  for (const std::string extension :
       {".NRRD", ".NHDR", ".NII", ".NII.GZ", ".NII.gz", ".Nii", ".MHA", ".MHD"}) {
    const std::string name = "Пациент 1/Größe 胸" + extension;
    report({"threshold", "a.nrrd", name, "--lower", "1"});
    const Json result = report({"threshold", name, "b.nrrd", "--lower", "1"});
    EXPECT_EQ(result["voxels"], 8) << name;
    EXPECT_EQ(result.value("warnings", Json::array()), Json::array());
    fs::remove(name);
  }
}

TEST_F(Names, OfMeshesAndPointsHaveAnyCaseAndAlphabet) {
  for (const std::string extension : {".VTP", ".VTK", ".STL", ".PLY", ".Obj"}) {
    const std::string name = "Größe 胸" + extension;
    report({"surface", "a.nrrd", name, "--iso", "4"});
    EXPECT_EQ(report({"neighbours", name, "près de.CSV"})["points"], 24) << name;
  }
  report({"flock", "--agents", "7", "--steps", "1", "vol d'été & co.PVD"});
  EXPECT_EQ(report({"neighbours", "vol d'été & co.PVD", "a.vtp"})["points"], 7);
}

TEST_F(Names, AShorterSeriesLeavesNoFramesOfALongerOne) {
  report({"flock", "--agents", "7", "--steps", "3", "a.pvd"});
  report({"flock", "a_frames/frame_00003.vtp", "--steps", "1", "a.pvd"});
  EXPECT_FALSE(fs::exists("a_frames/frame_00002.vtp"));
  EXPECT_TRUE(fs::exists("a_frames/frame_00003.vtp")); // an input
}

TEST_F(Names, MaterialsMayBeSavedOnWindows) {
  const auto lattice = [&](const std::string &start, const std::string &end) {
    put("Gewebe ä.JSON", start + R"({"version": 1, "materials": [)" + end +
                             R"({"name": "é", "range": [1, 9], "stretch": 0.2, "compress": 0.2,)" +
                             end + R"("shear": 0.2, "modulus_kpa": 7}]})" + end);
    EXPECT_EQ(report({"deform", "a.nrrd", "--materials", "Gewebe ä.JSON", "--lattice",
                      "a.VTU"})["lattice"]["nodes"],
              27);
    return text_of("a.VTU");
  };
  EXPECT_EQ(lattice("\xef\xbb\xbf", "\r\n"), lattice("", "\n"));
}

TEST_F(Names, NoSpellingOfAnInputIsAnOutput) {
  fs::create_symlink("a.nrrd", "soft.nrrd");
  fs::create_hard_link("a.nrrd", "hard.nrrd");
  fs::create_directory_symlink(".", "here");
  fs::create_directory("sub");
  const auto refuses_to_replace = [&](const Words &words) {
    refuses(words, 2, {"would replace an input"});
  };
  for (const std::string &name : Words{"a.nrrd", "./sub/../a.nrrd", "soft.nrrd", "hard.nrrd",
                                       "here/a.nrrd", fs::absolute("a.nrrd").string()}) {
    refuses_to_replace({"threshold", "a.nrrd", name, "--lower", "1"});
  }
  refuses_to_replace(
      {"deform", "b.nrrd", "--press", "left:1", "--fix", "soft.nrrd", "--image", "a.nrrd"});
  fs::copy("a.nrrd", "sub/mask.nrrd");
  refuses_to_replace({"run", "sub/mask.nrrd", "--out", "here/sub"});

  put("data.raw", voxels);
  put("b.mhd", meta_header("6 6 6", "", "data.raw"));
  put("b.nhdr", nrrd_header("6 6 6") + "data file: ./data.raw\n");
  refuses_to_replace({"threshold", "b.mhd", "data.nhdr", "--lower", "1"});
  refuses_to_replace({"threshold", "b.nhdr", "data.mhd", "--lower", "1"});
  fs::copy("a.nrrd", "a.vtk");
  refuses_to_replace({"surface", "a.vtk", "here/a.vtk", "--iso", "1"});

  report({"flock", "--agents", "7", "--steps", "1", "a.pvd"});
  const std::string frame = "a_frames/frame_00001.vtp";
  refuses_to_replace({"flock", frame, "a.pvd"});
  refuses_to_replace({"flock", "a.pvd", frame});
  refuses_to_replace({"neighbours", "a_frames/frame_00000.vtp", frame, "--queries", "a.pvd"});

  put("sub/view_0001.png", png_file(2, 2, std::vector<uint8_t>(4, 1), {PngForm::grey}));
  const std::string view = "here/sub/view_0001.png";
  refuses_to_replace(
      {"views", "--left", view, "--right", view, "--left-disparity", view, "--count", "2", "sub"});
}

} // namespace
