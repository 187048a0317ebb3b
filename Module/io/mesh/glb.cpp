#include "glb.h"

#include "appearance.h"
#include "io/text.h"
#include "parts.h"

#include <nlohmann/json.hpp>
#include <vtkByteSwap.h>
#include <vtkMath.h>
#include <vtkPointData.h>

#include <filesystem>
#include <fstream>

namespace io {
namespace {

using Json = nlohmann::ordered_json;

// OpenGL's numbers.
constexpr int unsigned_int = 5125;
constexpr int float_type = 5126;
constexpr int array_buffer = 34962;
constexpr int element_array_buffer = 34963;

constexpr double millimetre = 0.001;

const char *media_type_of(const std::string &picture) {
  std::error_code missing;
  const std::string start =
      std::filesystem::is_regular_file(picture, missing) ? read_text(picture, 3) : "";
  return start == "\x89PN" ? "image/png" : start == "\xff\xd8\xff" ? "image/jpeg" : nullptr;
}

double linear(double srgb) {
  return srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4);
}

void turn_upright(const double *lps, double scale, float *upright) {
  upright[0] = static_cast<float>(scale * lps[0]);
  upright[1] = static_cast<float>(scale * lps[2]);
  upright[2] = static_cast<float>(-scale * lps[1]);
}

std::string little_endian(size_t value) {
  return {char(value), char(value >> 8), char(value >> 16), char(value >> 24)};
}

class Scene {
public:
  Scene(vtkPolyData &mesh, const MeshNotes &notes) : mesh_(mesh), notes_(notes) {
    json_["asset"] = {{"generator", notes.maker}, {"version", "2.0"}};
    json_["scene"] = 0;
    json_["scenes"] = Json::array({Json::object()});
  }

  void add(ScenePart &part) {
    Json attributes = {{"POSITION", add_positions(part)}};
    Json surface = {{"baseColorFactor",
                     {linear(part.colour[0]), linear(part.colour[1]), linear(part.colour[2]), 1.0}},
                    {"metallicFactor", 0.0},
                    {"roughnessFactor", 0.6}};
    bool is_opaque = true;
    if (vtkDataArray *normals = mesh_.GetPointData()->GetNormals()) {
      attributes["NORMAL"] = add_values(part, 3, [&](vtkIdType point, float *normal) {
        const double *given = normals->GetTuple3(point);
        const double length = vtkMath::Norm(given);
        const double up[3] = {0, 0, 1}; // since every normal must be of unit length
        length > 0 ? turn_upright(given, 1 / length, normal) : turn_upright(up, 1, normal);
      });
    }
    if (vtkDataArray *places = mesh_.GetPointData()->GetTCoords();
        places != nullptr && places->GetNumberOfComponents() >= 2) {
      attributes["TEXCOORD_0"] = add_values(part, 2, [&](vtkIdType point, float *place) {
        place[0] = static_cast<float>(places->GetComponent(point, 0));
        place[1] = static_cast<float>(1 - places->GetComponent(point, 1)); // from the top
      });
    }
    // A colour would tint the picture, where other formats show only one of the two.
    if (part.picture >= 0 && media_type_of(notes_.pictures[part.picture]) != nullptr) {
      surface.erase("baseColorFactor");
      surface["baseColorTexture"]["index"] = add_texture(part.picture);
    } else if (vtkUnsignedCharArray *colours = colours_of(*mesh_.GetPointData())) {
      surface.erase("baseColorFactor");
      attributes["COLOR_0"] = add_values(part, 4, [&](vtkIdType point, float *channels) {
        const Rgba colour = colour_at(*colours, point);
        for (int channel = 0; channel < 4; ++channel) {
          const double share = colour[channel] / 255.0;
          channels[channel] = static_cast<float>(channel < 3 ? linear(share) : share);
        }
        is_opaque = is_opaque && colour[3] == 255;
      });
    }
    const Json primitive = {
        {"attributes", attributes},
        {"indices", add_accessor(part.corners, 1, unsigned_int, element_array_buffer)},
        {"material", append("materials", {{"name", part.name},
                                          {"pbrMetallicRoughness", surface},
                                          {"alphaMode", is_opaque ? "OPAQUE" : "BLEND"},
                                          {"doubleSided", true}})}};
    const size_t mesh =
        append("meshes", {{"name", part.name}, {"primitives", Json::array({primitive})}});
    const size_t node = append("nodes", {{"name", part.name}, {"mesh", mesh}});
    json_["scenes"][0]["nodes"].push_back(node);
  }

