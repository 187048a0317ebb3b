#include "nifti.h"

#include "image_io.h"
#include "io/parts.h"
#include "io/paths.h"
#include "label_table.h"
#include "nifti_forms.h"
#include "nifti_header.h"
#include "stored_voxels.h"

#include "itkHauberkContext.h"

#include <hauberk/labels.h>

#include <cmath>

namespace io {
namespace {

using Stream = std::shared_ptr<znzptr>;

bool is_packed(Path path) { return lower_case(path.substr(path.rfind('.'))) == ".gz"; }

// Opens a file that may be gzipped.
Stream open_stream(Path path) {
  znzFile file = znzopen(path.c_str(), "rb", is_packed(path));
  if (file == nullptr) {
    throw Refusal(std::string("cannot be opened: ") + std::strerror(errno));
  }
  return {file, [](znzFile open) { Xznzclose(&open); }};
}

// Where and how the values lie.
struct Storage {
  std::string path;
  int64_t start = 0;
  bool swapped = false;
  hb_pixel pixel = HB_UINT8;
  double slope = 1;
  double intercept = 0;
};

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
std::vector<Segment> read_table(const Storage &storage, int header_bytes,
                                std::vector<std::string> &remarks) {
  const Stream file = open_stream(storage.path);
  std::vector<Segment> table;
  std::array<int32_t, 2> opening{};
  for (int64_t at = header_bytes + int64_t{sizeof(nifti1_extender)};
       table.empty() && storage.start - at > 8 && znzseek(file.get(), at, SEEK_SET) >= 0 &&
       znzread(opening.data(), 1, 8, file.get()) == 8;
       at += opening[0]) {
    nifti_swap_4bytes(storage.swapped ? 1 : 0, opening.data());
    if (opening[0] <= 8 || opening[0] > storage.start - at) {
      break;
    }
    std::string text(opening[0] - 8, '\0');
    if (znzread(text.data(), 1, text.size(), file.get()) == text.size() &&
        text.find("<LabelTable") != std::string::npos) {
      table = IN_PART(vtk, read_label_table)(text, remarks);
    }
  }
  return table;
}

// Reads `count` volumes from the one numbered `first`.
Image read_stored(itk::HauberkContext &context, const Storage &storage, znzFile file,
                  const hb_grid &grid, int64_t first, unsigned count, bool is_last) {
  const size_t size = hb_pixel_size(storage.pixel);
  const size_t values = static_cast<size_t>(hb_grid_voxels(&grid)) * count;
  const size_t bytes = values * size;
  Image image = make_image(context, grid, storage.pixel, count);
  char beyond = 0; // reading on makes zlib verify its checksum
  if (znzseek(file, storage.start + first * static_cast<int64_t>(bytes), SEEK_SET) < 0 ||
      znzread(image.volume.data, 1, bytes, file) != bytes ||
      (is_last && znzread(&beyond, 1, 1, file) > 1)) {
    throw Refusal(too_short);
  }
  if (storage.swapped && size > 1) {
    nifti_swap_Nbytes(values, static_cast<int>(size), image.volume.data);
  }
  return image;
}

Image scale(itk::HauberkContext &context, const Storage &storage, const Image &raw, hb_pixel pixel,
            bool wants_labels) {
  Image image = pixel == storage.pixel ? raw : make_image(context, raw.volume.grid, pixel);
  rescale(raw.volume, storage.slope, storage.intercept, image.volume);
  if (pixel != storage.pixel) {
    itk::HauberkCall call(&context);
    call.Check(hb_labels_unscale(call.Get(), &image.volume, storage.slope, wants_labels));
  }
  return image;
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
  Storage storage{files.voxels};
  std::string start(nifti2_header_bytes, '\0');
  const size_t bytes = znzread(start.data(), 1, start.size(), open_stream(files.header).get());
  start.resize(bytes > start.size() ? 0 : bytes);
  const NiftiHeader header = parse_nifti_header(start, storage.swapped);
  const int header_bytes = header.sizeof_hdr;
  ImageFile file;
  storage.pixel = count_volumes(header, file);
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
  storage.slope = finite_or(header.scl_slope, 1);
  storage.intercept = finite_or(header.scl_inter, 0);
  const bool is_colour = file.several == Several::colours;
  const bool scaled = !is_colour && (storage.slope != 1 || storage.intercept != 0);
  file.pixel = scaled && storage.pixel != HB_FLOAT64 ? HB_FLOAT32 : storage.pixel;
  const auto size = [&](hb_pixel type) {
    const int64_t *sides = file.grid.size;
    return static_cast<double>(sides[0] * sides[1]) * static_cast<double>(sides[2]) *
           static_cast<double>(hb_pixel_size(type));
  };
  const bool is_one_file = files.header == files.voxels;
  storage.start = std::max<int64_t>(header.vox_offset, is_one_file ? header_bytes : 0);
  const auto count = static_cast<double>(file.count);
  check_length(files.voxels, 0, is_packed(files.voxels) ? Packing::gzip : Packing::none,
               static_cast<double>(storage.start) + count * size(storage.pixel));
  check_voxels_fit(files.voxels, (is_colour ? count : 1) * size(storage.pixel) +
                                     (file.pixel == storage.pixel ? 0 : size(file.pixel)));
  if (is_one_file) {
    file.table = read_table(storage, header_bytes, opening.remarks);
  }

  itk::HauberkContext &context = opening.context;
  const Stream stream = open_stream(files.voxels);
  if (is_colour) {
    file.read = in_turns(context, file, 1, [&context, storage, stream, file] {
      return read_stored(context, storage, stream.get(), file.grid, 0, file.count, true);
    });
    return file;
  }
  file.read = [&context, storage, stream, file, scaled,
               wants_labels = opening.wants_labels](int64_t number) {
    const Image raw =
        read_stored(context, storage, stream.get(), file.grid, number, 1, number + 1 == file.count);
    return scaled ? scale(context, storage, raw, file.pixel, wants_labels) : raw;
  };
  return file;
}

} // namespace io
