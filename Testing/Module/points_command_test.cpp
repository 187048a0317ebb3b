// `hauberk neighbours`, `hauberk flock` and the aorta example, against brute force and a plain
// step.
#include "Module/agents.h"
#include "Module/programs.h"

#include "itkNiftiImageIOFactory.h"
#include "itkNrrdImageIOFactory.h"

#include <vtkPolyDataReader.h>

#include <regex>

namespace {

using namespace support;

template <typename T> std::string lines_of(const Points<T> &vectors, const char *start = "") {
  std::ostringstream text;
  text.precision(17);
  for (const auto &vector : vectors) {
    text << start << vector[0] << ' ' << vector[1] << ' ' << vector[2] << '\n';
  }
  return text.str();
}

// A legacy VTK file with no cells.
template <typename T>
std::string cloud(const Points<T> &points, const Points<float> &velocities = {},
                  const std::string &title = "points") {
  const std::string count = std::to_string(points.size());
  return "# vtk DataFile Version 3.0\n" + title + "\nASCII\nDATASET POLYDATA\nPOINTS " + count +
         " double\n" + lines_of(points) +
         (velocities.empty()
              ? ""
              : "POINT_DATA " + count + "\nVECTORS Velocity float\n" + lines_of(velocities));
}

// A PLY file of little-endian floats, which can hold NaN.
std::string binary_ply(const Points<float> &points) {
  return "ply\nformat binary_little_endian 1.0\nelement vertex " + std::to_string(points.size()) +
         "\nproperty float x\nproperty float y\nproperty float z\nend_header\n" +
         std::string(reinterpret_cast<const char *>(points.data()), 12 * points.size());
}

template <typename T> Points<T> in_ras(Points<T> vectors) {
  for (auto &vector : vectors) {
    vector = {-vector[0], -vector[1], vector[2]};
  }
  return vectors;
}

Agents agents_from(const std::string &path) { return agents_in(*load_mesh(path)); }

class PointsCommand : public Programs {
protected:
  static void SetUpTestSuite() {
    itk::NrrdImageIOFactory::RegisterOneFactory();
    itk::NiftiImageIOFactory::RegisterOneFactory();
  }

  // The example's particles must start near the top of label 52, stay in it, and go down it.
  void expect_flow_through(const std::string &path) const {
    const Result result = run_program("hauberk-aorta", {path, "out"});
    ASSERT_EQ(result.code, 0) << result.err;
    const auto labels = load(path);
    const double top = load_mesh("out/wall.vtp")->GetBounds()[5];
    std::vector<double> depths;
    for (int frame = 0; frame <= 40; ++frame) {
      const auto particles = load_mesh("out/particles_" + std::to_string(frame) + ".vtp");
      ASSERT_EQ(count_on(*labels, 52, agents_in(*particles).positions), 1500) << frame;
      depths.push_back(top - measure(*particles).centre[2]);
    }
    EXPECT_LT(depths.front(), 30);
    EXPECT_GT(depths.back(), 90);
  }

