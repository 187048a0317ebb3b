#include "Benchmarks/label_peers.h"

#include <vtkDiscreteFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolyDataNormals.h>
#include <vtkUnsignedCharArray.h>
#include <vtkWindowedSincPolyDataFilter.h>
#if __has_include(<vtkSurfaceNets3D.h>)
#include <vtkSurfaceNets3D.h>
#endif

#include <algorithm>
#include <array>

namespace bench {
namespace {

using Box = std::array<int, 6>; // as VTK orders an extent

std::map<int, Box> boxes_of(const Labels &labels) {
  std::map<int, Box> boxes;
  labels.each([&](int64_t x, int64_t y, int64_t z) {
    if (const int label = labels.at(x, y, z); label != 0) {
      const int at[3] = {static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)};
      Box &box = boxes.try_emplace(label, Box{at[0], 0, at[1], 0, at[2], 0}).first->second;
      for (int axis = 0; axis < 3; ++axis) {
        box[2 * axis] = std::min(box[2 * axis], at[axis]);
        box[2 * axis + 1] = std::max(box[2 * axis + 1], at[axis]);
      }
    }
  });
  return boxes;
}

// With a border of one empty voxel, which closes the mesh.
vtkSmartPointer<vtkImageData> crop(const Labels &labels, const Box &box) {
  auto image = vtkSmartPointer<vtkImageData>::New();
  image->SetExtent(box[0] - 1, box[1] + 1, box[2] - 1, box[3] + 1, box[4] - 1, box[5] + 1);
  image->SetSpacing(labels.grid.spacing);
  image->AllocateScalars(VTK_UNSIGNED_CHAR, 1);
  std::fill_n(static_cast<uint8_t *>(image->GetScalarPointer()), image->GetNumberOfPoints(), 0);
  for (int z = box[4]; z <= box[5]; ++z) {
    for (int y = box[2]; y <= box[3]; ++y) {
      std::copy_n(&labels.at(box[0], y, z), box[1] - box[0] + 1,
                  static_cast<uint8_t *>(image->GetScalarPointer(box[0], y, z)));
    }
  }
  return image;
}

} // namespace

std::function<int64_t()> slicers_way(const Labels &labels, double smoothing) {
  return [&labels, smoothing, boxes = boxes_of(labels)] {
    int64_t triangles = 0;
    for (const auto &[label, box] : boxes) {
      vtkNew<vtkDiscreteFlyingEdges3D> surface;
      surface->SetInputData(crop(labels, box));
      surface->SetValue(0, label);
      surface->ComputeGradientsOff();
      surface->ComputeNormalsOff();
      surface->ComputeScalarsOff();
      vtkNew<vtkWindowedSincPolyDataFilter> smooth;
      smooth->SetInputConnection(surface->GetOutputPort());
      smooth->SetNumberOfIterations(static_cast<int>(20 + 40 * smoothing));
      smooth->SetPassBand(std::pow(10, -4 * smoothing));
      smooth->BoundarySmoothingOff();
      smooth->FeatureEdgeSmoothingOff();
      smooth->NonManifoldSmoothingOn();
      smooth->NormalizeCoordinatesOn();
      vtkNew<vtkPolyDataNormals> normals;
      normals->SetInputConnection(smooth->GetOutputPort());
      normals->ConsistencyOn();
      normals->SplittingOff();
      normals->Update();
      triangles += normals->GetOutput()->GetNumberOfPolys();
    }
    return triangles;
  };
}

#if __has_include(<vtkSurfaceNets3D.h>)
std::function<int64_t()> surface_nets(const Labels &labels) {
  return [&labels, boxes = boxes_of(labels)]() -> int64_t {
    vtkNew<vtkUnsignedCharArray> voxels;
    voxels->SetArray(static_cast<uint8_t *>(labels.view().data), hb_grid_voxels(&labels.grid), 1);
    vtkNew<vtkImageData> image;
    const int64_t *size = labels.grid.size;
    image->SetDimensions(static_cast<int>(size[0]), static_cast<int>(size[1]),
                         static_cast<int>(size[2]));
    image->SetSpacing(labels.grid.spacing);
    image->GetPointData()->SetScalars(voxels);
    vtkNew<vtkSurfaceNets3D> nets;
    nets->SetInputData(image);
    int number = 0;
    for (const auto &entry : boxes) {
      nets->SetLabel(number++, entry.first);
    }
    nets->SmoothingOff();
    nets->SetOutputMeshTypeToTriangles();
    nets->Update();
    return nets->GetOutput()->GetNumberOfPolys();
  };
}
#else
std::function<int64_t()> surface_nets(const Labels & /*labels*/) { return {}; }
#endif

} // namespace bench
