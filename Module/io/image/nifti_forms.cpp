#include "nifti_forms.h"

#include "image_io.h"
#include "io/text.h"

#include "nifti1_io.h"

#include <cmath>

namespace io {
namespace {

// How far the grid may lie from a form, in voxels.
constexpr double form_tolerance = 0.25;

// ITK's limit for the cosine between an sform's axes, above which it prefers the qform.
constexpr double rounding_tolerance = 1e-4;

using Form = std::array<std::array<double, 4>, 3>;

double millimetres(const NiftiForms &forms) {
  return forms.units == NIFTI_UNITS_METER ? 1e3 : forms.units == NIFTI_UNITS_MICRON ? 1e-3 : 1;
}

Form sform_of(const NiftiForms &forms) {
  Form form{};
  for (int row = 0; row < 3; ++row) {
    std::copy_n(forms.rows[row], 4, form[row].begin());
  }
  return form;
}

Form qform_of(const NiftiForms &forms) {
  const auto f = [](double value) { return static_cast<float>(value); };
  const mat44 turn =
      nifti_quatern_to_mat44(f(forms.quaternion[0]), f(forms.quaternion[1]), f(forms.quaternion[2]),
                             0, 0, 0, 1, 1, 1, f(forms.pixdim[0]));
  Form form{};
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis) {
      form[row][axis] = turn.m[row][axis] * std::fabs(forms.pixdim[axis + 1]);
    }
    form[row][3] = forms.offset[row];
  }
  return form;
}

Form form_of(const hb_grid &grid) {
  Form form{};
  for (int row = 0; row < 3; ++row) {
    const double to_ras = row < 2 ? -1 : 1;
    for (int axis = 0; axis < 3; ++axis) {
      form[row][axis] = to_ras * grid.direction[3 * row + axis] * grid.spacing[axis] + 0.;
    }
    form[row][3] = to_ras * grid.origin[row] + 0.; // never -0
  }
  return form;
}

// Infinite if an axis has no length.
double shear_of(const Form &m) {
  const auto product = [&](int a, int b) {
    return m[0][a] * m[0][b] + m[1][a] * m[1][b] + m[2][a] * m[2][b];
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
std::optional<Form> choose_form(const NiftiForms &forms) {
  const bool has_qform = forms.qform_code > 0;
  if (forms.sform_code == NIFTI_XFORM_SCANNER_ANAT || (forms.sform_code > 0 && !has_qform)) {
    const double shear = shear_of(sform_of(forms));
    if (shear > shear_tolerance && !(std::isinf(shear) && has_qform)) {
      throw Refusal(std::isinf(shear)
                        ? "its sform has an axis of no length"
                        : "its sform is sheared, as by a gantry tilt; resample it first");
    }
    if (!has_qform || shear <= rounding_tolerance) {
      return sform_of(forms);
    }
  }
  return has_qform ? std::optional(qform_of(forms)) : std::nullopt;
}

// The greatest distance in mm between a voxel's place on the grid and that by a form; or 0 if that
// is within the tolerance.
double distance_from(const Form &form, double unit, const hb_grid &grid) {
  const Form own = form_of(grid);
  double greatest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    double apart[3];
    for (int row = 0; row < 3; ++row) {
      apart[row] = unit * form[row][3] - own[row][3];
      for (int axis = 0; axis < 3; ++axis) {
        apart[row] += static_cast<double>((corner >> axis & 1) * (grid.size[axis] - 1)) *
                      (unit * form[row][axis] - own[row][axis]);
      }
    }
    greatest = std::max(greatest, std::hypot(apart[0], apart[1], apart[2]));
  }
  return greatest > form_tolerance * *std::min_element(grid.spacing, grid.spacing + 3) ? greatest
                                                                                       : 0;
}

NiftiForms nearest_forms(const hb_grid &grid) {
  NiftiForms forms{NIFTI_XFORM_SCANNER_ANAT, NIFTI_XFORM_SCANNER_ANAT, NIFTI_UNITS_MM};
  const Form form = form_of(grid);
  mat44 matrix{};
  for (int row = 0; row < 3; ++row) {
    std::copy_n(form[row].begin(), 4, forms.rows[row]);
    for (int axis = 0; axis < 3; ++axis) {
      matrix.m[row][axis] = static_cast<float>(form[row][axis] / grid.spacing[axis]);
    }
    forms.offset[row] = form[row][3];
    forms.pixdim[row + 1] = grid.spacing[row];
  }
  float turn[4];
  nifti_mat44_to_quatern(matrix, &turn[0], &turn[1], &turn[2], nullptr, nullptr, nullptr, nullptr,
                         nullptr, nullptr, &turn[3]);
  std::copy_n(turn, 3, forms.quaternion);
  forms.pixdim[0] = turn[3];
  return forms;
}

NiftiForms fresh_forms(const hb_grid &grid) {
  const NiftiForms forms = nearest_forms(grid);
  if (shear_of(form_of(grid)) > rounding_tolerance && distance_from(qform_of(forms), 1, grid) > 0) {
    throw std::runtime_error("the grid is sheared, which NIfTI would straighten; write .nrrd");
  }
  return forms;
}

} // namespace