  void write(const std::string &path) {
    if (!bytes_.empty()) {
      append("buffers", {{"byteLength", bytes_.size()}});
    }
    std::string text = json_.dump(-1, ' ', false, Json::error_handler_t::replace);
    text.resize((text.size() + 3) / 4 * 4, ' ');
    const size_t size = 20 + text.size() + (bytes_.empty() ? 0 : 8 + bytes_.size());
    if (size > UINT32_MAX) {
      throw std::runtime_error("a .glb holds at most 4 GB");
    }
    std::ofstream file(path, std::ios::binary);
    file << "glTF" << little_endian(2) << little_endian(size) << little_endian(text.size())
         << "JSON" << text;
    if (!bytes_.empty()) {
      file << little_endian(bytes_.size()) << "BIN" << '\0' << bytes_;
    }
    if (!file.flush()) {
      throw std::runtime_error(std::strerror(errno));
    }
  }

private:
  size_t append(const char *list, Json entry) {
    json_[list].push_back(std::move(entry));
    return json_[list].size() - 1;
  }

  size_t add_view(const void *start, size_t size) {
    const size_t view =
        append("bufferViews", {{"buffer", 0}, {"byteOffset", bytes_.size()}, {"byteLength", size}});
    bytes_.append(static_cast<const char *>(start), size);
    bytes_.resize((bytes_.size() + 3) / 4 * 4);
    return view;
  }

  template <typename T>
  size_t add_accessor(std::vector<T> &values, size_t width, int type, int target) {
    vtkByteSwap::SwapLERange(values.data(), values.size());
    const size_t view = add_view(values.data(), values.size() * sizeof(T));
    json_["bufferViews"][view]["target"] = target;
    return append("accessors", {{"bufferView", view},
                                {"componentType", type},
                                {"count", values.size() / width},
                                {"type", width == 1 ? "SCALAR" : "VEC" + std::to_string(width)}});
  }

  template <typename Fill> size_t add_values(const ScenePart &part, size_t width, Fill fill) {
    std::vector<float> values(width * part.points.size());
    for (size_t place = 0; place < part.points.size(); ++place) {
      fill(part.points[place], &values[width * place]);
    }
    return add_accessor(values, width, float_type, array_buffer);
  }

  size_t add_positions(const ScenePart &part) {
    std::array<float, 3> least{HUGE_VALF, HUGE_VALF, HUGE_VALF};
    std::array<float, 3> most{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF};
    const size_t accessor = add_values(part, 3, [&](vtkIdType point, float *position) {
      turn_upright(mesh_.GetPoint(point), millimetre, position);
      for (int axis = 0; axis < 3; ++axis) {
        least[axis] = std::min(least[axis], position[axis]);
        most[axis] = std::max(most[axis], position[axis]);
      }
    });
    json_["accessors"][accessor]["min"] = least;
    json_["accessors"][accessor]["max"] = most;
    return accessor;
  }

  size_t add_texture(int picture) {
    if (textures_.count(picture) == 0) {
      const std::string &path = notes_.pictures[picture];
      const std::string bytes = read_text(path);
      const size_t image = append("images", {{"bufferView", add_view(bytes.data(), bytes.size())},
                                             {"mimeType", media_type_of(path)}});
      textures_[picture] = append("textures", {{"source", image}});
    }
    return textures_[picture];
  }

  vtkPolyData &mesh_;
  const MeshNotes &notes_;
  Json json_;
  std::string bytes_;
  std::map<int, size_t> textures_; // by picture
};

} // namespace

bool fits_glb(const std::string &picture) { return media_type_of(picture) != nullptr; }

void write_glb(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes) {
  const auto triangles = triangles_of(*split_at_seams(mesh, true));
  Scene scene(*triangles, notes);
  for (ScenePart &part : parts_of(*triangles, notes.pictures.size())) {
    scene.add(part);
  }
  scene.write(path);
}

} // namespace io
