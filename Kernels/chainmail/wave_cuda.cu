// The wave (wave.h) on the device: all rounds in one cooperative launch.
//
// One warp visits a tile, so a visit needs no block-wide barrier. Each thread owns two lines along
// each axis and keeps their slacks in registers; values pass between the axes in shared memory.
#include "chainmail/lanes_cuda.cuh"

#include "chainmail/rules.h"
#include "chainmail/wave.h"

#include <cooperative_groups.h>

#define WARP 32
#define ALL_LANES 0xffffffffU
#define LINES 2

// One block fills a multiprocessor's registers; fewer blocks make the grid's barrier quicker.
#define WARPS 16

// Padding that spreads the lines of a warp over the banks, whichever way they run.
#define SHARED_ROW 9
#define SHARED_SLICE 72
#define SHARED_TILE (HB_TILE * SHARED_SLICE)

struct wave_state {
  hb_lattice lattice;
  hb_wave wave;
  hb_queue queue;
  const hb_link_table *table;
  const hb_link_table *totals;
  uint8_t *stirred;
};

static wave_state state_of(const hb_chainmail *mail, const hb_wave *wave) {
  hb_body *body = mail->model.body;
  return {body->lattice, *wave, mail->queue, mail->table, mail->totals, mail->stirred[0]};
}

static __device__ void enqueue(const hb_queue &queue, int round, int item) {
  if (atomicExch(&queue.queued[item], 1) == 0) {
    queue.items[round % 2][atomicAdd(&queue.counts[round % 3], 1)] = item;
  }
}

static __global__ void seed_kernel(const HB_IN_PLACE wave_state state,
                                   const HB_IN_PLACE hb_piece piece, unsigned fields) {
  HB_EACH_ITEM(i, piece.count) {
    const hb_tile tile = hb_tile_holding(&state.lattice, piece.indices[i]);
    for (int f = 0; f < state.wave.count; ++f) {
      if ((fields >> f & 1) != 0) {
        const hb_wave_field &field = state.wave.fields[f];
        field.values[piece.indices[i]] = hb_piece_position(&piece, field.component, i);
        enqueue(state.queue, hb_tile_colour(&tile), tile.number * HB_WAVE_FIELDS + f);
      }
    }
    if (state.wave.moves_tissue) {
      state.stirred[tile.number] = HB_STIRRED;
    }
  }
}

hb_status hb_seed_wave_cuda(hb_chainmail *mail, const hb_wave *wave, const hb_piece *piece,
                            unsigned fields) {
  hb_body *body = mail->model.body;
  return hb_launch_over(body->context, piece->count, seed_kernel, state_of(mail, wave), *piece,
                        fields);
}

static __global__ void seed_everywhere_kernel(hb_lattice lattice, hb_queue queue, int fields) {
  HB_EACH_ITEM(number, hb_tile_count(&lattice)) {
    const hb_tile tile = hb_tile_numbered(&lattice, (int)number);
    for (int f = 0; f < fields; ++f) {
      enqueue(queue, hb_tile_colour(&tile), tile.number * HB_WAVE_FIELDS + f);
    }
  }
}

hb_status hb_seed_everywhere_cuda(hb_chainmail *mail, int fields) {
  hb_body *body = mail->model.body;
  return hb_launch_over(body->context, hb_tile_count(&body->lattice), seed_everywhere_kernel,
                        body->lattice, mail->queue, fields);
}

// Where a thread's line starts, in an array with these strides along y and z.
template <typename Index> HB_LANES Index line_start(int axis, int line, Index row, Index slice) {
  const int lane = (int)threadIdx.x % WARP;
  const int inner = lane % HB_TILE;
  const int outer = lane / HB_TILE + line * (WARP / HB_TILE);
  return axis == 0 ? inner * row + outer * slice : inner + outer * (axis == 1 ? slice : row);
}

