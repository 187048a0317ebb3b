// Writes images in the format that their name asks for. Nothing is compressed unless its name asks
// for that too, since deflating a scan takes a hundred times as long as the kernels do.
#include "image_io.h"
#include "io/parts.h"
#include "io/paths.h"
#include "label_table.h"
#include "nifti_forms.h"
#include "nrrd.h"
#include "write_nifti.h"
#include "write_transform.h"

#include "itkMetaImageIO.h"

namespace io {
namespace {

namespace fs = std::filesystem;

const char *const image_extensions = ".nrrd, .nhdr, .nii, .nii.gz, .mha or .mhd";

// Other formats would lose the geometry.
enum class Format { none, nrrd, nifti, meta };

Format format_of(Path path) {
  const std::string extension = extension_of(path);
  return extension == ".nrrd" || extension == ".nhdr"    ? Format::nrrd
         : extension == ".nii" || extension == ".nii.gz" ? Format::nifti
         : extension == ".mha" || extension == ".mhd"    ? Format::meta
                                                         : Format::none;
}

void write_meta(Path path, const Output &output) {
  if (!output.has_spacing) {
    throw std::runtime_error("MetaImage needs a spacing, and the input states none; give "
                             "--spacing, or write .nrrd");
  }
  const auto io = itk::MetaImageIO::New();
  const hb_grid &grid = output.volume.grid;
  io->SetNumberOfDimensions(output.dimension);
  for (unsigned axis = 0; axis < output.dimension; ++axis) {
    io->SetDimensions(axis, static_cast<itk::SizeValueType>(grid.size[axis]));
    io->SetOrigin(axis, grid.origin[axis]);
    io->SetSpacing(axis, grid.spacing[axis]);
    std::vector<double> direction(output.dimension);
    for (unsigned row = 0; row < output.dimension; ++row) {
      direction[row] = grid.direction[3 * row + axis];
    }
    io->SetDirection(axis, direction);
  }
  io->SetComponentType(component_types[output.volume.pixel]);
  io->SetPixelType(output.components == 1 ? itk::IOPixelEnum::SCALAR : itk::IOPixelEnum::VECTOR);
  io->SetNumberOfComponents(output.components);
  io->SetUseCompression(false);
  select_everything(*io);
  io->SetFileName(path);
  io->Write(output.volume.data);
}

// The fields of a .seg.nrrd. In one layer, a segment's voxels hold its label.
std::map<std::string, std::string> fields_of(const std::vector<Segment> &segments,
                                             const Output &output) {
  const auto last = [&](int axis) { return std::to_string(output.volume.grid.size[axis] - 1); };
  const bool is_layered = output.voxel == Voxel::layers;
  std::map<std::string, std::string> fields;
  for (size_t number = 0; number < segments.size(); ++number) {
    const Segment &segment = segments[number];
    const std::string prefix = "Segment" + std::to_string(number) + '_';
    fields[prefix + "ID"] =
        segment.id.empty() ? "Segment_" + std::to_string(segment.label) : segment.id;
    fields[prefix + "Name"] = segment.name;
    fields[prefix + "LabelValue"] = std::to_string(is_layered ? segment.value : segment.label);
    fields[prefix + "Layer"] = std::to_string(is_layered ? segment.layer : 0);
    fields[prefix + "Extent"] = "0 " + last(0) + " 0 " + last(1) + " 0 " + last(2);
    if (const auto &colour = segment.colour) {
      fields[prefix + "Color"] = format("%g %g %g", (*colour)[0], (*colour)[1], (*colour)[2]);
    }
  }
  return fields;
}

// NIfTI cannot tell the two kinds of field apart, so only a transform is marked there.
void write_voxels(Path path, const Output &output, const Image &like,
                  const std::vector<Segment> &segments = {}, std::optional<Field> field = {}) {
  const Format format = format_of(path);
  if (output.voxel == Voxel::layers && format != Format::nrrd) {
    throw std::runtime_error("only NRRD holds segments that overlap");
  }
  if (format == Format::nifti) {
    const bool is_named = std::any_of(segments.begin(), segments.end(), [](const Segment &segment) {
      return !segment.name.empty() || segment.colour;
    });
    write_nifti(path, output, like.forms.get(), field == Field::transform,
                is_named ? IN_PART(vtk, spell_label_table)(segments) : "");
    return;
  }
  std::map<std::string, std::string> fields = fields_of(segments, output);
  if (field) {
    fields["displacement field type"] = field == Field::transform ? "resampling" : "modeling";
  }
  // Both libraries know their extensions in lower case only.
  const std::string extension = extension_of(path);
  const std::string plain = path.substr(0, path.size() - extension.size()) + extension;
  format == Format::nrrd ? write_nrrd(plain, output, fields) : write_meta(plain, output);

  // They do not always report a full disk.
  uintmax_t bytes = 0;
  for (const auto &file : fs::directory_iterator(fs::absolute(path).parent_path())) {
    bytes += file.file_size();
  }
  if (bytes <= static_cast<uintmax_t>(hb_grid_voxels(&output.volume.grid)) * output.components *
                   hb_pixel_size(output.volume.pixel)) {
    throw std::runtime_error("the disk may be full");
  }
  fs::rename(plain, path);
}

template <typename Write> void in_plain_words(Write write) {
  try {
    write();
  } catch (const itk::ExceptionObject &error) {
    throw std::runtime_error(cause_of(error.GetDescription()));
  }
}

} // namespace

void check_image_name(const std::string &path) {
  if (format_of(path) == Format::none) {
    throw WrongRequest(path, std::string("an image's extension must be ") + image_extensions);
  }
}

void check_transform_name(const std::string &path) {
  if (extension_of(path) != ".h5" && format_of(path) == Format::none) {
    throw WrongRequest(path,
                       std::string("a transform's extension must be .h5, ") + image_extensions);
  }
}

void check_grid_fits(const std::string &path, const hb_grid &grid) {
  if (format_of(path) == Format::nifti && shear_of(grid) > shear_tolerance) {
    throw FileFailure(path, "the grid is sheared, which NIfTI would straighten; write .nrrd");
  }
}

void write_image(const std::string &path, const hb_volume &volume, const Image &like) {
  in_plain_words([&] {
    write_voxels(path, {volume, Voxel::value, 1, like.dimension, like.has_spacing}, like);
  });
}

void write_labels(const std::string &path, const hb_volume &volume, const Image &like) {
  const unsigned layers = volume.data == like.volume.data ? like.layers : 1;
  const Voxel voxel = layers > 1 ? Voxel::layers : Voxel::value;
  in_plain_words([&] {
    write_voxels(path, {volume, voxel, layers, like.dimension, like.has_spacing}, like,
                 like.segments);
  });
}

void write_field(const std::string &path, const hb_grid &grid, float *vectors, Field kind,
                 const Image &like) {
  in_plain_words([&] {
    if (extension_of(path) == ".h5") {
      IN_PART(transforms, write_transform)(path, grid, vectors);
    } else {
      write_voxels(path, {{vectors, HB_MEMORY_HOST, HB_FLOAT32, grid}, Voxel::vector, 3, 3, true},
                   like, {}, kind);
    }
  });
}

void write_tensors(const std::string &path, const hb_volume &tensors, const Image &like) {
  in_plain_words([&] { write_voxels(path, {tensors, Voxel::tensor, 6, 3, true}, like); });
}

} // namespace io
