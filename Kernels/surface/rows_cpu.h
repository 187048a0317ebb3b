// Streams a volume into the rows of bits of cubes.h, on the CPU.
#ifndef HAUBERK_SURFACE_ROWS_CPU_H
#define HAUBERK_SURFACE_ROWS_CPU_H

#include "runtime/flags.h"
#include "runtime/parallel.h"
#include "surface/vertex.h"

#include <string.h>

HB_SHARED void hb_prefetch(const void *data, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the array
  HB_PREFETCH((const void *)((uintptr_t)data + (uintptr_t)offset));
}

// Asks for 64 voxels well ahead, as the processor's own prefetching stops at each page's end.
HB_SHARED void hb_prefetch_stream(const void *voxels, int pixel_bytes) {
  for (int line = 0; line < pixel_bytes; ++line) {
    hb_prefetch(voxels, 2048 + 64 * line);
  }
}

// Sets the flags, which are 0 so far, of `count` voxels: 64 at most.
typedef void (*hb_flag_setter)(const hb_iso_field *field, int64_t voxel, int count, uint8_t *flags);

typedef struct hb_rows {
  hb_iso_field field;
  hb_cubes cubes;
} hb_rows;

HB_SHARED void hb_flag_rows(const hb_rows *work, int64_t begin, int64_t end, hb_flag_setter set,
                            hb_flag_packer pack) {
  const hb_iso_field field = work->field;
  const hb_cubes cubes = work->cubes;
  for (int64_t row = begin; row < end; ++row) {
    uint64_t *words = cubes.inside + row * cubes.row_words;
    const hb_cube_node node = hb_word_node(&cubes, row * cubes.row_words);
    if (node.y == 0 || node.z == 0) {
      memset(words, 0, (size_t)cubes.row_words * sizeof *words);
      continue;
    }
    int64_t voxel =
        (node.y - 1) * field.stride[1] + (node.z - 1) * field.stride[2] - field.first_voxel;
    uint64_t carried = 0;
    for (int64_t word = 0; word + 1 < cubes.row_words; ++word, voxel += 64) {
      uint8_t flags[64] = {0};
      set(&field, voxel, 64, flags);
      const uint64_t bits = pack(flags);
      words[word] = bits << 1 | carried;
      carried = bits >> 63;
    }
    uint8_t flags[64] = {0};
    set(&field, voxel, (int)(field.size[0] % 64), flags);
    words[cubes.row_words - 1] = pack(flags) << 1 | carried;
  }
}

// Makes the tasks that HB_VECTORISED(context, name) chooses between.
#define HB_DEFINE_ROWS(name, set)                                                                  \
  static void name##_portable(void *data, int64_t begin, int64_t end, int worker) {                \
    (void)worker;                                                                                  \
    hb_flag_rows(data, begin, end, set, hb_pack_portable);                                         \
  }                                                                                                \
  HB_TARGET_SIMD static void name##_simd(void *data, int64_t begin, int64_t end, int worker) {     \
    (void)worker;                                                                                  \
    hb_flag_rows(data, begin, end, set, hb_pack_simd);                                             \
  }

// Fills cubes->inside with such a task.
static inline hb_status hb_fill_rows(hb_context *context, const hb_iso_field *field,
                                     const hb_cubes *cubes, hb_task task) {
  const int64_t turn_words = 4096; // long enough to stream well, short enough to even out the loads
  const int64_t filled = (cubes->end_slice - cubes->first_slice) * cubes->slice_words;
  memset(cubes->inside + filled, 0, (size_t)(cubes->stored_words - filled) * sizeof *cubes->inside);
  hb_rows work = {*field, *cubes};
  return hb_parallel(context, filled / cubes->row_words, hb_divide_up(turn_words, cubes->row_words),
                     task, &work);
}

#endif
