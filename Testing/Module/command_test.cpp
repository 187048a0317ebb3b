// What the subcommands share: images in each format, wrong calls and bad files; also `info`,
// `threshold` and the example.
#include "Module/command.h"

namespace {

using namespace support;

TEST_F(Command, TheExampleDentsItsBall) {
  const Result result = run_program("hauberk-example", {});
  ASSERT_EQ(result.code, 0) << result.err;
  ASSERT_TRUE(has(result.out, "from y = -30.5 to ")) << result.out;
  EXPECT_GT(std::stod(result.out.substr(result.out.rfind(' '))), -29);
}

TEST_F(Command, InfoGivesGeometryAndLabelsInEitherSpace) {
  EXPECT_EQ(report({"info"})["version"], hb_version());
  report({"threshold", "ball.nrrd", "label.nrrd", "--lower", "450", "--inside", "7"});
  const Json info = report({"info", "label.nrrd", "--ras"});
  EXPECT_EQ(info["size"], Json({21, 21, 21}));
  EXPECT_EQ(info["range"], Json({0, 7}));
  ASSERT_EQ(info["labels"].size(), 1U);
  EXPECT_EQ(info["labels"][0]["label"], 7);
  const Point ras(info["labels"][0]["centroid"].get<std::array<double, 3>>());
  EXPECT_LT(ras.EuclideanDistanceTo(point(-centre[0], -centre[1], centre[2])), 1e-6);
}

TEST_F(Command, ThresholdKeepsGeometryInEveryFormat) {
  ball->SetPixel({{0, 0, 0}}, NAN);
  const auto expected = draw<Scan>(ball->GetBufferedRegion(), [&](auto at) {
    return ball->GetPixel(at) >= -5 && ball->GetPixel(at) <= 300.5 ? 0 : 9;
  });
  for (const std::string extension : {".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd"}) {
    SCOPED_TRACE(extension);
    save(ball, "in" + extension);
    report({"threshold", "in" + extension, "out" + extension, "--lower", "-5", "--upper=300.5",
            "--inside", "0", "--outside", "9"});
    const auto mask = load("out" + extension);
    EXPECT_EQ(pixel_in("out" + extension), itk::IOComponentEnum::UCHAR);
    EXPECT_EQ(voxels_of(*mask), voxels_of(*expected));
    EXPECT_LT(
        mask->TransformIndexToPhysicalPoint<double>({{10, 10, 10}}).EuclideanDistanceTo(centre),
        1e-4);
  }
}

TEST_F(Command, ReadsEachFormatWholeOrRefusesIt) {
  const auto voxels_in = [&](const std::string &name) {
    return report({"threshold", name, "out.nrrd", "--lower", "300"})["voxels"];
  };
  const Json expected = voxels_in("ball.nrrd");
  for (const std::string name : {"a.vtk", "a.mha"}) {
    save(ball, name);
    EXPECT_EQ(voxels_in(name), expected) << name;
    fs::resize_file(name, fs::file_size(name) - 2);
    refuses_to_read(name, "fewer voxels");
  }
  const std::string text = "# vtk DataFile Version 3.0\nt\nASCII\nDATASET STRUCTURED_POINTS\n"
                           "DIMENSIONS 2 1 2\nSPACING 1 1 1\nORIGIN 0 0 0\nPOINT_DATA 4\n"
                           "SCALARS v short 1\nLOOKUP_TABLE default\n1 400 500";
  put("text.vtk", text + " 2");
  EXPECT_EQ(voxels_in("text.vtk"), 2);
  put("text.vtk", text + '\n');
  refuses_to_read("text.vtk", "fewer voxels");
  const std::string meta = "NDims = 3\nDimSize = 2 1 2\nBinaryData = False\n"
                           "ElementType = MET_SHORT\nElementDataFile = LOCAL\n1 400 500";
  put("text.mha", meta + " 2\n");
  EXPECT_EQ(voxels_in("text.mha"), 2);
  put("text.mha", meta + '\n');
  refuses_to_read("text.mha", "fewer voxels");
}

TEST_F(Command, AScaledNiftiKeepsItsNaN) {
  ball->SetPixel({{0, 0, 0}}, NAN);
  save(ball, "a.nii");
  const float slope_and_intercept[] = {2, -7};
  put("a.nii",
      text_of("a.nii").replace(112, 8, reinterpret_cast<const char *>(slope_and_intercept), 8));
  EXPECT_EQ(report({"info", "a.nii"})["range"], Json({-7, 1593}));
  EXPECT_EQ(report({"threshold", "a.nii", "out.nrrd", "--lower", "-9"})["voxels"],
            21 * 21 * 21 - 1);
}

TEST_F(Command, AShearedGridIsKeptOrRefused) {
  const double rows[] = {1, 0, 0, 0, 1, 0.6, 0, 0, 0.8};
  ball->SetDirection(Scan::DirectionType(vnl_matrix_fixed<double, 3, 3>(rows)));
  save(ball, "sheared.nrrd");
  refuses({"threshold", "sheared.nrrd", "a.nii", "--lower", "1"}, 1, {"a.nii", "sheared", ".nrrd"});
  refuses({"deform", "sheared.nrrd", "--press", "left:1", "--transform", "a.nii.gz"}, 1,
          {"a.nii.gz", ".nrrd"});
  report({"threshold", "sheared.nrrd", "a.mha", "--lower", "1"});
  EXPECT_NEAR(load("a.mha")->GetDirection()(1, 2), 0.6, 1e-6);
}

TEST_F(Command, ThresholdFillsHolesAndDropsSmallPieces) {
  ball->SetPixel({{0, 0, 0}}, 400);
  save(ball, "a.nrrd");
  const auto voxels = [&](const Words &flags) {
    Words words{"threshold", "a.nrrd", "out.nrrd", "--lower", "200"};
    words.insert(words.end(), flags.begin(), flags.end());
    return report(words)["voxels"].get<int>();
  };
  const int solid = voxels({});
  EXPECT_LT(voxels({"--upper", "500"}), solid);
  EXPECT_EQ(voxels({"--upper", "500", "--fill-holes"}), solid);
  EXPECT_EQ(voxels({"--min-size", "0.002"}), solid); // a voxel is 0.0025 mL
  EXPECT_EQ(voxels({"--min-size", "0.003", "--inside", "0", "--outside", "9"}), solid - 1);
  EXPECT_EQ(load("out.nrrd")->GetPixel({{0, 0, 0}}), 9);
  EXPECT_EQ(load("out.nrrd")->GetPixel({{10, 10, 10}}), 0);
  refuses({"threshold", "a.nrrd", "b.nrrd", "--min-size", "-1"}, 2, {"--min-size"});
}

TEST_F(Command, RefusesWrongCalls) {
  refuses({}, 2, {"--help"});
  refuses({"surface", "ball.nrrd", "out.vtp"}, 2, {"--iso"});
  refuses({"surface", "ball.nrrd", "out.vtp", "--iso", "nan"}, 2, {"NaN"});
  refuses({"surface", "missing.nrrd", "out.txt", "--iso", "1"}, 2, {"out.txt", ".stl"});
  refuses({"threshold", "ball.nrrd", "out.nrrd", "--lower", "2", "--upper", "1"}, 2, {"above"});
  refuses({"threshold", "ball.nrrd", "out.nrrd", "--inside", "256"}, 2, {"--inside"});
  refuses({"threshold", "ball.nrrd", "./ball.nrrd", "--body"}, 2, {"ball.nrrd", "input"});
  refuses({"threshold", "ball.nrrd", "50%d.mhd", "--lower", "1"}, 2, {"50%d.mhd", "pattern"});
  refuses({"threshold", "ball.nrrd", "out.nrrd", "--inside", "0.5"}, 2, {"--inside", "whole"});
  for (const std::string blank : {"", " "}) {
    refuses({"threshold", "ball.nrrd", "out.nrrd", "--upper", blank}, 2, {"--upper"});
    refuses({"surface", "ball.nrrd", "out.vtp", "--iso", blank}, 2, {"--iso"});
    refuses({"info", "--threads", blank}, 2, {"--threads"});
  }
  refuses({"deform", "ball.nrrd", "--press", "left:3", "--fix", ""}, 2, {"--fix", "empty"});
  refuses({"info", "--device", "gpu"}, 2, {"--device"});
  refuses({"deform", "ball.nrrd", "--pull", "1,2,nan:0,0,1"}, 2, {"--pull"});
  refuses({"deform", "ball.nrrd", "--press", "top:3"}, 2, {"--press"});
  refuses({"deform", "ball.nrrd", "--press", "left:3", "--image", "a.mhd", "--transform", "a.nhdr"},
          2, {"a.raw", "two outputs"});
}

TEST_F(Command, RefusesBadFiles) {
  refuses_to_read("missing.nrrd", "No such file");
  for (const std::string name :
       {"a.nrrd", "a.nii", "b.nii.gz", "a.mha", "packed.mha", "packed.nrrd"}) {
    save(ball, name, has(name, "packed"));
    fs::resize_file(name, fs::file_size(name) * 3 / 4);
    refuses_to_read(name, "truncated");
  }
  const std::string header = "NRRD0004\ntype: uchar\nencoding: raw\n";
  put("flat.nrrd", header + "dimension: 2\nsizes: 2 2\n\nabcd");
  refuses_to_read("flat.nrrd", "2D");
  EXPECT_EQ(report({"threshold", "flat.nrrd", "out.nrrd", "--lower", "98"})["voxels"], 3);

  put("zero.nrrd", header + "dimension: 3\nsizes: 2 2 1\nspace: LPS\n"
                            "space directions: (1,0,0) (0,0,0) (0,0,1)\n\nabcd");
  refuses_to_read("zero.nrrd", "spacing");
  put("zero.mha", "NDims = 3\nDimSize = 2 2 1\nElementSpacing = 1 0 1\nElementType = MET_UCHAR\n"
                  "ElementDataFile = LOCAL\nabcd");
  refuses_to_read("zero.mha", "spacing");
  save(ball, "zero.nii");
  put("zero.nii", text_of("zero.nii").replace(84, 4, 4, '\0')); // pixdim[2]
  refuses_to_read("zero.nii", "spacing");

  for (const std::string name : {"a.vtp", "a.vtk", "a.stl", "a.ply"}) {
    report({"surface", "ball.nrrd", name, "--iso", "200"});
    report({"deform", "ball.nrrd", "--materials", "uniform", "--press", "left:1", "--relax", "none",
            "--mesh", name, "b.vtp"});
    fs::resize_file(name, fs::file_size(name) * 3 / 4);
    refuses({"deform", "ball.nrrd", "--press", "left:1", "--mesh", name, "b.vtp"}, 1,
            {name, "truncated"});
  }
}

TEST_F(Command, AFailureLeavesExistingFilesAlone) {
  put("kept.mhd", "header");
  put("kept.raw", "data");
  refuses({"deform", "ball.nrrd", "--materials", "uniform", "--pull", "900,0,0:1,0,0", "--image",
           "kept.mhd"},
          1, {"ball.nrrd", "tissue"});
  refuses({"threshold", "ball.nrrd", "nowhere/out.nrrd", "--lower", "1"}, 1, {"nowhere/out.nrrd"});
  refuses({"run", "missing.nrrd", "--out", "new/folder"}, 1, {"missing.nrrd"});
  refuses({"threshold", "ball.nrrd", "kept.mhd", "--device", "cuda:99"}, 1, {"cuda"});
  EXPECT_EQ(text_of("kept.mhd") + text_of("kept.raw"), "headerdata");
}

} // namespace
