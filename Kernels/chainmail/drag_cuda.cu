// A drag's clamp (drag.h) on the device. A thread takes four elements, and a block takes one slice
// of a run of tiles. Empty elements are not read, and unchanged ones are not written.
#include "chainmail/drag.h"
#include "runtime/launch.cuh"

#define QUAD 4
#define LANES 32
#define RUN (LANES * QUAD / HB_TILE) // in tiles

static __global__ void __launch_bounds__(LANES *HB_TILE)
    clamp_kernel(const HB_IN_PLACE hb_clamps work, int runs) {
  const hb_lattice &lattice = work.lattice;
  const int row = (int)blockIdx.x / runs;
  const int x = ((int)blockIdx.x % runs * LANES + (int)threadIdx.x) * QUAD;
  const int y = row % lattice.tiles[1] * HB_TILE + (int)threadIdx.y;
  const int z = row / lattice.tiles[1];
  if (x >= lattice.size[0]) {
    return;
  }
  const int64_t index = hb_lattice_index(&lattice, x, y, z);
  if (__ldg((const unsigned long long *)(lattice.elements + index)) == 0) {
    return;
  }
  int4 u[3];
  int4 envelope[3];
  HB_UNROLL
  for (int i = 0; i < 3; ++i) {
    if (i < work.count) {
      u[i] = *(const int4 *)(work.components[i].u + index);
      envelope[i] = __ldg((const int4 *)(work.components[i].envelope + index));
    }
  }
  bool changed = false;
  HB_UNROLL
  for (int i = 0; i < 3; ++i) {
    if (i < work.count) {
      const hb_clamp &clamp = work.components[i];
      const int4 next = {hb_clamped(u[i].x, envelope[i].x, clamp.shift, clamp.sign),
                         hb_clamped(u[i].y, envelope[i].y, clamp.shift, clamp.sign),
                         hb_clamped(u[i].z, envelope[i].z, clamp.shift, clamp.sign),
                         hb_clamped(u[i].w, envelope[i].w, clamp.shift, clamp.sign)};
      if (next.x != u[i].x || next.y != u[i].y || next.z != u[i].z || next.w != u[i].w) {
        *(int4 *)(clamp.u + index) = next;
        changed = true;
      }
    }
  }
  if (changed) {
    work.stirred[hb_tile_at(&lattice, x / HB_TILE, y / HB_TILE, z / HB_TILE).number] = HB_STIRRED;
  }
}

hb_status hb_clamp_cuda(hb_context *context, const hb_clamps *clamps) {
  const hb_lattice &lattice = clamps->lattice;
  const int runs = (int)hb_divide_up(lattice.tiles[0], RUN);
  const int blocks = runs * lattice.tiles[1] * lattice.size[2];
  clamp_kernel<<<blocks, dim3(LANES, HB_TILE), 0, hb_stream(context)>>>(*clamps, runs);
  return hb_cuda_status(context, cudaGetLastError());
}