// The spacing is the header's own, and a form gives only the origin and the axes' directions.
hb_grid grid_of(const NiftiForms &forms, const int64_t size[3], int dimension,
                std::vector<std::string> &remarks) {
  const std::optional<Form> form = choose_form(forms);
  const auto in_lps = [&](int row, int column) {
    return (row < 2 ? -1. : 1.) * (*form)[row][column] + 0.; // never -0
  };
  hb_grid grid = hb_grid_make(size[0], size[1], size[2]);
  for (int axis = 0; axis < dimension; ++axis) {
    grid.spacing[axis] = std::fabs(forms.pixdim[axis + 1]) * millimetres(forms);
    if (form) {
      grid.origin[axis] = in_lps(axis, 3) * millimetres(forms);
      const double length =
          std::hypot(in_lps(0, axis), in_lps(1, axis), dimension > 2 ? in_lps(2, axis) : 0);
      for (int row = 0; row < dimension; ++row) {
        grid.direction[3 * row + axis] = in_lps(row, axis) / length;
      }
    }
    for (int row = 0; row < dimension && forms.pixdim[axis + 1] < 0; ++row) {
      grid.direction[3 * row + axis] = 0. - grid.direction[3 * row + axis];
    }
  }
  if (const double apart = distance_from(sform_of(forms), millimetres(forms), grid);
      forms.sform_code > 0 && dimension == 3 && apart > 0) {
    remarks.push_back(format("its sform disagrees with its qform or spacing by up to %.1f mm, and "
                             "is not used, as in ITK and 3D Slicer",
                             apart));
  }
  return grid;
}

NiftiForms forms_on(const hb_grid &grid, const NiftiForms *input) {
  if (input == nullptr ||
      !std::equal(grid.direction, grid.direction + 9, input->grid.direction,
                  [](double one, double other) { return std::fabs(one - other) < 1e-9; })) {
    return fresh_forms(grid);
  }
  double first[3]; // where the grid starts, among the input's voxels
  hb_grid_to_index(&input->grid, grid.origin, first);
  const bool is_moved = std::hypot(first[0], first[1], first[2]) > 1e-6;
  if (is_moved && input->qform_code <= 0 && input->sform_code <= 0) {
    return fresh_forms(grid);
  }
  NiftiForms forms = *input;
  const Form qform = qform_of(*input);
  for (int axis = 0; axis < 3; ++axis) {
    const double scale = grid.spacing[axis] / input->grid.spacing[axis];
    forms.pixdim[axis + 1] *= scale;
    for (int row = 0; row < 3; ++row) {
      forms.offset[row] += is_moved ? qform[row][axis] * first[axis] : 0;
      forms.rows[row][3] += is_moved ? input->rows[row][axis] * first[axis] : 0;
      forms.rows[row][axis] *= scale;
    }
  }
  // ITK opens no file whose only form is sheared, however slightly.
  if (forms.qform_code <= 0 && forms.sform_code > 0 && millimetres(forms) == 1 &&
      shear_of(sform_of(forms)) > rounding_tolerance / 2) {
    if (const NiftiForms square = nearest_forms(grid);
        distance_from(qform_of(square), 1, grid) == 0) {
      forms.qform_code = forms.sform_code;
      std::copy_n(square.pixdim, 4, forms.pixdim);
      std::copy_n(square.quaternion, 3, forms.quaternion);
      std::copy_n(square.offset, 3, forms.offset);
    }
  }
  return forms;
}

double shear_of(const hb_grid &grid) { return shear_of(form_of(grid)); }

} // namespace io
