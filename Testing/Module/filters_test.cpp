// The filters of scans, against ITK's threshold and resampler and VTK's flying edges.
#include "Module/filters.h"

#include "itkChainMailDeformationImageFilter.h"
#include "itkFastBinaryThresholdImageFilterFactory.h"
#include "itkMarchingCubesImageToPolyDataFilter.h"
#include "itkMetaDataObject.h"
#include "itkResampleImageFilter.h"
#include "itkStreamingImageFilter.h"

#include <vtkCellData.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkIntArray.h>
#include <vtkMassProperties.h>
#include <vtkPointData.h>
#include <vtkPoints.h>

#include <future>

namespace {

using namespace support;
using Scan = itk::Image<float, 3>;
using Mask = itk::Image<unsigned char, 3>;
using Threshold = itk::FastBinaryThresholdImageFilter<Scan, Mask>;
using StockThreshold = itk::BinaryThresholdImageFilter<Scan, Mask>;
using MarchingCubes = itk::MarchingCubesImageToPolyDataFilter<Scan>;
using ChainMail = itk::ChainMailDeformationImageFilter<Scan>;

const Scan::RegionType box({{3, -4, 5}}, {{29, 26, 23}});
const Scan::IndexType middle{{17, 9, 16}};

template <typename TImage>
typename TImage::Pointer noise(const typename TImage::RegionType &region) {
  std::mt19937 random(7);
  return draw<TImage>(region, [&](auto) { return random() % 200; });
}

// Zero outside a ball, and rising smoothly to its centre.
Scan::Pointer ball() {
  auto image = draw<Scan>(box, [](Scan::IndexType index) {
    const auto offset = index - middle;
    return std::max(
        0., 100 - (std::pow(offset[0], 2) + std::pow(offset[1], 2) + std::pow(offset[2], 2)));
  });
  place_awkwardly(*image);
  return image;
}

Scan::Pointer one_voxel(Scan::IndexType start = {{0, 0, 0}}) {
  const Scan::IndexType centre{{start[0] + 1, start[1] + 1, start[2] + 1}};
  return draw<Scan>({start, {{3, 3, 3}}}, [&](auto index) { return index == centre; });
}

ChainMail::VectorType along_x(double length) { return point(length, 0, 0).GetVectorFromOrigin(); }

const char *const chain = R"({"version": 1, "materials": [{"name": "chain", "range": [1, 1],
  "stretch": 0.2, "compress": 0.1, "shear": 0.3, "modulus_kpa": 7}]})";

// A bar along x from 0 to 10 mm and 3 mm across, with room beyond its ends.
template <typename TImage, typename Value> typename TImage::Pointer bar(Value value) {
  return draw<TImage>({{{-4, 0, 0}}, {{19, 3, 3}}},
                      [&](auto at) { return at[0] >= 0 && at[0] <= 10 ? value(at[0]) : 0; });
}

Mask::Pointer slab(int from, int to) {
  return bar<Mask>([=](auto x) { return x >= from && x <= to; });
}

// The bar's middle line must have moved along x by expected(x).
template <typename Expected> void expect_bar(ChainMail &filter, Expected expected) {
  filter.GetDisplacementField()->Update();
  for (int x = 0; x <= 10; ++x) {
    EXPECT_NEAR(filter.GetDisplacementField()->GetPixel({{x, 1, 1}})[0], expected(x), 0.015) << x;
  }
}

Point place_of(const itk::ImageBase<3> &image, const Scan::IndexType &index) {
  return image.TransformIndexToPhysicalPoint<double>(index);
}

template <typename TFilter, typename TImage>
typename TFilter::Pointer between_50_and_120(typename TFilter::Pointer filter,
                                             const TImage &image) {
  filter->SetInput(image);
  filter->SetLowerThreshold(50);
  filter->SetUpperThreshold(120);
  filter->SetOutsideValue(3);
  return filter;
}

std::vector<unsigned char> stock_mask(const Scan *scan) {
  const auto stock = between_50_and_120<StockThreshold>(StockThreshold::New(), scan);
  stock->Update();
  return voxels_of(*stock->GetOutput());
}

class Filters : public OnEachDevice {
protected:
  Threshold::Pointer threshold(const Scan *scan) {
    return between_50_and_120<Threshold>(make<Threshold>(scan), scan);
  }

  // Pulls the ball's centre by `by`.
  ChainMail::Pointer pulled(const Scan *scan) {
    auto filter = make<ChainMail>(scan);
    filter->SetMaterials("uniform");
    filter->AddPull(place_of(*scan, middle), by, 2);
    return filter;
  }

  // The bar, with label 2 from x = 6 on, and label 1 before.
  ChainMail::Pointer labelled_bar() {
    auto filter = make<ChainMail>(bar<Scan>([](auto) { return 1; }));
    filter->SetMaterialsJSON(chain);
    filter->SetSegmentation(bar<Mask>([](auto x) { return x < 6 ? 1 : 2; }));
    return filter;
  }

  void expect_outputs_to_agree(double element_size);

