// The deformed image's two passes (paint.h) on the card.
#include "outputs/paint.h"
#include "runtime/warp.cuh"

HB_DEFINE_PASS(hb_pad, hb_painter)

constexpr int PAINTING_THREADS = 128;

// HB_FLOAT64 stands for all the types that share their code (sample.h).
template <hb_pixel Pixel> static __device__ hb_pixel pixel_of(const hb_painter &painter) {
  return hb_fits_floats(Pixel) ? Pixel : painter.pixel;
}

// A warp for each row, which it takes a stir at a time.
template <hb_pixel Pixel>
static __global__ void __launch_bounds__(PAINTING_THREADS, 12)
    paint_tissue(const HB_IN_PLACE hb_painter painter, const HB_IN_PLACE hb_box stirs) {
  const int64_t row = ((int64_t)blockIdx.x * PAINTING_THREADS + threadIdx.x) / HB_WARP;
  if (row >= hb_box_rows(&stirs)) {
    return;
  }
  const hb_box &region = painter.raster.region;
  int voxel[3];
  hb_box_voxel(&stirs, row * stirs.to[0], voxel);
  hb_stir *stir = hb_stir_at(&painter.stirs, voxel);
  voxel[0] = region.from[0];
  const hb_claim *claims = hb_claim_at(&painter.raster, voxel);
  const int per_line = 128 / sizeof(hb_claim);
  for (int x = per_line * hb_lane(); x < hb_box_size(&region, 0); x += per_line * HB_WARP) {
    hb_fetch_ahead(claims + x);
  }
  for (int x = region.from[0]; x < region.to[0]; x += HB_STIR_VOXELS, ++stir) {
    voxel[0] = x + hb_lane();
    const hb_stir own =
        voxel[0] < region.to[0] ? hb_paint_tissue(&painter, pixel_of<Pixel>(painter), voxel) : 0;
    const hb_stir all = __ballot_sync(~0U, (own & 1) != 0) | (hb_stir)__ballot_sync(~0U, own != 0)
                                                                 << HB_STIR_VOXELS;
    if (hb_lane() == 0) {
      *stir = all;
    }
  }
}

// A thread looks around each stir. Its warp then shares out the voxels that they all found.
template <hb_pixel Pixel>
static __global__ void __launch_bounds__(PAINTING_THREADS, 7)
    paint_fringe(const HB_IN_PLACE hb_painter painter, const HB_IN_PLACE hb_box stirs) {
  const int64_t number = (int64_t)blockIdx.x * PAINTING_THREADS + threadIdx.x;
  __shared__ struct {
    int stir[3];
    uint32_t voxels;
    hb_sight sights[6];
    int before;
  } found[PAINTING_THREADS];
  auto &own = found[threadIdx.x];
  own.voxels = 0;
  if (number < hb_box_voxels(&stirs)) {
    hb_box_voxel(&stirs, number, own.stir);
    own.voxels = hb_look_around(&painter.raster, &painter.stirs, own.stir, own.sights);
  }
  int total = 0;
  own.before = hb_sum_before_lane(__popc(own.voxels), &total);
  __syncwarp();
  const auto *warp = &own - hb_lane();
  for (int first = 0; first < total; first += HB_WARP) {
    const int item = first + hb_lane();
    if (item < total) {
      const auto &from =
          warp[hb_last_at_most(HB_WARP, item, [&](int at) { return warp[at].before; })];
      hb_paint_fringe(&painter, pixel_of<Pixel>(painter), from.stir,
                      hb_select_bit(from.voxels, item - from.before), from.sights);
    }
    __syncwarp();
  }
}

template <hb_pixel Pixel>
static hb_status paint(hb_context *context, const hb_painter *painter, const hb_box *tissue,
                       const hb_box *fringe) {
  const auto blocks = [](int64_t threads) {
    return (unsigned)HB_MAX(hb_divide_up(threads, PAINTING_THREADS), 1);
  };
  paint_tissue<Pixel>
      <<<blocks(HB_WARP * hb_box_rows(tissue)), PAINTING_THREADS, 0, hb_stream(context)>>>(*painter,
                                                                                           *tissue);
  paint_fringe<Pixel><<<blocks(hb_box_voxels(fringe)), PAINTING_THREADS, 0, hb_stream(context)>>>(
      *painter, *fringe);
  return hb_cuda_status(context, cudaGetLastError());
}

hb_status hb_paint_cuda(hb_context *context, const hb_painter *painter, const hb_box *tissue,
                        const hb_box *fringe) {
  switch (painter->pixel) {
#define PAINT(tag, type)                                                                           \
  case tag:                                                                                        \
    return paint<tag>(context, painter, tissue, fringe);
    HB_EACH_BLENDED(PAINT)
#undef PAINT
  default:
    return paint<HB_FLOAT64>(context, painter, tissue, fringe);
  }
}
