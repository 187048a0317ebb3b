// hauberk surface: the mesh at one value, or the meshes of labels.
#include "cli/output/outputs.h"
#include "io/image/segments.h"
#include "io/mesh/meshes.h"
#include "io/names.h"
#include "mending.h"

#include "itkPolyDataObject.h"

#include <vtkNew.h>

#include <algorithm>
#include <cmath>

namespace cli {
namespace {

namespace fs = std::filesystem;
using itk::HauberkCall;
using itk::hauberk::MeshPart;
using itk::hauberk::SurfaceMaker;

struct Piece {
  MeshPart place;
  LabelSurface measures;
};

struct Meshes {
  std::vector<vtkSmartPointer<vtkPolyData>> layers; // which own the pieces' buffers
  std::vector<Piece> pieces;
};

// The extension of the files in the folder OUT; empty when OUT is one file.
std::string extension_in_folder(const Arguments &arguments) {
  std::error_code ignored;
  const bool is_folder =
      arguments.surface.by_label &&
      (extension_of(arguments.output).empty() || fs::is_directory(arguments.output, ignored));
  const std::string &format = arguments.mesh_format;
  if (!is_folder && !format.empty()) {
    throw WrongCall(arguments.output + ": --format is for a folder; end a new one's name with /");
  }
  if (!is_folder) {
    return "";
  }
  std::string extension = '.' + (format.empty() ? "vtp" : format);
  if (!is_mesh_extension(extension)) {
    throw WrongCall("--format " + format + ": expected vtp, vtk, vtu, stl, ply, obj, 3mf or glb");
  }
  return extension;
}

SurfaceMaker mesh_layer(const Arguments &arguments, Session &session, const Image &layer,
                        const hb_surface_options &options) {
  hb_finish_options finish = arguments.finish;
  finish.decimate = 0; // so that it is timed apart, and the layers share the budget
  finish.triangles = 0;
  std::unique_ptr<SurfaceMaker> surface;
  session.stage("surface", arguments.input, [&](HauberkCall &call) {
    surface = std::make_unique<SurfaceMaker>(call, layer.volume, options);
  });
  session.stage(finish.smooth > 0 ? "smooth" : "surface", arguments.input, [&](HauberkCall &call) {
    surface->Write(call, finish, true);
    session.add_device(hb_context_last_device(call.Get()));
  });
  return std::move(*surface);
}

// Each layer gets its share of what the earlier ones have left of the budget.
void decimate(const Arguments &arguments, Session &session, std::vector<SurfaceMaker> &surfaces) {
  hb_decimate_options options = hb_decimate_defaults();
  options.reduction = arguments.finish.decimate;
  options.joint = arguments.finish.joint;
  int64_t budget = arguments.finish.triangles;
  int64_t to_do = 0;
  for (const SurfaceMaker &surface : surfaces) {
    to_do += surface.GetMesh().triangle_count;
  }
  for (SurfaceMaker &surface : surfaces) {
    const int64_t count = surface.GetMesh().triangle_count;
    if (arguments.finish.triangles > 0 && count > 0) {
      const double share = static_cast<double>(count) / static_cast<double>(to_do);
      options.triangles =
          std::max<int64_t>(1, std::llround(share * static_cast<double>(std::min(budget, to_do))));
    }
    const char *subject = surfaces.size() > 1 ? ", in one layer's share of the triangles" : "";
    session.stage("decimate", arguments.input + subject,
                  [&](HauberkCall &call) { surface.Decimate(call, options); });
    to_do -= count;
    budget -= surface.GetMesh().triangle_count;
  }
}

void add_layer(const Arguments &arguments, Session &session, SurfaceMaker &surface,
               Meshes &meshes) {
  session.stage("surface", arguments.input, [&](HauberkCall &) {
    surface.Deliver(*meshes.layers.emplace_back(vtkSmartPointer<vtkPolyData>::New()));
  });
  const std::vector<hb_part> &parts = surface.GetParts();
  std::vector<double> volumes(parts.size());
  std::vector<double> areas(parts.size());
  if (surface.GetMesh().triangle_count > 0) {
    session.stage("measure", arguments.input, [&](HauberkCall &call) {
      call.Check(hb_mesh_measure_parts(call.Get(), &surface.GetMesh(), parts.data(),
                                       static_cast<int64_t>(parts.size()), volumes.data(),
                                       areas.data()));
    });
  }
  for (size_t number = 0; number < parts.size(); ++number) {
    const auto ml = arguments.surface.open ? std::nullopt : std::optional(volumes[number] / 1000);
    meshes.pieces.push_back(
        {{surface.GetMesh(), parts[number]}, {parts[number], ml, areas[number], ""}});
  }
}

// The pieces come in the order of their labels.
Meshes make_meshes(const Arguments &arguments, Session &session, const Image &image) {
  Image within;
  hb_surface_options options = mended(arguments.surface, arguments, session, within);
  std::vector<SurfaceMaker> surfaces;
  for (unsigned layer = 0; layer < image.layers; ++layer) {
    std::vector<int64_t> labels;
    for (const int64_t label : arguments.labels) {
      const Segment *segment = find_segment(image.segments, label);
      if ((segment == nullptr ? 0 : segment->layer) == layer) {
        labels.push_back(label);
      }
    }
    if (!labels.empty() || arguments.labels.empty()) {
      options.labels = labels.data();
      options.label_count = static_cast<int64_t>(labels.size());
      surfaces.push_back(
          mesh_layer(arguments, session, session.layer_of(arguments.input, image, layer), options));
    }
  }
  if (arguments.finish.decimate > 0 || arguments.finish.triangles > 0) {
    decimate(arguments, session, surfaces);
  }
  Meshes meshes;
  for (SurfaceMaker &surface : surfaces) {
    add_layer(arguments, session, surface, meshes);
  }
  std::sort(meshes.pieces.begin(), meshes.pieces.end(), [](const Piece &one, const Piece &other) {
    return one.place.part.label < other.place.part.label;
  });
  return meshes;
}

void warn_of_empty_segments(Session &session, const Image &image, const Meshes &meshes) {
  for (const Segment &segment : image.segments) {
    const auto is_it = [&](const Piece &piece) { return piece.place.part.label == segment.label; };
    if (std::none_of(meshes.pieces.begin(), meshes.pieces.end(), is_it)) {
      session.warn(describe_label(image.segments, segment.label) + " is empty");
    }
  }
}

// Writes `mesh`, which is made of `parts`, with their names if the image has any.
void write_named(Outputs &outputs, Path path, const Image &image,
                 const std::vector<MeshPart> &parts, vtkPolyData &mesh, Seal seal) {
  std::vector<Segment> segments;
  for (const MeshPart &place : parts) {
    if (const Segment *segment = find_segment(image.segments, place.part.label)) {
      segments.push_back(*segment);
    }
  }
  if (!segments.empty()) {
    name_labels(mesh, segments);
  }
  outputs.write(path, [&](Path file) { write_mesh(file, mesh, seal); });
}

void write_file(Outputs &outputs, Path path, const Image &image, const Meshes &meshes) {
  std::vector<MeshPart> parts(meshes.pieces.size());
  std::transform(meshes.pieces.begin(), meshes.pieces.end(), parts.begin(),
                 [](const Piece &piece) { return piece.place; });
  vtkNew<vtkPolyData> mesh;
  if (meshes.layers.size() == 1) {
    mesh->ShallowCopy(meshes.layers[0]);
  } else {
    itk::hauberk::JoinLabels(parts, *mesh);
  }
  write_named(outputs, path, image, parts, *mesh, Seal::no);
}

// The label in front keeps the names apart, also where case is ignored, and clear of reserved ones.
void write_folder(Outputs &outputs, Path folder, const std::string &extension, const Image &image,
                  Meshes &meshes) {
  for (Piece &piece : meshes.pieces) {
    std::string name = std::to_string(piece.place.part.label);
    const Segment *segment = find_segment(image.segments, piece.place.part.label);
    if (segment != nullptr && !segment->name.empty()) {
      name += '_' + for_file_name(segment->name, longest_name);
    }
    piece.measures.file = (fs::path(folder) / (name + extension)).string();
    outputs.plan(piece.measures.file);
    vtkNew<vtkPolyData> mesh;
    itk::hauberk::JoinLabels({piece.place}, *mesh);
    write_named(outputs, piece.measures.file, image, {piece.place}, *mesh, Seal::yes);
  }
}

void report(const Arguments &arguments, Session &session, const Image &image,
            const Meshes &meshes) {
  int64_t points = 0;
  int64_t triangles = 0;
  double ml = 0;
  double area = 0;
  for (const Piece &piece : meshes.pieces) {
    points += piece.place.part.point_count;
    triangles += piece.place.part.triangle_count;
    ml += piece.measures.ml.value_or(0);
    area += piece.measures.area;
    if (!arguments.finish.keep_volume && piece.measures.ml.value_or(0) < 0) {
      session.warn("smoothing has turned " +
                   (arguments.surface.by_label
                        ? describe_label(image.segments, piece.place.part.label)
                        : "the surface") +
                   " inside out; leave out --no-keep-volume, or smooth less");
    }
    if (arguments.surface.by_label) {
      session.report.add_label_surface(image, piece.measures);
    }
  }
  const bool encloses = triangles > 0 && !arguments.surface.open;
  session.report.add_mesh(points, triangles, encloses ? std::optional(ml) : std::nullopt);
  session.report.add_area(area);
  if (triangles == 0 && image.layers > 1) {
    session.warn("the surface is empty: " + arguments.input + " has no voxel of these labels");
  } else if (triangles == 0) {
    session.warn_empty("the surface", image);
  }
}

} // namespace

void surface(const Arguments &arguments) {
  const bool by_label = arguments.surface.by_label;
  if (!by_label && !arguments.has_iso) {
    throw WrongCall("surface needs --iso or --labels");
  }
  if (by_label && arguments.within == "body" && arguments.scan.empty()) {
    throw WrongCall("--within body needs --scan, as labels do not show where the body is");
  }
  Outputs outputs({arguments.input, arguments.scan, within_file(arguments)});
  const std::string extension = extension_in_folder(arguments);
  if (extension.empty()) {
    check_mesh_name(arguments.output);
    outputs.plan(arguments.output);
  } else if (arguments.labels.empty()) {
    outputs.replace_set(arguments.output, "", extension);
  } else {
    outputs.make_folder(arguments.output);
  }
  Session session(arguments);
  const Image image =
      by_label ? session.read_layers(arguments.input, Need::labels) : session.read(arguments.input);

  Meshes meshes = make_meshes(arguments, session, image);
  if (by_label && arguments.labels.empty()) {
    warn_of_empty_segments(session, image, meshes);
  }
  session.stage("write", arguments.output, [&](HauberkCall &) {
    extension.empty() ? write_file(outputs, arguments.output, image, meshes)
                      : write_folder(outputs, arguments.output, extension, image, meshes);
    session.commit(outputs);
  });
  if (extension.empty() && meshes.pieces.size() > 1 && !holds_labels(arguments.output)) {
    session.warn(arguments.output + " cannot say which of the " +
                 std::to_string(meshes.pieces.size()) +
                 " labels each triangle has; write a .vtp or .vtk, or a folder with --format");
  }
  report(arguments, session, image, meshes);
  session.print_report();
}

} // namespace cli