  void expect_octahedron(const Scan *image, const Point &centre) {
    const auto filter = make<MarchingCubes>(image);
    filter->Update();
    EXPECT_EQ(filter->GetPolyData()->GetNumberOfPoints(), 6);
    EXPECT_EQ(filter->GetPolyData()->GetNumberOfPolys(), 8);
    const Measures mesh = measure(*filter->GetPolyData());
    EXPECT_NEAR(mesh.volume, 1.0 / 6, 1e-5);
    EXPECT_LT(mesh.centre.EuclideanDistanceTo(centre), 1e-5) << mesh.centre;
  }

  const ChainMail::VectorType by = point(1.5, -1, 2).GetVectorFromOrigin();
};
INSTANTIATE_TEST_SUITE_P(, Filters, testing::Values(Path::cpu, Path::cuda), path_name);

TEST_P(Filters, ThresholdMatchesItk) {
  const auto scan = noise<Scan>(box);
  place_awkwardly(*scan);
  scan->SetPixel(middle, NAN);
  const auto filter = threshold(scan);
  filter->Update();
  EXPECT_EQ(voxels_of(*filter->GetOutput()), stock_mask(scan));
  EXPECT_EQ(filter->GetOutput()->GetBufferedRegion(), box);
  EXPECT_EQ(place_of(*filter->GetOutput(), middle), place_of(*scan, middle));
  EXPECT_EQ(context->GetLastDevice(), context->GetDevice());

  filter->SetLowerThreshold(121);
  EXPECT_NE(error_of(*filter).find("cannot be greater than upper"), std::string::npos);
}

TEST_P(Filters, ThresholdStreamsAndKeepsToTheRequestedRegion) {
  const auto scan = noise<Scan>(box);
  const auto filter = threshold(scan);
  const auto streamer = itk::StreamingImageFilter<Mask, Mask>::New();
  streamer->SetInput(filter->GetOutput());
  streamer->SetNumberOfStreamDivisions(5);
  streamer->Update();
  EXPECT_EQ(voxels_of(*streamer->GetOutput()), stock_mask(scan));

  const Scan::RegionType part(middle, {{5, 4, 3}});
  filter->GetOutput()->SetRequestedRegion(part);
  filter->Update();
  const auto expected =
      draw<Mask>(part, [&](auto index) { return streamer->GetOutput()->GetPixel(index); });
  EXPECT_EQ(voxels_of(*filter->GetOutput()), voxels_of(*expected));
}

TEST_P(Filters, ThresholdRunsInPlaceIn4DWithExact64BitBounds) {
  using Wide = itk::Image<int64_t, 4>;
  const int64_t base = int64_t{1} << 60;
  const auto image =
      draw<Wide>({{{0, 0, 0, 0}}, {{1, 1, 1, 4}}}, [&](auto at) { return base + at[3]; });
  const int64_t *buffer = image->GetBufferPointer();
  const auto filter = make<itk::FastBinaryThresholdImageFilter<Wide, Wide>>(image);
  filter->SetLowerThreshold(base + 1);
  filter->SetUpperThreshold(base + 2);
  filter->InPlaceOn();
  filter->Update();
  EXPECT_EQ(filter->GetOutput()->GetBufferPointer(), buffer);
  EXPECT_EQ(voxels_of(*filter->GetOutput()), (std::vector<int64_t>{0, INT64_MAX, INT64_MAX, 0}));
}

TEST(Factory, OverridesItksThresholdUntilItIsRemoved) {
  const auto scan = noise<Scan>(box);
  const auto expected = stock_mask(scan);
  itk::FastBinaryThresholdImageFilterFactory::RegisterOneFactory();
  EXPECT_STREQ(StockThreshold::New()->GetNameOfClass(), "FastBinaryThresholdImageFilter");
  EXPECT_EQ(stock_mask(scan), expected);
  itk::FastBinaryThresholdImageFilterFactory::UnRegisterOneFactory();
  EXPECT_STREQ(StockThreshold::New()->GetNameOfClass(), "BinaryThresholdImageFilter");
}

TEST_P(Filters, ShareAContextBetweenThreads) {
  const auto expected = stock_mask(noise<Scan>(box));
  const auto work = [&] {
    const auto scan = noise<Scan>(box);
    bool same = true;
    for (int round = 0; round < 10; ++round) {
      const auto filter = threshold(scan);
      filter->Update();
      same = same && voxels_of(*filter->GetOutput()) == expected;
    }
    return same;
  };
  std::future<bool> others[] = {std::async(std::launch::async, work),
                                std::async(std::launch::async, work)};
  EXPECT_TRUE(work());
  EXPECT_TRUE(others[0].get() && others[1].get());
  EXPECT_EQ(Threshold::New()->GetContext(), ChainMail::New()->GetContext());
}

TEST_P(Filters, ReportProgressAbortAndPrintThemselves) {
  const auto scan = ball();
  const itk::ProcessObject::Pointer filters[] = {threshold(scan).GetPointer(),
                                                 make<MarchingCubes>(scan).GetPointer(),
                                                 pulled(scan).GetPointer()};
  for (const auto &filter : filters) {
    expect_progress_abort_and_print(*filter);
  }
}

