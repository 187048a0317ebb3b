// The passes on the card: each is one launch, with a thread for each pixel of each layer.
#include "runtime/launch.cuh"
#include "views/stages.h"

// A warp lies along a row. Rows that a block shares serve each other's neighbours from its cache.
constexpr int tile_width = 32;
constexpr int tile_height = 8;
constexpr int tile_threads = tile_width * tile_height;

static __global__ void __launch_bounds__(tile_threads)
    views_read(const HB_IN_PLACE hb_synthesis work) {
  __shared__ hb_key block_farthest;
  const int x = (int)(blockIdx.x * tile_width + threadIdx.x);
  const int y = (int)(blockIdx.y * tile_height + threadIdx.y);
  const int layer = (int)blockIdx.z;
  const bool leads = threadIdx.x == 0 && threadIdx.y == 0;
  if (leads) {
    block_farthest = HB_HOLE;
  }
  __syncthreads();
  hb_key farthest = HB_HOLE;
  if (x < work.width && y < work.height) {
    const hb_spot spot = hb_spot_at(&work, x, y);
    farthest = layer < work.maps ? hb_read_depth(&work, layer, spot.at) : HB_HOLE;
    hb_read_colour(&work, layer, spot);
  }
  for (int apart = tile_width / 2; apart > 0; apart /= 2) {
    farthest = max(farthest, __shfl_xor_sync(~0U, farthest, apart));
  }
  if (threadIdx.x == 0) {
    atomicMax(&block_farthest, farthest);
  }
  __syncthreads();
  if (leads) {
    hb_raise_to(&work.farthest[layer], block_farthest);
  }
}

static __device__ void warp_pixel(const hb_synthesis *work, bool rectified, const hb_view *view,
                                  int layer, hb_spot spot) {
  const hb_key keys[2] = {work->sources[0].nearness[spot.at],
                          work->maps > 1 ? work->sources[1].nearness[spot.at] : 0};
  HB_UNROLL
  for (int side = 0; side < 2; ++side) {
    if (side < work->maps) {
      hb_draw_splat(work, rectified, hb_layer_of(work, work->front, layer),
                    hb_splat_of(work, rectified, &view->from[side], keys[side], spot.x, spot.y));
    }
  }
}

static __device__ void colour_pixel(const hb_synthesis *work, bool rectified, const hb_view *view,
                                    int layer, hb_spot spot) {
  hb_key *stored = hb_layer_of(work, work->front, layer) + spot.at;
  hb_key key = *stored;
  const hb_recipe recipe = hb_find_colour(work, rectified, view, spot.x, spot.y, &key);
  hb_layer_of(work, work->back, layer)[spot.at] = (hb_key)hb_blend(work, rectified, recipe);
  if (key == HB_HOLE) {
    *stored = HB_HOLE;
  }
}

static __device__ void finish_pixel(const hb_synthesis *work, bool rectified, const hb_view *view,
                                    int layer, hb_spot spot) {
  uint32_t bytes = 0;
  if (view->copy_of >= 0) {
    bytes = hb_load_pixel(work->sources[view->copy_of].picture + spot.at * work->channels,
                          work->channels);
  } else {
    bytes = (uint32_t)hb_layer_of(work, work->back, layer)[spot.at];
    if (hb_is_rough(hb_layer_of(work, work->front, layer) + spot.at, spot, view->slack)) {
      bytes = hb_mended(work, rectified, view, layer, spot);
    }
  }
  hb_store_pixel(hb_output_row(work, view, spot.y) + spot.x * work->channels, work->channels,
                 bytes);
}

template <hb_views_pass pass, bool rectified>
static __global__ void __launch_bounds__(tile_threads)
    views_pass(const HB_IN_PLACE hb_synthesis work) {
  const int x = (int)(blockIdx.x * tile_width + threadIdx.x);
  const int y = (int)(blockIdx.y * tile_height + threadIdx.y);
  const int layer = (int)blockIdx.z;
  if (x >= work.width || y >= work.height) {
    return;
  }
  const hb_spot spot = hb_spot_at(&work, x, y);
  if (pass == HB_PASS_COMPLETE) {
    hb_complete_pixel(&work, rectified, layer, spot);
  } else if (pass == HB_PASS_WIDEN) {
    hb_widen_pixel(&work, rectified, layer, spot);
  } else if (pass == HB_PASS_REMAINS) {
    finish_pixel(&work, rectified, &work.views[layer], layer, spot);
  } else if (work.views[layer].copy_of >= 0) {
    return;
  } else if (pass == HB_PASS_WARP) {
    warp_pixel(&work, rectified, &work.views[layer], layer, spot);
  } else if (pass == HB_PASS_SPECKS) {
    hb_despeck_pixel(&work, layer, spot);
  } else if (pass == HB_PASS_DEPTH) {
    hb_fill_depth_pixel(&work, rectified, &work.views[layer], layer, spot);
  } else {
    colour_pixel(&work, rectified, &work.views[layer], layer, spot);
  }
}

using pass_kernel = void (*)(hb_synthesis);

template <bool rectified> static pass_kernel kernel_of(hb_views_pass pass) {
  const pass_kernel kernels[] = {views_read,
                                 views_pass<HB_PASS_COMPLETE, rectified>,
                                 views_pass<HB_PASS_WIDEN, rectified>,
                                 views_pass<HB_PASS_WARP, rectified>,
                                 views_pass<HB_PASS_SPECKS, true>,
                                 views_pass<HB_PASS_DEPTH, rectified>,
                                 views_pass<HB_PASS_COLOUR, rectified>,
                                 views_pass<HB_PASS_REMAINS, rectified>};
  return kernels[pass];
}

hb_status hb_views_pass_on_cuda(hb_context *context, const hb_synthesis *work, hb_views_pass pass,
                                int layers) {
  const pass_kernel kernel = work->rectified ? kernel_of<true>(pass) : kernel_of<false>(pass);
  const dim3 tiles((unsigned)hb_divide_up(work->width, tile_width),
                   (unsigned)hb_divide_up(work->height, tile_height), (unsigned)layers);
  kernel<<<tiles, dim3(tile_width, tile_height), 0, hb_stream(context)>>>(*work);
  return hb_cuda_status(context, cudaGetLastError());
}
