#include "write_nifti.h"

#include "io/deflate.h"
#include "io/paths.h"
#include "nifti.h"
#include "nifti_forms.h"
#include "nifti_header.h"

#include "nifti1_io.h"

namespace io {
namespace {

nifti_1_header header_of(const Output &output, const NiftiForms &forms, bool is_transform) {
  const auto f = [](double value) { return static_cast<float>(value); };
  nifti_1_header header{};
  header.sizeof_hdr = sizeof header;
  header.regular = 'r';
  std::memcpy(header.magic, "n+1", 4);
  header.datatype = static_cast<short>(nifti_types[output.volume.pixel]);
  header.bitpix = static_cast<short>(8 * hb_pixel_size(output.volume.pixel));
  header.scl_slope = 1;
  header.intent_code = static_cast<short>(output.voxel == Voxel::tensor ? NIFTI_INTENT_SYMMATRIX
                                          : is_transform                ? NIFTI_INTENT_DISPVECT
                                          : output.components > 1       ? NIFTI_INTENT_VECTOR
                                                                        : NIFTI_INTENT_NONE);
  header.intent_p1 = output.voxel == Voxel::tensor ? 3 : 0;
  std::fill_n(header.pixdim, 8, 1);
  std::transform(forms.pixdim, forms.pixdim + 4, header.pixdim, f);
  if (!output.has_spacing) {
    std::fill_n(header.pixdim + 1, 3, 0);
    return header;
  }
  header.xyzt_units = static_cast<char>(forms.units);
  header.qform_code = static_cast<short>(forms.qform_code);
  header.sform_code = static_cast<short>(forms.sform_code);
  header.quatern_b = f(forms.quaternion[0]);
  header.quatern_c = f(forms.quaternion[1]);
  header.quatern_d = f(forms.quaternion[2]);
  header.qoffset_x = f(forms.offset[0]);
  header.qoffset_y = f(forms.offset[1]);
  header.qoffset_z = f(forms.offset[2]);
  std::transform(forms.rows[0], forms.rows[0] + 4, header.srow_x, f);
  std::transform(forms.rows[1], forms.rows[1] + 4, header.srow_y, f);
  std::transform(forms.rows[2], forms.rows[2] + 4, header.srow_z, f);
  return header;
}

// NIfTI-1, which more programs read, unless a side is too long for it. `after` is the count of
// bytes between the header and the voxels.
std::string spell_header(nifti_1_header header, const Output &output, size_t after) {
  const int64_t *size = output.volume.grid.size;
  const int64_t sizes[8] = {output.components > 1 ? 5 : output.dimension,
                            size[0],
                            size[1],
                            size[2],
                            1,
                            output.components,
                            1,
                            1};
  if (*std::max_element(size, size + 3) <= INT16_MAX) {
    std::transform(sizes, sizes + 8, header.dim, [](int64_t n) { return static_cast<short>(n); });
    header.vox_offset = static_cast<float>(sizeof header + after);
    return {reinterpret_cast<const char *>(&header), sizeof header};
  }
  NiftiHeader wide = widened(header);
  std::copy_n(sizes, 8, wide.dim);
  wide.vox_offset = static_cast<int64_t>(nifti2_header_bytes + after);
  return {reinterpret_cast<const char *>(&wide), nifti2_header_bytes};
}

// The flag that says whether an extension follows, and the extension.
std::string spell_extension(std::string text) {
  if (text.empty()) {
    return std::string(sizeof(nifti1_extender), '\0');
  }
  const int32_t opening[] = {static_cast<int32_t>(text.size() / 16 + 2) * 16, NIFTI_ECODE_CARET};
  text.resize(opening[0] - sizeof opening);
  return std::string("\1\0\0\0", 4)
             .append(reinterpret_cast<const char *>(opening), sizeof opening) +
         text;
}

// Each part is a volume of its own. A tensor's are its lower triangle, and ITK's the upper.
Blocks parts_in_turn(const Output &output, bool is_transform) {
  const auto part_of = [output, is_transform](size_t part) {
    const bool trades = output.voxel == Voxel::tensor && (part == 2 || part == 3);
    const float *values =
        static_cast<const float *>(output.volume.data) + (trades ? 5 - part : part);
    const float sign = is_transform && part < 2 ? -1 : 1;
    return records(hb_grid_voxels(&output.volume.grid), sizeof(float),
                   [values, sign, step = output.components](int64_t voxel, char *bytes) {
                     const float value = sign * values[voxel * step] + 0.F; // never -0
                     std::memcpy(bytes, &value, sizeof value);
                   });
  };
  const size_t each = part_of(0).count;
  return {each * output.components, [part_of, each](size_t number, std::string &room) {
            return part_of(number / each).get(number % each, room);
          }};
}

} // namespace

void write_nifti(Path path, const Output &output, const NiftiForms *input, bool is_transform,
                 std::string table) {
  const hb_volume &volume = output.volume;
  const std::string extension = spell_extension(std::move(table));
  const std::string start =
      spell_header(header_of(output, forms_on(volume.grid, input), is_transform), output,
                   extension.size()) +
      extension;
  const Blocks blocks = after(start, output.components == 1 ? blocks_of(voxels_of(output))
                                                            : parts_in_turn(output, is_transform));
  NewFile file(path);
  extension_of(path) == ".nii.gz" ? Deflater(output.threads).put_gzip(file, blocks)
                                  : put_plain(file, blocks);
  file.close();
}

} // namespace io
