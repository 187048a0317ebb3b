#include "surface_files.h"

#include "appearance.h"
#include "io/deflate.h"
#include "io/paths.h"
#include "mesh_labels.h"

#include <vtkCellData.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>

namespace io {
namespace {

constexpr size_t stl_header_size = 80;

// Null unless the array has this type and shape, and lies in one piece.
void *values_of(vtkDataArray *array, int type, int components, const char *name = nullptr) {
  const bool fits = array != nullptr && array->GetDataType() == type &&
                    array->GetNumberOfComponents() == components &&
                    array->HasStandardMemoryLayout() && !array->HasAComponentName() &&
                    (name == nullptr ||
                     (array->GetName() != nullptr && std::string_view(array->GetName()) == name));
  return fits ? array->GetVoidPointer(0) : nullptr;
}

// Of polygons that are all triangles.
hb_mesh view_of(vtkPolyData &mesh, float *points) {
  vtkDataArray &corners = *mesh.GetPolys()->GetConnectivityArray();
  return {points,
          nullptr,
          corners.GetVoidPointer(0),
          corners.GetDataTypeSize() == 4 ? HB_INT32 : HB_INT64,
          HB_MEMORY_HOST,
          mesh.GetNumberOfPoints(),
          mesh.GetNumberOfPolys()};
}

int64_t corner_of(const hb_mesh &mesh, int64_t number) {
  return mesh.index_type == HB_INT32 ? static_cast<const int32_t *>(mesh.triangles)[number]
                                     : static_cast<const int64_t *>(mesh.triangles)[number];
}

} // namespace

std::optional<Surface> as_surface(vtkPolyData &mesh) {
  if (mesh.GetNumberOfPolys() == 0 || mesh.GetNumberOfCells() != mesh.GetNumberOfPolys() ||
      mesh.GetPolys()->IsHomogeneous() != 3) {
    return std::nullopt;
  }
  Surface surface{
      view_of(mesh, static_cast<float *>(values_of(mesh.GetPoints()->GetData(), VTK_FLOAT, 3))),
      static_cast<uint32_t *>(
          values_of(mesh.GetCellData()->GetScalars(), VTK_UNSIGNED_INT, 1, label_array)),
      named_labels(mesh)};
  surface.mesh.normals =
      static_cast<float *>(values_of(mesh.GetPointData()->GetNormals(), VTK_FLOAT, 3, "Normals"));
  const bool is_all =
      surface.mesh.points != nullptr &&
      mesh.GetPointData()->GetNumberOfArrays() == (surface.mesh.normals != nullptr ? 1 : 0) &&
      mesh.GetCellData()->GetNumberOfArrays() == (surface.labels != nullptr ? 1 : 0) &&
      mesh.GetFieldData()->GetNumberOfArrays() == (surface.segments.empty() ? 0 : 3);
  return is_all ? std::optional(surface) : std::nullopt;
}

void write_surface_ply(Path path, const Surface &surface, const MeshNotes &notes) {
  const hb_mesh &mesh = surface.mesh;
  if (mesh.point_count > INT32_MAX) {
    throw std::runtime_error("this format cannot hold so many points");
  }
  const bool has_colours = surface.labels != nullptr && !surface.segments.empty();
  std::string header = format("ply\nformat binary_little_endian 1.0\ncomment %s\ncomment %s\n",
                              lps_mark, notes.maker.c_str());
  for (const Segment &segment : surface.segments) {
    header += "comment " + comment_on(segment, longest_comment) + '\n';
  }
  NewFile file(path);
  file.put(
      header + "element vertex " + std::to_string(mesh.point_count) +
      "\nproperty float x\nproperty float y\nproperty float z\n" +
      (mesh.normals != nullptr ? "property float nx\nproperty float ny\nproperty float nz\n" : "") +
      "element face " + std::to_string(mesh.triangle_count) +
      "\nproperty list uchar int vertex_indices\n" +
      (has_colours ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "") +
      "end_header\n");
  constexpr size_t triple = 3 * sizeof(float);
  put_plain(file, mesh.normals == nullptr
                      ? blocks_of(bytes_of(mesh.points, 3 * mesh.point_count))
                      : records(mesh.point_count, 2 * triple, [mesh](int64_t point, char *bytes) {
                          std::memcpy(bytes, mesh.points + 3 * point, triple);
                          std::memcpy(bytes + triple, mesh.normals + 3 * point, triple);
                        }));
  std::array<uint8_t, 3> colour{}; // of the last label
  const auto face = [&](int64_t triangle, char *bytes) {
    bytes[0] = 3;
    for (int64_t corner = 0; corner < 3; ++corner) {
      const auto point = static_cast<int32_t>(corner_of(mesh, 3 * triangle + corner));
      std::memcpy(bytes + 1 + 4 * corner, &point, 4);
    }
    if (has_colours) {
      if (triangle == 0 || surface.labels[triangle] != surface.labels[triangle - 1]) {
        colour = colour_of_label(surface.segments, surface.labels[triangle]);
      }
      std::memcpy(bytes + 13, colour.data(), 3);
    }
  };
  put_plain(file, records(mesh.triangle_count, has_colours ? 16 : 13, face));
  file.close();
}

void write_stl(Path path, vtkPolyData &mesh, const MeshNotes &notes) {
  std::string header = notes.maker + ' ' + lps_mark;
  if (const std::vector<Segment> segments = named_labels(mesh); segments.size() == 1) {
    header += ' ' + comment_on(segments[0], stl_header_size - header.size() - 2);
  }
  header.resize(stl_header_size);
  const auto triangles = triangles_of(mesh);
  if (triangles->GetNumberOfPolys() > UINT32_MAX) {
    throw std::runtime_error("this format cannot hold so many triangles");
  }
  const auto count = static_cast<uint32_t>(triangles->GetNumberOfPolys());
  NewFile file(path);
  file.put(header.append(bytes_of(&count, 1)));
  if (count > 0) {
    vtkNew<vtkFloatArray> points;
    points->ShallowCopy(triangles->GetPoints()->GetData()); // which converts any other type
    const auto facet = [view = view_of(*triangles, points->GetPointer(0))](int64_t triangle,
                                                                           char *bytes) {
      const float *at[3];
      for (int64_t corner = 0; corner < 3; ++corner) {
        at[corner] = view.points + 3 * corner_of(view, 3 * triangle + corner);
      }
      const auto side = [&](int corner, int axis) {
        return static_cast<double>(at[corner][axis]) - at[0][axis];
      };
      const double across[] = {side(1, 1) * side(2, 2) - side(1, 2) * side(2, 1),
                               side(1, 2) * side(2, 0) - side(1, 0) * side(2, 2),
                               side(1, 0) * side(2, 1) - side(1, 1) * side(2, 0)};
      const double square = across[0] * across[0] + across[1] * across[1] + across[2] * across[2];
      const double scale = square > 0 ? 1 / std::sqrt(square) : 0;
      for (size_t number = 0; number < 3; ++number) {
        const auto normal = static_cast<float>(across[number] * scale);
        std::memcpy(bytes + 4 * number, &normal, 4);
        std::memcpy(bytes + 12 * (number + 1), at[number], 12);
      }
      bytes[48] = bytes[49] = 0;
    };
    put_plain(file, records(count, 50, facet));
  }
  file.close();
}

} // namespace io
