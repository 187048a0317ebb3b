// Streams a volume into the rows of bits of cubes.h, on the card.
//
// A block's words hold one stretch of the voxels, whatever the volume's shape. It reads them as a
// flat stream of bits, which it then spreads into rows.
#include "runtime/launch.cuh"
#include "surface/state.h"

// What a thread classifies at once: whole 16-byte loads for every type, and one 16-bit store.
static const int group_voxels = 16;
template <typename Value, int Length> struct alignas(16) packet {
  Value values[Length];
};

#define DEFINE_INSIDE(tag, type)                                                                   \
  static __device__ bool is_inside(const hb_interval &interval, type value) {                      \
    return hb_within_##type(&interval, value);                                                     \
  }
HB_EACH_TESTED(DEFINE_INSIDE)

// Narrow voxels are tested a 32-bit word at a time. Each one's answer is then its top bit.
template <typename Pixel> constexpr int pixel_bits = 8 * sizeof(Pixel);
template <typename Pixel>
constexpr uint32_t lowest_bits = sizeof(Pixel) == 1 ? 0x01010101 : 0x00010001;
template <typename Pixel>
constexpr uint32_t top_bits = lowest_bits<Pixel> << (pixel_bits<Pixel> - 1);

// A test gives a voxel's bit from its value, and the one before it if it `looks_back`.
struct inside_test {
  static const bool looks_back = false;
  hb_interval interval; // up to the type's greatest value
  template <typename Pixel> __device__ bool operator()(Pixel value, Pixel /*before*/) const {
    return is_inside(interval, value);
  }
  template <typename Pixel>
  __device__ uint32_t of_word(uint32_t values, uint32_t /*before*/) const {
    const uint32_t least = (Pixel)interval.first * lowest_bits<Pixel>;
    const uint32_t not_below = (values | top_bits<Pixel>)-(least & ~top_bits<Pixel>);
    const uint32_t other_half = values ^ least;
    const uint32_t has_both_halves = interval.span >> (pixel_bits<Pixel> - 1) != 0 ? ~0U : 0;
    return (other_half & has_both_halves) | (~other_half & not_below);
  }
};

struct change_test {
  static const bool looks_back = true;
  template <typename Pixel> __device__ bool operator()(Pixel value, Pixel before) const {
    return value != before;
  }
  template <typename Pixel> __device__ uint32_t of_word(uint32_t values, uint32_t before) const {
    const uint32_t changes = values ^ __funnelshift_l(before, values, pixel_bits<Pixel>);
    return ((changes & ~top_bits<Pixel>)+~top_bits<Pixel>) | changes;
  }
};

// The bits of the voxels from `first` on, which may start before the volume or end after it.
template <typename Pixel, typename Test>
static __device__ unsigned classify_end(const Pixel *voxels, int64_t first, int64_t count,
                                        const Test &test) {
  unsigned bits = 0;
#pragma unroll 1
  for (int i = (int)HB_MAX(-first, 0); i < group_voxels && first + i < count; ++i) {
    const Pixel before = Test::looks_back && first + i > 0 ? voxels[first + i - 1] : 0;
    bits |= test(voxels[first + i], before) ? 1U << i : 0;
  }
  return bits;
}

// For a group that is in the volume, as is the voxel before it.
template <typename Pixel, typename Test>
static __device__ unsigned classify_group(const Pixel *group, const Test &test) {
  Pixel before = Test::looks_back ? group[-1] : 0;
  unsigned bits = 0;
  if constexpr (sizeof(Pixel) <= 2) {
    constexpr int per_word = 4 / sizeof(Pixel);
    constexpr uint32_t gather = sizeof(Pixel) == 1 ? 0x00204081 : 0x00008001; // to the top
    constexpr int words = group_voxels / per_word;
    const auto loaded = *(const packet<uint32_t, words> *)group;
    uint32_t earlier = (uint32_t)before << (32 - pixel_bits<Pixel>);
    uint32_t tops[words];
    for (int i = 0; i < words; ++i) {
      tops[i] = test.template of_word<Pixel>(loaded.values[i], earlier) & top_bits<Pixel>;
      earlier = loaded.values[i];
    }
    for (int i = 0; i < words; ++i) {
      bits = __funnelshift_l(tops[words - 1 - i] * gather, bits, per_word);
    }
  } else {
    const auto loaded = *(const packet<Pixel, group_voxels> *)group;
    for (int i = 0; i < group_voxels; ++i) {
      bits |= test(loaded.values[i], before) ? 1U << i : 0;
      before = loaded.values[i];
    }
  }
  return bits;
}

