// Thresholds a ball, meshes it, and dents both the mask and the mesh.
#include "itkChainMailDeformationImageFilter.h"
#include "itkFastBinaryThresholdImageFilter.h"
#include "itkImageRegionIteratorWithIndex.h"
#include "itkMarchingCubesImageToPolyDataFilter.h"

#include <iostream>

using Distances = itk::Image<float, 3>;
using Mask = itk::Image<unsigned char, 3>;

int main() try {
  auto distances = Distances::New(); // from the centre, in mm
  distances->SetRegions(Distances::RegionType({{-40, -40, -40}}, {{81, 81, 81}}));
  distances->Allocate();
  itk::ImageRegionIteratorWithIndex<Distances> voxel(distances, distances->GetBufferedRegion());
  for (; !voxel.IsAtEnd(); ++voxel) {
    const auto index = voxel.GetIndex();
    voxel.Set(static_cast<float>(std::hypot(index[0], index[1], index[2])));
  }

  auto threshold = itk::FastBinaryThresholdImageFilter<Distances, Mask>::New();
  threshold->SetInput(distances);
  threshold->SetUpperThreshold(30.5F);
  threshold->SetInsideValue(1);

  auto surface = itk::MarchingCubesImageToPolyDataFilter<Mask>::New();
  surface->SetInput(threshold->GetOutput());

  auto deform = itk::ChainMailDeformationImageFilter<Mask>::New();
  deform->SetInput(threshold->GetOutput());
  deform->SetMaterials("uniform");
  deform->SetInterpolation(HB_NEAREST);
  deform->AddPress(HB_ANTERIOR, 8);
  deform->AddMesh(surface->GetOutput());
  deform->Update();

  vtkPolyData *dented = deform->GetMesh()->GetPolyData();
  std::cout << dented->GetNumberOfPolys()
            << " triangles; the front went from y = " << surface->GetPolyData()->GetBounds()[2]
            << " to " << dented->GetBounds()[2] << '\n';
  return 0;
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
