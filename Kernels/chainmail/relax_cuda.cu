// Half a relaxation sweep (relax.h) on the device: a block for each tile, and a thread for each of
// its elements of one colour.
#include "chainmail/lanes_cuda.cuh"

#include "chainmail/relax.h"
#include "chainmail/rules.h"

#define HALF_ROW (HB_TILE / 2)
#define THREADS (HALF_ROW * HB_TILE * HB_TILE)

template <bool committed>
HB_LANES bool relax_element(const hb_lattice &lattice, const hb_link_table *table,
                            const hb_link_table *totals, int64_t index) {
  const hb_ints element = __ldg(lattice.elements + index);
  if (hb_is_still(element) != 0) {
    return false;
  }
  const hb_element *elements = lattice.elements + index;
  int32_t *const u[3] = {lattice.u[0] + index, lattice.u[1] + index, lattice.u[2] + index};
  const hb_ints own[3] = {*u[0], *u[1], *u[2]};
  hb_springs springs[3] = {hb_no_springs(), hb_no_springs(), hb_no_springs()};
  hb_floats all = HB_LEAST_STIFFNESS;
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    const int64_t stride = face < 2 ? 1 : lattice.stride[face / 2];
    const bool linked = (element & HB_LINK_DOWN(0) << face) != 0;
    const int64_t step = !linked ? 0 : face % 2 == 0 ? -stride : stride;
    const hb_ints ahead[3] = {u[0][step] - own[0], u[1][step] - own[1], u[2][step] - own[2]};
    hb_ints strained[3];
    HB_UNROLL
    for (int component = 0; component < 3; ++component) {
      const int32_t *rest = lattice.rest[component];
      strained[component] =
          ahead[component] - (committed ? __ldg(rest + index + step) - __ldg(rest + index) : 0);
    }
    const hb_ints neighbour = __ldg(elements + step);
    const hb_floats stiffness = hb_stiffness_through(table, 256, face, element, neighbour);
    const hb_slacks slacks = hb_slacks_through(table, 256, face, element, neighbour);
    const hb_slacks total =
        committed ? hb_slacks_through(totals, 256, face, element, neighbour) : slacks;
    all += stiffness;
    HB_UNROLL
    for (int component = 0; component < 3; ++component) {
      hb_add_spring(&springs[component], stiffness, &slacks, face, component, strained[component]);
      if (committed) {
        hb_add_bounds(&springs[component], &total, face, component, ahead[component]);
      }
    }
  }
  const hb_floats give = 1 / all;
  hb_ints step[3];
  HB_UNROLL
  for (int component = 0; component < 3; ++component) {
    step[component] = hb_spring_step(&springs[component], give);
    if (step[component] != 0) {
      *u[component] = own[component] + step[component];
    }
  }
  return (step[0] | step[1] | step[2]) != 0;
}

template <bool committed>
static __global__ void __launch_bounds__(THREADS)
    relax_kernel(const HB_IN_PLACE hb_lattice lattice, const hb_link_table *__restrict__ table,
                 const hb_link_table *__restrict__ totals, const uint8_t *__restrict__ stirred,
                 uint8_t *next_stirred, int colour) {
  const hb_tile tile = hb_tile_numbered(&lattice, (int)blockIdx.x);
  bool moved = false;
  if (hb_tile_is_awake(&lattice, stirred, &tile)) {
    const int y = (int)threadIdx.x / HALF_ROW % HB_TILE;
    const int z = (int)threadIdx.x / (HALF_ROW * HB_TILE);
    const int x = (int)threadIdx.x % HALF_ROW * 2 + (y + z + colour) % 2;
    moved = relax_element<committed>(lattice, table, totals,
                                     tile.first + hb_lattice_index(&lattice, x, y, z));
    moved = __syncthreads_or(moved) != 0;
  }
  if (threadIdx.x == 0) {
    next_stirred[tile.number] = hb_next_stirred(stirred[tile.number], moved);
  }
}

hb_status hb_relax_colour_cuda(hb_chainmail *mail, int colour) {
  hb_body *body = mail->model.body;
  const auto kernel = hb_is_committed(mail) ? relax_kernel<true> : relax_kernel<false>;
  kernel<<<(unsigned)hb_tile_count(&body->lattice), THREADS, 0, hb_stream(body->context)>>>(
      body->lattice, mail->table, mail->totals, mail->stirred[colour], mail->stirred[1 - colour],
      colour);
  return hb_cuda_status(body->context, cudaGetLastError());
}
