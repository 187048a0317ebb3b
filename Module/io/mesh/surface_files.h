// Writes triangles straight from their arrays, several times as fast as VTK's writers do.
#pragma once

#include "io/image/images.h"
#include "mesh.h"

namespace io {

// A mesh as `surface` and `run` make it.
struct Surface {
  hb_mesh mesh{};                   // which may have no normals
  const uint32_t *labels = nullptr; // of its triangles
  std::vector<Segment> segments;
};

// A view of the mesh, unless it holds anything that a Surface cannot.
std::optional<Surface> as_surface(vtkPolyData &mesh);

// The arrays are deflated on `threads`, or with 0 left plain.
void write_surface_vtp(const std::string &path, const Surface &surface, const MeshNotes &notes = {},
                       int threads = 0);
void write_surface_ply(const std::string &path, const Surface &surface, const MeshNotes &notes);

// Of any mesh's polygons and strips.
void write_stl(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes);

} // namespace io