TEST_P(Filters, SurfaceFollowsOriginDirectionAndStartIndex) {
  const auto image = one_voxel();
  expect_octahedron(image, point(1, 1, 1));
  expect_octahedron(one_voxel({{5, 6, 7}}), point(6, 7, 8));
  const double turned[] = {0, -1, 0, 1, 0, 0, 0, 0, 1};
  const double mirrored[] = {-1, 0, 0, 0, 1, 0, 0, 0, 1};
  for (const double *rows : {turned, mirrored}) {
    image->SetDirection(Scan::DirectionType(vnl_matrix_fixed<double, 3, 3>(rows)));
    expect_octahedron(image, point(-1, 1, 1));
  }
  image->SetOrigin(point(10, 20, 30));
  expect_octahedron(image, point(9, 21, 31));
}

TEST_P(Filters, SurfaceHasVtksCountsAndVolume) {
  const auto compare = [&](const Scan *scan, bool smooth) {
    vtkNew<vtkImageData> copy;
    copy->SetDimensions(29, 26, 23);
    copy->SetSpacing(scan->GetSpacing().GetDataPointer());
    copy->AllocateScalars(VTK_FLOAT, 1);
    std::copy_n(scan->GetBufferPointer(), box.GetNumberOfPixels(),
                static_cast<float *>(copy->GetScalarPointer()));
    vtkNew<vtkFlyingEdges3D> peer;
    peer->SetInputData(copy);
    peer->SetValue(0, 30.5);
    peer->Update();
    const auto filter = make<MarchingCubes>(scan);
    filter->SetIsoValue(30.5);
    filter->ClosedOff();
    filter->Update();
    EXPECT_EQ(filter->GetPolyData()->GetNumberOfPoints(), peer->GetOutput()->GetNumberOfPoints());
    if (smooth) {
      vtkNew<vtkMassProperties> mass;
      mass->SetInputData(peer->GetOutput());
      EXPECT_EQ(filter->GetPolyData()->GetNumberOfPolys(), peer->GetOutput()->GetNumberOfPolys());
      EXPECT_NEAR(measure(*filter->GetPolyData()).volume / mass->GetVolume(), 1, 2e-3);
    }
  };
  compare(noise<Scan>(box), false);
  compare(ball(), true);
}

TEST_P(Filters, SurfaceKeepsOnePolyDataThatAVtkPipelineFollows) {
  const auto filter = make<MarchingCubes>(one_voxel());
  vtkPolyData *mesh = filter->GetPolyData();
  vtkNew<vtkMassProperties> mass;
  mass->SetInputConnection(filter->GetOutputPort());
  filter->Update();
  EXPECT_NEAR(mass->GetVolume(), 1.0 / 6, 1e-5);
  EXPECT_NE(mesh->GetPointData()->GetNormals(), nullptr);
  vtkNew<vtkPolyData> kept;
  kept->ShallowCopy(mesh);

  filter->SetIsoValue(0.25);
  filter->ComputeNormalsOff();
  filter->Update();
  EXPECT_EQ(filter->GetPolyData(), mesh);
  EXPECT_NEAR(mass->GetVolume(), std::pow(1.5, 3) / 6, 1e-5);
  EXPECT_EQ(mesh->GetPointData()->GetNormals(), nullptr);
  EXPECT_NEAR(measure(*kept).volume, 1.0 / 6, 1e-5);

  filter->SetIsoValue(2);
  filter->Update();
  EXPECT_EQ(mesh->GetNumberOfPoints(), 0);
}

TEST_P(Filters, SurfaceGivesLabelsAndTheirParts) {
  const auto filter = make<MarchingCubes>(blocks());
  filter->UseLabelsOn();
  filter->Update();
  std::vector<std::pair<int64_t, int64_t>> found;
  vtkDataArray *labels = filter->GetPolyData()->GetCellData()->GetArray("Label");
  for (const hb_part &part : filter->GetParts()) {
    found.emplace_back(part.label, part.voxels);
    EXPECT_EQ(labels->GetTuple1(part.first_triangle), part.label);
    EXPECT_EQ(labels->GetTuple1(part.first_triangle + part.triangle_count - 1), part.label);
  }
  EXPECT_EQ(found, (decltype(found){{2, 1}, {300, 385}, {70000, 384}}));

  filter->UseLabelsOff();
  filter->Update();
  EXPECT_EQ(filter->GetPolyData()->GetCellData()->GetArray("Label"), nullptr);
  EXPECT_EQ(filter->GetParts().size(), 1U);

  filter->SetLabels({300, 9});
  filter->Update();
  EXPECT_NE(warnings.find("label 9"), std::string::npos) << warnings;
  const vtkIdType all = filter->GetPolyData()->GetNumberOfPolys();
  filter->KeepLargestPieceOn();
  filter->Update();
  EXPECT_EQ(filter->GetPolyData()->GetNumberOfPolys(), all - 8);
  filter->SetDecimationFactor(0.5);
  filter->Update();
  EXPECT_NEAR(filter->GetPolyData()->GetNumberOfPolys(), (all - 8) / 2.0, 2);
  EXPECT_EQ(filter->GetParts().at(0).point_count, filter->GetPolyData()->GetNumberOfPoints());
  EXPECT_TRUE(measure(*filter->GetPolyData()).closed);
  filter->SetDecimationFactor(1.5);
  EXPECT_NE(error_of(*filter).find("0 to 1"), std::string::npos);
}

