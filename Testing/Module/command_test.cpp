// The command and the example as subprocesses, on files that ITK and VTK write and read back.
#include "Module/programs.h"

#include "itkGDCMImageIOFactory.h"
#include "itkGiplImageIOFactory.h"
#include "itkHDF5TransformIOFactory.h"
#include "itkMRCImageIOFactory.h"
#include "itkMetaImageIOFactory.h"
#include "itkNiftiImageIOFactory.h"
#include "itkNrrdImageIOFactory.h"
#include "itkTIFFImageIOFactory.h"
#include "itkTransform.h"
#include "itkTransformFileReader.h"
#include "itkVTKImageIOFactory.h"

#include <vtkCellData.h>
#include <vtkOBJReader.h>
#include <vtkPLYReader.h>
#include <vtkPointData.h>
#include <vtkPolyDataReader.h>
#include <vtkSTLReader.h>
#include <vtkStringArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridReader.h>

#include <csignal>
#include <thread>

namespace {

using namespace support;
using Field = itk::Image<itk::Vector<float, 3>, 3>;

itk::IOComponentEnum pixel_in(const std::string &path) {
  const auto io = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::ReadMode);
  io->SetFileName(path);
  io->ReadImageInformation();
  return io->GetComponentType();
}

// The test's folder holds a ball in ball.nrrd.
class Command : public Programs {
protected:
  static void SetUpTestSuite() {
    itk::NrrdImageIOFactory::RegisterOneFactory();
    itk::NiftiImageIOFactory::RegisterOneFactory();
    itk::MetaImageIOFactory::RegisterOneFactory();
    itk::GDCMImageIOFactory::RegisterOneFactory();
    itk::GiplImageIOFactory::RegisterOneFactory();
    itk::MRCImageIOFactory::RegisterOneFactory();
    itk::TIFFImageIOFactory::RegisterOneFactory();
    itk::VTKImageIOFactory::RegisterOneFactory();
    itk::HDF5TransformIOFactory::RegisterOneFactory();
  }

  void SetUp() override {
    Programs::SetUp();
    ball = draw<Scan>({{{0, 0, 0}}, {{21, 21, 21}}}, [](auto at) {
      return std::max(0., 800 - 100 * std::hypot(at[0] - 10, at[1] - 10, at[2] - 10));
    });
    place_awkwardly(*ball);
    centre = ball->TransformIndexToPhysicalPoint<double>({{10, 10, 10}});
    itk::WriteImage(ball, "ball.nrrd");
  }

  void refuses_to_read(const std::string &path, const std::string &cause) const {
    refuses({"surface", path, "out.vtp", "--iso", "1"}, 1, {path, cause});
  }

  // A sign of -1 gives RAS.
  std::string near_centre(double sign, double up) const {
    return std::to_string(sign * centre[0]) + ',' + std::to_string(sign * centre[1]) + ',' +
           std::to_string(centre[2] + up);
  }

  std::string pull_at_centre(double sign, const std::string &by) const {
    return near_centre(sign, 0) + ':' + by + ":2";
  }

  static Words deform_ball(Words words) {
    words.insert(words.begin(), {"deform", "ball.nrrd", "--materials", "uniform"});
    return words;
  }

  Scan::Pointer ball;
  Point centre;
};

TEST_F(Command, TheExampleDentsItsBall) {
  const Result result = finish(start("hauberk-example", {}));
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
    itk::WriteImage(ball, "in" + extension);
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
  for (const std::string name : {"a.vtk", "a.tif", "a.gipl", "a.mrc", "a.mha"}) {
    itk::WriteImage(ball, name);
    EXPECT_EQ(voxels_in(name), expected) << name;
    fs::resize_file(name, fs::file_size(name) - (name == "a.tif" ? 3000 : 2));
    refuses_to_read(name, "fewer voxels");
  }
  const std::string text = "# vtk DataFile Version 3.0\nt\nASCII\nDATASET STRUCTURED_POINTS\n"
                           "DIMENSIONS 2 1 2\nSPACING 1 1 1\nORIGIN 0 0 0\nPOINT_DATA 4\n"
                           "SCALARS v short 1\nLOOKUP_TABLE default\n1 400 500";
  put("text.vtk", text + " 2");
  EXPECT_EQ(voxels_in("text.vtk"), 2);
  put("text.vtk", text + '\n');
  refuses_to_read("text.vtk", "fewer voxels");
}

TEST_F(Command, AScaledNiftiKeepsItsNaN) {
  ball->SetPixel({{0, 0, 0}}, NAN);
  itk::WriteImage(ball, "a.nii");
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
  itk::WriteImage(ball, "sheared.nrrd");
  refuses({"threshold", "sheared.nrrd", "a.nii", "--lower", "1"}, 1, {"a.nii", "sheared", ".nrrd"});
  refuses({"deform", "sheared.nrrd", "--press", "left:1", "--transform", "a.nii.gz"}, 1,
          {"a.nii.gz", ".nrrd"});
  report({"threshold", "sheared.nrrd", "a.mha", "--lower", "1"});
  EXPECT_NEAR(load("a.mha")->GetDirection()(1, 2), 0.6, 1e-6);
}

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

