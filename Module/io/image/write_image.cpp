// Writes images in the format that their name asks for.
#include "io/deflate.h"
#include "io/parts.h"
#include "io/paths.h"
#include "label_table.h"
#include "nifti_forms.h"
#include "write_headed.h"
#include "write_nifti.h"

namespace io {
namespace {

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

// Whether some samples deflate to a quarter, as a mask's or a segmentation's do, and no scan's.
bool is_sparse(std::string_view voxels) {
  constexpr size_t samples = 32;
  constexpr size_t sample_bytes = 1 << 14;
  const Blocks blocks{std::min(samples, voxels.size() / sample_bytes + 1),
                      [&](size_t number, std::string &) {
                        return voxels.substr(number * (voxels.size() / blocks.count), sample_bytes);
                      }};
  size_t before = 0;
  size_t after = 0;
  Deflater(1).each_alone(blocks, [&](size_t, std::string_view plain, std::string_view packed) {
    before += plain.size();
    after += packed.size();
  });
  return 4 * after < before;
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
  format == Format::nrrd ? write_nrrd(path, output, fields) : write_meta(path, output);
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

void write_image(Path path, const hb_volume &volume, const Image &like, int threads,
                 Deflating deflating) {
  Output output{volume, Voxel::value, 1, like.dimension, like.has_spacing, threads, true};
  output.deflates = deflating == Deflating::always || is_sparse(voxels_of(output));
  write_voxels(path, output, like);
}

void write_labels(Path path, const hb_volume &volume, const Image &like, int threads) {
  const unsigned layers = volume.data == like.volume.data ? like.layers : 1;
  const Voxel voxel = layers > 1 ? Voxel::layers : Voxel::value;
  write_voxels(path, {volume, voxel, layers, like.dimension, like.has_spacing, threads, true}, like,
               like.segments);
}

void write_field(Path path, const hb_volume &vectors, Field kind, const Image &like, int threads) {
  write_voxels(path, {vectors, Voxel::vector, 3, 3, true, threads, true}, like, {}, kind);
}

void write_tensors(Path path, const hb_volume &tensors, const Image &like, int threads) {
  write_voxels(path, {tensors, Voxel::tensor, 6, 3, true, threads, true}, like);
}

} // namespace io
