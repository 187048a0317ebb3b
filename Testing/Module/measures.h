// Images to test on, and plain measures of meshes.
#pragma once

#include "itkImage.h"
#include "itkImageRegionIteratorWithIndex.h"

#include <vtkCellArray.h>
#include <vtkIdList.h>
#include <vtkNew.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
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

// Labels 300 and 70000 are blocks that touch at 64 voxels. 300 also has a stray voxel; 2 is one.
inline itk::Image<float, 3>::Pointer blocks() {
  return draw<itk::Image<float, 3>>({{{0, 0, 0}}, {{18, 10, 10}}}, [](auto at) {
    if (at[1] == 0 && at[2] == 0 && at[0] >= 15 && at[0] != 16) {
      return at[0] == 15 ? 2 : 300;
    }
    const bool inside = *std::min_element(at.begin(), at.end()) > 0 && at[1] < 9 && at[2] < 9;
    return !inside || at[0] > 12 ? 0 : at[0] < 7 ? 300 : 70000;
  });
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

// Of a closed mesh: whether one walk around each point meets all its triangles.
inline bool has_one_fan_a_point(vtkPolyData &mesh) {
  std::vector<std::map<vtkIdType, vtkIdType>> rims(mesh.GetNumberOfPoints());
  vtkNew<vtkIdList> corners;
  for (vtkIdType cell = 0; cell < mesh.GetNumberOfPolys(); ++cell) {
    mesh.GetPolys()->GetCellAtId(cell, corners);
    for (int at = 0; at < 3; ++at) {
      rims[corners->GetId(at)][corners->GetId((at + 1) % 3)] = corners->GetId((at + 2) % 3);
    }
  }
  return std::all_of(rims.begin(), rims.end(), [](auto &rim) {
    for (auto step = rim.begin(); step != rim.end();) {
      step = rim.find(rim.extract(step).mapped());
    }
    return rim.empty();
  });
}

// The points that lie where an earlier one does.
inline vtkIdType twin_points(vtkPolyData &mesh) {
  std::set<std::array<double, 3>> places;
  for (vtkIdType number = 0; number < mesh.GetNumberOfPoints(); ++number) {
    std::array<double, 3> place{};
    mesh.GetPoint(number, place.data());
    places.insert(place);
  }
  return mesh.GetNumberOfPoints() - static_cast<vtkIdType>(places.size());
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