TEST_F(Command, ThresholdFillsHolesAndDropsSmallPieces) {
  ball->SetPixel({{0, 0, 0}}, 400);
  itk::WriteImage(ball, "a.nrrd");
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

// The triangles of each label.
std::map<int64_t, int64_t> labels_in(vtkPolyData &mesh) {
  std::map<int64_t, int64_t> counts;
  vtkDataArray *labels = mesh.GetCellData()->GetArray("Label");
  for (vtkIdType cell = 0; labels != nullptr && cell < mesh.GetNumberOfCells(); ++cell) {
    ++counts[std::llround(labels->GetTuple1(cell))];
  }
  return counts;
}

Json column(const Json &result, const char *key) {
  Json values;
  for (const Json &label : result.at("labels")) {
    values.push_back(label.at(key));
  }
  return values;
}

TEST_F(Command, LabelsGoIntoOneMeshOrAFolder) {
  itk::WriteImage(blocks(), "a.nrrd");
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

TEST_F(Command, SurfacesAreFinishedAsAsked) {
  itk::WriteImage(blocks(), "a.nrrd");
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
  itk::WriteImage(draw<Scan>({{{0, 0, 0}}, {{5, 5, 5}}},
                             [](auto at) {
                               return at[0] > 0 && at[0] < 3 && at[1] == 2 && at[2] == 2 ? 4 : 0;
                             }),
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
  for (const auto &[value, text] :
       {std::pair{-3.F, "-3"}, {1.0000001F, "1.00000012"}, {NAN, "nan"}}) {
    labels->SetPixel({{3, 2, 1}}, value);
    itk::WriteImage(labels, "a.nrrd");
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
    report(deform_ball({"--press", "left:1", "--mesh", result["labels"][7]["file"], "b.vtp"}));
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
    const std::string percent = text.err.substr(text.err.rfind(" to ") + 4);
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
                             "--pull-label", "5:-1.8,-2.4,0", "--label-image",
                             "moved.nrrd"}); // three voxels along the first axis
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
    const Json result = report(
        deform_ball({"--element-size", "2", "--pull", near_centre(1, 12) + ":0,0,1:5", "--pull",
                     near_centre(1, -12) + ":0,0,-1:5", "--strain", name, "--jacobian", "j.nrrd",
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
  const Result torn = hauberk(deform_ball(
      {"--pull", near_centre(1, 2) + ":0,0,9", "--pull", near_centre(1, -2) + ":0,0,-9"}));
  EXPECT_TRUE(has(torn.err, "pulls 1 and 2 contradict")) << torn.err;

  report({"threshold", "ball.nrrd", "core.nrrd", "--lower", "550"});
  const auto far = load("core.nrrd");
  far->SetOrigin(point(900, 0, 0));
  itk::WriteImage(far, "far.nrrd");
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
  refuses(deform_ball({"--pull", pull, "--points", "box.json", "a.json"}), 1, {"box.json", "ROI"});
  put("box.json", R"({"markups": [{"controlPoints": [{"position": [1, 2]}]}]})");
  refuses(deform_ball({"--pull", pull, "--points", "box.json", "a.json"}), 1,
          {"box.json", "markups"});
  refuses(deform_ball({"--points", "box.json", "a.vtp", "--pull", pull}), 2,
          {"a.vtp", ".mrk.json"});
  for (const Words &wrong : std::vector<Words>{
           {"--pull-label", "1:0,0,1"}, {"--detach", "1"}, {"--label-image", "a.nrrd"}}) {
    refuses(deform_ball(wrong), 2, {wrong[0], "--segmentation"});
  }
  for (const Words &wrong : std::vector<Words>{{"--cut", "0,0,0:0,0,0:1"},
                                               {"--relax", "-1"},
                                               {"--element-size", "-1"},
                                               {"--lattice", "a.vtk"}}) {
    refuses(deform_ball(wrong), 2, {wrong[0].substr(2)});
  }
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
    itk::WriteImage(ball, name, has(name, "packed"));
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
  itk::WriteImage(ball, "zero.nii");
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

TEST_F(Command, CtrlCDuringAWriteLeavesExistingFilesAlone) {
  std::mt19937 random(1); // noise makes a mesh that takes seconds to write as text
  itk::WriteImage(draw<Scan>({{{0, 0, 0}}, {{40, 40, 40}}}, [&](auto) { return random() % 2; }),
                  "noise.nrrd");
  put("kept.obj", "old");
  const auto before = listing();
  const pid_t child = start("hauberk", {"surface", "noise.nrrd", "kept.obj", "--iso", "0.5"});
  const auto is_writing = [] {
    return std::any_of(fs::directory_iterator("."), {}, [](const fs::directory_entry &entry) {
      std::error_code gone;
      return entry.is_directory(gone) && !fs::is_empty(entry, gone) && !gone;
    });
  };
  while (!is_writing() && text_of("../out").empty() && text_of("../err").empty()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  kill(child, SIGINT);
  EXPECT_EQ(finish(child).code, 130);
  EXPECT_EQ(text_of("kept.obj"), "old");
  EXPECT_EQ(listing(), before);
}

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
    EXPECT_GE(largest_move(*rest, *load_mesh("out/deformed.vtp")), 10);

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
  EXPECT_EQ(result["pulls"], coarse["pulls"]);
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
  refuses_to_read(awkward + "/tilted-dicom", "tilt");
  refuses_to_read(awkward + "/oblique-left-handed-two-volumes.nii", "4D");
  const Json info = report({"info", awkward + "/one-time-point.nii.gz"});
  const Json whole = report({"info", abdomen});
  EXPECT_EQ(info["size"], Json({122, 101, 30}));
  EXPECT_EQ(info["origin"], whole["origin"]);
  EXPECT_EQ(info["axes"], whole["axes"]);
}

} // namespace
