// NIfTI files as other programs save them. A mesh shows where the command takes each voxel to be.
#include "Module/programs.h"
#include "Module/scan_files.h"

namespace {

using namespace support;

// Of 6x5x4 voxels, that at (4, 1, 2) holds 300 and the others 2.
template <typename T = int16_t> std::string voxels(bool big_endian = false) {
  std::vector<T> values(120, 2);
  values[4 + 6 * 1 + 30 * 2] = 300;
  return raw(values, big_endian);
}

class NiftiCommand : public Programs {
protected:
  // The bright voxel must lie at `ras` and take 6 mm^3, also in a mask that is written as NIfTI.
  void expect_scan(const std::string &path, const Point &ras, double least = 2,
                   double greatest = 300) const {
    SCOPED_TRACE(path);
    const Json info = report({"info", path});
    EXPECT_EQ(info["range"], Json({least, greatest}));
    EXPECT_EQ(info.value("warnings", Json::array()), Json::array());
    const std::string middle = std::to_string((least + greatest) / 2);
    report({"threshold", path, "mask.nii", "--lower", middle});
    for (const auto &[image, iso] : {std::pair{path, middle}, {"mask.nii", "0.5"}}) {
      const Json surface = report({"surface", image, "out.vtp", "--iso", iso});
      EXPECT_NEAR(surface["surface_ml"].get<double>(), 0.001,
                  1e-6); // an octahedron, right side out
      const Point centre(load_mesh("out.vtp")->GetCenter());
      EXPECT_LT(centre.EuclideanDistanceTo(point(-ras[0], -ras[1], ras[2])), 1e-3);
    }
  }

  Nifti nifti = [] {
    Nifti plain{{6, 5, 4}};
    plain.spacing = {1, 2, 3};
    plain.sform = {1, 0, 0, 10, 0, 2, 0, 20, 0, 0, 3, 30};
    return plain;
  }();
  const Point bright = point(14, 22, 36);
};

TEST_F(NiftiCommand, BigEndianAndScaledValuesAreRight) {
  nifti.big_endian = true;
  put("big.nii", nifti.header() + voxels(true));
  expect_scan("big.nii", bright);
  nifti.slope = 0.25;
  nifti.intercept = -1024;
  put("scaled.nii.gz", deflated(nifti.header() + voxels(true)));
  put("scaled.nii", nifti.header() + std::string(240, '\0')); // another scan of the same name
  expect_scan("scaled.nii.gz", bright, -1023.5, -949);
  nifti.type = 64;
  nifti.bits = 64;
  put("double.nii", nifti.header() + voxels<double>(true));
  EXPECT_EQ(report({"info", "double.nii"})["range"], Json({-1023.5, -949}));
  nifti.slope = nifti.intercept = NAN; // as nibabel writes for none
  put("double.nii", nifti.header() + voxels<double>(true));
  EXPECT_EQ(report({"info", "double.nii"})["range"], Json({2, 300}));
}

TEST_F(NiftiCommand, LeftHandedAndObliqueGridsKeepTheirPlace) {
  nifti.sform = {-0.6F, -1.6F, 0, 10, -0.8F, 1.2F, 0, 20, 0, 0, 3, 30};
  put("sform.nii", nifti.header() + voxels());
  expect_scan("sform.nii", point(6, 18, 36));
  nifti.sform = {};
  nifti.qform = {0, 0, 0.6F, 10, 20, 30}; // a turn about z, of cosine 0.28 and sine 0.96
  nifti.handedness = -1;
  put("qform.nii", nifti.header() + voxels());
  expect_scan("qform.nii", point(9.2, 24.4, 24));
}

TEST_F(NiftiCommand, AnSformIsNeverDroppedInSilence) {
  nifti.sform[6] = 1;
  put("tilted.nii", nifti.header() + voxels());
  refuses({"info", "tilted.nii"}, 1, {"tilted.nii", "sheared"});
  nifti.qform = {0, 0, 0, 10, 20, 30};
  put("tilted.nii", nifti.header() + voxels());
  refuses({"info", "tilted.nii"}, 1, {"tilted.nii", "sheared"});
  nifti.sform_code = 4;
  put("atlas.nii", nifti.header() + voxels());
  EXPECT_TRUE(has(report({"info", "atlas.nii"})["warnings"].dump(), "by up to 3.0 mm"));
}

TEST_F(NiftiCommand, OneVolumeIsAScanAndSeveralOrColoursAreNot) {
  nifti.size = {6, 5, 4, 1};
  put("one.nii", nifti.header() + voxels());
  expect_scan("one.nii", bright);
  nifti.size = {6, 5, 2, 2};
  put("two.nii", nifti.header() + voxels());
  refuses({"info", "two.nii"}, 1, {"two.nii", "4D", "2 volumes"});
  nifti.size = {4, 5, 4};
  nifti.type = 128;
  nifti.bits = 24;
  put("rgb.nii", nifti.header() + voxels());
  refuses({"info", "rgb.nii"}, 1, {"rgb.nii", "colours"});
}

TEST_F(NiftiCommand, AGzipFileMayBeInPartsOrAlreadyUnpacked) {
  put("parts.nii.gz", deflated(nifti.header()) + deflated(voxels()));
  put("plain.nii.gz", nifti.header() + voxels());
  for (const char *name : {"parts.nii.gz", "plain.nii.gz"}) {
    EXPECT_EQ(report({"info", name})["range"], Json({2, 300})) << name;
  }
}

} // namespace