TEST_P(Filters, SurfaceIsSmoothedWithOrWithoutGuardAndContact) {
  const auto filter = make<MarchingCubes>(blocks());
  filter->SetLabels({2});
  filter->SetSmoothingFactor(0.5);
  filter->Update();
  EXPECT_GT(measure(*filter->GetPolyData()).volume, 0.899 / 6);
  filter->KeepVolumeOff();
  filter->Update();
  EXPECT_LT(measure(*filter->GetPolyData()).volume, 0.01);

  filter->SetLabels({300, 70000});
  filter->KeepLargestPieceOn();
  filter->Update();
  EXPECT_EQ(twin_points(*filter->GetPolyData()), 0);
  filter->JointSmoothingOn();
  filter->Update();
  EXPECT_EQ(twin_points(*filter->GetPolyData()), 64);
}

TEST_P(Filters, SurfaceMakesAnItkMeshOnlyWhenAsked) {
  const auto filter = make<MarchingCubes>(blocks());
  filter->SetLabels({70000});
  filter->Update();
  EXPECT_EQ(filter->GetNumberOfOutputs(), 1U);
  const auto expect_same = [&](MarchingCubes::OutputMeshType &mesh, float label) {
    vtkPolyData &twin = *filter->GetPolyData();
    ASSERT_EQ(mesh.GetNumberOfPoints(), twin.GetNumberOfPoints());
    ASSERT_EQ(mesh.GetNumberOfCells(), twin.GetNumberOfPolys());
    vtkNew<vtkIdList> corners;
    for (vtkIdType cell = 0; cell < twin.GetNumberOfPolys(); ++cell) {
      twin.GetPolys()->GetCellAtId(cell, corners);
      for (int corner = 0; corner < 3; ++corner) {
        const Point place = mesh.GetPoint(mesh.GetCells()->ElementAt(cell)->GetPointIds()[corner]);
        ASSERT_EQ(place, Point(twin.GetPoint(corners->GetId(corner))));
      }
      ASSERT_EQ(mesh.GetCellData()->ElementAt(cell), label);
    }
  };
  const MarchingCubes::OutputMeshType::Pointer mesh = filter->GetMesh();
  expect_same(*mesh, 70000);
  filter->SetLabels({2});
  mesh->Update();
  EXPECT_EQ(mesh->GetNumberOfCells(), 8U);
  expect_same(*mesh, 2);
  const vtkMTimeType made = filter->GetPolyData()->GetMTime();
  mesh->Update();
  filter->Update();
  EXPECT_EQ(filter->GetPolyData()->GetMTime(), made);

  mesh->DisconnectPipeline();
  filter->SetLabels({300});
  filter->Update();
  expect_same(*filter->GetMesh(), 300);
  EXPECT_EQ(mesh->GetNumberOfCells(), 8U);
}

TEST_P(Filters, ChainMailStopsARowAgainstFixedTissue) {
  const Scan::RegionType row({{4, 0, 0}}, {{11, 1, 1}});
  const auto filter = make<ChainMail>(draw<Scan>(row, [](auto) { return 1; }));
  filter->SetMaterialsJSON(chain);
  const auto last = draw<Mask>({{{0, 0, 0}}, {{1, 1, 1}}}, [](auto) { return 1; });
  last->SetOrigin(point(14, 0, 0));
  filter->SetFixedMask(last);
  filter->AddPull(point(4, 0, 0), point(-4, 0, 0).GetVectorFromOrigin());
  filter->SetNumberOfSweeps(0);
  filter->GetDisplacementField()->Update();
  EXPECT_NEAR(filter->GetReached(), 0.5, 1e-4);
  EXPECT_FALSE(warnings.empty());
  for (int element = 0; element < 11; ++element) {
    EXPECT_NEAR(filter->GetDisplacementField()->GetPixel({{4 + element, 0, 0}})[0],
                -2 + 0.2 * element, 1e-3);
  }
}

