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
#define WRITE_TILES 16

static const uint64_t cases[HB_CASES] = {
#include "surface_cases.inc"
};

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
    hb_tile_tally sum = {0, 0};
    for (int64_t word = tile * HB_TILE_WORDS; word < (tile + 1) * HB_TILE_WORDS; ++word) {
      const hb_tile_tally count = hb_count_word(&cubes, cases, word);
      cubes.before_word[word] = sum;
      sum.points += count.points;
      sum.triangles += count.triangles;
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
  surface->count = hb_before_word(cubes, cubes->own_words);
  surface->numbered_points = sum.points;
  return HB_OK;
}

typedef struct writing {
  const hb_surface *surface;
  hb_mesh mesh;
} writing;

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
  hb_tally before = hb_before_word(&surface.cubes, begin);
  for (int64_t word = begin; word < end; ++word) {
    const hb_tally after = hb_before_word(&surface.cubes, word + 1);
    if (after.points != before.points) {
      write_points(&surface, &mesh, word, before.points);
    }
    if (after.triangles != before.triangles) {
      write_triangles(&surface, &mesh, word, before.triangles);
    }
    before = after;
  }
}
HB_DEFINE_VECTORISED(write_words)

hb_status hb_surface_write_cpu(const hb_surface *surface, const hb_mesh *mesh) {
  writing work = {surface, *mesh};
  return hb_parallel(surface->context, surface->cubes.own_words, WRITE_TILES * HB_TILE_WORDS,
                     HB_VECTORISED(surface->context, write_words), &work);
}
