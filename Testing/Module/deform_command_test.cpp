// `hauberk deform`: its tissue, its handles and its outputs.
#include "Module/command.h"

#include "itkTransform.h"
#include "itkTransformFileReader.h"

#include <vtkPLYReader.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridReader.h>

namespace {

using namespace support;
using Field = itk::Image<itk::Vector<float, 3>, 3>;

TEST_F(Command, DeformsOutputsAgreeInLpsAndRas) {
  put("ras.obj", "# SPACE=RAS\nv " + std::to_string(-centre[0]) + ' ' + std::to_string(-centre[1]) +
                     ' ' + std::to_string(centre[2]) + "\nv 0 0 0\nv 1 0 0\nf 1 2 3\n");
  const Json result =
      report({"deform", "ball.nrrd", "--materials", "uniform", "--pull",
              pull_at_centre(1, "-1,2,0.5"), "--displacement", "u.nii.gz", "--transform", "t.h5",
              "--image", "lps.mhd", "--mesh", "ras.obj", "moved.vtp"});
  EXPECT_EQ(result["reached"], 1);
  const auto by = point(-1, 2, 0.5).GetVectorFromOrigin();
  const itk::Vector<double, 3> moved = load<Field>("u.nii.gz")->GetPixel({{10, 10, 10}});
  EXPECT_LT((moved - by).GetNorm(), 1e-3);
  EXPECT_LT(Point(load_mesh("moved.vtp")->GetPoint(0)).EuclideanDistanceTo(centre + by), 0.01);

  const auto reader = itk::TransformFileReader::New();
  reader->SetFileName("t.h5");
  reader->Update();
  const auto &transform =
      dynamic_cast<itk::Transform<double, 3, 3> &>(*reader->GetTransformList()->front());
  EXPECT_LT(transform.TransformPoint(centre + by).EuclideanDistanceTo(centre), 0.3);

  report({"deform", "--ras", "--pull", pull_at_centre(-1, "1,-2,0.5"), "ball.nrrd", "--materials",
          "uniform", "--image", "ras.nrrd"});
  EXPECT_EQ(voxels_of(*load("ras.nrrd")), voxels_of(*load("lps.mhd")));
  EXPECT_NE(voxels_of(*load("ras.nrrd")), voxels_of(*ball));
}

TEST_F(Command, DeformInventsNoLabelsUnlessAsked) {
  report({"threshold", "ball.nrrd", "mask.nrrd", "--lower", "200", "--inside", "255"});
  const auto values_from = [&](const std::string &input, const std::string &interpolation) {
    report({"deform", input, "--materials", "uniform", "--pull", pull_at_centre(1, "1.3,0.4,0"),
            "--image", "out.nrrd", "--interpolation", interpolation});
    const auto voxels = voxels_of(*load("out.nrrd"));
    return std::set<float>(voxels.begin(), voxels.end());
  };
  EXPECT_EQ(values_from("mask.nrrd", "auto"), (std::set<float>{0, 255}));
  EXPECT_GT(values_from("mask.nrrd", "linear").size(), 2U);
  EXPECT_EQ(values_from("ball.nrrd", "auto"), values_from("ball.nrrd", "linear"));
  EXPECT_LT(values_from("ball.nrrd", "nearest").size(), 65U); // the ball has no more
}

TEST_F(Command, DeformReadsMaterialsAndFixedTissue) {
  put("stiff.json", R"({"version": 1, "materials": [{"name": "gel", "range": [1, 900],
    "stretch": 0.1, "compress": 0.1, "shear": 0.1, "modulus_kpa": 1}]})");
  report({"threshold", "ball.nrrd", "shell.nrrd", "--upper", "100"});
  const Json result =
      report({"deform", "ball.nrrd", "--materials", "stiff.json", "--fix", "shell.nrrd", "--relax",
              "none", "--pull", pull_at_centre(1, "0,0,9")});
  EXPECT_GT(result["reached"], 0);
  EXPECT_LT(result["reached"], 0.2);
  for (const std::string by : {"0,0,9", "0,0,7", "0,0,11"}) {
    const Result text = hauberk({"deform", "ball.nrrd", "--materials", "stiff.json", "--fix",
                                 "shell.nrrd", "--relax", "none", "--pull", pull_at_centre(1, by)});
    const size_t start = text.err.rfind(" to ") + 4;
    const std::string percent = text.err.substr(start, text.err.find('%') + 1 - start);
    EXPECT_TRUE(has(text.out, "reached    " + percent)) << text.out << text.err;
  }

  put("wrong.json", R"({"version": 1, "colour": 2, "materials": []})");
  refuses({"deform", "ball.nrrd", "--materials", "wrong.json", "--press", "left:1"}, 1,
          {"wrong.json", "colour"});
  refuses({"deform", "ball.nrrd", "--materials", ".", "--press", "left:1"}, 1, {"directory"});
}

