// The transform's vectors on the CPU, a row at a time: first its claims, and then the gaps.
#include "outputs/detail.h"

// The cells of a row whose nodes are interpolated together.
#define CELLS 32

typedef struct writing {
  hb_detail detail;
  hb_box slab;
} writing;

// The claims of a row's voxels `from` up to `to`. The others have none.
typedef struct row_claims {
  const hb_claim *first;
  int from;
  int to;
} row_claims;

HB_SHARED row_claims claims_of(const hb_raster *raster, const int start[3], int end) {
  const int voxel[3] = {HB_MAX(start[0], raster->region.from[0]), start[1], start[2]};
  if (voxel[0] >= end || !hb_box_has(&raster->region, voxel)) {
    return (row_claims){NULL, end, end};
  }
  row_claims row = {hb_claim_at(raster, voxel), voxel[0], HB_MIN(end, raster->region.to[0])};
  for (; row.from < row.to && *row.first == HB_UNCLAIMED; ++row.from) {
    ++row.first;
  }
  while (row.from < row.to && row.first[row.to - 1 - row.from] == HB_UNCLAIMED) {
    --row.to;
  }
  return row;
}

// Those that are not claimed get nonsense, which write_gap() replaces.
HB_SHARED void write_claims(const hb_detail *detail, const hb_claim *restrict claims, int64_t count,
                            float *restrict out) {
  for (int64_t number = 0; number < count; ++number) {
    hb_write_claimed(detail, claims[number], out + 3 * number);
  }
}

// Writes the unclaimed voxels from `start` up to `end`.
HB_SHARED void write_gap(const hb_detail *detail, const int start[3], int end,
                         float *restrict out) {
  const hb_nodes *nodes = &detail->nodes;
  const int stride = nodes->stride[0];
  const int last = (end - 1) / stride;
  const int y = start[1];
  const int z = start[2];
  int x = start[0];
  for (int first = x / stride; first <= last; first += CELLS) {
    int64_t next[3];
    float shares[3];
    const int64_t node = hb_nodes_around(nodes, (const int[3]){first, y, z}, next, shares);
    const int64_t cells = HB_MIN(CELLS, last + 1 - first);
    const int64_t count = HB_MIN(cells + 1, nodes->field.size[0] - first);
    float ends[3 * (CELLS + 1)] = {0};
    uint8_t known[CELLS + 1] = {0};
    for (int64_t number = 0; number < 3 * count; ++number) {
      ends[number] = hb_between_rows(nodes->field.vectors + 3 * node + number, next, shares);
    }
    for (int64_t number = 0; number < count; ++number) {
      known[number] = hb_known_around(nodes->field.known + node + number, next);
    }
    for (int64_t cell = 0; cell < cells; ++cell) {
      const int64_t after = HB_MIN(cell + 1, count - 1);
      const hb_ramp ramp = hb_ramp_between(ends + 3 * cell, ends + 3 * after, shares[0]);
      const bool is_near = (known[cell] | known[after]) != 0;
      for (int steps = x - (first + (int)cell) * stride; steps < stride && x < end; ++steps) {
        hb_write_unclaimed(detail, (const int[3]){x++, y, z}, &ramp, steps, is_near, out);
        out += 3;
      }
    }
  }
}

HB_SHARED void write_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const writing work = *(const writing *)data;
  const hb_detail *detail = &work.detail;
  const int from = work.slab.from[0];
  const int to = work.slab.to[0];
  for (int64_t row = begin; row < end; ++row) {
    int voxel[3];
    hb_box_voxel(&work.slab, row * (to - from), voxel);
    float *out = detail->vectors + 3 * hb_box_index(&detail->box, voxel);
    const row_claims claims = claims_of(&detail->reader.raster, voxel, to);
    write_claims(detail, claims.first, claims.to - claims.from,
                 out + (int64_t)3 * (claims.from - from));
    for (int x = claims.from; voxel[0] < to;) { // each gap, and the claims after it
      while (x < claims.to && claims.first[x - claims.from] == HB_UNCLAIMED) {
        ++x;
      }
      const int gap_end = x < claims.to ? x : to;
      if (voxel[0] < gap_end) {
        write_gap(detail, voxel, gap_end, out + (int64_t)3 * (voxel[0] - from));
      }
      while (x < claims.to && claims.first[x - claims.from] != HB_UNCLAIMED) {
        ++x;
      }
      voxel[0] = HB_MAX(x, gap_end);
    }
  }
}
HB_DEFINE_VECTORISED(write_rows)

hb_status hb_write_detail_cpu(hb_context *context, const hb_detail *detail, const hb_box *slab) {
  writing work = {*detail, *slab};
  return hb_parallel(context, hb_box_rows(slab), hb_rows_per_turn(slab),
                     HB_VECTORISED(context, write_rows), &work);
}
