// The compact transform, as ITK's DisplacementFieldTransform in HDF5.
#pragma once

#include <hauberk/hauberk.h>

#include <string>

namespace itk {
class HauberkCall;
}

namespace io {

// Each slice is deflated as it is made, so that the field is never held whole.
void write_transform(const std::string &path, itk::HauberkCall &call, hb_body *body,
                     const hb_grid &grid);

} // namespace io
