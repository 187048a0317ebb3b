// Smoothing the abdomen's labels, against vtkWindowedSincPolyDataFilter.
#include "Module/abdomen.h"
#include "Support/mesh_checks.h"

#include <vtkCellArray.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkVersion.h>
#include <vtkWindowedSincPolyDataFilter.h>

using namespace support;

namespace {

class RealSmooth : public OnEachPath {
protected:
  void SetUp() override {
    OnEachPath::SetUp();
    if (IsSkipped() || HasFailure()) {
      return;
    }
    image_ = abdomen("labels");
    if (image_.voxels.empty()) {
      GTEST_SKIP() << "no test data";
    }
    const hb_volume volume = image_.view();
    hb_surface_options options = hb_surface_defaults();
    options.by_label = true;
    rough = surface_of(context(), volume, options);
    ASSERT_EQ(rough.parts.size(), 61U);
    hb_surface *counted = nullptr;
    ok(hb_surface_count(context(), &volume, &options, &counted));
    surface_.reset(counted);
  }

  Mesh smoothed(double factor, bool joint, bool keep_volume) const {
    const hb_finish_options options{sizeof options, false, factor, joint, keep_volume, 0, 0};
    Mesh mesh = rough;
    hb_mesh view = mesh.view();
    ok(hb_surface_finish(surface_.get(), &options, &view, nullptr));
    return mesh;
  }

  double voxel() const { return *std::min_element(image_.grid.spacing, image_.grid.spacing + 3); }

  Mesh rough;

private:
  Image<int16_t> image_;
  Surface surface_;
};

// How far the points of `mesh` are from where Slicer's filter takes those of `rough`.
double farthest_from_vtk(const Mesh &rough, const Mesh &mesh, double factor) {
  vtkNew<vtkPoints> points;
  for (int64_t point = 0; point < rough.point_count(); ++point) {
    points->InsertNextPoint(&rough.points[3 * point]);
  }
  vtkNew<vtkCellArray> triangles;
  for (size_t at = 0; at < rough.triangles.size(); at += 3) {
    triangles->InsertNextCell(
        {rough.triangles[at], rough.triangles[at + 1], rough.triangles[at + 2]});
  }
  vtkNew<vtkPolyData> input;
  input->SetPoints(points);
  input->SetPolys(triangles);
  vtkNew<vtkWindowedSincPolyDataFilter> filter;
  filter->SetInputData(input);
  filter->SetNumberOfIterations(static_cast<int>(20 + 40 * factor));
  filter->SetPassBand(std::pow(10, -4 * factor));
  filter->BoundarySmoothingOff();
  filter->FeatureEdgeSmoothingOff();
  filter->NonManifoldSmoothingOn();
  filter->NormalizeCoordinatesOn();
  filter->Update();
  double farthest = 0;
  for (int64_t point = 0; point < mesh.point_count(); ++point) {
    Vector theirs;
    filter->GetOutput()->GetPoint(point, theirs.data());
    const Vector apart = minus(mesh.point(point), theirs);
    farthest = dot(apart, apart) <= farthest ? farthest : dot(apart, apart);
  }
  return std::sqrt(farthest);
}

} // namespace

HAUBERK_ON_EACH_PATH(RealSmooth);

TEST_P(RealSmooth, WithoutTheGuardMatchesVtk) {
  if (std::pair{vtkVersion::GetVTKMajorVersion(), vtkVersion::GetVTKMinorVersion()} <
      std::pair{9, 4}) {
    GTEST_SKIP() << "this VTK may use Hamming's window, and Slicer's uses Nuttall's";
  }
  for (const double factor : {0.1, 0.5, 1.0}) {
    const Mesh mesh = smoothed(factor, false, false);
    double farthest = 0;
    for (const hb_part &part : mesh.parts) {
      const double apart = farthest_from_vtk(rough.part(part), mesh.part(part), factor) / voxel();
      EXPECT_LT(apart, 0.01) << "label " << part.label << " at " << factor;
      farthest = std::max(farthest, apart);
    }
    RecordProperty("voxels_at_" + std::to_string(factor), std::to_string(farthest));
  }
}

TEST_P(RealSmooth, EveryLabelStaysSoundAndKeepsItsVolume) {
  for (const bool joint : {false, true}) {
    const Mesh mesh = smoothed(0.5, joint, true);
    for (const hb_part &part : mesh.parts) {
      const Mesh label = mesh.part(part);
      EXPECT_TRUE(joint ? is_not_degenerate(label) : is_sound(label)) << part.label;
      EXPECT_GE(label.signed_volume(), 0.9 * rough.part(part).signed_volume()) << part.label;
    }
  }
}
