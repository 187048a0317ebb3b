// hb_body_compact_transform() for a C++ function, which may throw.
#pragma once

#include "itkHauberkContext.h"

#include <exception>

namespace itk::hauberk {

// Calls take(compactGrid, firstSlice, sliceCount, vectors) for all the slices, in order.
template <typename TTake>
void StreamCompactTransform(HauberkCall &call, hb_body *body, const hb_grid &grid, TTake take) {
  struct Sink {
    TTake &take;
    std::exception_ptr failure;
  } sink{take, nullptr};
  const hb_status status = hb_body_compact_transform(
      body, &grid,
      [](void *user, const hb_grid *compact, int64_t first, int64_t count, const float *vectors) {
        Sink &self = *static_cast<Sink *>(user);
        try {
          self.take(*compact, first, count, vectors);
          return true;
        } catch (...) {
          self.failure = std::current_exception();
          return false;
        }
      },
      &sink);
  if (sink.failure) {
    std::rethrow_exception(sink.failure);
  }
  call.Check(status);
}

} // namespace itk::hauberk
