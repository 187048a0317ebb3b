// The settled shape, as OSQP finds it.
#pragma once

#include "Support/tissue_model.h"

namespace support {

// The least energy within the link bounds, with the fixed and the `held` elements where `u` has
// them. Pieces that are linked to neither stay as they are in `u`.
Field least_energy(const TissueModel &model, const Field &u, const std::vector<int64_t> &held);

} // namespace support
