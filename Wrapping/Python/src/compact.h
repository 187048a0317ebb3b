#pragma once

#include "context.h"

namespace binding {

// `new_field(*grid)` gives the place for the vectors, once their grid is known.
void make_compact_transform(Context &context, hb_body *body, const hb_grid &whole,
                            const nb::callable &new_field);

} // namespace binding
