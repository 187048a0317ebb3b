// `hauberk surface`: mesh formats, labels, finishing, and the segments of Slicer.
#include "Module/command.h"

#include <vtkCellData.h>
#include <vtkOBJReader.h>
#include <vtkPLYReader.h>
#include <vtkPolyDataReader.h>
#include <vtkSTLReader.h>
#include <vtkStringArray.h>

namespace {

using namespace support;

TEST_F(Command, SurfaceWritesEveryFormatMarkedAsLps) {
  const std::pair<std::string, vtkSmartPointer<vtkPolyData> (*)(const std::string &)> formats[] = {
      {"out.vtp", load_mesh<>},
      {"out.vtk", load_mesh<vtkPolyDataReader>},
      {"out.STL", load_mesh<vtkSTLReader>},
      {"out.ply", load_mesh<vtkPLYReader>},
      {"out.obj", load_mesh<vtkOBJReader>}};
  for (const auto &[name, reader] : formats) {
    SCOPED_TRACE(name);
    const Json result = report({"surface", "ball.nrrd", name, "--iso", "200"});
    const auto mesh = reader(name);
    const Measures measures = measure(*mesh);
    EXPECT_EQ(result["points"], mesh->GetNumberOfPoints());
    EXPECT_EQ(result["triangles"], mesh->GetNumberOfPolys());
    EXPECT_TRUE(measures.closed);
    EXPECT_NEAR(measures.volume, 1000 * result["surface_ml"].get<double>(), 0.1);
    EXPECT_NEAR(measures.volume / (2.5 * 4 / 3 * M_PI * 6 * 6 * 6), 1, 0.03);
    EXPECT_LT(measures.centre.EuclideanDistanceTo(centre), 0.01);
    EXPECT_TRUE(name == "out.vtp" ? has(text_of(name), "Name=\"SPACE\"")
                                  : has(text_of(name).substr(0, 200), "SPACE=LPS"));

    const Result empty = hauberk({"surface", "ball.nrrd", name, "--iso", "900"});
    EXPECT_EQ(empty.code, 0);
    EXPECT_TRUE(has(empty.err, "warning") && has(empty.err, "0 to 800")) << empty.err;
  }
}

// The triangles of each label.
std::map<int64_t, int64_t> labels_in(vtkPolyData &mesh) {
  std::map<int64_t, int64_t> counts;
  vtkDataArray *labels = mesh.GetCellData()->GetArray("Label");
  for (vtkIdType cell = 0; labels != nullptr && cell < mesh.GetNumberOfCells(); ++cell) {
    ++counts[std::llround(labels->GetTuple1(cell))];
  }
  return counts;
}

TEST_F(Command, LabelsGoIntoOneMeshOrAFolder) {
  save(blocks(), "a.nrrd");
  const Json all = report({"surface", "a.nrrd", "all.vtp", "--labels", "all"});
  EXPECT_EQ(column(all, "label"), Json({2, 300, 70000}));
  EXPECT_EQ(column(all, "voxel_ml"), Json({0.001, 0.385, 0.384}));
  EXPECT_NEAR(all["labels"][0]["surface_ml"], 0.001 / 6, 1e-9);
  EXPECT_NEAR(all["labels"][0]["area_mm2"], std::sqrt(3), 1e-6);
  const std::map<int64_t, int64_t> triangles{{2, 8}, {300, 644}, {70000, 636}};
  EXPECT_EQ(labels_in(*load_mesh("all.vtp")), triangles);
  report({"surface", "a.nrrd", "all.vtk", "--labels", "70000,2,300,2"});
  EXPECT_EQ(labels_in(*load_mesh<vtkPolyDataReader>("all.vtk")), triangles);
  EXPECT_TRUE(has(hauberk({"surface", "a.nrrd", "a.stl", "--labels", "all"}).err, "3 labels"));

  const Json some = report({"surface", "a.nrrd", "new/parts", "--labels", "70000,9,2"});
  EXPECT_EQ(column(some, "file"), Json({"new/parts/2.vtp", "new/parts/70000.vtp"}));
  EXPECT_EQ(some["warnings"], Json({"label 9 is not in the image"}));
  const auto block = load_mesh("new/parts/70000.vtp");
  EXPECT_EQ(labels_in(*block), (std::map<int64_t, int64_t>{{70000, 636}}));
  EXPECT_TRUE(measure(*block).closed);
  EXPECT_LT(measure(*block).centre.EuclideanDistanceTo(point(9.5, 4.5, 4.5)), 1e-5);
  const Json none = report({"surface", "a.nrrd", "none.vtp", "--labels", "9", "--largest",
                            "--smooth", "1", "--decimate", "0.5"});
  EXPECT_EQ(none["triangles"], 0);
  EXPECT_FALSE(
      report({"surface", "a.nrrd", "open.vtp", "--labels", "2", "--open"})["labels"][0].contains(
          "surface_ml"));

  refuses({"surface", "ball.nrrd", "folder", "--labels", "all"}, 1, {"no label image", "iso"});
  refuses({"surface", "a.nrrd", "b.vtp", "--labels", "1,0"}, 2, {"--labels"});
  refuses({"surface", "a.nrrd", "b.vtp", "--labels", "all", "--iso", "1"}, 2, {"--iso"});
  refuses({"surface", "a.nrrd", "b.vtp", "--labels", "all", "--format", "stl"}, 2, {"folder"});
  refuses({"surface", "a.nrrd", "b", "--labels", "all", "--format", "/../x.stl"}, 2, {"--format"});
}

TEST_F(Command, ALabelFolderLosesItsStaleMeshesAndNothingElse) {
  save(blocks(), "a.nrrd");
  report({"threshold", "a.nrrd", "two.nrrd", "--lower", "2", "--upper", "2", "--inside", "2"});
  for (const std::string format : {"vtp", "vtk", "stl", "ply", "obj"}) {
    SCOPED_TRACE(format);
    const auto file = [&](const char *stem) {
      return ("." / fs::path(format) / stem).replace_extension(format).string();
    };
    report({"surface", "a.nrrd", format, "--labels", "all", "--format", format});
    fs::copy(file("300"), file("300_copy"));
    fs::create_symlink("../a.nrrd", file("7"));
    put(file("8"), "the user's");
    put(file("70000"), text_of(file("70000")) + '\n'); // edited
    report({"surface", "a.nrrd", file("9"), "--iso", "9"});
    auto expected = listing();
    refuses({"surface", "ball.nrrd", format, "--labels", "all"}, 1, {"no label image"});

    const Json result = report({"surface", "two.nrrd", format, "--labels=all", "--format", format});
    expected.erase(file("300"));
    EXPECT_EQ(listing(), expected);
    EXPECT_EQ(result["warnings"],
              Json({"removed 1 file of an earlier run: " + file("300").substr(2)}));
  }
}

TEST_F(Command, NamedLabelsOtherFormatsAndFramesRemoveNoMeshes) {
  save(blocks(), "a.nrrd");
  report({"threshold", "a.nrrd", "one.nrrd", "--lower", "2"});
  report({"surface", "a.nrrd", "f_frames/", "--labels", "2"});
  report({"surface", "a.nrrd", "f_frames/", "--labels", "300"});
  report({"surface", "one.nrrd", "f_frames/", "--labels", "all", "--format", "stl"});
  report({"flock", "--agents", "20", "f.pvd", "--steps", "1"});
  for (const char *name : {"2.vtp", "300.vtp", "1.stl"}) {
    EXPECT_TRUE(fs::exists(fs::path("f_frames") / name)) << name;
  }
  report({"surface", "a.nrrd", "f_frames/", "--labels", "all"});
  EXPECT_TRUE(fs::exists("f_frames/frame_00001.vtp") && fs::exists("f_frames/1.stl"));
}

TEST_F(Command, SurfacesAreFinishedAsAsked) {
  save(blocks(), "a.nrrd");
  const auto finished = [&](Words flags) {
    flags.insert(flags.begin(), {"surface", "a.nrrd", "out.vtp"});
    return report(flags);
  };
  EXPECT_GT(finished({"--labels", "2", "--smooth", "0.5"})["surface_ml"], 0.899e-3 / 6);
  EXPECT_LT(finished({"--labels", "2", "--smooth", "0.5", "--no-keep-volume"})["surface_ml"], 1e-5);
  EXPECT_EQ(column(finished({"--labels", "all", "--largest", "--smooth", "0.5"}), "triangles"),
            Json({8, 636, 636}));
  EXPECT_EQ(twin_points(*load_mesh("out.vtp")), 0);
  finished({"--labels", "all", "--smooth", "0.5", "--joint"});
  EXPECT_EQ(twin_points(*load_mesh("out.vtp")), 64);

  const Json rough = finished({"--iso", "1000"});
  const Json result =
      finished({"--iso", "1000", "--smooth", "0.5", "--joint", "--decimate", "0.5"});
  EXPECT_LT(result["area_mm2"], 0.95 * rough["area_mm2"].get<double>());
  EXPECT_NEAR(result["triangles"], 318, 2);
  EXPECT_TRUE(result["ms"].contains("smooth") && result["ms"].contains("decimate"));
  EXPECT_EQ(load_mesh("out.vtp")->GetNumberOfPoints(), result["points"]);
  EXPECT_TRUE(measure(*load_mesh("out.vtp")).closed);
  EXPECT_EQ(finished({"--iso", "1", "--largest"})["triangles"],
            finished({"--iso", "1"})["triangles"].get<int>() - 16);

  refuses({"surface", "a.nrrd", "b.vtp", "--iso", "1", "--smooth", "1.5"}, 2, {"--smooth"});
  refuses({"surface", "a.nrrd", "b.vtp", "--iso", "1", "--decimate", "2"}, 2, {"--decimate"});
  refuses({"surface", "a.nrrd", "b.vtp", "--iso", "1", "--joint"}, 2, {"--smooth"});
}

TEST_F(Command, ALabelThatTurnsInsideOutGetsAWarning) {
  save(draw<Scan>(
           {{{0, 0, 0}}, {{5, 5, 5}}},
           [](auto at) { return at[0] > 0 && at[0] < 3 && at[1] == 2 && at[2] == 2 ? 4 : 0; }),
       "a.nrrd");
  int inverted = 0;
  for (const std::string factor : {"0.1", "0.2", "0.3", "0.4", "0.5", "0.7", "1"}) {
    const Result result = hauberk(
        {"surface", "a.nrrd", "a.vtp", "--labels", "all", "--smooth", factor, "--no-keep-volume"});
    const bool is_inverted = measure(*load_mesh("a.vtp")).volume < 0;
    inverted += is_inverted ? 1 : 0;
    EXPECT_EQ(has(result.err, "turned label 4 inside out"), is_inverted) << factor;
    EXPECT_FALSE(has(result.out, "-0.0")) << result.out;
  }
  EXPECT_GT(inverted, 0);
}

TEST_F(Command, AValueThatIsNoLabelIsNamed) {
  const auto labels = blocks();
  for (const auto &[value, text] : {std::pair{-1000.F, "-1000"}, {1.25F, "1.25"}}) {
    labels->SetPixel({{3, 2, 1}}, value);
    save(labels, "a.nrrd");
    refuses({"surface", "a.nrrd", "a.vtp", "--labels", "all"}, 1,
            {"voxel (3, 2, 1) is " + std::string(text) + ','});
  }
}

// A segmentation with the fields that Slicer writes. Segment n is one voxel of a row, and shares
// its place and value with segment n + 1 in the other layer, if there are two.
std::string segmentation(const Words &names, size_t layers) {
  const size_t length = names.size() / layers;
  std::ostringstream text;
  text << "NRRD0004\ntype: unsigned char\ndimension: " << 2 + layers
       << "\nspace: left-posterior-superior\nsizes: " << (layers == 2 ? "2 " : "") << length
       << " 1 1\nspace directions: " << (layers == 2 ? "none " : "")
       << "(-1,0,0) (0,-2,0) (0,0,3)\nkinds: " << (layers == 2 ? "list " : "")
       << "domain domain domain\nencoding: raw\nspace origin: (-12,-22,33)\n";
  std::string voxels;
  for (size_t number = 0; number < names.size(); ++number) {
    const std::string key = "Segment" + std::to_string(number);
    voxels += static_cast<char>(1 + number / layers);
    text << key << "_Color:=0 0.2 1\n"
         << key << "_ID:=S_" << number << '\n'
         << key << "_LabelValue:=" << 1 + number / layers << '\n'
         << key << "_Layer:=" << number % layers << '\n'
         << key << "_Name:=";
    for (const char letter : names[number]) {
      text << (letter == '\n' ? "\\n" : letter == '\\' ? "\\\\" : std::string(1, letter));
    }
    text << '\n';
  }
  return text.str() + "Segmentation_MasterRepresentation:=Binary labelmap\n\n" + voxels;
}

TEST_F(Command, ASegmentsNameStaysAName) {
  const Words names{"../a\\b", "CON",        "CON",       "Lé肌",       "x\nv 1 2 3\x1b",
                    "",        "</a>\"&%2F", "SPACE=RAS", "end_header", std::string(5000, 'n')};
  const Words stems{"1_%2E.%2Fa%5Cb",
                    "2_CON",
                    "3_CON",
                    "4_Lé肌",
                    "5_x%0Av 1 2 3%1B",
                    "6",
                    "7_%3C%2Fa%3E%22&%252F",
                    "8_SPACE=RAS",
                    "9_end_header",
                    "10_" + std::string(200, 'n')};
  put("a.seg.nrrd", segmentation(names, 1));
  const std::pair<std::string, vtkSmartPointer<vtkPolyData> (*)(const std::string &)> formats[] = {
      {"vtp", load_mesh<>},
      {"vtk", load_mesh<vtkPolyDataReader>},
      {"stl", load_mesh<vtkSTLReader>},
      {"ply", load_mesh<vtkPLYReader>},
      {"obj", load_mesh<vtkOBJReader>}};
  for (const auto &[format, reader] : formats) {
    const Json result =
        report({"surface", "a.seg.nrrd", format, "--labels=all", "--format", format});
    EXPECT_EQ(column(result, "name"), Json(names));
    EXPECT_EQ(result["labels"][0]["colour"], Json({0, 0.2, 1}));
    for (size_t number = 0; number < names.size(); ++number) {
      const std::string file = (fs::path(format) / stems[number]).string() + '.' + format;
      SCOPED_TRACE(file);
      ASSERT_EQ(result["labels"][number]["file"], file);
      const auto mesh = reader(file);
      EXPECT_EQ(mesh->GetNumberOfPoints(), 6);
      EXPECT_NEAR(measure(*mesh).volume, 1, 1e-5);
      if (format[0] == 'v') {
        EXPECT_EQ(
            mesh->GetFieldData()->GetAbstractArray("LabelNames")->GetVariantValue(0).ToString(),
            names[number]);
        EXPECT_EQ(mesh->GetFieldData()->GetArray("LabelColours")->GetComponent(0, 1), 0.2);
      } else {
        EXPECT_FALSE(has(text_of(file), "SPACE=RAS"));
      }
    }
    report({"deform", "a.seg.nrrd", "--mesh", result["labels"][7]["file"], "b.vtp", "--pull",
            "-19,-22,33:1,0,0", "--materials", "uniform"});
    EXPECT_LT(load_mesh("b.vtp")->GetCenter()[0], 0) << format;
  }
  EXPECT_TRUE(has(text_of("obj/4_Lé肌.obj"), "\n# label 4 #0033ff L%C3%A9%E8%82%8C\n"));
  EXPECT_TRUE(has(text_of("stl/2_CON.stl"), "label 2 #0033ff CON"));
  EXPECT_EQ(load_mesh<vtkPLYReader>("ply/6.ply")->GetCellData()->GetScalars()->GetComponent(7, 1),
            51);
  EXPECT_TRUE(has(hauberk({"info", "a.seg.nrrd"}).out, "#0033ff, x%0Av 1 2 3%1B\n"));
}

TEST_F(Command, SegmentsInLayersGetLabelsOfTheirOwn) {
  const std::string text = segmentation({"a", "over a", "b", "over b"}, 2);
  put("a.seg.nrrd", text);
  const Json result = report({"surface", "a.seg.nrrd", "all.vtp", "--labels", "all"});
  EXPECT_EQ(column(result, "name"), Json({"a", "b", "over a", "over b"}));
  const auto mesh = load_mesh("all.vtp");
  EXPECT_EQ(labels_in(*mesh), (std::map<int64_t, int64_t>{{1, 8}, {2, 8}, {3, 8}, {4, 8}}));
  EXPECT_TRUE(measure(*mesh).closed);
  EXPECT_EQ(mesh->GetFieldData()->GetAbstractArray("LabelNames")->GetVariantValue(2), "over a");
  report({"surface", "a.seg.nrrd", "one.vtp", "--labels", "4"});
  EXPECT_LT(measure(*load_mesh("one.vtp")).centre.EuclideanDistanceTo(point(-13, -22, 33)), 1e-5);
  EXPECT_EQ(column(report({"info", "a.seg.nrrd"}), "name"), column(result, "name"));
  const Json mask = report({"threshold", "a.seg.nrrd", "mask.nrrd", "--lower", "3"});
  EXPECT_EQ(mask["voxels"], 2);
  EXPECT_TRUE(has(mask["warnings"][0], "overlap in 2 voxels"));

  put("a.seg.nrrd", text.substr(0, text.size() - 1) + '\7');
  const Result stray = hauberk({"surface", "a.seg.nrrd", "all.vtp", "--labels", "all"});
  EXPECT_TRUE(has(stray.err, "1 voxel is left out") && has(stray.err, "4 (over b) is empty"))
      << stray.err;
  const Result one = hauberk({"threshold", "a.seg.nrrd", "mask.nrrd", "--lower", "3"});
  EXPECT_TRUE(has(one.err, "overlap in 1 voxel,") && has(one.out, " 1 voxel,")) << one.err;
  std::string flat = segmentation({"a", "b"}, 1);
  flat.back() = '\7';
  put("a.seg.nrrd", flat);
  EXPECT_EQ(column(report({"surface", "a.seg.nrrd", "all.vtp", "--labels", "all"}), "label"),
            Json({1, 7}));
  put("a.seg.nrrd", std::string(text).replace(text.find("Layer:=1"), 8, "Layer:=2"));
  refuses_to_read("a.seg.nrrd", "Segment1_Layer");
}

} // namespace
