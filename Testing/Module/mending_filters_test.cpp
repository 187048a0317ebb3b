// The filters' steps for printing, on a thin plate with a slit.
#include "Module/filters.h"

#include "itkMarchingCubesImageToPolyDataFilter.h"
#include "itkScanMaskImageFilter.h"

using namespace support;

namespace {

using Mask = itk::Image<unsigned char, 3>;

// With a speck above it, and a table below.
Mask::Pointer plate() {
  return draw<Mask>(itk::Size<3>::Filled(24), [](const auto &at) {
    const auto x = at[0];
    const auto y = at[1];
    const auto z = at[2];
    const bool in_plate = z == 12 && x >= 4 && x < 20 && y >= 4 && y < 20 && x != 11 && x != 12;
    return in_plate || (x == 8 && y == 8 && z == 20) || z == 0;
  });
}

class MendingFilters : public OnEachDevice {
protected:
  template <typename TFilter> typename TFilter::Pointer mending() {
    const auto above_table = draw<Mask>(itk::Size<3>::Filled(2), [](const auto &) { return 1; });
    above_table->SetSpacing(12);
    const double origin[] = {6, 6, 9};
    above_table->SetOrigin(origin);
    auto filter = make<TFilter>(plate());
    filter->SetWithinMask(above_table);
    filter->SetClosedGap(2);
    filter->SetLeastVolume(0.005);
    filter->SetLeastWall(3);
    return filter;
  }
};

} // namespace

INSTANTIATE_TEST_SUITE_P(, MendingFilters, testing::Values(Path::cpu, Path::cuda), path_name);

TEST_P(MendingFilters, MakeAMask) {
  const auto filter = mending<itk::ScanMaskImageFilter<Mask>>();
  filter->SetLowerThreshold(1);
  expect_progress_abort_and_print(*filter);
  const Mask &mask = *filter->GetOutput();
  for (int z = 0; z < 24; ++z) {
    EXPECT_EQ(mask.GetPixel({{8, 8, z}}), z >= 11 && z <= 13) << z;
  }
  EXPECT_EQ(mask.GetPixel({{11, 12, 12}}), 1);
  filter->SetLeastWall(25);
  EXPECT_NE(error_of(*filter).find("does not fit"), std::string::npos);
}

TEST_P(MendingFilters, MakeASurfaceWithinABudget) {
  const auto filter = mending<itk::MarchingCubesImageToPolyDataFilter<Mask>>();
  filter->SetTriangleBudget(300);
  expect_progress_abort_and_print(*filter);
  vtkPolyData &mesh = *filter->GetPolyData();
  EXPECT_LE(mesh.GetNumberOfPolys(), 300);
  EXPECT_GT(mesh.GetNumberOfPolys(), 280);
  EXPECT_EQ(mesh.GetNumberOfPoints() - mesh.GetNumberOfPolys() / 2, 2) << "one piece, no hole";
  EXPECT_NEAR(mesh.GetBounds()[4], 10.3, 0.3);
  EXPECT_NEAR(mesh.GetBounds()[5], 13.7, 0.3);
}