void Filters::expect_outputs_to_agree(double element_size) {
  const auto scan = ball();
  const auto filter = pulled(scan);
  filter->SetElementSize(element_size);
  const auto rim = draw<Mask>(box, [](auto at) { return at[0] < middle[0] - 8; });
  place_awkwardly(*rim);
  filter->SetFixedMask(rim);
  const auto surface = make<MarchingCubes>(scan);
  surface->SetIsoValue(70.5);
  filter->AddMesh(surface->GetOutput());
  filter->GetMesh()->Update();
  EXPECT_EQ(filter->GetReached(), 1);
  const auto &field = *filter->GetDisplacementField();
  EXPECT_EQ(field.GetSpacing()[0], std::max(element_size, 1.));
  const ChainMail::VectorType moved =
      field.GetPixel(field.TransformPhysicalPointToIndex(place_of(*scan, middle)));
  EXPECT_LT((moved - by).GetNorm(), 1e-3);

  vtkPolyData &rest = *surface->GetPolyData();
  vtkPolyData &carried = *filter->GetMesh()->GetPolyData();
  ASSERT_EQ(carried.GetNumberOfPoints(), rest.GetNumberOfPoints());
  EXPECT_GT(largest_move(rest, carried), 0.5);
  // The inverse is interpolated between voxels up to 2 mm apart, so it is not exact.
  const auto compact = filter->ComputeCompactTransform();
  for (vtkIdType number = 0; number < rest.GetNumberOfPoints(); number += 7) {
    const Point back = filter->GetTransform()->TransformPoint(Point(carried.GetPoint(number)));
    EXPECT_LT(back.EuclideanDistanceTo(compact->TransformPoint(Point(carried.GetPoint(number)))),
              0.1);
    EXPECT_LT(back.EuclideanDistanceTo(Point(rest.GetPoint(number))), 0.3);
    EXPECT_LT(filter->CarryPoint(Point(rest.GetPoint(number)))
                  .EuclideanDistanceTo(Point(carried.GetPoint(number))),
              1e-4);
  }

  const auto resampler = itk::ResampleImageFilter<Scan, Scan>::New();
  resampler->SetInput(scan);
  resampler->SetTransform(filter->GetTransform());
  resampler->SetOutputParametersFromImage(scan);
  resampler->Update();
  filter->Update();
  const auto ours = voxels_of(*filter->GetOutput());
  const auto theirs = voxels_of(*resampler->GetOutput());
  int compared = 0;
  for (size_t voxel = 0; voxel < ours.size(); ++voxel) {
    if (theirs[voxel] > 30) {
      ++compared;
      ASSERT_NEAR(ours[voxel], theirs[voxel], 0.05);
    }
  }
  EXPECT_GT(compared, 1000);
  EXPECT_NE(ours, voxels_of(*scan));
}

TEST_P(Filters, ChainMailsOutputsAgreeWithEachOtherAndItksResampler) { expect_outputs_to_agree(0); }

TEST_P(Filters, ChainMailsOutputsAgreeOnACoarseLattice) { expect_outputs_to_agree(2); }

TEST_P(Filters, ChainMailIsDraggedReleasedCommittedAndReset) {
  const auto filter = labelled_bar();
  const auto left = filter->GrabMask(slab(0, 0));
  filter->Drag(left, along_x(-0.25));
  EXPECT_EQ(filter->Drag(left, along_x(-0.75)), 1);
  expect_bar(*filter, [](int x) { return std::min(-1 + 0.2 * x, 0.); });
  EXPECT_EQ(filter->Locate(point(-1, 1, 1)), point(0, 1, 1));

  const auto right = filter->GrabMask(slab(10, 10));
  filter->Relax(200);
  expect_bar(*filter, [](int x) { return -1 + 0.1 * x; });
  EXPECT_NEAR(filter->Drag({{left, along_x(-1)}, {right, along_x(1)}}), 0.5, 1e-3);
  EXPECT_EQ(filter->GetReport().reach.stopped + filter->GetReport().reach.held_by, left + right);
  expect_bar(*filter, [](int x) { return -1.5 + 0.2 * x; });
  filter->Release(right);
  filter->Settle();
  expect_bar(*filter, [](int) { return -1.5; });
  EXPECT_THROW(filter->Drag(right, along_x(1)), itk::ExceptionObject);

  filter->Drag(left, along_x(-0.4));
  filter->Commit();
  filter->Release(left);
  filter->Settle();
  filter->SetInterpolation(HB_NEAREST); // which keeps the body
  expect_bar(*filter, [](int x) { return std::min(-1.9 + 0.2 * x, -1.5); });
  filter->Reset();
  expect_bar(*filter, [](int) { return 0; });
}

TEST_P(Filters, ChainMailSupportsALooseBodyOnItsFarSide) {
  const auto filter = labelled_bar();
  filter->Drag(filter->GrabMask(slab(0, 0)), along_x(0.5));
  filter->Support();
  filter->Settle();
  expect_bar(*filter, [](int x) { return 0.5 - 0.05 * x; });
}

TEST_P(Filters, ChainMailWarnsOfOverlapWhenItSettles) {
  const auto filter = labelled_bar();
  filter->SetFixedMask(slab(0, 0));
  filter->Detach({2});
  filter->Drag(filter->GrabLabel(2), along_x(-2));
  EXPECT_TRUE(warnings.empty());
  filter->Settle();
  EXPECT_NE(warnings.find("overlap by 0.0180 mL"), std::string::npos) << warnings;
}