TEST_F(Command, ALabelIsPulledDetachedAndCarved) {
  report({"threshold", "ball.nrrd", "core.nrrd", "--lower", "550", "--inside", "5"});
  report({"threshold", "ball.nrrd", "shell.nrrd", "--upper", "300"});
  Words words = deform_ball({"--segmentation", "core.nrrd", "--fix", "shell.nrrd", "--ras",
                             "--model", "chainmail", "--pull-label", "5:-1.8,-2.4,0",
                             "--label-image", "moved.nrrd"}); // three voxels along the first axis
  EXPECT_LT(report(words)["reached"], 0.5);
  words.insert(words.end(), {"--detach", "5"});
  for (const std::string name : {"core.vtp", "core.stl"}) { // with normals, and without
    report({"surface", "core.nrrd", name, "--iso", "2.5"});
    words.insert(words.end(), {"--mesh", name, name + ".vtp"});
  }
  const Json result = report(words);
  for (const std::string name : {"core.vtp.vtp", "core.stl.vtp"}) {
    const Measures core = measure(*load_mesh(name));
    EXPECT_TRUE(core.closed) << name;
    EXPECT_LT(core.centre.EuclideanDistanceTo(point(centre[0] + 1.8, centre[1] + 2.4, centre[2])),
              0.01);
  }
  EXPECT_EQ(result["reached"], 1);
  EXPECT_EQ(result["pulls"][0]["label"], 5);
  const Json before = report({"info", "core.nrrd"})["labels"][0];
  const Json after = report({"info", "moved.nrrd"})["labels"][0];
  EXPECT_EQ(after["voxels"], before["voxels"]);
  EXPECT_NEAR(after["centroid"][1].get<double>(), centre[1] + 2.4, 1e-6);
  EXPECT_NEAR(result["labels"][0]["after_ml"].get<double>(), before["ml"].get<double>(), 1e-6);

  const Json carved = report(
      deform_ball({"--segmentation", "core.nrrd", "--carve", "core.nrrd", "--image", "out.nrrd"}));
  EXPECT_EQ(carved["labels"][0]["after_ml"], 0);
  const auto hollow = draw<Scan>(ball->GetBufferedRegion(), [&](auto at) {
    return ball->GetPixel(at) < 550 ? ball->GetPixel(at) : 0;
  });
  EXPECT_EQ(voxels_of(*load("out.nrrd")), voxels_of(*hollow));
}

