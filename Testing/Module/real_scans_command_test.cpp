// The command on the scans in HAUBERK_TEST_DATA.
#include "Module/command.h"

#include <vtkSTLReader.h>

namespace {

using namespace support;

class RealScans : public Command {
protected:
  void SetUp() override {
    if (abdomen.empty() || chest.empty()) {
      GTEST_SKIP() << "HAUBERK_TEST_DATA has no real scans";
    }
    Command::SetUp();
  }

  void expect_main_job(const std::string &scan, double litres) const {
    const Json result = report({"run", scan, "--out", "out", "--device", "cpu"});
    EXPECT_EQ(Json::parse(text_of("out/report.json")), result);
    EXPECT_NEAR(result["mask_ml"].get<double>() / 1000, litres, 0.1);
    EXPECT_EQ(pixel_in("out/deformed.nrrd"), pixel_in(scan));
    EXPECT_EQ(text_of("out/preview.png").substr(1, 3), "PNG");
    const auto rest = load_mesh("out/surface.vtp");
    EXPECT_TRUE(measure(*rest).closed);
    const double depth = 15 * result["reached"].get<double>(); // ribs may stop it
    EXPECT_GT(depth, 5);
    EXPECT_NEAR(largest_move(*rest, *load_mesh("out/deformed.vtp")), depth, 0.5);

    // The table is the dense matter that lies furthest back; the skin ends before it.
    const auto image = load(scan);
    const auto mask = load("out/mask.nrrd");
    double table = -HUGE_VAL;
    double dropped = 0;
    itk::ImageRegionIteratorWithIndex<Scan> voxel(image, image->GetBufferedRegion());
    for (; !voxel.IsAtEnd(); ++voxel) {
      if (voxel.Get() >= HB_SKIN_HU) {
        dropped += 1 - mask->GetPixel(voxel.GetIndex());
        table = std::max(table, image->TransformIndexToPhysicalPoint<double>(voxel.GetIndex())[1]);
      }
    }
    EXPECT_LT(rest->GetBounds()[3], table - 5);
    const auto spacing = image->GetSpacing();
    EXPECT_GT(dropped * spacing[0] * spacing[1] * spacing[2], 1e5); // its shell, in mm^3
  }

