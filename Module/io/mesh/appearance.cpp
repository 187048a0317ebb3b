#include "appearance.h"

#include "io/machine.h"
#include "io/parts.h"
#include "io/text.h"
#include "vtk_filters.h"

#include <vtkCellData.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>

#include <numeric>

namespace io {
namespace {

// What a corner of a face shows.
struct Look {
  std::array<float, 2> place{};
  Rgba colour{};
  bool operator==(const Look &other) const {
    return place == other.place && colour == other.colour;
  }
};

// The points of a split mesh. The copies of each form a chain.
struct Copies {
  explicit Copies(vtkIdType count) : sources(count), next(count, unused), looks(count) {
    std::iota(sources.begin(), sources.end(), 0);
  }

  vtkIdType find(vtkIdType point, const Look &look) {
    if (next[point] == unused) {
      next[point] = last;
      looks[point] = look;
      return point;
    }
    for (; !(looks[point] == look); point = next[point]) {
      if (next[point] == last) {
        next[point] = static_cast<vtkIdType>(sources.size());
        sources.push_back(sources[point]);
        looks.push_back(look);
        next.push_back(last);
        return next[point];
      }
    }
    return point;
  }

  static constexpr vtkIdType unused = -2;
  static constexpr vtkIdType last = -1;
  std::vector<vtkIdType> sources;
  std::vector<vtkIdType> next;
  std::vector<Look> looks;
};

} // namespace

vtkUnsignedCharArray *colours_of(vtkDataSetAttributes &arrays) {
  for (int number = 0; number < arrays.GetNumberOfArrays(); ++number) {
    auto *array = vtkUnsignedCharArray::SafeDownCast(arrays.GetAbstractArray(number));
    if (array == nullptr || array->GetNumberOfComponents() < 3 ||
        array->GetNumberOfComponents() > 4) {
      continue;
    }
    const std::string name = lower_case(array->GetName() == nullptr ? "" : array->GetName());
    if (array == arrays.GetScalars() || name.find("rgb") != std::string::npos ||
        name.find("colo") != std::string::npos) {
      return array;
    }
  }
  return nullptr;
}

Rgba colour_at(vtkUnsignedCharArray &colours, vtkIdType number) {
  Rgba colour{0, 0, 0, 255};
  colours.GetTypedTuple(number, colour.data());
  return colour;
}

void add_colours(vtkDataSetAttributes &arrays, const std::vector<double> &values, int channels,
                 double full) {
  vtkNew<vtkUnsignedCharArray> colours;
  colours->SetName(channels == 3 ? "RGB" : "RGBA");
  colours->SetNumberOfComponents(channels);
  colours->SetNumberOfValues(static_cast<vtkIdType>(values.size()));
  std::transform(values.begin(), values.end(), colours->GetPointer(0), [full](double value) {
    return static_cast<uint8_t>(value > 0 ? std::lround(255 * std::min(value / full, 1.0)) : 0);
  });
  arrays.SetScalars(colours);
}

void add_corner_coordinates(const std::string &path, vtkPolyData &mesh,
                            const std::vector<float> &values) {
  const int width = 2 * mesh.GetPolys()->GetMaxCellSize();
  check_memory(path, "its texture coordinates",
               static_cast<double>(mesh.GetNumberOfCells()) * width * sizeof(float));
  vtkNew<vtkFloatArray> places;
  places->SetName(corner_array);
  places->SetNumberOfComponents(width);
  places->SetNumberOfTuples(mesh.GetNumberOfCells());
  places->Fill(0);
  const float *next = values.data();
  each_polygon(mesh, [&](vtkIdType cell, vtkIdType count, const vtkIdType *) {
    std::copy_n(next, 2 * count, places->GetPointer(width * cell));
    next += 2 * count;
  });
  mesh.GetCellData()->AddArray(places);
}

PictureFinder::PictureFinder(vtkPolyData &mesh, size_t picture_count)
    : numbers_(mesh.GetCellData()->GetArray(picture_array)),
      count_(mesh.GetPointData()->GetTCoords() != nullptr ||
                     mesh.GetCellData()->HasArray(corner_array) != 0
                 ? static_cast<double>(picture_count)
                 : 0) {}

int PictureFinder::operator()(vtkIdType cell) const {
  const double number = numbers_ == nullptr ? 0 : numbers_->GetComponent(cell, 0);
  return number >= 0 && number < count_ ? static_cast<int>(number) : -1;
}

vtkSmartPointer<vtkPolyData> split_at_seams(vtkPolyData &mesh, bool by_colour) {
  auto *places = vtkFloatArray::SafeDownCast(mesh.GetCellData()->GetArray(corner_array));
  if (places != nullptr &&
      places->GetNumberOfComponents() < 2 * mesh.GetPolys()->GetMaxCellSize()) {
    places = nullptr;
  }
  vtkUnsignedCharArray *colours = by_colour && colours_of(*mesh.GetPointData()) == nullptr
                                      ? colours_of(*mesh.GetCellData())
                                      : nullptr;
  auto split = vtkSmartPointer<vtkPolyData>::New();
  split->ShallowCopy(&mesh);
  if (places == nullptr && colours == nullptr) {
    return split;
  }
  Copies copies(mesh.GetNumberOfPoints());
  vtkNew<vtkCellArray> polygons;
  each_polygon(mesh, [&](vtkIdType cell, vtkIdType count, const vtkIdType *corners) {
    polygons->InsertNextCell(static_cast<int>(count));
    Look look{{}, colours == nullptr ? Rgba{} : colour_at(*colours, cell)};
    for (vtkIdType corner = 0; corner < count; ++corner) {
      if (places != nullptr) {
        std::copy_n(places->GetPointer(cell * places->GetNumberOfComponents() + 2 * corner), 2,
                    look.place.data());
      }
      polygons->InsertCellPoint(copies.find(corners[corner], look));
    }
  });

  vtkNew<vtkPoints> points;
  vtkNew<vtkPointData> arrays;
  vtkNew<vtkFloatArray> point_places;
  std::vector<double> point_colours;
  points->SetDataType(mesh.GetPoints()->GetDataType());
  arrays->CopyAllOn();
  arrays->CopyAllocate(mesh.GetPointData());
  point_places->SetName("TCoords");
  point_places->SetNumberOfComponents(2);
  for (size_t copy = 0; copy < copies.sources.size(); ++copy) {
    const vtkIdType source = copies.sources[copy];
    const Look &look = copies.looks[copy];
    arrays->CopyData(mesh.GetPointData(), source, points->InsertNextPoint(mesh.GetPoint(source)));
    point_places->InsertNextTypedTuple(look.place.data());
    if (colours != nullptr) {
      point_colours.insert(point_colours.end(), look.colour.begin(), look.colour.end());
    }
  }
  if (places != nullptr) {
    arrays->SetTCoords(point_places);
    split->GetCellData()->RemoveArray(corner_array);
  }
  if (colours != nullptr) {
    add_colours(*arrays, point_colours, 4, 255);
  }
  split->SetPoints(points);
  split->SetPolys(polygons);
  split->GetPointData()->ShallowCopy(arrays);
  return split;
}

vtkSmartPointer<vtkPolyData> triangles_of(vtkPolyData &mesh) {
  if (mesh.GetNumberOfStrips() == 0 &&
      (mesh.GetNumberOfPolys() == 0 || mesh.GetPolys()->IsHomogeneous() == 3)) {
    return &mesh;
  }
  return IN_PART(vtk, triangulated)(mesh);
}

} // namespace io