TEST_F(Command, ACutOpensAndMeshesAndPointsFollow) {
  report({"surface", "ball.nrrd", "skin.vtp", "--iso", "200"});
  put("in.mrk.json", R"({"markups": [{"type": "Line", "coordinateSystem": "RAS", "controlPoints": [
    {"label": "tôp", "position": [)" +
                         near_centre(-1, 8) + R"(]}, {"position": [)" + near_centre(-1, -8) + R"(]},
    {"position": "", "positionStatus": "undefined"}], "measurements": [{"value": 16}]}]})");
  put("in.obj", "v " + std::to_string(centre[0]) + ' ' + std::to_string(centre[1]) + ' ' +
                    std::to_string(centre[2] + 8) + '\n');
  const Json result = report(deform_ball(
      {"--ras", "--cut", near_centre(-1, 1) + ":0,0,1:inf", "--pull", near_centre(-1, 6) + ":1,0,4",
       "--relax", "settle", "--mesh", "skin.vtp", "open.vtp", "--points", "in.mrk.json",
       "out.mrk.json", "--points", "in.obj", "out.ply"}));

  const auto open = load_mesh("open.vtp");
  EXPECT_GT(result["carried"][0]["dropped"], 0);
  EXPECT_EQ(result["carried"][0]["dropped"],
            load_mesh("skin.vtp")->GetNumberOfPolys() - open->GetNumberOfPolys());
  for (vtkIdType cell = 0; cell < open->GetNumberOfCells(); ++cell) {
    double bounds[6];
    open->GetCellBounds(cell, bounds);
    ASSERT_LT(bounds[5] - bounds[4], 2.1); // a slice, and not the opening too
  }
  const Json line = Json::parse(text_of("out.mrk.json"))["markups"][0];
  const auto control = [&](int number) {
    return Point(line["controlPoints"][number]["position"].get<std::array<double, 3>>());
  };
  EXPECT_LT(control(0).EuclideanDistanceTo(point(1 - centre[0], -centre[1], centre[2] + 12)), 0.05);
  EXPECT_LT(control(1).EuclideanDistanceTo(point(-centre[0], -centre[1], centre[2] - 8)), 1e-5);
  EXPECT_EQ(line["controlPoints"][0]["label"], "tôp");
  EXPECT_FALSE(line["measurements"][0].contains("value"));
  const Point lps(load_mesh<vtkPLYReader>("out.ply")->GetPoint(0));
  EXPECT_LT(lps.EuclideanDistanceTo(point(centre[0] - 1, centre[1], centre[2] + 12)), 0.05);
}

TEST_F(Command, ACoarseLatticeGivesStrainJacobianAndHexahedra) {
  using Tensors = itk::Image<itk::SymmetricSecondRankTensor<float, 3>, 3>;
  for (const std::string name : {"strain.nrrd", "strain.nii"}) {
    const Json result = report(deform_ball(
        {"--element-size", "2", "--relax", "settle", "--pull", near_centre(1, 12) + ":0,0,1:5",
         "--pull", near_centre(1, -12) + ":0,0,-1:5", "--strain", name, "--jacobian", "j.nrrd",
         "--lattice", "l.vtu", "--transform", "t.nrrd"}));
    EXPECT_EQ(result["lattice"]["spacing"], Json({2, 2.5, 2}));
    EXPECT_EQ(load<Field>("t.nrrd")->GetSpacing(), ball->GetSpacing());
    const auto ratios = load("j.nrrd");
    const auto middle = ratios->TransformPhysicalPointToIndex(centre);
    const double ratio = ratios->GetPixel(middle); // of a stretch along z alone
    EXPECT_NEAR(ratio, 1.1, 0.08);
    EXPECT_NEAR(load<Tensors>(name)->GetPixel(middle)(2, 2), (ratio * ratio - 1) / 2, 1e-4);

    vtkNew<vtkXMLUnstructuredGridReader> reader;
    reader->SetFileName("l.vtu");
    reader->Update();
    vtkUnstructuredGrid &lattice = *reader->GetOutput();
    EXPECT_EQ(result["lattice"]["hexahedra"], lattice.GetNumberOfCells());
    EXPECT_EQ(lattice.GetCellType(0), VTK_HEXAHEDRON);
    EXPECT_NEAR(lattice.GetPointData()->GetArray("Displacement")->GetRange(2)[1], 1, 0.01);
    EXPECT_EQ(lattice.GetPointData()->GetArray("Held")->GetRange()[1], 1);
  }
}

