// Marching cubes on the CPU, in the passes of cubes.h: classify rows into bits, count tiles, add
// the tiles up, and write each word's points and triangles.
#include "runtime/parallel.h"
#include "surface/state.h"

#include <string.h>

#if HB_AVX2
#include <immintrin.h>
#endif

// A thread's turn: long enough to stream memory well, short enough to even out the threads' loads.
#define CLASSIFY_WORDS 4096
#define COUNT_TILES 32
#define WRITE_WORDS 2048

// How far ahead memory is asked for. The processor's own prefetching stops at each page's end, and
// cannot foresee the voxels round the surface at all.
#define STREAM_AHEAD_BYTES 2048
#define WRITE_AHEAD_WORDS 4

static const uint64_t cases[HB_CASES] = {
#include "surface_cases.inc"
};

// Any offset will do: a prefetch never faults.
HB_SHARED void prefetch(const void *data, int64_t offset) {
#ifdef __GNUC__
  __builtin_prefetch(
      (const void *)((uintptr_t)data + (uintptr_t)offset)); // NOLINT(performance-no-int-to-ptr)
#else
  (void)data;
  (void)offset;
#endif
}

// Gathers 64 bytes, each all zeros or all ones, into a word.
typedef uint64_t (*flag_packer)(const uint8_t *flags);

static inline uint64_t pack_portable(const uint8_t *flags) {
  uint64_t word = 0;
  for (int byte = 0; byte < 8; ++byte) {
    uint64_t eight;
    memcpy(&eight, flags + 8 * byte, sizeof eight);
    static const uint8_t weights[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    uint64_t weighing;
    memcpy(&weighing, weights, sizeof weighing);
    word |= ((eight & weighing) * 0x0101010101010101 >> 56) << 8 * byte; // the sum of the bytes
  }
  return word;
}

#if HB_AVX2
HB_TARGET_AVX2 static inline uint64_t pack_avx2(const uint8_t *flags) {
  const uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)flags));
  const uint64_t high =
      (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)flags + 1));
  return low | high << 32;
}
#else
#define pack_avx2 pack_portable
#endif

// Classifies `count` voxels, 64 at most.
HB_SHARED uint64_t classify_run(const hb_field *field, int64_t voxel, int count, flag_packer pack) {
  uint8_t flags[64] = {0};
  switch (field->inside.tested) {
  default:
#define COMPARE(tag, type)                                                                         \
  case tag:                                                                                        \
    for (int line = 0; line < (int)sizeof(type); ++line) {                                         \
      prefetch((const type *)field->voxels + voxel, STREAM_AHEAD_BYTES + 64 * line);               \
    }                                                                                              \
    for (int i = 0; i < count; ++i) {                                                              \
      flags[i] =                                                                                   \
          hb_within_##type(&field->inside, ((const type *)field->voxels)[voxel + i]) ? 255 : 0;    \
    }                                                                                              \
    break;
    HB_EACH_TESTED(COMPARE)
#undef COMPARE
  }
  return pack(flags);
}

HB_SHARED void classify_rows(const hb_surface *surface, int64_t begin, int64_t end,
                             flag_packer pack) {
  const hb_field field = surface->field;
  const hb_cubes cubes = surface->cubes;
  for (int64_t row = begin; row < end; ++row) {
    uint64_t *words = cubes.inside + row * cubes.row_words;
    const hb_node node = hb_word_node(&cubes, row * cubes.row_words);
    if (node.y == 0 || node.z == 0) {
      memset(words, 0, (size_t)cubes.row_words * sizeof *words);
      continue;
    }
    int64_t voxel =
        (node.y - 1) * field.stride[1] + (node.z - 1) * field.stride[2] - field.first_voxel;
    uint64_t carried = 0;
    for (int64_t word = 0; word + 1 < cubes.row_words; ++word, voxel += 64) {
      const uint64_t inside = classify_run(&field, voxel, 64, pack);
      words[word] = inside << 1 | carried;
      carried = inside >> 63;
    }
    words[cubes.row_words - 1] =
        classify_run(&field, voxel, (int)(field.size[0] % 64), pack) << 1 | carried;
  }
}

