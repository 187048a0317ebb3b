// Marching cubes on the card, in the passes of cubes.h.
#include "surface/write_cuda.cuh"

namespace {

// Both counts go through one scan, 16 bits each.
__global__ void __launch_bounds__(HB_TILE_WORDS, 16)
    count_tiles(const HB_IN_PLACE hb_cubes cubes, uint32_t *in_tile) {
  using Scan = cub::BlockScan<uint32_t, HB_TILE_WORDS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  const int64_t word = (int64_t)blockIdx.x * HB_TILE_WORDS + threadIdx.x;
  const hb_tile_counts count = hb_count_word(&cubes, hb_cases, word);
  uint32_t before = 0;
  uint32_t sum = 0;
  Scan(storage).ExclusiveSum(count.points | (uint32_t)count.triangles << 16, before, sum);
  ((ushort2 *)cubes.before_word)[word] = {(uint16_t)before, (uint16_t)(before >> 16)};
  if (threadIdx.x == 0) {
    in_tile[blockIdx.x] = sum;
  }
}

struct add_counts {
  __device__ hb_counts operator()(const hb_counts &left, const hb_counts &right) const {
    return {left.points + right.points, left.triangles + right.triangles};
  }
};

constexpr int adding_threads = 512;
constexpr int most_adding_blocks = 32;

// Each block sums all the tiles before its stretch by itself, which is quicker than waiting for
// the other blocks.
__global__ void __launch_bounds__(adding_threads)
    add_tiles(const HB_IN_PLACE hb_cubes cubes, const uint32_t *__restrict__ in_tile,
              int64_t stretch, hb_totals *mailbox) {
  using Scan = cub::BlockScan<hb_counts, adding_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  const add_counts add;
  const auto counts_of = [](uint32_t packed) { return hb_counts{packed & 0xFFFF, packed >> 16}; };
  const int64_t first = blockIdx.x * stretch;
  hb_counts earlier{};
#pragma unroll 8
  for (int64_t tile = threadIdx.x; tile < first; tile += adding_threads) {
    earlier = add(earlier, counts_of(in_tile[tile]));
  }
  hb_counts sum{};
  Scan(storage).InclusiveScan(earlier, earlier, add, sum);
  for (int64_t start = first; start < first + stretch; start += adding_threads) {
    const int64_t tile = start + threadIdx.x;
    hb_counts before = counts_of(tile < cubes.tiles ? in_tile[tile] : 0);
    hb_counts more{};
    __syncthreads();
    Scan(storage).ExclusiveScan(before, before, sum, add, more);
    sum = add(sum, more);
    if (tile < cubes.tiles) {
      cubes.before_tile[tile] = before;
    }
    if (tile == cubes.own_words / HB_TILE_WORDS) {
      mailbox->own = hb_before_word(&cubes, cubes.own_words);
    }
    if (tile == cubes.numbered_words / HB_TILE_WORDS) {
      mailbox->numbered_points = hb_before_word(&cubes, cubes.numbered_words).points;
    }
  }
}

// The source (write_cuda.cuh) of an iso-surface.
struct iso_words {
  hb_cubes counted;
  hb_iso_field field;
  hb_mesh mesh;

  __device__ const hb_cubes &cubes() const { return counted; }
  __device__ static int64_t cube_word(int64_t word) { return word; }

  __device__ hb_counts before(unsigned tile) const {
    return tile < gridDim.x ? counted.before_tile[tile]
                            : hb_counts{mesh.point_count, mesh.triangle_count};
  }

  __device__ int64_t points_within(int64_t word, int64_t /*first*/) const {
    return counted.before_word[word].points;
  }

  __device__ hb_cells cells(int64_t word) const {
    hb_cells found = hb_word_cells(&counted, word);
    found.crossed = word < counted.own_words ? found.crossed : 0;
    return found;
  }

  __device__ hb_word_points points_beside(int64_t word, int corner) const {
    return hb_points_of(&counted, hb_corner_word(&counted, word, corner) + (corner & 1));
  }

  __device__ void write_point(int64_t word, const hb_cells &cells, int axis, int bit,
                              int64_t number) const {
    hb_cube_node node = hb_word_node(&counted, word);
    node.x += bit;
    hb_write_vertex(&field, node, axis, (cells.rows[0] >> bit & 1) != 0, number, mesh.points,
                    mesh.normals);
  }
};

} // namespace

hb_status hb_surface_count_cuda(hb_surface *surface) {
  hb_context *context = surface->context;
  const hb_cubes &cubes = surface->cubes;
  uint32_t *in_tile = nullptr;
  HB_SCRATCH(context, HB_MEMORY_DEVICE, in_tile, cubes.tiles);
  HB_TRY(hb_progress(context, 0.5));
  HB_TRY(hb_classify_cuda(context, &surface->field, &cubes));
  count_tiles<<<(unsigned)cubes.tiles, HB_TILE_WORDS, 0, hb_stream(context)>>>(cubes, in_tile);
  const int64_t stretch =
      adding_threads * hb_divide_up(cubes.tiles, (int64_t)adding_threads * most_adding_blocks);
  hb_totals *mailbox = (hb_totals *)hb_mailbox(context);
  add_tiles<<<(unsigned)hb_divide_up(cubes.tiles, stretch), adding_threads, 0,
              hb_stream(context)>>>(cubes, in_tile, stretch, mailbox);
  HB_CUDA_TRY(context, cudaGetLastError());
  HB_TRY(hb_wait(context));
  surface->totals = *mailbox;
  return HB_OK;
}

hb_status hb_surface_write_cuda(const hb_surface *surface, const hb_mesh *mesh) {
  return hb_launch_writing(surface, iso_words{surface->cubes, surface->field, *mesh},
                           surface->cubes.own_words, mesh);
}