// The first voxel in a word or after it.
static __device__ int64_t voxel_from(const hb_cubes &cubes, hb_cube_node node) {
  const bool has_voxels = node.y > 0 && node.z > 0 && node.z < cubes.end_slice;
  const int64_t slice = HB_CLAMP(node.z, 1, cubes.end_slice) - 1;
  const int64_t within = (node.y - 1) * cubes.size[0] + HB_MAX(node.x - 1, 0);
  return slice * cubes.size[1] * cubes.size[0] + (has_voxels ? within : 0);
}

static const int block_words = 128;

// `voxels` are `count` of the volume's, from `first_voxel` on.
template <typename Pixel, typename Test>
static __global__ void __launch_bounds__(block_words)
    classify(const HB_IN_PLACE hb_cubes cubes, const Pixel *__restrict__ voxels,
             int64_t first_voxel, int64_t count, const HB_IN_PLACE Test test) {
  __shared__ uint64_t stream[block_words + 2];
  __shared__ int64_t stretch[2];
  const int64_t word = (int64_t)blockIdx.x * block_words + threadIdx.x;
  const hb_cube_node node = hb_word_node(&cubes, word);
  const uint64_t span = node.z < cubes.end_slice ? hb_word_span(node, cubes.size[0]) : 0;
  const int64_t voxel = voxel_from(cubes, node) - first_voxel;
  if (threadIdx.x == 0) { // groups start on 16-byte boundaries
    stretch[0] = voxel - (int64_t)((uintptr_t)(voxels + voxel) % 16 / sizeof(Pixel));
  }
  if (threadIdx.x == block_words - 1) {
    stretch[1] = voxel + hb_ones_in(span);
  }
  __syncthreads();
  const int64_t start = stretch[0];
  const int groups = (int)(stretch[1] - start) / group_voxels + 1;
  auto *bits = (uint16_t *)stream;
  int group = (int)threadIdx.x;
  if (start > 0 && start + (int64_t)groups * group_voxels <= count) {
    // With no branch, all of a thread's loads are under way together.
    constexpr int turns = 64 / group_voxels;
    unsigned found[turns];
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      const int read = min(group + turn * block_words, groups - 1);
      found[turn] = classify_group(voxels + start + read * group_voxels, test);
    }
    for (int turn = 0; turn < turns; ++turn, group += block_words) {
      bits[group] = (uint16_t)found[turn];
    }
  }
  for (; group < groups; group += block_words) {
    bits[group] = (uint16_t)classify_end(voxels, start + group * group_voxels, count, test);
  }
  __syncthreads();
  if (word < cubes.stored_words) {
    const auto bit = (unsigned)(voxel - start);
    const uint64_t run = stream[bit / 64] >> bit % 64 | stream[bit / 64 + 1] << 1
                                                                             << (63 - bit % 64);
    cubes.inside[word] = span & (node.x == 0 ? run << 1 : run);
  }
}

template <typename Pixel, typename Test>
static hb_status fill_rows(hb_context *context, const void *voxels, int64_t first_voxel,
                           int64_t count, Test test, const hb_cubes &cubes) {
  const auto blocks = (unsigned)hb_divide_up(cubes.stored_words, block_words);
  classify<<<blocks, block_words, 0, hb_stream(context)>>>(cubes, (const Pixel *)voxels,
                                                           first_voxel, count, test);
  return hb_cuda_status(context, cudaGetLastError());
}

hb_status hb_classify_cuda(hb_context *context, const hb_iso_field *field, const hb_cubes *cubes) {
  switch (field->inside.tested) {
  default:
#define CLASSIFY(tag, type)                                                                        \
  case tag:                                                                                        \
    return fill_rows<type>(context, field->voxels, field->first_voxel, field->voxel_count,         \
                           inside_test{field->inside}, *cubes);
    HB_EACH_TESTED(CLASSIFY)
#undef CLASSIFY
  }
}

hb_status hb_mark_changes_cuda(hb_context *context, const hb_volume *volume,
                               const hb_cubes *cubes) {
  const size_t bytes = hb_pixel_size(volume->pixel);
  const auto fill = bytes == 1   ? fill_rows<uint8_t, change_test>
                    : bytes == 2 ? fill_rows<uint16_t, change_test>
                    : bytes == 4 ? fill_rows<uint32_t, change_test>
                                 : fill_rows<uint64_t, change_test>;
  return fill(context, volume->data, 0, hb_grid_voxels(&volume->grid), {}, *cubes);
}