TEST_P(Filters, ChainMailChoosesALiveBodysElementSizeOnRequest) {
  const auto scan = Scan::New();
  scan->SetRegions(Scan::SizeType::Filled(120));
  scan->Allocate();
  scan->FillBuffer(1);
  const auto filter = make<ChainMail>(scan);
  filter->SetMaterials("uniform");
  EXPECT_EQ(filter->GetReport().lattice.spacing[0], 1);
  filter->AutomaticElementSizeOn();
  EXPECT_EQ(filter->GetReport().lattice.spacing[0], 2);
  filter->SetElementSize(3);
  EXPECT_EQ(filter->GetReport().lattice.spacing[0], 3);
}

TEST_P(Filters, ChainMailKnowsASegmentByItsId) {
  const auto labels = slab(0, 0);
  const auto filter = make<ChainMail>(bar<Scan>([](auto) { return 1; }));
  itk::EncapsulateMetaData<std::string>(labels->GetMetaDataDictionary(), "Segment0_Name", "L1");
  itk::EncapsulateMetaData<std::string>(labels->GetMetaDataDictionary(), "Segment0_ID",
                                        "vertebrae_L1");
  filter->SetSegmentation(labels);
  EXPECT_LT(filter->Drag(filter->Grab(point(10, 1, 1)), along_x(6)), 0.6);
}

TEST_P(Filters, ChainMailsSurgeryIsTheSameAsASettingOrAnAction) {
  using Step = std::function<void(ChainMail &)>;
  const Step steps[] = {[](auto &filter) { filter.SetDetachedLabels({2}); },
                        [](auto &filter) { filter.Detach({2}); },
                        [](auto &filter) { filter.AddCut(point(5.5, 1, 1), along_x(1), 9); },
                        [](auto &filter) { filter.Cut(point(5.5, 1, 1), along_x(1), HUGE_VAL); },
                        [](auto &filter) { filter.SetCarvingMask(slab(5, 5)); },
                        [](auto &filter) { filter.Carve(slab(5, 5)); }};
  for (const Step &step : steps) {
    SCOPED_TRACE(&step - steps);
    const auto filter = labelled_bar();
    filter->SetFixedMask(slab(0, 0));
    step(*filter);
    EXPECT_EQ(filter->Drag(filter->Grab(point(10, 1, 1)), along_x(3)), 1);
    filter->Settle();
    expect_bar(*filter, [](int x) { return x < 6 ? 0 : 3; });
    filter->Reset(); // which undoes only actions
    const bool setting = (&step - steps) % 2 == 0;
    EXPECT_NEAR(filter->Drag(filter->GrabLabel(2), along_x(3)), setting ? 1 : 0.4, 1e-3);
  }
}

TEST_P(Filters, ChainMailMeasuresAStretchAndDeformsLabels) {
  const auto filter = labelled_bar();
  filter->SetFixedMask(slab(0, 0));
  filter->AddLabelPull(2, along_x(0.9)); // 15 % on each of six links
  filter->Update();
  EXPECT_NEAR(filter->GetJacobianImage()->GetPixel({{3, 1, 1}}), 1.15, 0.01);
  const auto strain = filter->GetStrainImage()->GetPixel({{3, 1, 1}});
  EXPECT_NEAR(strain(0, 0), (1.15 * 1.15 - 1) / 2, 0.01);
  EXPECT_NEAR(strain(0, 1), 0, 0.01);
  EXPECT_EQ(filter->GetDeformedSegmentation()->GetPixel({{6, 1, 1}}), 1);
  EXPECT_EQ(filter->GetDeformedSegmentation()->GetPixel({{11, 1, 1}}), 2);
  const auto volumes = filter->ComputeLabelVolumes();
  ASSERT_EQ(volumes.size(), 2U);
  EXPECT_NEAR(volumes[0].before_ml, 0.054, 1e-9);
  EXPECT_NEAR(volumes[0].after_ml, 0.054 * 1.15, 0.001);
  const auto lattice = filter->ComputeHexahedra();
  EXPECT_EQ(lattice->GetNumberOfCells(), 11 * 3 * 3);
  EXPECT_EQ(lattice->GetCellData()->GetArray("Label")->GetRange()[1], 2);
  EXPECT_EQ(filter->ComputeOverlap(), 0);
  EXPECT_EQ(lattice->GetCellData()->GetArray("ModulusKPa")->GetRange()[0], 7);

  filter->SetSegmentation(nullptr);
  EXPECT_NE(error_of(*filter).find("segmentation"), std::string::npos);
}

