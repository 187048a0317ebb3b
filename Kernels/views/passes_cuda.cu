// The passes on the card: each is one launch, with a thread for each pixel of each layer.
#include "runtime/launch.cuh"
#include "views/stages.h"

// A warp lies along a row. Rows that a block shares serve each other's neighbours from its cache.
constexpr int tile_width = 32;
constexpr int tile_height = 8;
constexpr int tile_threads = tile_width * tile_height;

static __global__ void __launch_bounds__(tile_threads)
    views_read(const __grid_constant__ hb_synthesis work) {
  __shared__ hb_key block_farthest;
  const int x = (int)(blockIdx.x * tile_width + threadIdx.x);
  const int y = (int)(blockIdx.y * tile_height + threadIdx.y);
  const int layer = (int)blockIdx.z;
  const bool leads = threadIdx.x == 0 && threadIdx.y == 0;
  if (leads) {
    block_farthest = HB_HOLE;
  }
  __syncthreads();
  hb_key farthest =
      x < work.width && y < work.height ? hb_read_pixel(&work, layer, y * work.width + x) : HB_HOLE;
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

template <hb_views_pass pass, bool rectified>
static __global__ void __launch_bounds__(tile_threads)
    views_pass(const __grid_constant__ hb_synthesis work) {
  const int x = (int)(blockIdx.x * tile_width + threadIdx.x);
  const int y = (int)(blockIdx.y * tile_height + threadIdx.y);
  const int layer = (int)blockIdx.z;
  if (x >= work.width || y >= work.height) {
    return;
  }
  const hb_spot spot = hb_spot_at(&work, x, y);
  const hb_view *view = work.views + (pass >= HB_PASS_WARP ? layer : 0);
  if (pass < HB_PASS_WARP || view->copy_of < 0) {
    hb_pass_pixel(&work, pass, rectified, view, layer, spot);
  } else if (pass == HB_PASS_REMAINS) {
    const uint8_t *pixel = work.sources[view->copy_of].picture + spot.at * work.channels;
    hb_store_pixel(hb_output_row(&work, view, y) + x * work.channels, work.channels,
                   hb_load_pixel(pixel, work.channels));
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
