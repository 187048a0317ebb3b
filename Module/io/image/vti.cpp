#include "vti.h"

#include "image_io.h"
#include "io/mesh/vtk_faults.h"
#include "io/names.h"
#include "io/paths.h"
#include "itk_files.h"
#include "stored_voxels.h"

#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkDataArraySelection.h>
#include <vtkImageData.h>
#include <vtkPointData.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLImageDataReader.h>

namespace io {
namespace {

using Element = vtkXMLDataElement;

// In the order of hb_pixel.
constexpr std::string_view types[] = {"UInt8", "Int8",   "UInt16", "Int16",   "UInt32",
                                      "Int32", "UInt64", "Int64",  "Float32", "Float64"};

std::string text_of(Element &element, const char *attribute) {
  const char *text = element.GetAttribute(attribute);
  return text == nullptr ? "" : text;
}

// The array that is marked as the scalars, or else the only one. Null if there is none.
Element *choose_array(Element *data) {
  std::vector<Element *> arrays;
  std::string names;
  for (int number = 0; data != nullptr && number < data->GetNumberOfNestedElements(); ++number) {
    Element *array = data->GetNestedElement(number);
    const std::string name = text_of(*array, "Name");
    if (name == text_of(*data, "Scalars")) {
      return array;
    }
    if (name.rfind("vtk", 0) != 0) { // such as vtkGhostType
      arrays.push_back(array);
      names = names_of({names, for_terminal(name)});
    }
  }
  if (arrays.size() > 1) {
    throw Refusal("has several arrays, and none is marked as its scalars: " + names);
  }
  return arrays.empty() ? nullptr : arrays.front();
}

// The origin is that of index 0, at which the extent need not start. A cell lies between points.
void place(Element &image, bool by_cell, ImageFile &file) {
  hb_grid &grid = file.grid;
  int extent[6] = {};
  image.GetVectorAttribute("WholeExtent", 6, extent);
  image.GetVectorAttribute("Origin", 3, grid.origin);
  image.GetVectorAttribute("Direction", 9, grid.direction);
  if (image.GetVectorAttribute("Spacing", 3, grid.spacing) != 3) {
    forget_spacing(file);
  }
  double first[3];
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t cells = int64_t{extent[2 * axis + 1]} - extent[2 * axis];
    grid.size[axis] = by_cell && cells > 0 ? cells : cells + 1;
    first[axis] = extent[2 * axis] + (by_cell && cells > 0 ? 0.5 : 0);
  }
  hb_grid_to_point(&grid, first, first);
  for (int axis = 0; axis < 3; ++axis) {
    grid.origin[axis] = first[axis];
    for (int row = 0; row < 3 && grid.spacing[axis] < 0; ++row) {
      grid.direction[3 * row + axis] = 0. - grid.direction[3 * row + axis];
    }
    grid.spacing[axis] = std::fabs(grid.spacing[axis]);
  }
}

Image load(vtkXMLImageDataReader &reader, const std::string &name, bool by_cell,
           const ImageFile &file) {
  bool failed = false;
  const VtkFaults faults([&] { failed = true; });
  reader.GetPointDataArraySelection()->DisableAllArrays();
  reader.GetCellDataArraySelection()->DisableAllArrays();
  (by_cell ? reader.GetCellDataArraySelection() : reader.GetPointDataArraySelection())
      ->EnableArray(name.c_str());
  reader.Update();
  vtkImageData *data = reader.GetOutput();
  vtkDataArray *array = by_cell ? data->GetCellData()->GetArray(name.c_str())
                                : data->GetPointData()->GetArray(name.c_str());
  if (failed || array == nullptr ||
      array->GetNumberOfValues() != hb_grid_voxels(&file.grid) * file.count) {
    throw Refusal(too_short);
  }
  Image image;
  image.storage = {array->GetVoidPointer(0),
                   [held = vtkSmartPointer<vtkDataArray>(array)](void *) {}};
  image.volume = {image.storage.get(), HB_MEMORY_HOST, file.pixel, file.grid};
  return image;
}

} // namespace

ImageFile open_vti(const Opening &opening) {
  if (read_text(opening.path, 4096).find("\"ImageData\"") == std::string::npos) {
    throw Refusal("holds no VTK image data");
  }
  bool failed = false;
  const VtkFaults faults([&] { failed = true; });
  const auto reader = vtkSmartPointer<vtkXMLImageDataReader>::New();
  reader->SetFileName(opening.path.c_str());
  reader->UpdateInformation();
  Element *root = failed || reader->GetXMLParser() == nullptr
                      ? nullptr
                      : reader->GetXMLParser()->GetRootElement();
  Element *image = root == nullptr ? nullptr : root->FindNestedElementWithName("ImageData");
  Element *piece = image == nullptr ? nullptr : image->FindNestedElementWithName("Piece");
  if (piece == nullptr) {
    throw Refusal("is truncated or damaged: its XML is not whole, or not valid");
  }
  Element *array = choose_array(piece->FindNestedElementWithName("PointData"));
  const bool by_cell = array == nullptr;
  array = by_cell ? choose_array(piece->FindNestedElementWithName("CellData")) : array;
  if (array == nullptr) {
    throw Refusal("has a grid, but no values on it");
  }
  const auto *type = std::find(std::begin(types), std::end(types), text_of(*array, "type"));
  if (type == std::end(types)) {
    throw Refusal("has an unsupported pixel type");
  }

  ImageFile file;
  file.pixel = static_cast<hb_pixel>(type - types);
  int components = 1;
  array->GetScalarAttribute("NumberOfComponents", components);
  file.count = std::max(components, 1);
  file.several = Several::values;
  place(*image, by_cell, file);
  double values = static_cast<double>(file.count);
  for (const int64_t side : file.grid.size) {
    values *= static_cast<double>(side);
  }
  if (values < 1) {
    throw Refusal("has no voxels");
  }
  const double bytes = values * static_cast<double>(hb_pixel_size(file.pixel));
  const std::string compressor = text_of(*root, "compressor");
  const bool is_text = text_of(*array, "format") == "ascii";
  check_packed(opening.path,
               is_text || compressor.empty()           ? 1
               : compressor == "vtkLZMADataCompressor" ? most_compression
                                                       : most_deflation,
               is_text ? values : bytes);
  check_voxels_fit(opening.path, bytes);
  file.read =
      in_turns(opening.context, file, 1, [reader, name = text_of(*array, "Name"), by_cell, file] {
        return load(*reader, name, by_cell, file);
      });
  return file;
}

} // namespace io
