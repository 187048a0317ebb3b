// The threshold as Kim and Lee timed it: one thread for each voxel.
#pragma once

#include <cstdint>

namespace bench {

// Writes 1 and 0 into device memory, and waits for the card. False when CUDA fails.
bool threshold_voxel_by_voxel(const int16_t *scan, uint8_t *mask, int64_t count, int16_t lower,
                              int16_t upper, int block_size);

} // namespace bench