TEST_F(Command, DeformNamesWhatIsWrong) {
  const std::string pull = pull_at_centre(1, "1,0,0");
  const Result torn =
      hauberk(deform_ball({"--model", "chainmail", "--pull", near_centre(1, 2) + ":0,0,9", "--pull",
                           near_centre(1, -2) + ":0,0,-9"}));
  EXPECT_TRUE(has(torn.err, "pulls 1 and 2 contradict")) << torn.err;

  report({"threshold", "ball.nrrd", "core.nrrd", "--lower", "550"});
  const auto distant = load("core.nrrd");
  distant->SetOrigin(point(900, 0, 0));
  save(distant, "far.nrrd");
  refuses(deform_ball({"--carve", "far.nrrd"}), 1, {"far.nrrd", "elsewhere"});
  refuses(deform_ball({"--pull", pull, "--segmentation", "far.nrrd"}), 1,
          {"far.nrrd", "segmentation"});
  refuses(deform_ball({"--pull", pull, "--fix", "far.nrrd"}), 1, {"far.nrrd", "fixed mask"});
  refuses(deform_ball({"--pull", pull, "--segmentation", "ball.nrrd"}), 1, {"no labels"});
  refuses(deform_ball({"--segmentation", "core.nrrd", "--detach", "1,9"}), 1,
          {"core.nrrd", "label 9"});
  refuses(deform_ball(
              {"--segmentation", "core.nrrd", "--carve", "far.nrrd", "--label-image", "core.nrrd"}),
          2, {"input"});
  put("box.json", R"({"markups": [{"type": "ROI"}]})");
  refuses(deform_ball({"--pull", pull, "--points", "box.json", "a.json"}), 1,
          {"box.json", "no points"});
  put("box.json", R"({"markups": [{"controlPoints": [{"position": [1, 2]}]}]})");
  refuses(deform_ball({"--pull", pull, "--points", "box.json", "a.json"}), 1,
          {"box.json", "markups"});
  refuses(deform_ball({"--points", "box.json", "a.stl", "--pull", pull}), 2,
          {"a.stl", ".mrk.json"});
  for (const Words &wrong : std::vector<Words>{{"--pull-label", "1:0,0,1"},
                                               {"--detach", "1"},
                                               {"--label-image", "a.nrrd"},
                                               {"--swell", "1:2"},
                                               {"--turn-label", "1:0,0,1:5"}}) {
    refuses(deform_ball(wrong), 2, {wrong[0], "--segmentation"});
  }
  for (const Words &wrong : std::vector<Words>{{"--cut", "0,0,0:0,0,0:1"},
                                               {"--relax", "-1"},
                                               {"--element-size", "-1"},
                                               {"--model", "springs"},
                                               {"--gravity", "1,2"},
                                               {"--frames", "0"},
                                               {"--lattice", "a.vtk"}}) {
    refuses(deform_ball(wrong), 2, {wrong[0].substr(2)});
  }
}

TEST_F(Command, WhatOnlyTheElasticModelHasIsRefusedUnderChainMail) {
  const std::string pull = pull_at_centre(1, "1,0,0");
  report({"threshold", "ball.nrrd", "core.nrrd", "--lower", "550"});
  for (Words words : std::vector<Words>{{"--gravity", "0,0,1"},
                                        {"--swell", "1:2"},
                                        {"--turn-label", "1:0,0,1:5"},
                                        {"--modulus", "core.nrrd"},
                                        {"--frames", "2"},
                                        {"--stress", "s.nrrd"},
                                        {"--lattice", "a.inp"}}) {
    words.insert(words.end(), {"--pull", pull, "--segmentation", "core.nrrd", "--relax", "2"});
    refuses(deform_ball(words), 2, {"needs the elastic model"});
  }
  refuses(deform_ball({"--pull", pull, "--model", "elastic", "--relax", "2"}), 2, {"ChainMail's"});
  refuses(deform_ball({"--segmentation", "core.nrrd", "--swell", "1:0"}), 2,
          {"--swell", "above 0"});
  refuses(deform_ball({"--segmentation", "core.nrrd", "--turn-label", "1:0,0,0:5"}), 2, {"axis"});
  refuses(deform_ball({"--gravity", "0,0,1"}), 1, {"nothing holds this body up"});
}

} // namespace
