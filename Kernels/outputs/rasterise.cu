// The raster's survey and drawing on the card: a warp for each tile, and a block for each patch.
#include "outputs/patch.h"
#include "outputs/strays.h"
#include "outputs/survey.h"
#include "runtime/warp.cuh"

HB_DEFINE_MAP(hb_draw_stray)

// Few enough that a patch with little tissue holds few registers idle.
constexpr int DRAWING_THREADS = 128;
constexpr int DRAWING_BLOCKS = 6; // on a multiprocessor, which bounds the registers

// Elements that one load reads. Rows of tiles are aligned to twice as many.
constexpr int QUAD = 4;

static __device__ void widen_by_quad(const hb_lattice &lattice, int64_t index,
                                     hb_offset_range *range) {
  const ushort4 quad = *(const ushort4 *)(lattice.elements + index);
  const hb_element elements[QUAD] = {quad.x, quad.y, quad.z, quad.w};
  if (((quad.x | quad.y | quad.z | quad.w) & HB_MATERIAL_BITS) == HB_EMPTY) {
    return;
  }
  for (int axis = 0; axis < 3; ++axis) {
    int32_t offsets[QUAD];
    hb_load_centres(&lattice, axis, index, offsets);
    for (int x = 0; x < QUAD; ++x) {
      const bool tissue = hb_is_tissue(elements[x]);
      range->least[axis] = min(range->least[axis], tissue ? offsets[x] : INT32_MAX);
      range->most[axis] = max(range->most[axis], tissue ? offsets[x] : INT32_MIN);
      range->carved |= (elements[x] & HB_MATERIAL_BITS) == HB_CARVED;
    }
  }
}

template <bool Corners>
static __global__ void survey_tiles(const HB_IN_PLACE hb_shape shape, hb_offset_range *ranges,
                                    hb_survey *survey) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    *survey = hb_empty_survey();
  }
  const hb_lattice &lattice = shape.lattice;
  const hb_box tiles = hb_box_of(lattice.tiles);
  HB_EACH_ITEM(item, HB_WARP * hb_box_voxels(&tiles)) {
    const int lane = (int)(item % HB_WARP);
    int tile[3];
    hb_box_voxel(&tiles, item / HB_WARP, tile);
    const int64_t first = HB_TILE * hb_lattice_index(&lattice, tile[0], tile[1], tile[2]);
    hb_offset_range range = hb_no_offsets();
    for (int place = QUAD * lane; place < HB_PATCH_CELLS; place += QUAD * HB_WARP) {
      const int64_t index =
          first + hb_lattice_index(&lattice, place % HB_TILE, place / HB_TILE % HB_TILE,
                                   place / (HB_TILE * HB_TILE));
      if constexpr (Corners) {
        for (int x = 0; x < QUAD; ++x) {
          hb_widen_by_corners(&shape, index + x, &range);
        }
      } else {
        widen_by_quad(lattice, index, &range);
      }
    }
    for (int apart = HB_WARP / 2; apart > 0; apart /= 2) {
      hb_offset_range other;
      for (int axis = 0; axis < 3; ++axis) {
        other.least[axis] = __shfl_xor_sync(~0U, range.least[axis], apart);
        other.most[axis] = __shfl_xor_sync(~0U, range.most[axis], apart);
      }
      other.carved = __shfl_xor_sync(~0U, range.carved, apart);
      hb_join_offsets(&range, &other);
    }
    if (lane == 0) {
      ranges[item / HB_WARP] = range;
    }
  }
}

static __global__ void survey_patches(const HB_IN_PLACE hb_raster raster,
                                      const hb_offset_range *ranges, hb_survey *survey) {
  const hb_box patches = hb_box_of(raster.patches);
  hb_survey own = hb_empty_survey();
  HB_EACH_ITEM(number, hb_box_voxels(&patches)) { hb_survey_patch(&raster, ranges, number, &own); }
  if (!hb_box_is_empty(&own.region)) {
    for (int axis = 0; axis < 3; ++axis) {
      atomicMin(&survey->region.from[axis], own.region.from[axis]);
      atomicMax(&survey->region.to[axis], own.region.to[axis]);
    }
  }
  if (own.inflow_faces != 0) {
    atomicOr(&survey->inflow_faces, own.inflow_faces);
  }
  if (own.furthest > 0) {
    atomicMax(&survey->furthest, own.furthest);
  }
}

hb_status hb_survey_cuda(hb_context *context, const hb_raster *raster, hb_offset_range *ranges,
                         hb_survey *survey) {
  hb_survey *sum = nullptr;
  HB_SCRATCH(context, HB_MEMORY_DEVICE, sum, 1);
  const hb_box tiles = hb_box_of(raster->shape.lattice.tiles);
  const hb_box patches = hb_box_of(raster->patches);
  HB_TRY(hb_launch_over(context, HB_WARP * hb_box_voxels(&tiles),
                        hb_has_corners(&raster->shape) ? survey_tiles<true> : survey_tiles<false>,
                        raster->shape, ranges, sum));
  HB_TRY(hb_launch_over(context, hb_box_voxels(&patches), survey_patches, *raster, ranges, sum));
  return hb_copy(context, survey, HB_MEMORY_HOST, sum, HB_MEMORY_DEVICE, sizeof *sum);
}