static void classify_portable(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  classify_rows(data, begin, end, pack_portable);
}

HB_TARGET_AVX2 static void classify_avx2(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  classify_rows(data, begin, end, pack_avx2);
}

// Leaves each tile's own counts in before_tile.
HB_SHARED void count_tiles(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_cubes cubes = *(const hb_cubes *)data;
  for (int64_t tile = begin; tile < end; ++tile) {
    // Most words are far from the surface, and this loop finds them several at a time.
    const int64_t first = tile * HB_TILE_WORDS;
    uint64_t crossed[HB_TILE_WORDS];
    for (int word = 0; word < HB_TILE_WORDS; ++word) {
      crossed[word] = hb_word_cells(&cubes, first + word).crossed;
    }
    int listed[HB_TILE_WORDS];
    int list_length = 0;
    for (int word = 0; word < HB_TILE_WORDS; ++word) {
      listed[list_length] = word;
      list_length += crossed[word] != 0;
    }
    hb_tile_tally counts[HB_TILE_WORDS] = {{0, 0}};
    for (int item = 0; item < list_length; ++item) {
      counts[listed[item]] = hb_count_word(&cubes, cases, first + listed[item]);
    }
    hb_tile_tally sum = {0, 0};
    for (int word = 0; word < HB_TILE_WORDS; ++word) {
      cubes.before_word[first + word] = sum;
      sum.points += counts[word].points;
      sum.triangles += counts[word].triangles;
    }
    cubes.before_tile[tile] = (hb_tally){sum.points, sum.triangles};
  }
}
HB_DEFINE_VECTORISED(count_tiles)

hb_status hb_surface_count_cpu(hb_surface *surface) {
  hb_context *context = surface->context;
  hb_cubes *cubes = &surface->cubes;
  const int64_t classified = (cubes->end_slice - cubes->first_slice) * cubes->slice_words;
  hb_stage(context, 0, 0.8);
  HB_TRY(hb_parallel(context, classified / cubes->row_words,
                     hb_divide_up(CLASSIFY_WORDS, cubes->row_words),
                     HB_VECTORISED(context, classify), surface));
  memset(cubes->inside + classified, 0,
         (size_t)(cubes->stored_words - classified) * sizeof *cubes->inside);

  hb_stage(context, 0.8, 1);
  HB_TRY(
      hb_parallel(context, cubes->tiles, COUNT_TILES, HB_VECTORISED(context, count_tiles), cubes));
  hb_tally sum = {0, 0};
  for (int64_t tile = 0; tile < cubes->tiles; ++tile) {
    const hb_tally count = cubes->before_tile[tile];
    cubes->before_tile[tile] = sum;
    sum.points += count.points;
    sum.triangles += count.triangles;
  }
  surface->totals = hb_totals_of(cubes);
  return HB_OK;
}

typedef struct writing {
  const hb_surface *surface;
  hb_mesh mesh;
} writing;

// Asks for the voxels that a word's points are made from, at its first and last cut.
HB_SHARED void prefetch_voxels(const hb_surface *surface, int64_t word, int64_t pixel_bytes) {
  const hb_field *field = &surface->field;
  uint64_t cut[3];
  hb_cut_edges(&surface->cubes, word, cut);
  const uint64_t any = cut[0] | cut[1] | cut[2];
  const hb_node node = hb_word_node(&surface->cubes, word);
  const int64_t voxel = node.x - 1 + (node.y - 1) * field->stride[1] +
                        (node.z - 1) * field->stride[2] - field->first_voxel;
  const int first = hb_lowest_bit(any);
  const int last = any >> 32 != 0 ? 63 : 31;
  static const int rows[6][2] = {{1, 0}, {2, 0}, {1, -1}, {1, 1}, {2, 1}, {1, 2}}; // y and z
  for (int row = 0; row < 6; ++row) {
    const int64_t start = voxel + rows[row][0] * field->stride[1] + rows[row][1] * field->stride[2];
    prefetch(field->voxels, (start + first) * pixel_bytes);
    prefetch(field->voxels, (start + last) * pixel_bytes);
  }
}

