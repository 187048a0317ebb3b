#include "nifti.h"

#include "image_io.h"
#include "io/bytes.h"
#include "io/parts.h"
#include "io/paths.h"
#include "label_table.h"
#include "nifti_forms.h"
#include "nifti_header.h"
#include "stored_voxels.h"
#include "voxel_file.h"

#include "itkHauberkContext.h"

#include <hauberk/labels.h>

#include <cmath>

namespace io {
namespace {

Packing packing_of(Path path) {
  return lower_case(path.substr(path.rfind('.'))) == ".gz" ? Packing::gzip : Packing::none;
}

void place(const Opening &opening, const NiftiHeader &header, ImageFile &file) {
  NiftiForms forms{header.qform_code,
                   header.sform_code,
                   XYZT_TO_SPACE(header.xyzt_units),
                   {header.pixdim[0] < 0 ? -1. : 1., 1, 1, 1},
                   {header.quatern[0], header.quatern[1], header.quatern[2]},
                   {header.qoffset[0], header.qoffset[1], header.qoffset[2]}};
  std::memcpy(forms.rows, header.srow, sizeof header.srow);
  const int dimension = static_cast<int>(std::min<int64_t>(header.dim[0], 3));
  int64_t size[3] = {1, 1, 1};
  for (int axis = 0; axis < dimension; ++axis) {
    const double spacing = header.pixdim[axis + 1];
    size[axis] = header.dim[axis + 1];
    file.states_spacing[axis] = spacing != 0 && std::isfinite(spacing);
    forms.pixdim[axis + 1] = file.states_spacing[axis] ? spacing : 1;
  }
  file.dimension = static_cast<unsigned>(dimension);
  file.grid = forms.grid = grid_of(forms, size, dimension, opening.remarks);
  file.forms = std::make_shared<const NiftiForms>(forms);
}

// Colours count as bytes.
hb_pixel count_volumes(const NiftiHeader &header, ImageFile &file) {
  for (int axis = 4; axis <= header.dim[0]; ++axis) {
    if (header.dim[axis] > 1 && file.count > 1) {
      throw Refusal(format("is a %dD image with several values for each of its %d volumes, which "
                           "cannot be read; extract one volume",
                           static_cast<int>(header.dim[0]), static_cast<int>(file.count)));
    }
    if (header.dim[axis] > 1) {
      file.count = header.dim[axis];
      file.several = axis == 4 ? Several::volumes : Several::values;
    }
  }
  const int type = header.datatype;
  if ((type == DT_RGB24 || type == DT_RGBA32) && file.count == 1) {
    file.count = type == DT_RGB24 ? 3 : 4;
    file.several = Several::colours;
    return HB_UINT8;
  }
  const int *found = std::find(std::begin(nifti_types), std::end(nifti_types), type);
  if (found == std::end(nifti_types)) {
    throw Refusal(std::string("has an unsupported pixel type, ") + nifti_datatype_string(type));
  }
  return static_cast<hb_pixel>(found - nifti_types);
}

// Extensions lie between the header and the voxels. Each starts with its size and its code.
std::vector<Segment> read_table(VoxelFile &file, int header_bytes, int64_t end, bool swapped,
                                std::vector<std::string> &remarks) {
  std::vector<Segment> table;
  for (int64_t at = header_bytes + int64_t{sizeof(nifti1_extender)};
       table.empty() && end - at > 8;) {
    const std::string opening = file.text_at(at, 8);
    const int64_t size = opening.size() == 8 ? number_at(opening.data(), 4, swapped) : 0;
    if (size <= 8 || size > std::min<int64_t>(end - at, INT32_MAX)) {
      break;
    }
    const std::string text = file.text_at(at + 8, size - 8);
    if (text.find("<LabelTable") != std::string::npos) {
      table = IN_PART(vtk, read_label_table)(text, remarks);
    }
    at += size;
  }
  return table;
}

} // namespace

std::optional<NiftiFiles> nifti_files(Path path) {
  const std::string extension = extension_of(path);
  const std::string kind = extension.substr(0, extension.find(".gz"));
  if (kind == ".nii") {
    return NiftiFiles{path, path};
  }
  if (kind != ".hdr" && kind != ".img") {
    return std::nullopt;
  }
  const std::string stem = path.substr(0, path.size() - extension.size());
  for (const char *other : kind == ".hdr" ? std::array{".img", ".img.gz", ".IMG", ".IMG.GZ"}
                                          : std::array{".hdr", ".hdr.gz", ".HDR", ".HDR.GZ"}) {
    if (std::error_code ignored; std::filesystem::exists(stem + other, ignored)) {
      return kind == ".hdr" ? NiftiFiles{path, stem + other} : NiftiFiles{stem + other, path};
    }
  }
  return kind == ".hdr" ? std::optional(NiftiFiles{path, stem + ".img"}) : std::nullopt;
}

ImageFile open_nifti(const Opening &opening, const NiftiFiles &files) {
  Coding coding;
  const NiftiHeader header = parse_nifti_header(
      VoxelFile(files.header, 0, packing_of(files.header)).text_at(0, nifti2_header_bytes),
      coding.swapped);
  ImageFile file;
  coding.pixel = count_volumes(header, file);
  place(opening, header, file);
  if (header.magic[0] != 'n') {
    opening.remarks.emplace_back("it is an Analyze file, which does not say how the patient lay");
  }
  if (!std::filesystem::exists(files.voxels)) {
    throw Refusal("its voxels are missing: there is no " + files.voxels);
  }

  const auto finite_or = [](double value, double other) {
    return std::isfinite(value) && value != 0 ? value : other;
  };
  const bool is_colour = file.several == Several::colours;
  if (!is_colour) {
    coding.slope = finite_or(header.scl_slope, 1);
    coding.intercept = finite_or(header.scl_inter, 0);
  }
  file.pixel = coding.value_pixel();
  const auto size = [&](hb_pixel type) {
    const int64_t *sides = file.grid.size;
    return static_cast<double>(sides[0] * sides[1]) * static_cast<double>(sides[2]) *
           static_cast<double>(hb_pixel_size(type));
  };
  const bool is_one_file = files.header == files.voxels;
  const auto start = std::max<int64_t>(header.vox_offset, is_one_file ? header.sizeof_hdr : 0);
  const auto count = static_cast<double>(file.count);
  check_length(files.voxels, 0, packing_of(files.voxels),
               static_cast<double>(start) + count * size(coding.pixel));
  check_voxels_fit(files.voxels, (is_colour ? count : 1) * size(file.pixel));
  const auto voxels = std::make_shared<VoxelFile>(files.voxels, 0, packing_of(files.voxels));
  if (is_one_file) {
    file.table = read_table(*voxels, header.sizeof_hdr, start, coding.swapped, opening.remarks);
  }

  itk::HauberkContext &context = opening.context;
  if (is_colour) {
    file.read = in_turns(context, file, 1, [&context, voxels, start, coding, file] {
      return read_to_end(context, std::move(*voxels), start, coding, file.grid, file.count);
    });
    return file;
  }
  file.read = [&context, voxels, start, coding, file,
               bytes = static_cast<int64_t>(size(coding.pixel)),
               wants_labels = opening.wants_labels](int64_t number) {
    Image image = voxels->read(context, start + number * bytes, coding, file.grid);
    if (number + 1 == file.count) {
      voxels->finish();
    }
    if (file.pixel != coding.pixel) {
      itk::HauberkCall call(&context);
      call.Check(hb_labels_unscale(call.Get(), &image.volume, coding.slope, wants_labels));
    }
    return image;
  };
  return file;
}

} // namespace io
