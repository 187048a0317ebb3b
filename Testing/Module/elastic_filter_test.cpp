// ElasticDeformationImageFilter, on a bar that is two springs in a row.
#include "Module/filters.h"

#include "itkElasticDeformationImageFilter.h"
#include "itkImageRegionIteratorWithIndex.h"

using namespace support;

namespace {

using Labels = itk::Image<unsigned char, 3>;
using Elastic = itk::ElasticDeformationImageFilter<Labels>;

constexpr double stiffness = 10 * 4e-3 / 10; // in N/mm: the modulus, times the area over the length

// 2 by 2 by 12 voxels, with values by the slice.
template <typename TImage, typename TValue> typename TImage::Pointer bar(TValue value) {
  auto image = TImage::New();
  image->SetRegions(itk::Size<3>{{2, 2, 12}});
  image->Allocate();
  for (itk::ImageRegionIteratorWithIndex<TImage> at(image, image->GetBufferedRegion());
       !at.IsAtEnd(); ++at) {
    at.Set(static_cast<typename TImage::PixelType>(value(at.GetIndex()[2])));
  }
  return image;
}

Elastic::VectorType along_z(double length) {
  const double parts[] = {0, 0, length};
  return Elastic::VectorType(parts);
}

class ElasticFilter : public OnEachDevice {
protected:
  // Its foot, label 2, is fixed. Its head is label 3.
  Elastic::Pointer labelled_bar() {
    const auto labels = bar<Labels>([](auto z) { return z == 0 ? 2 : z == 11 ? 3 : 1; });
    const auto filter = make<Elastic>(labels);
    filter->SetSegmentation(labels);
    filter->SetMaterialsJSON(
        R"({"version": 1, "materials": [{"labels": [2], "modulus_kpa": 1e7, "fixed": true},
        {"modulus_kpa": 10, "poisson": 0}]})");
    return filter;
  }

  static double lifted(Elastic &filter, int z) {
    filter.GetDisplacementField()->Update();
    return filter.GetDisplacementField()->GetPixel({{0, 0, z}})[2];
  }
};

} // namespace

INSTANTIATE_TEST_SUITE_P(, ElasticFilter, testing::Values(Path::cpu, Path::cuda), path_name);

TEST_P(ElasticFilter, GivesForceAndStressAndFollowsItsModulusImage) {
  const auto filter = labelled_bar();
  filter->AddLabelPull(3, along_z(0.02));
  expect_progress_abort_and_print(*filter);
  EXPECT_NEAR(filter->GetForce(0)[2], 0.02 * stiffness, 1e-6);
  EXPECT_NEAR(filter->GetStressImage()->GetPixel({{0, 0, 5}}), 0.02, 3e-4);
  EXPECT_NEAR(filter->ComputeVolumeChange(), 0.02 * 4e-3, 2e-6);
  filter->SetModulusImage(bar<Elastic::ModulusImageType>([](auto z) { return z > 5 ? 30 : 0; }));
  EXPECT_NEAR(filter->GetForce(0)[2], 1.5 * 0.02 * stiffness, 1e-6);
  EXPECT_NE(filter->MakeDeck(HB_DECK_INP).find("NSET=HANDLE_1"), std::string::npos);
}

TEST_P(ElasticFilter, AShareOfTheLoadGoesOnOrStartsAgain) {
  const auto filter = labelled_bar();
  filter->AddLabelPull(3, along_z(2));
  filter->AddLabelTurn(3, along_z(1), 40);
  for (const double share : {0.25, 0.5, 1.0, 0.75}) {
    filter->SetLoadShare(share);
    EXPECT_NEAR(lifted(*filter, 11), 2 * share, 1e-3);
    EXPECT_EQ(filter->GetReached(), share);
    EXPECT_GT(filter->GetTorque(0)[2], 0);
  }
  filter->Drag(0, along_z(0.1));
  filter->SetLoadShare(1);
  EXPECT_NEAR(lifted(*filter, 11), 2, 1e-3);
}

TEST_P(ElasticFilter, LoadsAndDragsAddUp) {
  const auto filter = labelled_bar();
  filter->AddSwelling(1, 1.003);
  const double swollen = lifted(*filter, 11);
  EXPECT_NEAR(swollen, 0.01, 1e-3);
  filter->ClearSwellings();
  filter->SetGravity(along_z(1));
  EXPECT_NEAR(lifted(*filter, 11), 1e-3 * 11 * 11 / (2 * 10), 1e-4);
  filter->SetGravity(along_z(0));
  const auto head = filter->GrabLabel(3);
  EXPECT_TRUE(filter->KeepsUp());
  for (int frame = 0; frame < 3; ++frame) {
    EXPECT_EQ(filter->Drag(head, along_z(0.01)), 1);
  }
  EXPECT_NEAR(filter->GetForce(head)[2], 0.03 * stiffness, 0.0015 * stiffness);
  filter->Release(head);
  filter->Settle();
  EXPECT_NEAR(lifted(*filter, 11), 0, 1e-3);
}

TEST_P(ElasticFilter, ALabelThatIsPulledIsNoLongerFixed) {
  const auto filter = labelled_bar();
  filter->AddLabelPull(3, along_z(0.5));
  EXPECT_EQ(lifted(*filter, 0), 0);
  filter->AddLabelPull(2, along_z(0.5));
  EXPECT_NEAR(lifted(*filter, 5), 0.5, 2e-3);
  filter->AddLabelTurn(1, along_z(0), 10);
  EXPECT_NE(error_of(*filter).find("axis"), std::string::npos);
}