TEST_P(Filters, ChainMailDropsTheCellsThatACutTears) {
  vtkNew<vtkPolyData> ladder; // a quad on each link, numbered, and a line along them all
  vtkNew<vtkPoints> points;
  vtkNew<vtkIntArray> numbers;
  ladder->SetPoints(points);
  ladder->GetCellData()->SetScalars(numbers);
  ladder->AllocateEstimate(11, 4);
  ladder->InsertNextCell(VTK_POLY_LINE, 3, std::array<vtkIdType, 3>{0, 10, 20}.data());
  numbers->InsertNextValue(-1);
  for (vtkIdType x = 0; x <= 10; ++x) {
    points->InsertNextPoint(static_cast<double>(x), 0, 1);
    points->InsertNextPoint(static_cast<double>(x), 1, 1);
    if (x < 10) {
      ladder->InsertNextCell(VTK_QUAD, 4,
                             std::array{2 * x, 2 * x + 2, 2 * x + 3, 2 * x + 1}.data());
      numbers->InsertNextValue(static_cast<int>(x));
    }
  }
  const auto filter = labelled_bar();
  filter->AddMesh(ladder);
  const auto cells = [&] {
    filter->GetMesh()->Update();
    vtkPolyData &mesh = *filter->GetMesh()->GetPolyData();
    const int *first = static_cast<vtkIntArray *>(mesh.GetCellData()->GetScalars())->GetPointer(0);
    return std::vector<int>(first, first + mesh.GetNumberOfCells());
  };
  const std::vector<int> whole = cells();
  EXPECT_EQ(whole.size(), 11U);
  filter->Drag(filter->GrabMask(slab(0, 10)), along_x(2));
  filter->CutDeformed(point(5.5, 1, 1), along_x(1), 9);
  EXPECT_EQ(cells(), (std::vector<int>{0, 1, 2, 4, 5, 6, 7, 8, 9}));
  filter->GetDeviceMesh()->Update();
  EXPECT_EQ(filter->GetDeviceMesh()->GetBuffers().triangle_count, 18);
  filter->Reset();
  EXPECT_EQ(cells(), whole);
  EXPECT_EQ(ladder->GetNumberOfCells(), 11);
}

TEST_P(Filters, AChainMailFrameFillsOnlyWhatIsAskedForAndAllocatesNothing) {
  const auto scan = ball();
  const auto mask = make<itk::FastBinaryThresholdImageFilter<Scan, Scan>>(scan);
  mask->SetLowerThreshold(1);
  mask->SetInsideValue(1);
  mask->ReleaseDataFlagOn();
  const auto surface = make<MarchingCubes>(scan);
  const auto filter = make<ChainMail>(mask->GetOutput());
  filter->SetMaterials("uniform");
  filter->AddMesh(surface->GetOutput());
  const auto handle = filter->Grab(place_of(*scan, middle), 9);
  const auto frame = [&](itk::DataObject *output) {
    filter->Drag(handle, along_x(1));
    filter->Relax(2);
    output->Update();
  };
  vtkPolyData &mesh = *filter->GetMesh()->GetPolyData();
  const hb_mesh &resident = filter->GetDeviceMesh()->GetBuffers();
  frame(filter->GetOutput());
  const auto first_image = voxels_of(*filter->GetOutput());
  const void *const buffers[] = {filter->GetOutput()->GetBufferPointer(),
                                 mesh.GetPoints()->GetData(), resident.points};
  EXPECT_EQ(resident.memory, GetParam() == Path::cuda ? HB_MEMORY_DEVICE : HB_MEMORY_HOST);

  itk::HauberkCall call(context);
  hb_context_reset_peak(call.Get());
  frame(filter->GetDeviceMesh());
  frame(filter->GetDeviceMesh());
  const hb_memory_use use = hb_context_memory(call.Get(), resident.memory);
  EXPECT_EQ(use.peak_bytes, use.bytes);
  EXPECT_EQ(voxels_of(*filter->GetOutput()), first_image);
  EXPECT_NEAR(largest_move(*surface->GetPolyData(), mesh), 1, 0.05);

  filter->Update();
  EXPECT_NE(voxels_of(*filter->GetOutput()), first_image);
  EXPECT_NEAR(largest_move(*surface->GetPolyData(), mesh), 3, 0.05);
  EXPECT_EQ(filter->GetOutput()->GetBufferPointer(), buffers[0]);
  EXPECT_EQ(mesh.GetPoints()->GetData(), buffers[1]);
  EXPECT_EQ(resident.points, buffers[2]);
  std::vector<float> points(3 * resident.point_count);
  call.Check(hb_copy(call.Get(), points.data(), HB_MEMORY_HOST, resident.points, resident.memory,
                     points.size() * sizeof(float)));
  EXPECT_TRUE(std::equal(points.begin(), points.end(),
                         static_cast<vtkFloatArray *>(mesh.GetPoints()->GetData())->GetPointer(0)));

  surface->SetIsoValue(50); // a new mesh follows the same body
  filter->Update();
  EXPECT_NEAR(largest_move(*surface->GetPolyData(), mesh), 3, 0.05);
  scan->Modified(); // and a new scan starts again
  filter->Update();
  EXPECT_EQ(largest_move(*surface->GetPolyData(), mesh), 0);
}

TEST_P(Filters, ChainMailStartsAgainAfterASettingAndRecoversFromAnError) {
  const auto scan = ball();
  const auto filter = pulled(scan);
  filter->Update();
  const auto first = voxels_of(*filter->GetOutput());
  filter->AddPull(point(900, 0, 0), by);
  EXPECT_NE(error_of(*filter).find("tissue"), std::string::npos);
  filter->ClearPulls();
  filter->AddPull(place_of(*scan, middle), by, 2);
  filter->Update();
  EXPECT_EQ(voxels_of(*filter->GetOutput()), first);
}

