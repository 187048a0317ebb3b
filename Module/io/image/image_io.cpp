#include "image_io.h"

#include "io/failure.h"

#include "itkHauberkContext.h"

#include <filesystem>

namespace io {

void rethrow_for(const std::string &path) {
  try {
    throw;
  } catch (const itk::HauberkError &error) {
    throw FileFailure(path, error.GetDescription());
  } catch (const itk::ExceptionObject &error) {
    throw FileFailure(path, "is damaged or unsupported: " + cause_of(error.GetDescription()));
  } catch (const FileFailure &) {
    throw;
  } catch (const std::bad_alloc &) {
    throw FileFailure(path, "is damaged, or too large for the memory");
  } catch (const std::filesystem::filesystem_error &error) {
    throw FileFailure(path, "cannot be read: " + error.code().message());
  } catch (const Refusal &refusal) {
    throw FileFailure(path, refusal.what());
  }
}

hb_pixel pixel_of(const itk::ImageIOBase &io) {
  const bool wide = sizeof(long) == 8;
  if (io.GetComponentType() == itk::IOComponentEnum::LONG) {
    return wide ? HB_INT64 : HB_INT32;
  }
  if (io.GetComponentType() == itk::IOComponentEnum::ULONG) {
    return wide ? HB_UINT64 : HB_UINT32;
  }
  const auto *found =
      std::find(std::begin(component_types), std::end(component_types), io.GetComponentType());
  if (found == std::end(component_types)) {
    throw Refusal("has an unsupported pixel type");
  }
  return static_cast<hb_pixel>(found - component_types);
}

hb_grid grid_of(const itk::ImageIOBase &io) {
  const unsigned dimension = io.GetNumberOfDimensions();
  hb_grid grid = hb_grid_make(1, 1, 1);
  for (unsigned axis = 0; axis < std::min(dimension, 3U); ++axis) {
    const double sign = io.GetSpacing(axis) < 0 ? -1 : 1;
    grid.size[axis] = static_cast<int64_t>(io.GetDimensions(axis));
    grid.origin[axis] = io.GetOrigin(axis);
    grid.spacing[axis] = sign * io.GetSpacing(axis);
    for (unsigned row = 0; row < std::min(dimension, 3U); ++row) {
      grid.direction[3 * row + axis] = sign * io.GetDirection(axis)[row];
    }
  }
  return grid;
}

double values_of(const itk::ImageIOBase &io) {
  double values = io.GetNumberOfComponents();
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
    values *= static_cast<double>(io.GetDimensions(axis));
  }
  return values;
}

} // namespace io