HB_SHARED void write_points(const hb_surface *surface, const hb_mesh *mesh, int64_t word,
                            int64_t number) {
  uint64_t cut[3];
  hb_cut_edges(&surface->cubes, word, cut);
  const uint64_t inside = surface->cubes.inside[word];
  const hb_node first = hb_word_node(&surface->cubes, word);
  for (int axis = 0; axis < 3; ++axis) {
    for (uint64_t left = cut[axis]; left != 0; left &= left - 1) {
      const int bit = hb_lowest_bit(left);
      const hb_node node = {first.x + bit, first.y, first.z};
      hb_write_vertex(&surface->field, node, axis, inside >> bit & 1, number++, mesh->points,
                      mesh->normals);
    }
  }
}

HB_SHARED void write_triangles(const hb_surface *surface, const hb_mesh *mesh, int64_t word,
                               int64_t number) {
  const hb_cubes *cubes = &surface->cubes;
  const hb_cells cells = hb_word_cells(cubes, word);
  const uint64_t meshed = hb_meshed_cells(cubes, word, &cells);

  // By corner: its row's word, or for odd corners the next word, which only the last cell reaches.
  hb_word_points owners[8];
  for (int corner = 0; corner < 8; corner += meshed >> 63 != 0 ? 1 : 2) {
    owners[corner] = hb_points_of(cubes, hb_corner_word(cubes, word, corner) + (corner & 1));
  }
  for (uint64_t left = meshed; left != 0; left &= left - 1) {
    const int bit = hb_lowest_bit(left);
    const uint64_t entry = cases[hb_cell_case(&cells, bit)];
    for (int triangle = 0; triangle < hb_case_triangles(entry); ++triangle, ++number) {
      for (int corner = 0; corner < 3; ++corner) {
        const int edge = hb_case_edge(entry, triangle, corner, surface->mirrored);
        const int axis = hb_edge_axis(edge);
        const int start = hb_edge_start(edge);
        const int x = bit + (start & 1);
        const hb_word_points *owner = &owners[(start & 6) + x / 64];
        hb_store_corner(mesh, 3 * number + corner,
                        surface->first_point +
                            hb_point_number(owner->cut[axis], owner->first[axis], x % 64));
      }
    }
  }
}

HB_SHARED void write_words(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const writing *work = data;
  const hb_surface surface = *work->surface;
  const hb_mesh mesh = work->mesh;
  const hb_cubes *cubes = &surface.cubes;
  int64_t listed[WRITE_WORDS];
  int list_length = 0;
  hb_tally before = hb_before_word(cubes, begin);
  for (int64_t word = begin; word < end; ++word) {
    const hb_tally after = hb_before_word(cubes, word + 1);
    listed[list_length] = word;
    list_length += (after.points != before.points) | (after.triangles != before.triangles);
    before = after;
  }
  const int64_t pixel_bytes = (int64_t)hb_pixel_size(surface.field.pixel);
  for (int item = 0; item < list_length; ++item) {
    if (item + WRITE_AHEAD_WORDS < list_length) {
      prefetch_voxels(&surface, listed[item + WRITE_AHEAD_WORDS], pixel_bytes);
    }
    before = hb_before_word(cubes, listed[item]);
    write_points(&surface, &mesh, listed[item], before.points);
    write_triangles(&surface, &mesh, listed[item], before.triangles);
  }
}
HB_DEFINE_VECTORISED(write_words)

hb_status hb_surface_write_cpu(const hb_surface *surface, const hb_mesh *mesh) {
  writing work = {surface, *mesh};
  return hb_parallel(surface->context, surface->cubes.own_words, WRITE_WORDS,
                     HB_VECTORISED(surface->context, write_words), &work);
}