// Values are read past the first-level cache, as other multiprocessors write them between rounds.
template <bool Committed>
HB_LANES void load_line(const wave_state &state, const hb_link_table *table,
                        const hb_wave_field &field, const hb_tile &tile, int component, int axis,
                        int which, hb_line *line) {
  const hb_lattice &lattice = state.lattice;
  const int64_t first = tile.first + line_start(axis, which, lattice.stride[1], lattice.stride[2]);
  const int64_t step = axis == 0 ? 1 : lattice.stride[axis];
  hb_ints along[HB_TILE + 2];
  if (axis == 0) {
    const uint4 row = __ldg((const uint4 *)(lattice.elements + first));
    const unsigned pairs[4] = {row.x, row.y, row.z, row.w};
    HB_UNROLL
    for (int i = 0; i < HB_TILE; ++i) {
      along[i + 1] = (hb_ints)(pairs[i / 2] >> 16 * (i % 2));
    }
  } else {
    HB_UNROLL
    for (int i = 0; i < HB_TILE; ++i) {
      along[i + 1] = __ldg(lattice.elements + first + i * step);
    }
  }
  // At the lattice's edge there is no link, so the line's own end can stand in.
  const int64_t before = first - (hb_tile_has_neighbour(&lattice, &tile, 2 * axis) ? step : 0);
  const int64_t after =
      first + (hb_tile_has_neighbour(&lattice, &tile, 2 * axis + 1) ? HB_TILE * step : 0);
  along[0] = __ldg(lattice.elements + before);
  along[HB_TILE + 1] = __ldg(lattice.elements + after);
  line->before = field.sign * __ldcg(field.values + before);
  line->after = field.sign * __ldcg(field.values + after);
  hb_measure_line(line, along, table, 256, axis, component, field.sign);
  if (Committed) {
    hb_ints rests[HB_TILE + 2];
    HB_UNROLL
    for (int i = 0; i < HB_TILE + 2; ++i) {
      const int64_t index = i == 0 ? before : i > HB_TILE ? after : first + (i - 1) * step;
      rests[i] = field.sign * __ldg(lattice.rest[component] + index);
    }
    hb_renew_line(line, along, rests, state.totals, 256, axis, component, field.sign);
  }
}

// Sweeps the thread's lines along one axis, and tells whether any thread changed a value.
HB_LANES bool sweep_axis(const hb_line lines[LINES], int32_t *shared, int axis, unsigned *spills) {
  const int step = axis == 0 ? 1 : axis == 1 ? SHARED_ROW : SHARED_SLICE;
  hb_ints fell = 0;
  HB_UNROLL
  for (int line = 0; line < LINES; ++line) {
    int32_t *first = shared + line_start(axis, line, SHARED_ROW, SHARED_SLICE);
    hb_ints values[HB_TILE];
    HB_UNROLL
    for (int i = 0; i < HB_TILE; ++i) {
      values[i] = first[i * step];
    }
    fell |= hb_sweep_line(&lines[line], values);
    HB_UNROLL
    for (int i = 0; i < HB_TILE; ++i) {
      first[i * step] = values[i];
    }
    *spills |= (hb_line_spills(&lines[line], values[0], 0) != 0 ? 1U : 0U) << 2 * axis;
    *spills |= (hb_line_spills(&lines[line], values[HB_TILE - 1], 1) != 0 ? 2U : 0U) << 2 * axis;
  }
  __syncwarp();
  return __any_sync(ALL_LANES, fell) != 0;
}

// Gives the faces whose neighbours must follow. With the component a constant, the two axes along
// which it shears need only one slack for each link.
template <int Component, bool Committed>
HB_LANES unsigned visit(const wave_state &state, const hb_link_table *table,
                        const hb_wave_field &field, const hb_tile &tile, int32_t *shared) {
  const hb_lattice &lattice = state.lattice;
  HB_UNROLL
  for (int line = 0; line < LINES; ++line) {
    const int32_t *from =
        field.values + tile.first + line_start(2, line, lattice.stride[1], lattice.stride[2]);
    HB_UNROLL
    for (int z = 0; z < HB_TILE; ++z) {
      shared[line_start(2, line, SHARED_ROW, SHARED_SLICE) + z * SHARED_SLICE] =
          field.sign * __ldcg(from + z * lattice.stride[2]);
    }
  }
  hb_line lines[3][LINES];
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    HB_UNROLL
    for (int line = 0; line < LINES; ++line) {
      load_line<Committed>(state, table, field, tile, Component, axis, line, &lines[axis][line]);
    }
  }
  __syncwarp();

  unsigned spills = 0;
  bool changed = false;
  for (int settled_axes = 0; settled_axes < 3;) {
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (settled_axes < 3 && sweep_axis(lines[axis], shared, axis, &spills)) {
        changed = true;
        settled_axes = 0;
      }
      ++settled_axes;
    }
  }
  if (changed) {
    HB_UNROLL
    for (int line = 0; line < LINES; ++line) {
      int32_t *to =
          field.values + tile.first + line_start(2, line, lattice.stride[1], lattice.stride[2]);
      HB_UNROLL
      for (int z = 0; z < HB_TILE; ++z) {
        to[z * lattice.stride[2]] =
            field.sign * shared[line_start(2, line, SHARED_ROW, SHARED_SLICE) + z * SHARED_SLICE];
      }
    }
    if (state.wave.moves_tissue && threadIdx.x % WARP == 0) {
      state.stirred[tile.number] = HB_STIRRED;
    }
  }
  HB_UNROLL
  for (int apart = 1; apart < WARP; apart *= 2) {
    spills |= __shfl_xor_sync(ALL_LANES, spills, apart);
  }
  return spills;
}