static __device__ void read_vertices(const hb_raster &raster, const int patch[3],
                                     const int32_t offset[3], hb_vertices *vertices) {
  const hb_lattice &lattice = raster.shape.lattice;
  const hb_box elements = hb_box_of(lattice.size);
  int first[3];
  hb_patch_cell(patch, 0, first);
#pragma unroll // with no branch, so that all the loads are under way together
  for (int start = 0; start < HB_PATCH_VERTICES; start += DRAWING_THREADS) {
    const int vertex = min(start + (int)threadIdx.x, HB_PATCH_VERTICES - 1);
    const int at[3] = {first[0] + vertex % HB_PATCH_SIDE,
                       first[1] + vertex / HB_PATCH_SIDE % HB_PATCH_SIDE,
                       first[2] + vertex / (HB_PATCH_SIDE * HB_PATCH_SIDE)};
    const bool exists = hb_box_has(&elements, at);
    float move[3];
    const unsigned flags =
        hb_read_vertex(&raster, exists ? hb_element_at(&lattice, at) : 0, offset, move);
    if (start + threadIdx.x < HB_PATCH_VERTICES) {
      vertices->flags[vertex] = exists ? (uint16_t)flags : 0;
      for (int row = 0; row < 3; ++row) {
        vertices->moves[row][vertex] = move[row];
      }
    }
  }
}

// Cells that are not whole are few and costly, so they are queued, and then spread over all the
// threads.
template <bool Coarse>
static __device__ __forceinline__ void draw_cells(const hb_raster &raster, const hb_box &clip,
                                                  const int patch[3],
                                                  const hb_patch_bounds bounds) {
  __shared__ hb_vertices vertices;
  __shared__ hb_setting setting;
  __shared__ float first_centre[3];
  __shared__ uint16_t queue[HB_PATCH_CELLS];
  __shared__ int queued;
  if (threadIdx.x == DRAWING_THREADS - 1) {
    queued = 0;
    setting = hb_patch_setting(&raster, patch, bounds.offset, first_centre);
  }
  read_vertices(raster, patch, bounds.offset, &vertices);
  __syncthreads();
  for (int cell = (int)threadIdx.x; cell < HB_PATCH_CELLS; cell += DRAWING_THREADS) {
    const int sort = hb_sort_cell(&vertices, hb_cell_vertex(cell), bounds.spread);
    if (sort == HB_CELL_OF_GROUPS) {
      queue[atomicAdd(&queued, 1)] = (uint16_t)cell;
    } else if (sort == HB_WHOLE_CELL) {
      const int steps[3] = {cell % HB_TILE, cell / HB_TILE % HB_TILE, cell / (HB_TILE * HB_TILE)};
      float map[8][3];
      hb_mould mould;
      const hb_box box =
          hb_start_cell_mould(&vertices, &setting, first_centre, steps, &clip, map, &mould);
      if (!hb_box_is_empty(&box)) {
        hb_finish_mould(map, &mould);
        const hb_solid solid = hb_whole_solid(&raster, Coarse, patch, cell);
        hb_cast(&raster, &setting, &solid, &mould, &box, HB_SCANNED);
      }
    }
    __syncwarp();
  }
  __syncthreads();
  for (int slot = (int)threadIdx.x; slot < queued; slot += DRAWING_THREADS) {
    hb_draw_groups(&raster, Coarse, patch, queue[slot], &clip);
  }
  __syncthreads();
}

static __device__ void draw_elements(const hb_raster &raster, const hb_box &clip,
                                     const int patch[3], const hb_patch_bounds /*bounds*/) {
  for (int element = (int)threadIdx.x; element < HB_PATCH_CELLS; element += DRAWING_THREADS) {
    hb_draw_element(&raster, patch, element, &clip);
  }
}

// Few patches reach any one slab. So a block looks at several, which lie far apart.
template <auto draw>
static __global__ void __launch_bounds__(DRAWING_THREADS, DRAWING_BLOCKS)
    draw_patches(const HB_IN_PLACE hb_raster raster, const HB_IN_PLACE hb_box clip) {
  const hb_box patches = hb_box_of(raster.patches);
  const int64_t own = blockIdx.x + (int64_t)gridDim.x * hb_lane();
  const bool reaches = own < hb_box_voxels(&patches) && hb_patch_reaches(&raster, own, &clip);
  for (unsigned left = __ballot_sync(~0U, reaches); left != 0; left &= left - 1) {
    const int64_t number = blockIdx.x + (int64_t)gridDim.x * (__ffs((int)left) - 1);
    int patch[3];
    hb_box_voxel(&patches, number, patch);
    draw(raster, clip, patch, raster.patch_bounds[number]);
  }
}

hb_status hb_draw_cuda(hb_context *context, const hb_raster *raster, const hb_box *clip) {
  const hb_box patches = hb_box_of(raster->patches);
  const int slabs = HB_CLAMP(raster->size[2] / hb_box_size(clip, 2), 1, HB_WARP);
  const bool is_coarse = hb_has_owners(&raster->shape.owners);
  const auto blocks = (unsigned)hb_divide_up(hb_box_voxels(&patches), slabs);
  const auto draw = hb_has_corners(&raster->shape) ? draw_patches<draw_elements>
                    : is_coarse                    ? draw_patches<draw_cells<true>>
                                                   : draw_patches<draw_cells<false>>;
  draw<<<blocks, DRAWING_THREADS, 0, hb_stream(context)>>>(*raster, *clip);
  return hb_cuda_status(context, cudaGetLastError());
}
