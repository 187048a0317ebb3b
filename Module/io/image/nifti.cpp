#include "nifti.h"

#include "image_io.h"
#include "io/paths.h"
#include "label_table.h"
#include "stored_voxels.h"

#include "nifti1_io.h"

#include <cmath>
#include <filesystem>

namespace io {
namespace {

// The cosine between two axes above which a grid is sheared, and not just rounded.
constexpr double shear_tolerance = 0.01;

// How far the grid may lie from the sform, in voxels.
constexpr double sform_tolerance = 0.25;

// ITK's limit for that cosine, above which it prefers the qform.
constexpr double rounding_tolerance = 1e-4;

using Header = std::unique_ptr<nifti_image, void (*)(nifti_image *)>;

bool is_packed(Path path) { return lower_case(path.substr(path.rfind('.'))) == ".gz"; }

// Opens a file that may be gzipped.
auto open_file(Path path) {
  const auto close = [](znzFile file) { Xznzclose(&file); };
  return std::unique_ptr<znzptr, decltype(close)>(znzopen(path.c_str(), "rb", is_packed(path)),
                                                  close);
}

Header read_header(Path path) {
  nifti_1_header stored{};
  const auto file = open_file(path);
  const bool whole = file && znzread(&stored, 1, sizeof stored, file.get()) == sizeof stored;
  nifti_1_header native = stored;
  if (native.sizeof_hdr != sizeof native) {
    swap_nifti_header(&native, NIFTI_VERSION(native));
  }
  Header header(whole && native.sizeof_hdr == sizeof native
                    ? nifti_convert_nhdr2nim(stored, nullptr)
                    : nullptr,
                nifti_image_free);
  if (!header) {
    throw Refusal("is truncated, damaged, or no NIfTI-1 file");
  }
  for (int axis = 1; axis <= std::min<int>(native.dim[0], 3); ++axis) { // the library makes these 1
    if (native.pixdim[axis] == 0 || !std::isfinite(native.pixdim[axis])) {
      throw Refusal(std::string("the spacing along ") + "xyz"[axis - 1] + " is zero or not finite");
    }
  }
  return header;
}

double millimetres(const nifti_image &header) {
  return header.xyz_units == NIFTI_UNITS_METER    ? 1e3
         : header.xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                  : 1;
}

// The greatest cosine between two axes of the sform; infinite if one has no length.
double shear_of(const nifti_image &header) {
  const auto &m = header.sto_xyz.m;
  const auto product = [&](int a, int b) {
    return double{m[0][a]} * m[0][b] + double{m[1][a]} * m[1][b] + double{m[2][a]} * m[2][b];
  };
  double greatest = 0;
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3;
    const double cosine = std::fabs(product(a, b)) / std::sqrt(product(a, a) * product(b, b));
    greatest = std::max(greatest, std::isnan(cosine) ? HUGE_VAL : cosine);
  }
  return greatest;
}

// A sheared sform is harmless only where it maps to another space, and the qform to the scanner's.
// Null if the file has neither.
const mat44 *choose_form(const nifti_image &header) {
  const bool has_qform = header.qform_code > 0;
  if (header.sform_code == NIFTI_XFORM_SCANNER_ANAT || (header.sform_code > 0 && !has_qform)) {
    const double shear = shear_of(header);
    if (shear > shear_tolerance && !(std::isinf(shear) && has_qform)) {
      throw Refusal(std::isinf(shear)
                        ? "its sform has an axis of no length"
                        : "its sform is sheared, as by a gantry tilt; resample it first");
    }
    if (!has_qform || shear <= rounding_tolerance) {
      return &header.sto_xyz;
    }
  }
  return has_qform ? &header.qto_xyz : nullptr;
}

// The spacing is the header's own, and a form gives only the origin and the axes' directions.
hb_grid grid_of(const nifti_image &header) {
  const mat44 *form = choose_form(header);
  const int dimension = std::min(header.ndim, 3);
  const auto in_lps = [&](int row, int column) {
    return (row < 2 ? -1. : 1.) * form->m[row][column] + 0.; // never -0
  };
  hb_grid grid = hb_grid_make(1, 1, 1);
  for (int axis = 0; axis < dimension; ++axis) {
    grid.size[axis] = header.dim[axis + 1];
    grid.spacing[axis] = std::fabs(header.pixdim[axis + 1]) * millimetres(header);
    if (form != nullptr) {
      grid.origin[axis] = in_lps(axis, 3) * millimetres(header);
      const double length =
          std::hypot(in_lps(0, axis), in_lps(1, axis), dimension > 2 ? in_lps(2, axis) : 0);
      for (int row = 0; row < dimension; ++row) {
        grid.direction[3 * row + axis] = in_lps(row, axis) / length;
      }
    }
    for (int row = 0; row < dimension && header.pixdim[axis + 1] < 0; ++row) {
      grid.direction[3 * row + axis] = 0. - grid.direction[3 * row + axis];
    }
  }
  return grid;
}

void check_one_volume(const nifti_image &header) {
  const bool vectors = header.ndim == 5 && header.nt == 1 && header.nu > 1;
  if (vectors || header.datatype == DT_RGB24 || header.datatype == DT_RGBA32) {
    throw Refusal(format("has %d values a voxel (colours or vectors), and a scan has one",
                         vectors ? header.nu : header.nbyper));
  }
  for (int axis = 4; axis <= header.ndim; ++axis) {
    if (header.dim[axis] > 1) {
      throw Refusal(format("is a %dD image of %d volumes; extract one of them", header.ndim,
                           header.dim[axis]));
    }
  }
}

// The greatest distance in mm between a voxel's place on the grid and that by the sform.
double distance_from_sform(const nifti_image &header, const hb_grid &grid) {
  const double unit = millimetres(header);
  double greatest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    double apart[3];
    for (int row = 0; row < 3; ++row) {
      const double to_lps = row < 2 ? -unit : unit;
      apart[row] = to_lps * header.sto_xyz.m[row][3] - grid.origin[row];
      for (int axis = 0; axis < 3; ++axis) {
        apart[row] += static_cast<double>((corner >> axis & 1) * (grid.size[axis] - 1)) *
                      (to_lps * header.sto_xyz.m[row][axis] -
                       grid.direction[3 * row + axis] * grid.spacing[axis]);
      }
    }
    greatest = std::max(greatest, std::hypot(apart[0], apart[1], apart[2]));
  }
  return greatest;
}

