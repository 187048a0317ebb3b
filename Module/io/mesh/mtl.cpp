#include "mtl.h"

#include "appearance.h"
#include "io/paths.h"
#include "statements.h"

#include <vtkCellData.h>

#include <set>

namespace io {
namespace {

namespace fs = std::filesystem;

// Exporters leave Windows' separators and their own machine's folders in a name.
std::string find_file(const std::string &owner, std::string_view name) {
  std::string plain(name.size() > 1 && name.front() == '"' ? name.substr(1, name.size() - 2)
                                                           : name);
  std::replace(plain.begin(), plain.end(), '\\', '/');
  const fs::path folder = fs::path(owner).parent_path();
  for (const fs::path &path : {folder / plain, folder / fs::path(plain).filename()}) {
    if (std::error_code missing; fs::is_regular_file(path, missing)) {
      return path.string();
    }
  }
  return "";
}

bool is_map(const Statement &statement) {
  static const std::set<std::string> others = {"bump", "decal", "disp", "norm", "refl"};
  const std::string keyword =
      statement.words.size() < 2 ? "" : lower_case(std::string(statement.words[0]));
  return keyword.rfind("map_", 0) == 0 || others.count(keyword) > 0;
}

// A map's picture, and the word that its name starts at: the name may have spaces, and follows the
// options with their values.
std::pair<std::string, size_t> picture_of(const std::string &owner, const Statement &map) {
  size_t word = 1;
  const auto is_number = [&] {
    double value = 0;
    return read_number(std::string(map.words[word]), value);
  };
  while (word + 2 < map.words.size() && map.words[word][0] == '-') {
    for (word += 2; word + 1 < map.words.size() && is_number(); ++word) {
    }
  }
  return {find_picture(owner, map.from(word)), word};
}

int number_of(const std::vector<std::string> &pictures, const std::string &path) {
  return static_cast<int>(std::find(pictures.begin(), pictures.end(), path) - pictures.begin());
}

double number_at(const Statement &statement, size_t word) {
  return std::strtod(std::string(statement.words[word]).c_str(), nullptr);
}

} // namespace

// Pictures are copied and passed on, so a mesh must not be able to name any other kind of file.
std::string find_picture(const std::string &owner, std::string_view name) {
  static const std::set<std::string> extensions = {".bmp",  ".dds",  ".exr", ".gif", ".hdr",
                                                   ".jpeg", ".jpg",  ".png", ".ppm", ".tga",
                                                   ".tif",  ".tiff", ".webp"};
  const std::string path = find_file(owner, name);
  return extensions.count(extension_of(path)) > 0 ? path : "";
}

bool read_materials(const std::string &owner, std::string_view name, Mesh &mesh,
                    Materials &materials) {
  const std::string path = find_file(owner, name);
  if (extension_of(path) != ".mtl") {
    return false;
  }
  if (std::any_of(mesh.materials.begin(), mesh.materials.end(),
                  [&](const MaterialFile &file) { return file.path == path; })) {
    return true;
  }
  mesh.materials.push_back({path, read_text(path)});
  Material unnamed;
  Material *material = &unnamed;
  each_statement(mesh.materials.back().text, [&](const Statement &statement) {
    if (statement.is("newmtl")) {
      material = &materials[std::string(statement.from(1))];
    } else if (statement.is("Kd") && statement.words.size() == 4) {
      for (size_t channel = 0; channel < 3; ++channel) {
        material->colour[channel] = number_at(statement, 1 + channel);
      }
    } else if (statement.is("d") && statement.words.size() == 2) {
      material->colour[3] = number_at(statement, 1);
    } else if (is_map(statement)) {
      const std::string picture = picture_of(path, statement).first;
      if (picture.empty()) {
        mesh.missing.emplace_back(statement.from(1));
        return;
      }
      const int number = number_of(mesh.pictures, picture);
      if (number == static_cast<int>(mesh.pictures.size())) {
        mesh.pictures.push_back(picture);
      }
      if (lower_case(std::string(statement.words[0])) == "map_kd") {
        material->picture = number;
      }
    }
  });
  return true;
}

std::string copy_materials(const Mesh &mesh, const MeshNotes &notes) {
  std::string text;
  for (const MaterialFile &file : mesh.materials) {
    each_statement(file.text, [&](const Statement &statement) {
      const auto [picture, word] =
          is_map(statement) ? picture_of(file.path, statement) : std::pair<std::string, size_t>();
      if (picture.empty()) {
        text += statement.text;
      } else {
        text += statement.text.substr(0, statement.words[word].data() - statement.text.data());
        text += notes.pictures.at(number_of(mesh.pictures, picture));
      }
      text += '\n';
    });
  }
  return text;
}

std::string material_of(vtkPolyData &mesh, vtkIdType cell, const MeshNotes &notes) {
  const int picture = PictureFinder(mesh, notes.pictures.size())(cell);
  if (picture >= 0 && !notes.pictures[picture].empty()) {
    return format("picture_%d", picture + 1);
  }
  vtkUnsignedCharArray *colours = colours_of(*mesh.GetCellData());
  if (colours == nullptr) {
    return "";
  }
  const auto [red, green, blue, alpha] = colour_at(*colours, cell);
  return format("colour_%02x%02x%02x%02x", red, green, blue, alpha);
}

std::string make_materials(vtkPolyData &mesh, const MeshNotes &notes) {
  std::set<std::string> known{""};
  std::string text;
  for (vtkIdType cell = 0; cell < mesh.GetNumberOfCells(); ++cell) {
    const std::string name = material_of(mesh, cell, notes);
    if (!known.insert(name).second) {
      continue;
    }
    text += "newmtl " + name + '\n';
    const int picture = PictureFinder(mesh, notes.pictures.size())(cell);
    if (picture >= 0 && !notes.pictures[picture].empty()) {
      text += "Kd 1 1 1\nmap_Kd " + notes.pictures[picture] + '\n';
      continue;
    }
    const auto [red, green, blue, alpha] = colour_at(*colours_of(*mesh.GetCellData()), cell);
    text += format("Kd %g %g %g\nd %g\n", red / 255.0, green / 255.0, blue / 255.0, alpha / 255.0);
  }
  return text;
}

} // namespace io
