// The flocking study's search: each agent sorts its distances to all the others.
#pragma once

#include <cstdint>

namespace bench {

// Writes each agent's `k` nearest others into device memory, and waits for the card. `count` is a
// power of two, up to 1,024. False when CUDA fails.
bool sort_all_distances(const float *positions, int count, int k, int32_t *nearest);

} // namespace bench
