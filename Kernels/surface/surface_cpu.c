// Marching cubes on the CPU, in the passes of cubes.h: classify rows into bits, count tiles, add
// the tiles up, and write each word's points and triangles.
#include "runtime/parallel.h"
#include "surface/case_table.h"
#include "surface/rows_cpu.h"
#include "surface/state.h"

// A thread's turn: long enough to stream memory well, short enough to even out the threads' loads.
#define COUNT_TILES 32
#define WRITE_WORDS 2048

// The processor cannot foresee the voxels round the surface, so they are asked for this far ahead.
#define WRITE_AHEAD_WORDS 4

// Classifies `count` voxels, 64 at most.
HB_SHARED void classify_run(const hb_iso_field *field, int64_t voxel, int count, uint8_t *flags) {
  switch (field->inside.tested) {
  default:
#define COMPARE(tag, type)                                                                         \
  case tag:                                                                                        \
    hb_prefetch_stream((const type *)field->voxels + voxel, sizeof(type));                         \
    for (int i = 0; i < count; ++i) {                                                              \
      flags[i] =                                                                                   \
          hb_within_##type(&field->inside, ((const type *)field->voxels)[voxel + i]) ? 255 : 0;    \
    }                                                                                              \
    break;
    HB_EACH_TESTED(COMPARE)
#undef COMPARE
  }
}

HB_DEFINE_ROWS(classify, classify_run)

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
    hb_tile_counts counts[HB_TILE_WORDS] = {{0, 0}};
    for (int item = 0; item < list_length; ++item) {
      counts[listed[item]] = hb_count_word(&cubes, hb_cases, first + listed[item]);
    }
    hb_tile_counts sum = {0, 0};
    for (int word = 0; word < HB_TILE_WORDS; ++word) {
      cubes.before_word[first + word] = sum;
      sum.points += counts[word].points;
      sum.triangles += counts[word].triangles;
    }
    cubes.before_tile[tile] = (hb_counts){sum.points, sum.triangles};
  }
}
HB_DEFINE_VECTORISED(count_tiles)

hb_status hb_surface_count_cpu(hb_surface *surface) {
  hb_context *context = surface->context;
  hb_cubes *cubes = &surface->cubes;
  hb_stage(context, 0, 0.8);
  HB_TRY(hb_fill_rows(context, &surface->field, cubes, HB_VECTORISED(context, classify)));

  hb_stage(context, 0.8, 1);
  HB_TRY(
      hb_parallel(context, cubes->tiles, COUNT_TILES, HB_VECTORISED(context, count_tiles), cubes));
  hb_counts sum = {0, 0};
  for (int64_t tile = 0; tile < cubes->tiles; ++tile) {
    const hb_counts count = cubes->before_tile[tile];
    cubes->before_tile[tile] = sum;
    sum.points += count.points;
    sum.triangles += count.triangles;
  }
  surface->totals = (hb_totals){hb_before_word(cubes, cubes->own_words),
                                hb_before_word(cubes, cubes->numbered_words).points};
  return HB_OK;
}

typedef struct writing {
  const hb_surface *surface;
  hb_mesh mesh;
} writing;

// Asks for the voxels that a word's points are made from, at its first and last cut.
HB_SHARED void prefetch_voxels(const hb_surface *surface, int64_t word, int64_t pixel_bytes) {
  const hb_iso_field *field = &surface->field;
  uint64_t cut[3];
  hb_cut_edges(&surface->cubes, word, cut);
  const uint64_t any = cut[0] | cut[1] | cut[2];
  const hb_cube_node node = hb_word_node(&surface->cubes, word);
  const int64_t voxel = node.x - 1 + (node.y - 1) * field->stride[1] +
                        (node.z - 1) * field->stride[2] - field->first_voxel;
  const int first = hb_lowest_bit(any);
  const int last = any >> 32 != 0 ? 63 : 31;
  static const int rows[6][2] = {{1, 0}, {2, 0}, {1, -1}, {1, 1}, {2, 1}, {1, 2}}; // y and z
  for (int row = 0; row < 6; ++row) {
    const int64_t start = voxel + rows[row][0] * field->stride[1] + rows[row][1] * field->stride[2];
    hb_prefetch(field->voxels, (start + first) * pixel_bytes);
    hb_prefetch(field->voxels, (start + last) * pixel_bytes);
  }
}

HB_SHARED void write_points(const hb_surface *surface, const hb_mesh *mesh, int64_t word,
                            int64_t number) {
  uint64_t cut[3];
  hb_cut_edges(&surface->cubes, word, cut);
  const uint64_t inside = surface->cubes.inside[word];
  const hb_cube_node first = hb_word_node(&surface->cubes, word);
  for (int axis = 0; axis < 3; ++axis) {
    for (uint64_t left = cut[axis]; left != 0; left &= left - 1) {
      const int bit = hb_lowest_bit(left);
      const hb_cube_node node = {first.x + bit, first.y, first.z};
      HB_ASSERT(number < hb_before_word(&surface->cubes, word + 1).points);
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
  hb_word_points owners[8];
  for (int corner = 0; corner < 8; corner += meshed >> 63 != 0 ? 1 : 2) {
    owners[corner] = hb_points_of(cubes, hb_corner_word(cubes, word, corner) + (corner & 1));
  }
  hb_write_cells(mesh, hb_cases, &cells, meshed, owners, surface->mirrored, surface->first_point,
                 number);
}

HB_SHARED void write_words(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const writing *work = data;
  const hb_surface surface = *work->surface;
  const hb_mesh mesh = work->mesh;
  const hb_cubes *cubes = &surface.cubes;
  HB_ASSERT(end - begin <= WRITE_WORDS);
  int64_t listed[WRITE_WORDS];
  int list_length = 0;
  hb_counts before = hb_before_word(cubes, begin);
  for (int64_t word = begin; word < end; ++word) {
    const hb_counts after = hb_before_word(cubes, word + 1);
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