  const std::string abdomen = data("abdomen/labels.nii.gz");
};

TEST_F(PointsCommand, NeighboursOfQueriesEqualBruteForce) {
  const auto points = make_points<double>("clustered", 400);
  const auto queries = make_points<double>("uniform", 30, 2);
  put("points.vtk", cloud(points));
  put("queries.vtk", cloud(in_ras(queries), {}, "SPACE=RAS"));
  for (const std::string name : {"out.vtp", "out.vtk"}) {
    const Json made =
        report({"neighbours", "points.vtk", name, "--queries", "queries.vtk", "-k", "6"});
    const auto mesh = name == "out.vtp" ? load_mesh(name) : load_mesh<vtkPolyDataReader>(name);
    ASSERT_EQ(vectors_in<double>(mesh->GetPoints()->GetData()), queries);
    EXPECT_EQ(mesh->GetNumberOfVerts(), 30);
    vtkPointData &arrays = *mesh->GetPointData();
    double sum = 0;
    double greatest = 0;
    for (int row = 0; row < 30; ++row) {
      const Ranked nearest = brute_force(points, queries[row], 6, -1);
      for (int rank = 0; rank < 6; ++rank) {
        EXPECT_EQ(arrays.GetArray("Neighbours")->GetComponent(row, rank), nearest[rank].second);
        EXPECT_DOUBLE_EQ(arrays.GetArray("Distances")->GetComponent(row, rank),
                         std::sqrt(nearest[rank].first));
      }
      const double distance = std::sqrt(nearest[0].first);
      EXPECT_DOUBLE_EQ(arrays.GetScalars()->GetComponent(row, 0), distance);
      sum += distance;
      greatest = std::max(greatest, distance);
    }
    EXPECT_EQ(made["points"], 400);
    EXPECT_EQ(made["queries"], 30);
    EXPECT_NEAR(made["nearest"]["mean"], sum / 30, 1e-9);
    EXPECT_NEAR(made["nearest"]["greatest"], greatest, 1e-9);
  }
}

TEST_F(PointsCommand, EveryFileOfPointsGivesTheSameTable) {
  const Points<float> points = {{1, 2, 0}, {4, 6, 0}, {1, 2, 12}};
  const auto markups = [](const Points<float> &places, const char *space) {
    Json markup = {{"type", "Fiducial"}, {"coordinateSystem", space}};
    for (const auto &place : places) {
      markup["controlPoints"].push_back({{"position", place}});
    }
    return Json({{"markups", Json::array({markup})}}).dump(2);
  };
  const auto windows = [](const std::string &text) {
    return std::regex_replace(text, std::regex("\n"), "\r\n");
  };
  const std::map<std::string, std::string> files = {
      {"plain.vtk", cloud(points)},
      {"WINDOWS.VTK", windows(cloud(points))},
      {"cloud.obj", lines_of(points, "v ")},
      {"seams.obj", lines_of(points, "v ") + "vt 0 0\nvt 1 1\nf 3/1 2/1 1/2\nf 1/1 2/2 3/2\n"},
      {"turned.obj",
       "# SPACE=RAS\n" + lines_of(in_ras(points), "v ") + "vn 0 0 1\nf 3//1 2//1 1//1\n"},
      {"seams.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
                    "property float z\nelement face 2\nproperty list uchar int vertex_indices\n"
                    "property list uchar float texcoord\nend_header\n" +
                        lines_of(points) + "3 0 1 2 6 0 0 1 0 0 1\n3 2 1 0 6 1 1 0 1 1 0\n"},
      {"cloud.ply", binary_ply(points)},
      {"lps.mrk.json", markups(points, "LPS")},
      {"ras.mrk.json", "\xEF\xBB\xBF" + windows(markups(in_ras(points), "RAS"))}};
  put("query.obj", "v 1 2 0\n");
  for (const auto &[name, text] : files) {
    put(name, text);
    report({"neighbours", name, "out.csv", "-k", "3", "--queries", "query.obj"});
    EXPECT_EQ(text_of("out.csv"), "query,rank,neighbour,distance\n0,1,0,0\n0,2,1,5\n0,3,2,12\n")
        << name;
  }

  const Json own = report({"neighbours", "plain.vtk", "out.csv", "-k", "512"});
  EXPECT_EQ(text_of("out.csv"), "query,rank,neighbour,distance\n"
                                "0,1,1,5\n0,2,2,12\n1,1,0,5\n1,2,2,13\n2,1,0,12\n2,2,1,13\n");
  EXPECT_TRUE(has(own["warnings"].dump(), "only 2 neighbours"));
}

TEST_F(PointsCommand, NeighboursKeepAMeshsTriangles) {
  put("mesh.obj", "v 0 0 0\nv 3.1 0 0\nv 0 4 0\nvn 0 0 1\nvn 0 0 1\nvn 0 0 1\nf 1//1 2//2 3//3\n");
  report({"neighbours", "mesh.obj", "out.vtp"});
  const auto mesh = load_mesh("out.vtp");
  EXPECT_EQ(mesh->GetNumberOfPolys(), 1);
  EXPECT_EQ(mesh->GetNumberOfCells(), 1);
  EXPECT_EQ(mesh->GetPointData()->GetArray("Distance")->GetComponent(2, 0), 4);
}

TEST_F(PointsCommand, RefusesPointsThatAreNotFiniteOrNotThere) {
  put("good.ply", binary_ply({{0, 0, 0}, {1, 0, 0}}));
  put("nan.ply", binary_ply({{0, 0, 0}, {1, NAN, 0}}));
  put("none.obj", "# nothing\n");
  put("short.pvd", "<VTKFile type=\"Collection\"><Collection>");
  refuses({"neighbours", "nan.ply", "out.csv"}, 1, {"nan.ply", "point 1", "not finite"});
  refuses({"neighbours", "good.ply", "out.csv", "--queries", "nan.ply"}, 1,
          {"nan.ply", "query 1", "not finite"});
  refuses({"flock", "nan.ply", "out.pvd"}, 1, {"nan.ply", "agent 1", "not finite"});
  for (const char *command : {"neighbours", "flock"}) {
    refuses({command, "none.obj", "out.vtp"}, 1, {"none.obj", "no points"});
    refuses({command, "short.pvd", "out.vtp"}, 1, {"short.pvd", "truncated"});
    refuses({command, "absent.vtp", "out.vtp"}, 1, {"absent.vtp"});
    refuses({command, "points.doc", "out.vtp"}, 2, {"points.doc", ".mrk.json"});
    refuses({command, "good.ply", "out.stl"}, 2, {"out.stl", ".vtp"});
    refuses({command, "good.ply", "out.vtp", "-k", "513"}, 2, {"513", "from 1 to 512"});
  }
}

TEST_F(PointsCommand, AFlockingStepIsThePlainOneInEitherSpace) {
  const Agents start = crowd(200);
  put("lps.vtk", cloud(start.positions, start.velocities));
  put("ras.vtk", cloud(in_ras(start.positions), in_ras(start.velocities), "SPACE=RAS"));
  const auto step = [&](Words words) {
    words.insert(words.end(),
                 {"--steps=1", "--neighbours=7", "--separation=0.9", "--alignment=0.6",
                  "--cohesion=0.3", "--spacing=1.7", "--max-speed=0.8", "--max-force=0.7"});
    return report(words);
  };
  const Json made = step({"flock", "lps.vtk", "out.vtp", "--heading", "0.2,-0.1,0.4"});
  EXPECT_LT(step_error(start, unusual_steering(), agents_from("out.vtp")), 1e-5);
  EXPECT_EQ(made["agents"], 200);
  EXPECT_EQ(made["start_velocities"], "file");

  const Json turned = step({"flock", "ras.vtk", "out.vtk", "--heading", "-0.2,0.1,0.4", "--ras"});
  EXPECT_EQ(agents_in(*load_mesh<vtkPolyDataReader>("out.vtk")), agents_from("out.vtp"));
  const Point centre = measure(*load_mesh("out.vtp")).centre;
  EXPECT_NEAR(made["centre"][0], centre[0], 1e-9);
  EXPECT_NEAR(turned["centre"][0], -centre[0], 1e-9);
}

TEST_F(PointsCommand, ASeriesListsItsFramesAndCanBeContinued) {
  const auto after = [&](const char *steps, const char *seed) {
    report({"flock", "--agents", "80", "one.vtp", "--steps", steps, "--seed", seed});
    return agents_from("one.vtp");
  };
  fs::create_directory("runs");
  const std::string series = "runs/a & é.pvd";
  const Json made =
      report({"flock", series, "--agents", "80", "--steps", "7", "--every", "3", "--seed", "4"});
  EXPECT_EQ(made["frames"], 4);
  const char *times[] = {"0", "3", "6", "7"};
  for (int frame = 0; frame < 4; ++frame) {
    const std::string file = "_frames/frame_0000" + std::to_string(frame) + ".vtp";
    EXPECT_TRUE(has(text_of(series), std::string("<DataSet timestep=\"") + times[frame] +
                                         "\" file=\"a &amp; é" + file + "\"/>"))
        << text_of(series);
    EXPECT_EQ(agents_from("runs/a & é" + file), after(times[frame], "4"));
  }
  report({"flock", series, "later.vtp", "--steps", "5"});
  EXPECT_EQ(agents_from("later.vtp"), after("12", "4"));
  EXPECT_FALSE(agents_from("later.vtp") == after("12", "5"));
}

TEST_F(PointsCommand, AFlockStaysInAMaskOrOneLabelOfIt) {
  const auto labels = blocks();
  place_awkwardly(*labels);
  itk::WriteImage(labels, "labels.nrrd");
  report({"flock", "--agents", "200", "all.vtp", "--within", "labels.nrrd", "--steps", "10"});
  const Points<float> all = agents_from("all.vtp").positions;
  EXPECT_GT(count_on(*labels, 300, all), 0);
  EXPECT_GT(count_on(*labels, 70000, all), 0);
  EXPECT_EQ(count_on(*labels, 300, all) + count_on(*labels, 70000, all) + count_on(*labels, 2, all),
            200);

  report({"flock", "--agents", "200", "one.pvd", "--within", "labels.nrrd", "--label", "70000",
          "--steps", "30", "--heading", "-1,-1,0"});
  int inside = 0;
  for (const auto &frame : fs::directory_iterator("one_frames")) {
    inside += count_on(*labels, 70000, agents_from(frame.path().string()).positions);
  }
  EXPECT_EQ(inside, 31 * 200);

  refuses({"flock", "all.vtp", "out.pvd", "--within", "labels.nrrd", "--label", "70000"}, 1,
          {"all.vtp", "starts outside the mask"});
  refuses({"flock", "--agents", "9", "out.pvd", "--within", "labels.nrrd", "--label", "52"}, 1,
          {"labels.nrrd", "the mask is empty", "52"});
  labels->FillBuffer(0);
  itk::WriteImage(labels, "empty.nrrd");
  refuses({"flock", "--agents", "9", "out.vtp", "--within", "empty.nrrd"}, 1,
          {"empty.nrrd", "the mask is empty"});
}

TEST_F(PointsCommand, AFlockTakesAnOverlappedSegmentWhole) {
  // Two layers of three voxels: both segments have the value 1, and they share the middle voxel.
  put("two.seg.nrrd", "NRRD0004\ntype: uchar\ndimension: 4\nspace: left-posterior-superior\n"
                      "sizes: 2 3 1 1\nspace directions: none (10,0,0) (0,10,0) (0,0,10)\n"
                      "kinds: list domain domain domain\nencoding: ascii\nspace origin: (0,0,0)\n"
                      "Segment0_LabelValue:=1\nSegment0_Layer:=0\nSegment0_Name:=first\n"
                      "Segment1_LabelValue:=1\nSegment1_Layer:=1\nSegment1_Name:=second\n\n"
                      "1 0 1 1 0 1\n");
  for (const int label : {1, 2}) {
    report({"flock", "--agents", "500", "out.vtp", "--within", "two.seg.nrrd", "--label",
            std::to_string(label), "--steps", "0"});
    const auto agents = load_mesh("out.vtp");
    EXPECT_NEAR(agents->GetBounds()[0], 10 * label - 15, 1);
    EXPECT_NEAR(agents->GetBounds()[1], 10 * label + 5, 1);
  }
}

TEST_F(PointsCommand, FlockRefusesWrongCalls) {
  put("in.vtk", cloud(crowd(3).positions));
  refuses({"flock", "out.vtp"}, 2, {"POINTS and OUT, or --agents"});
  refuses({"flock", "in.vtk", "out.vtp", "--agents", "3"}, 2, {"POINTS and OUT, or --agents"});
  refuses({"flock", "in.vtk", "in.vtk"}, 2, {"would replace an input"});
  refuses({"flock", "in.vtk", "out.vtp", "--every", "2"}, 2, {"--every", ".pvd"});
  refuses({"flock", "in.vtk", "out.pvd", "--steps", "20000"}, 2, {"20001 frames", "--every"});
  refuses({"flock", "in.vtk", "out.vtp", "--label", "2"}, 2, {"--within"});
  refuses({"flock", "in.vtk", "out.vtp", "--cohesion", "-1"}, 2, {"--cohesion -1"});
  refuses({"flock", "in.vtk", "out.pvd", "--max-speed", "0"}, 2, {"speed must be above 0"});
  refuses({"flock", "in.vtk", "out.vtp", "--heading", "1,2"}, 2, {"X,Y,Z"});
}

TEST_F(PointsCommand, TheExampleSendsParticlesDownABentTube) {
  const auto tube = draw<Scan>({{{0, 0, 0}}, {{20, 12, 60}}}, [](auto at) {
    return std::hypot(at[0] - 10 - 3 * std::sin(at[2] / 9.0), at[1] - 6) < 4.5 ? 52 : 51;
  });
  tube->SetSpacing(3);
  itk::WriteImage(tube, "tube.nrrd");
  expect_flow_through("tube.nrrd");

  tube->FillBuffer(1);
  itk::WriteImage(tube, "other.nrrd");
  const Result result = run_program("hauberk-aorta", {"other.nrrd", "none"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(has(result.err, "no voxel of label 52")) << result.err;
}

TEST_F(PointsCommand, TheExampleSendsParticlesDownTheAorta) {
  if (abdomen.empty()) {
    GTEST_SKIP() << "no test data";
  }
  expect_flow_through(abdomen);
}

} // namespace