  const std::string abdomen = data("abdomen/ct.nii.gz");
  const std::string chest = data("chest/CTChest4.nrrd");
  const std::string dicom = data("abdomen-dicom/ct");
  const std::string awkward = data("awkward");
};

TEST_F(RealScans, TheAbdomenHasItsKnownCountAndClosedBones) {
  EXPECT_EQ(report({"threshold", abdomen, "a.nrrd", "--lower", "100", "--upper", "150"})["voxels"],
            14544);
  report({"surface", abdomen, "bones.stl", "--iso", "300"});
  const Measures bones = measure(*load_mesh<vtkSTLReader>("bones.stl"));
  EXPECT_TRUE(bones.closed);
  EXPECT_GT(bones.least_area, 0);
}

TEST_F(RealScans, EachOrganStaysSoundThroughSmoothingDecimationAndStl) {
  const std::string labels = data("abdomen/labels.nii.gz");
  const Json rough = report({"surface", labels, "rough.vtp", "--labels", "all"});
  const Json result = report({"surface", labels, "organs", "--labels", "all", "--format", "stl",
                              "--smooth", "0.5", "--decimate", "0.8"});
  ASSERT_EQ(result["labels"].size(), 61U);
  EXPECT_LT(result["triangles"], 0.21 * rough["triangles"].get<double>());
  for (size_t number = 0; number < 61; ++number) {
    const Json &label = result["labels"][number];
    SCOPED_TRACE(label.dump());
    const auto mesh = load_mesh<vtkSTLReader>(label["file"]);
    const Measures measures = measure(*mesh);
    EXPECT_EQ(mesh->GetNumberOfPoints(), label["points"]);
    EXPECT_EQ(mesh->GetNumberOfPolys(), label["triangles"]);
    EXPECT_TRUE(measures.closed);
    EXPECT_TRUE(has_one_fan_a_point(*mesh));
    EXPECT_GT(measures.least_area, 0);
    EXPECT_GT(measures.volume, 899 * rough["labels"][number]["surface_ml"].get<double>());
  }
  refuses({"surface", abdomen, "ct.vtp", "--labels", "all"}, 1, {"no label image", "iso"});
}

TEST_F(RealScans, SlicersOverlappingSegmentsAreMeshedAndDeformed) {
  const std::string layered = data("chest/SegmentationOverlapping.seg.nrrd");
  const Json flat = report({"surface", data("chest/Segmentation.seg.nrrd"), "a", "--labels=all"});
  const Json result = report({"surface", layered, "a", "--labels=all"});
  ASSERT_EQ(result["labels"].size(), 8U);
  EXPECT_EQ(flat["labels"], Json(result["labels"].begin(), result["labels"].end() - 1));
  EXPECT_EQ(result["labels"][7]["file"], "a/8_overlapping sphere.vtp");
  const Json pulled = report({"deform", chest, "--segmentation", layered, "--materials", "uniform",
                              "--pull-label", "8:0,0,1", "--relax", "none"});
  EXPECT_TRUE(has(pulled["warnings"][0], "overlap"));
  EXPECT_EQ(pulled["labels"].back()["label"], 8);
}

TEST_F(RealScans, TheAbdomenLosesItsTableAndIsPressed) { expect_main_job(abdomen, 23.8); }

TEST_F(RealScans, TheChestLosesItsTableAndIsPressed) { expect_main_job(chest, 22.0); }

TEST_F(RealScans, AMaskOfFixedBoneSaysWhyItStays) {
  const Json result = report({"run", chest, "--out", "out", "--lower", "1000", "--relax", "none"});
  EXPECT_LT(result["largest_move"], 0.05);
  EXPECT_TRUE(has(result["warnings"].dump(), "fixed bone"));
}

TEST_F(RealScans, TheMainJobTakesLargerElements) {
  const Json result = report({"run", abdomen, "--out", "out", "--element-size", "9"});
  EXPECT_NEAR(result["largest_move"].get<double>(), 15, 1);
  EXPECT_EQ(load("out/deformed.nrrd")->GetSpacing()[0], 3);
  const Json coarse = report(
      {"deform", abdomen, "--press", "anterior:15", "--element-size", "9", "--relax", "none"});
  EXPECT_EQ(result["pulls"][0]["point"], coarse["pulls"][0]["point"]);
}

TEST_F(RealScans, TheMainJobAgreesOnCpuAndCuda) {
  need_cuda();
  if (IsSkipped() || HasFailure()) {
    return;
  }
  for (const std::string device : {"cpu", "cuda"}) {
    // Sweeps give the same bits on both; settling only agrees within its tolerance.
    const Json result =
        report({"run", abdomen, "--out", device, "--device", device, "--relax", "64"});
    EXPECT_EQ(result["device"], device);
  }
  EXPECT_TRUE(text_of("cpu/mask.nrrd") == text_of("cuda/mask.nrrd"));
  EXPECT_TRUE(text_of("cpu/deformed.nrrd") == text_of("cuda/deformed.nrrd"));
  EXPECT_LT(largest_move(*load_mesh("cpu/deformed.vtp"), *load_mesh("cuda/deformed.vtp")), 1e-3);
}

TEST_F(RealScans, ADicomFolderIsStackedOrRefused) {
  if (dicom.empty()) {
    GTEST_SKIP() << "HAUBERK_TEST_DATA has no DICOM series";
  }
  EXPECT_NEAR(report({"threshold", dicom, "body.nrrd", "--body"})["mask_ml"].get<double>(), 3300,
              60);
  const std::set<fs::path> files(fs::directory_iterator(dicom), {});
  const auto body = load("body.nrrd");
  const auto slice = load(files.begin()->string());
  const auto place = body->TransformPhysicalPointToContinuousIndex<double>(slice->GetOrigin());
  EXPECT_NEAR(std::hypot(place[0], place[1]), 0, 1e-3);
  EXPECT_NEAR(std::fabs(place[2] - 9.5), 9.5, 1e-3); // one of the two ends

  fs::create_directory("gap");
  for (const fs::path &file : files) {
    if (file != *std::next(files.begin(), 7)) {
      fs::copy(file, "gap");
    }
  }
  refuses_to_read("gap", "missing");
}

TEST_F(RealScans, AwkwardFilesAreReadRightOrRefused) {
  if (awkward.empty()) {
    GTEST_SKIP() << "HAUBERK_TEST_DATA has no awkward files";
  }
  refuses_to_read(awkward + "/oblique-left-handed-two-volumes.nii", "4D");
  const Json info = report({"info", awkward + "/one-time-point.nii.gz"});
  const Json whole = report({"info", abdomen});
  EXPECT_EQ(info["size"], Json({122, 101, 30}));
  EXPECT_EQ(info["origin"], whole["origin"]);
  EXPECT_EQ(info["axes"], whole["axes"]);
}

} // namespace
