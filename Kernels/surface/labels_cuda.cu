// Every label's surface (labels.h) on the card.
#include "surface/labels.h"
#include "surface/write_cuda.cuh"

HB_DEFINE_FOLD(hb_count_runs)
HB_DEFINE_MAP(hb_read_runs)
HB_PATCHING_STEPS(HB_DEFINE_MAP)

namespace {

// The source (write_cuda.cuh) whose words are the patches.
struct patch_words {
  hb_patching work;

  __device__ const hb_cubes &cubes() const { return work.cubes; }

  __device__ const hb_patch *patch(int64_t place) const {
    return &work.patches.list[HB_MIN(place, work.patches.count - 1)];
  }

  __device__ int64_t cube_word(int64_t place) const { return patch(place)->word; }

  __device__ int64_t sum_before(int what, int64_t place) const {
    return hb_sum_before(&work.patches, what, HB_MIN(place, work.patches.count));
  }

  __device__ hb_counts before(int64_t tile) const {
    return {sum_before(HB_SUM_POINTS, tile * HB_TILE_WORDS),
            sum_before(HB_SUM_TRIANGLES, tile * HB_TILE_WORDS)};
  }

  __device__ int64_t points_within(int64_t place, int64_t first) const {
    return sum_before(HB_SUM_POINTS, place) - first;
  }

  __device__ hb_cells cells(int64_t place) const {
    hb_cells found = hb_patch_cells(patch(place));
    found.crossed = place < work.patches.count ? found.crossed : 0;
    return found;
  }

  __device__ hb_word_points points_beside(int64_t place, int corner) const {
    return hb_points_beside(&work, place, corner);
  }

  __device__ void write_point(int64_t place, const hb_cells &cells, int axis, int bit,
                              int64_t number) const {
    hb_write_patch_point(&work, &work.patches.list[place], &cells, axis, bit, number);
  }
};

} // namespace

hb_status hb_write_labels_cuda(const hb_surface *surface, const hb_mesh *mesh) {
  patch_words source{hb_patching_of(surface)};
  source.work.mesh = *mesh;
  return hb_launch_writing(surface, source, surface->patches.count, mesh);
}