template <bool Committed>
HB_LANES void visit_item(const wave_state &state, const hb_link_table *table, int32_t *shared,
                         int round, int item) {
  const hb_wave_field field = state.wave.fields[item % HB_WAVE_FIELDS];
  const hb_tile tile = hb_tile_numbered(&state.lattice, item / HB_WAVE_FIELDS);
  const unsigned spills =
      field.component == 0   ? visit<0, Committed>(state, table, field, tile, shared)
      : field.component == 1 ? visit<1, Committed>(state, table, field, tile, shared)
                             : visit<2, Committed>(state, table, field, tile, shared);
  const int face = (int)threadIdx.x % WARP;
  if (face == 0) {
    state.queue.queued[item] = 0;
  }
  if ((spills >> face & 1) != 0) {
    enqueue(state.queue, round + 1, item + hb_tile_step(&state.lattice, face) * HB_WAVE_FIELDS);
  }
  __syncwarp();
}

template <bool Committed>
static __global__ void __launch_bounds__(WARPS *WARP, 1)
    wave_kernel(const HB_IN_PLACE wave_state state) {
  __shared__ hb_link_table table;
  __shared__ int32_t tiles[WARPS][SHARED_TILE];
  for (unsigned i = threadIdx.x; i < sizeof table / sizeof(int32_t); i += blockDim.x) {
    ((int32_t *)&table)[i] = ((const int32_t *)state.table)[i];
  }
  __syncthreads();

  const int warp = (int)threadIdx.x / WARP;
  for (int round = 0;; ++round) {
    // Successive items go to different multiprocessors, so that a small round uses them all.
    const int first = warp * (int)gridDim.x + (int)blockIdx.x;
    const int32_t *items = state.queue.items[round % 2];
    const int count = __ldcg(&state.queue.counts[round % 3]);
    if (first == 0 && threadIdx.x == 0) {
      state.queue.counts[(round + 2) % 3] = 0;
    }
    if (count == 0 && round > 0) { // the seeds may all be of the second colour
      return;
    }
    for (int i = first; i < count; i += WARPS * (int)gridDim.x) {
      visit_item<Committed>(state, &table, tiles[warp], round, __ldcg(items + i));
    }
    cooperative_groups::this_grid().sync();
  }
}

hb_status hb_run_wave_cuda(hb_chainmail *mail, const hb_wave *wave) {
  hb_body *body = mail->model.body;
  const auto kernel = hb_is_committed(mail) ? wave_kernel<true> : wave_kernel<false>;
  hb_launch shape;
  HB_TRY(hb_launch_shape(body->context, (const void *)kernel, WARPS * WARP, 0, &shape));
  wave_state state = state_of(mail, wave);
  void *arguments[] = {&state};
  return hb_cuda_status(
      body->context, cudaLaunchCooperativeKernel((const void *)kernel, shape.blocks, shape.threads,
                                                 arguments, 0, hb_stream(body->context)));
}

static __global__ void gap_kernel(const HB_IN_PLACE hb_wave envelopes,
                                  const HB_IN_PLACE hb_piece piece, int32_t *gaps) {
  for (int f = 0; f < envelopes.count; ++f) {
    int32_t least = INT32_MAX;
    HB_EACH_ITEM(i, piece.count) { least = min(least, hb_gap_at(&envelopes.fields[f], &piece, i)); }
    for (int apart = 1; apart < WARP; apart *= 2) {
      least = min(least, __shfl_xor_sync(ALL_LANES, least, apart));
    }
    if (threadIdx.x % WARP == 0) {
      atomicMin(&gaps[f], least);
    }
  }
}

hb_status hb_lower_gaps_cuda(hb_body *body, const hb_wave *envelopes, const hb_piece *piece,
                             int32_t *gaps) {
  return hb_launch_over(body->context, piece->count, gap_kernel, *envelopes, *piece, gaps);
}