hb_pixel stored_pixel(const nifti_image &header) {
  constexpr int types[] = {DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                           DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};
  const int *found = std::find(std::begin(types), std::end(types), header.datatype);
  if (found == std::end(types)) {
    throw Refusal("has an unsupported pixel type");
  }
  return static_cast<hb_pixel>(found - types);
}

// Extensions lie between the header and `end`. Each starts with its size and its code.
std::map<int64_t, std::string> read_label_names(const nifti_image &header, Path path, int end,
                                                std::vector<std::string> &remarks) {
  const auto file = open_file(path);
  std::map<int64_t, std::string> names;
  std::array<int32_t, 2> opening{};
  for (int at = sizeof(nifti_1_header) + sizeof(nifti1_extender);
       file && end - at > 8 && znzseek(file.get(), at, SEEK_SET) >= 0 &&
       znzread(opening.data(), 1, 8, file.get()) == 8;
       at += opening[0]) {
    if (header.byteorder != nifti_short_order()) {
      nifti_swap_4bytes(1, opening.data());
    }
    if (opening[0] <= 8 || opening[0] > end - at) {
      break;
    }
    std::string text(opening[0] - 8, '\0');
    if (znzread(text.data(), 1, text.size(), file.get()) == text.size()) {
      names.merge(read_label_table(text, remarks));
    }
  }
  return names;
}

void read_stored(const nifti_image &header, Path path, int64_t start, const hb_volume &volume) {
  const auto file = open_file(path);
  const auto count = static_cast<size_t>(hb_grid_voxels(&volume.grid));
  const size_t bytes = count * hb_pixel_size(volume.pixel);
  char beyond = 0; // reading on makes zlib verify its checksum
  const bool whole = file && znzseek(file.get(), start, SEEK_SET) >= 0 &&
                     znzread(volume.data, 1, bytes, file.get()) == bytes &&
                     znzread(&beyond, 1, 1, file.get()) <= 1;
  if (!whole) {
    throw Refusal(too_short);
  }
  if (header.swapsize > 1 && header.byteorder != nifti_short_order()) {
    nifti_swap_Nbytes(count, header.swapsize, volume.data);
  }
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

Image read_nifti(itk::HauberkContext &context, const NiftiFiles &files,
                 std::vector<std::string> &remarks) {
  const Header header = read_header(files.header);
  check_one_volume(*header);
  const hb_grid grid = grid_of(*header);
  if (header->nifti_type == NIFTI_FTYPE_ANALYZE) {
    remarks.emplace_back("it is an Analyze file, which does not say how the patient lay");
  }
  if (const double apart = distance_from_sform(*header, grid);
      header->sform_code > 0 && header->ndim >= 3 &&
      apart > sform_tolerance * *std::min_element(grid.spacing, grid.spacing + 3)) {
    remarks.push_back(format("its sform disagrees with its qform or spacing by up to %.1f mm, and "
                             "is not used, as in ITK and 3D Slicer",
                             apart));
  }
  if (!std::filesystem::exists(files.voxels)) {
    throw Refusal("its voxels are missing: there is no " + files.voxels);
  }

  const double slope = header->scl_slope == 0 ? 1 : header->scl_slope;
  const bool scaled = slope != 1 || header->scl_inter != 0;
  const hb_pixel stored = stored_pixel(*header);
  const hb_pixel pixel = scaled && stored != HB_FLOAT64 ? HB_FLOAT32 : stored;
  const auto size = [&](hb_pixel type) {
    return static_cast<double>(hb_grid_voxels(&grid) * hb_pixel_size(type));
  };
  const int start = std::max<int>(header->iname_offset,
                                  files.header == files.voxels ? sizeof(nifti_1_header) : 0);
  check_length(files.voxels, 0, is_packed(files.voxels) ? Packing::gzip : Packing::none,
               start + size(stored));
  check_voxels_fit(files.voxels, size(stored) + (pixel == stored ? 0 : size(pixel)));

  const Image raw = make_image(context, grid, stored);
  read_stored(*header, files.voxels, start, raw.volume);
  Image image = pixel == stored ? raw : make_image(context, grid, pixel);
  if (scaled) {
    rescale(raw.volume, slope, header->scl_inter, image.volume);
  }
  if (files.header == files.voxels) {
    for (const auto &[label, name] : read_label_names(*header, files.header, start, remarks)) {
      if (label >= 1 && label <= UINT32_MAX) {
        image.segments.push_back({label, name, {}, 0, label});
      }
    }
  }
  image.dimension = static_cast<unsigned>(std::min(header->ndim, 3));
  return image;
}

} // namespace io
