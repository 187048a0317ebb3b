#include "listings.h"

#include "io/mesh/meshes.h"
#include "io/names.h"
#include "io/paths.h"

#include <nlohmann/json.hpp>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkStringArray.h>
#include <vtk_utf8.h>

#include <map>

namespace io {
namespace {

using Json = nlohmann::ordered_json;

const char *const markups_schema =
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.3.json#";

// What Slicer holds of each point, and takes where a file gives nothing.
const std::map<std::string, std::string> slicer_columns = {
    {"id", ""},       {"label", ""},   {"description", ""},     {"selected", "1"},
    {"visible", "1"}, {"locked", "0"}, {"associatedNodeID", ""}};
const std::map<std::string, std::string> no_turn = {
    {"ow", "0"}, {"ox", "0"}, {"oy", "0"}, {"oz", "1"}};

std::string value_of(const Listing &listing, const Listing::Row &row, const std::string &name) {
  const auto column = std::find(listing.columns.begin(), listing.columns.end(), name);
  const std::string given =
      column == listing.columns.end() ? "" : row.values[column - listing.columns.begin()];
  return given.empty() ? slicer_columns.at(name) : given;
}

bool is_on(const Listing &listing, const Listing::Row &row, const std::string &name) {
  const std::string value = lower_case(value_of(listing, row, name));
  return value != "0" && value != "false" && value != "no";
}

std::string in_quotes(const std::string &text, char separator) {
  if (text.find_first_of(std::string("\"\r\n#") + separator) == std::string::npos) {
    return text;
  }
  std::string cell = "\"";
  for (const char letter : text) {
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  return cell + '"';
}

// A spreadsheet would run a cell that starts as a formula does.
std::string as_text(const std::string &text, char separator) {
  double number = 0;
  const bool is_formula = text.find_first_of("=+-@") == 0 && !read_number(text, number);
  return in_quotes(is_formula ? '\'' + text : text, separator);
}

std::string coordinates(const Point &point, char separator) {
  return format("%c%.10g%c%.10g%c%.10g", separator, point[0] + 0.0, separator, point[1] + 0.0,
                separator, point[2] + 0.0);
}

std::string spell_table(const Listing &listing, const Point *point, char separator) {
  const auto is_placed = [](const Listing::Row &row) { return row.is_placed; };
  const bool all_placed = std::all_of(listing.rows.begin(), listing.rows.end(), is_placed);
  const auto others = [&](const std::vector<std::string> &values) {
    std::string cells;
    for (size_t column = 0; column < values.size(); ++column) {
      cells +=
          listing.columns[column] == "label" ? "" : separator + as_text(values[column], separator);
    }
    return cells + '\n';
  };
  std::string text = format("label%cl%cp%cs", separator, separator, separator) +
                     (all_placed ? "" : separator + std::string("defined")) +
                     others(listing.columns);
  for (const Listing::Row &row : listing.rows) {
    text += as_text(value_of(listing, row, "label"), separator);
    text += row.is_placed ? coordinates(*point++, separator) : std::string(3, separator);
    text += all_placed ? "" : format("%c%d", separator, row.is_placed ? 1 : 0);
    text += others(row.values);
  }
  return text;
}

std::string spell_fcsv(const Listing &listing, const Point *point) {
  std::string text = "# Markups fiducial file version = 5.0\n# CoordinateSystem = LPS\n"
                     "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n";
  int64_t number = 0;
  for (const Listing::Row &row : listing.rows) {
    const auto cell = [&](const char *name) {
      std::string value = value_of(listing, row, name);
      std::replace_if( // Slicer reads a line at a time
          value.begin(), value.end(), [](char letter) { return letter == '\n' || letter == '\r'; },
          ' ');
      return in_quotes(value, ',');
    };
    ++number;
    text += cell("id").empty() ? std::to_string(number) : cell("id");
    text += coordinates(row.is_placed ? *point++ : Point{}, ',');
    text += format(",0,0,0,1,%d,%d,%d,", is_on(listing, row, "visible"),
                   is_on(listing, row, "selected"), is_on(listing, row, "locked"));
    text += cell("label") + ',' + cell("description") + ',' + cell("associatedNodeID");
    text += row.is_placed ? ",2,0\n" : ",0,0\n";
  }
  return text;
}

std::string spell_markups(const Listing &listing, const Point *point) {
  Json controls = Json::array();
  for (const Listing::Row &row : listing.rows) {
    const std::string id = value_of(listing, row, "id");
    Json control = {{"id", id.empty() ? std::to_string(controls.size() + 1) : id}};
    for (const char *name : {"label", "description", "associatedNodeID"}) {
      control[name] = value_of(listing, row, name);
    }
    if (row.is_placed) {
      control["position"] = *point++;
    }
    control["selected"] = is_on(listing, row, "selected");
    control["locked"] = is_on(listing, row, "locked");
    control["visibility"] = is_on(listing, row, "visible");
    control["positionStatus"] = row.is_placed ? "defined" : "undefined";
    controls.push_back(std::move(control));
  }
  const Json markup = {{"type", "Fiducial"},
                       {"coordinateSystem", "LPS"},
                       {"coordinateUnits", "mm"},
                       {"controlPoints", std::move(controls)}};
  const Json file = {{"@schema", markups_schema}, {"markups", Json::array({markup})}};
  return file.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace

std::string spell_listing(Path path, const Listing &listing, const std::vector<Point> &points) {
  const std::string extension = extension_of(path);
  return extension == ".json" ? spell_markups(listing, points.data())
         : extension == ".fcsv"
             ? spell_fcsv(listing, points.data())
             : spell_table(listing, points.data(), extension == ".csv" ? ',' : '\t');
}

std::vector<std::string> lost_of(const Listing &listing, Path path) {
  const std::string extension = extension_of(path);
  const bool is_mesh = is_mesh_extension(extension);
  const bool is_slicers = extension == ".json" || extension == ".fcsv";
  const auto any_row = [&](auto test) {
    return std::any_of(listing.rows.begin(), listing.rows.end(), test);
  };
  std::vector<std::string> lost = listing.lost;
  for (size_t column = 0; column < listing.columns.size(); ++column) {
    const std::string &name = listing.columns[column];
    const std::string usual = slicer_columns.count(name) > 0 ? slicer_columns.at(name)
                              : no_turn.count(name) > 0      ? no_turn.at(name)
                                                             : "";
    const bool is_held =
        is_mesh ? holds_arrays(path) : !is_slicers || slicer_columns.count(name) > 0;
    if (!is_held && any_row([&](const Listing::Row &row) {
          return !row.values[column].empty() && row.values[column] != usual;
        })) {
      lost.push_back("column " + for_terminal(name));
    } else if (extension == ".json" && any_row([&](const Listing::Row &row) {
                 return !utf8::is_valid(row.values[column].begin(), row.values[column].end());
               })) {
      lost.push_back("letters in " + for_terminal(name) + " that are not UTF-8");
    }
  }
  if (is_mesh && any_row([](const Listing::Row &row) { return !row.is_placed; })) {
    lost.emplace_back("points that are not placed");
  }
  return lost;
}

Listing listing_of(vtkPointSet &mesh) {
  Listing listing;
  listing.rows.resize(mesh.GetNumberOfPoints(), {true, {}});
  vtkPointData &arrays = *mesh.GetPointData();
  for (int number = 0; number < arrays.GetNumberOfArrays(); ++number) {
    vtkAbstractArray &array = *arrays.GetAbstractArray(number);
    const std::string name = array.GetName() == nullptr ? "values" : array.GetName();
    const bool names_an_axis = name.size() == 1 && lower_case(name).find_first_of("xyzlpsrai") == 0;
    if (array.GetNumberOfComponents() != 1 || names_an_axis) {
      listing.lost.push_back("array " + for_terminal(name));
      continue;
    }
    listing.columns.push_back(name);
    vtkDataArray *numbers = vtkDataArray::SafeDownCast(&array);
    for (vtkIdType point = 0; point < mesh.GetNumberOfPoints(); ++point) {
      listing.rows[point].values.push_back(
          numbers != nullptr ? format("%.10g", numbers->GetComponent(point, 0))
                             : std::string(array.GetVariantValue(point).ToString()));
    }
  }
  auto *polygons = vtkPolyData::SafeDownCast(&mesh);
  if (mesh.GetNumberOfCells() > (polygons == nullptr ? 0 : polygons->GetNumberOfVerts())) {
    listing.lost.emplace_back("cells");
  }
  return listing;
}

vtkSmartPointer<vtkPolyData> cloud_of(const std::vector<Point> &points, const Listing &listing) {
  vtkNew<vtkPoints> coordinates;
  coordinates->SetDataTypeToDouble();
  for (const Point &point : points) {
    coordinates->InsertNextPoint(point.data());
  }
  auto cloud = vtkSmartPointer<vtkPolyData>::New();
  cloud->SetPoints(coordinates);
  for (size_t column = 0; column < listing.columns.size(); ++column) {
    vtkNew<vtkStringArray> values;
    values->SetName(listing.columns[column].c_str());
    for (const Listing::Row &row : listing.rows) {
      if (row.is_placed) {
        values->InsertNextValue(row.values[column]);
      }
    }
    cloud->GetPointData()->AddArray(values);
  }
  return cloud;
}

} // namespace io
