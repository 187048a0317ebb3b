// usage: hauberk-aorta LABELS FOLDER
// Releases particles at the top of the aorta, which is TotalSegmentator's label 52, and sends them
// down it. Writes the vessel's wall, and numbered files that ParaView plays as a series.
#include "itkFastBinaryThresholdImageFilter.h"
#include "itkFlockingPointSetFilter.h"
#include "itkImageFileReader.h"
#include "itkImageRegionIteratorWithIndex.h"
#include "itkMarchingCubesImageToPolyDataFilter.h"
#include "itkNiftiImageIOFactory.h"
#include "itkNrrdImageIOFactory.h"

#include <vtkXMLPolyDataWriter.h>

#include <filesystem>
#include <iostream>

namespace {

using Labels = itk::Image<int, 3>;
using Mask = itk::Image<unsigned char, 3>;
using Flocking = itk::FlockingPointSetFilter<>;

constexpr int aorta_label = 52;
constexpr double inlet_length = 30; // mm

// The part of `mask` above the height `least`.
Mask::Pointer above(const Mask &mask, double least) {
  auto part = Mask::New();
  part->CopyInformation(&mask);
  part->SetRegions(mask.GetBufferedRegion());
  part->Allocate();
  for (itk::ImageRegionIteratorWithIndex<Mask> voxel(part, part->GetBufferedRegion());
       !voxel.IsAtEnd(); ++voxel) {
    const double height = mask.TransformIndexToPhysicalPoint<double>(voxel.GetIndex())[2];
    voxel.Set(height > least ? mask.GetPixel(voxel.GetIndex()) : 0);
  }
  return part;
}

void write(vtkPolyData *data, const std::filesystem::path &path) {
  vtkNew<vtkXMLPolyDataWriter> writer;
  writer->SetFileName(path.string().c_str());
  writer->SetInputData(data);
  if (writer->Write() == 0) {
    throw std::runtime_error(path.string() + " cannot be written");
  }
}

} // namespace

int main(int count, char **words) try {
  if (count != 3) {
    std::cerr << "usage: hauberk-aorta LABELS FOLDER\n";
    return 2;
  }
  itk::NiftiImageIOFactory::RegisterOneFactory();
  itk::NrrdImageIOFactory::RegisterOneFactory();

  auto aorta = itk::FastBinaryThresholdImageFilter<Labels, Mask>::New();
  aorta->SetInput(itk::ReadImage<Labels>(words[1]));
  aorta->SetLowerThreshold(aorta_label);
  aorta->SetUpperThreshold(aorta_label);
  aorta->SetInsideValue(1);

  auto wall = itk::MarchingCubesImageToPolyDataFilter<Mask>::New();
  wall->SetInput(aorta->GetOutput());
  wall->Update();
  if (wall->GetPolyData()->GetNumberOfPoints() == 0) {
    throw std::runtime_error(std::string(words[1]) + " has no voxel of label 52, the aorta");
  }
  const double top = wall->GetPolyData()->GetBounds()[5];

  auto inlet = Flocking::New(); // with no steps, it only scatters
  inlet->SetMaskImage(above(*aorta->GetOutput(), top - inlet_length));
  inlet->SetNumberOfAgents(1500);
  inlet->SetNumberOfSteps(0);

  auto flow = Flocking::New();
  flow->SetInput(inlet->GetOutput());
  flow->SetMaskImage(aorta->GetOutput());
  const double to_the_feet[] = {0, 0, -1};
  flow->SetHeading(Flocking::VectorType(to_the_feet));
  flow->SetCohesion(0.2);
  flow->SetSpacing(3);

  const std::filesystem::path folder = words[2];
  std::filesystem::create_directories(folder);
  write(wall->GetPolyData(), folder / "wall.vtp");
  for (int frame = 0; frame <= 40; ++frame) {
    flow->SetNumberOfSteps(5 * frame); // the filter goes on from the last frame
    flow->Update();
    write(flow->GetPolyData(), folder / ("particles_" + std::to_string(frame) + ".vtp"));
  }
  std::cout << "the first particle is " << top - flow->GetPolyData()->GetBounds()[4]
            << " mm down the aorta\n";
  return 0;
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