TEST_P(Filters, ChainMailKeepsItsBodyWhenTheScanIsReleasedAndMadeAgain) {
  const auto scan = ball();
  const auto mask = make<itk::FastBinaryThresholdImageFilter<Scan, Scan>>(scan);
  mask->SetLowerThreshold(1);
  mask->SetInsideValue(1);
  mask->ReleaseDataFlagOn();
  const auto surface = make<MarchingCubes>(mask->GetOutput());
  const auto filter = make<ChainMail>(mask->GetOutput());
  filter->SetMaterials("uniform");
  const Point centre = place_of(*scan, middle);
  const auto handle = filter->Grab(centre, 9);
  for (int frame = 1; frame <= 3; ++frame) {
    filter->Drag(handle, along_x(0.5));
    surface->Modified();
    surface->Update();
    EXPECT_TRUE(mask->GetOutput()->GetDataReleased());
    filter->Update();
    EXPECT_NEAR(filter->CarryPoint(centre)[0] - centre[0], 0.5 * frame, 1e-3);
  }
  mask->SetLowerThreshold(2);
  EXPECT_EQ(filter->CarryPoint(centre), centre);
}

TEST_P(Filters, ChainMailsImageGrowsToKeepAWholePieceAndItsIndices) {
  const Scan::RegionType region({{2, 3, 4}}, {{7, 5, 5}});
  const Scan::IndexType centre{{5, 5, 6}};
  const auto filter = make<ChainMail>(draw<Scan>(region, [&](auto at) { return at == centre; }));
  filter->SetMaterials("uniform");
  filter->AddPull(point(5, 5, 6), along_x(-8));
  filter->Update();
  const auto &grown = filter->GetOutput()->GetBufferedRegion();
  ASSERT_TRUE(grown.IsInside(Scan::IndexType{{-3, 5, 6}}));
  EXPECT_TRUE(grown.IsInside(region));
  EXPECT_EQ(filter->GetOutput()->GetPixel({{-3, 5, 6}}), 1);
  EXPECT_EQ(filter->GetOutput()->GetPixel(centre), 0);
  EXPECT_NEAR(filter->GetTransform()->TransformPoint(point(-3, 5, 6))[0], 5, 1e-3);
  filter->KeepGridOn();
  filter->Update();
  EXPECT_EQ(filter->GetOutput()->GetBufferedRegion(), region);
}

class DeviceImages : public testing::Test {
  void SetUp() override { need_cuda(); }
};

template <typename TMask> struct Chain {
  explicit Chain(const Scan *scan) {
    threshold->SetInput(scan);
    threshold->SetLowerThreshold(20);
    threshold->SetInsideValue(100);
    deform->SetInput(threshold->GetOutput());
    deform->SetMaterials("uniform");
    deform->AddPull(place_of(*scan, middle), point(2, 1, 0).GetVectorFromOrigin(), 3);
    surface->SetInput(deform->GetOutput());
    surface->SetIsoValue(50.5);
    surface->Update();
  }
  using First = itk::FastBinaryThresholdImageFilter<Scan, TMask>;
  using Second = itk::ChainMailDeformationImageFilter<TMask>;
  using Third = itk::MarchingCubesImageToPolyDataFilter<TMask>;
  typename First::Pointer threshold = First::New();
  typename Second::Pointer deform = Second::New();
  typename Third::Pointer surface = Third::New();
};

TEST_F(DeviceImages, AChainOnTheCardMatchesOneOnTheHost) {
  using OnCard = itk::HauberkDeviceImage<float>;
  static_assert(!std::is_convertible_v<OnCard *, Scan *>);
  const auto scan = ball();
  const Chain<Scan> host(scan);
  const Chain<OnCard> card(scan);
  EXPECT_EQ(itk::HauberkContext::GetDefault()->GetLastDevice(), HB_DEVICE_CUDA);
  EXPECT_EQ(voxels_of(*card.deform->GetOutput()->Download()), voxels_of(*host.deform->GetOutput()));
  EXPECT_GT(host.surface->GetPolyData()->GetNumberOfPoints(), 100);
  EXPECT_LT(largest_move(*card.surface->GetPolyData(), *host.surface->GetPolyData()), 1e-3);

  const auto uploaded = OnCard::New();
  uploaded->Upload(scan);
  const auto wrapped = OnCard::New();
  wrapped->SetRegions(box);
  wrapped->SetDevicePointer(uploaded->GetDevicePointer());
  using ToHost = itk::FastBinaryThresholdImageFilter<OnCard, Mask>;
  const auto filter = between_50_and_120<ToHost>(ToHost::New(), wrapped);
  filter->Update();
  EXPECT_EQ(voxels_of(*filter->GetOutput()), stock_mask(scan));
}

} // namespace
