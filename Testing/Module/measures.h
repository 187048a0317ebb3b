// Images to test on, and plain measures of meshes.
#pragma once

#include "itkImage.h"
#include "itkImageRegionIteratorWithIndex.h"

#include <vtkCellArray.h>
#include <vtkIdList.h>
#include <vtkNew.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace support {

using Point = itk::Point<double, 3>;

inline Point point(double x, double y, double z) { return Point(std::array<double, 3>{x, y, z}); }

// An image whose voxels are value(index).
template <typename TImage, typename Value>
typename TImage::Pointer draw(const typename TImage::RegionType &region, Value value) {
  auto image = TImage::New();
  image->SetRegions(region);
  image->Allocate();
  for (itk::ImageRegionIteratorWithIndex<TImage> voxel(image, region); !voxel.IsAtEnd(); ++voxel) {
    voxel.Set(static_cast<typename TImage::PixelType>(value(voxel.GetIndex())));
  }
  return image;
}

template <typename TImage> std::vector<typename TImage::PixelType> voxels_of(const TImage &image) {
  const auto *first = image.GetBufferPointer();
  return {first, first + image.GetBufferedRegion().GetNumberOfPixels()};
}

// Rotated, left-handed, anisotropic and off the origin.
inline void place_awkwardly(itk::ImageBase<3> &image) {
  const double rows[] = {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, -1};
  image.SetDirection(itk::Matrix<double, 3, 3>(vnl_matrix_fixed<double, 3, 3>(rows)));
  image.SetSpacing(std::array<double, 3>{1, 1.25, 2}.data());
  image.SetOrigin(point(10, -20, 30));
}

struct Measures {
  double volume = 0; // signed
  double least_area = HUGE_VAL;
  Point centre = point(0, 0, 0); // of the points
  bool closed = false;           // each edge is used once in each direction
};

inline Measures measure(vtkPolyData &mesh) {
  Measures result;
  std::vector<std::pair<vtkIdType, vtkIdType>> edges;
  std::vector<std::pair<vtkIdType, vtkIdType>> opposites;
  vtkNew<vtkIdList> corners;
  for (vtkIdType cell = 0; cell < mesh.GetNumberOfPolys(); ++cell) {
    mesh.GetPolys()->GetCellAtId(cell, corners);
    itk::Vector<double, 3> at[3];
    for (int corner = 0; corner < 3; ++corner) {
      mesh.GetPoint(corners->GetId(corner), at[corner].GetDataPointer());
      edges.emplace_back(corners->GetId(corner), corners->GetId((corner + 1) % 3));
      opposites.emplace_back(edges.back().second, edges.back().first);
    }
    const auto normal = itk::CrossProduct(at[1] - at[0], at[2] - at[0]);
    result.volume += at[0] * normal / 6;
    result.least_area = std::min(result.least_area, normal.GetNorm() / 2);
  }
  for (vtkIdType number = 0; number < mesh.GetNumberOfPoints(); ++number) {
    result.centre += itk::Vector<double, 3>(mesh.GetPoint(number)) /
                     static_cast<double>(mesh.GetNumberOfPoints());
  }
  std::sort(edges.begin(), edges.end());
  std::sort(opposites.begin(), opposites.end());
  result.closed =
      edges == opposites && std::adjacent_find(edges.begin(), edges.end()) == edges.end();
  return result;
}

// The greatest distance between points of the same number.
inline double largest_move(vtkPolyData &from, vtkPolyData &to) {
  double largest = from.GetNumberOfPoints() == to.GetNumberOfPoints() ? 0 : HUGE_VAL;
  for (vtkIdType number = 0; number < from.GetNumberOfPoints() && largest < HUGE_VAL; ++number) {
    const Point start(from.GetPoint(number));
    largest = std::max(largest, start.EuclideanDistanceTo(Point(to.GetPoint(number))));
  }
  return largest;
}

} // namespace support
