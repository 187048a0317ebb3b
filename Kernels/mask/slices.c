// Filling holes and opening, a word of voxels at a time.
#include "mask/slices.h"

#include "mask/crop.h"
#include "mask/pieces.h"
#include "math/elementary.h"
#include "math/geometry.h"
#include "runtime/parallel.h"

#include <math.h>
#include <string.h>

// Keeps a voxel that lies on the disc's rim inside it, though its spacing was stored as a float.
static const double rim_slack = 1e-5;

// A hollow table has this much beyond the core. An infant's lung, or a sinus, has far less.
static const double least_table_mm2 = 1000;

enum { VALID, FRAME, SHARED_SLICES };
enum { AIR, BEYOND, WIDENED, SPARE, WORKER_SLICES };

typedef struct slice_pass {
  hb_bits bits;
  hb_bits core;
  hb_bits shared;  // SHARED_SLICES patterns
  hb_bits working; // WORKER_SLICES for each worker
  int64_t *workspaces;
  int64_t reach;        // of the disc, in rows
  int64_t *half_widths; // of the disc, in each row from its centre outwards
  int64_t least_table;  // in voxels; 0 where none is looked for
  bool rows_go_sideways;
  bool simd;
} slice_pass;

HB_SHARED uint64_t *worker_slice(const slice_pass *pass, int worker, int role) {
  return hb_bits_slice(&pass->working, (int64_t)worker * WORKER_SLICES + role).words;
}

// Grows every run of a slice by a voxel at each end.
HB_SHARED void widen(const uint64_t *from, const uint64_t *valid, int64_t words, uint64_t *to) {
  const int64_t last = words - 1;
  for (int64_t i = 1; i < last; ++i) {
    const uint64_t carried = from[i - 1] >> 63 | from[i + 1] << 63;
    to[i] = (from[i] | from[i] << 1 | from[i] >> 1 | carried) & valid[i];
  }
  for (int64_t i = 0; i <= last; i += HB_MAX(last, 1)) {
    const uint64_t carried = (i > 0 ? from[i - 1] >> 63 : 0) | (i < last ? from[i + 1] << 63 : 0);
    to[i] = (from[i] | from[i] << 1 | from[i] >> 1 | carried) & valid[i];
  }
}

// Dilates by the disc, as in Horner's rule: its longer rows go in first, and so are widened more.
// The result lasts until the worker's next dilation.
HB_SHARED const uint64_t *dilate(const slice_pass *pass, int worker, const uint64_t *slice) {
  const int64_t words = pass->bits.slice_words;
  const uint64_t *valid = hb_bits_slice(&pass->shared, VALID).words;
  uint64_t *widened = worker_slice(pass, worker, WIDENED);
  uint64_t *spare = worker_slice(pass, worker, SPARE);
  memcpy(widened, slice, (size_t)words * sizeof *slice);
  for (int64_t rows = 0; rows <= pass->reach; ++rows) {
    const int64_t shift = rows * pass->bits.row_words;
    for (int64_t i = 0; rows > 0 && i < words - shift; ++i) {
      widened[i] |= slice[i + shift];
    }
    for (int64_t i = shift; rows > 0 && i < words; ++i) {
      widened[i] |= slice[i - shift];
    }
    const int64_t next = rows < pass->reach ? pass->half_widths[rows + 1] : 0;
    for (int64_t step = next; step < pass->half_widths[rows]; ++step) {
      uint64_t *wider = spare;
      widen(widened, valid, words, wider);
      spare = widened;
      widened = wider;
    }
  }
  return widened;
}

HB_SHARED void invert(const slice_pass *pass, const uint64_t *from, uint64_t *to) {
  const uint64_t *valid = hb_bits_slice(&pass->shared, VALID).words;
  const int64_t words = pass->bits.slice_words;
  for (int64_t i = 0; i < words; ++i) {
    to[i] = from[i] ^ valid[i];
  }
}

// Opens all that is not `air`. There is no air beyond the slice, so its edge erodes nothing.
HB_SHARED void open_rest(const slice_pass *pass, int worker, const uint64_t *air,
                         uint64_t *opened) {
  invert(pass, dilate(pass, worker, air), opened);
  memcpy(opened, dilate(pass, worker, opened), (size_t)pass->bits.slice_words * sizeof *opened);
}

// Marks, and counts, what lies in those lines from side to side that miss the core.
HB_SHARED int64_t mark_beyond(const slice_pass *pass, const uint64_t *core, const uint64_t *body,
                              uint64_t *beyond) {
  const int64_t row_words = pass->bits.row_words;
  const int64_t lines = pass->rows_go_sideways ? pass->bits.size[1] : row_words;
  const int64_t length = pass->bits.slice_words / lines;
  const int64_t step = pass->rows_go_sideways ? 1 : row_words;
  int64_t count = 0;
  for (int64_t line = 0; line < lines; ++line) {
    const int64_t first = pass->rows_go_sideways ? line * row_words : line;
    uint64_t hit = 0;
    for (int64_t i = first; i < first + length * step; i += step) {
      hit |= core[i];
    }
    hit = pass->rows_go_sideways && hit != 0 ? UINT64_MAX : hit;
    for (int64_t i = first; i < first + length * step; i += step) {
      beyond[i] = body[i] & ~hit;
      count += hb_ones_in(beyond[i]);
    }
  }
  return count;
}

// Where the patient lies on the table, its shell has joined the core. It is within a disc of the
// hole.
HB_SHARED void drop_table(const slice_pass *pass, int worker, const uint64_t *core,
                          uint64_t *body) {
  uint64_t *beyond = worker_slice(pass, worker, BEYOND);
  if (mark_beyond(pass, core, body, beyond) < pass->least_table) {
    return;
  }
  const int64_t words = pass->bits.slice_words;
  hb_bits holes = hb_bits_slice(&pass->bits, 0);
  holes.words = worker_slice(pass, worker, AIR);
  for (int64_t i = 0; i < words; ++i) {
    holes.words[i] = body[i] & ~core[i];
  }
  hb_pieces_keep_light(&holes, beyond, pass->least_table - 1, pass->simd,
                       pass->workspaces + worker * hb_pieces_workspace(&holes));
  for (int64_t i = 0; i < words; ++i) {
    holes.words[i] ^= body[i] & ~core[i];
  }
  const uint64_t *table = dilate(pass, worker, holes.words);
  for (int64_t i = 0; i < words; ++i) {
    body[i] &= ~table[i];
  }
}

HB_SHARED void clean_slices(void *data, int64_t begin, int64_t end, int worker) {
  const slice_pass *pass = data;
  uint64_t *air = worker_slice(pass, worker, AIR);
  const int64_t words = pass->bits.slice_words;
  for (int64_t z = begin; z < end; ++z) {
    const hb_bits slice = hb_bits_slice(&pass->bits, z);
    invert(pass, slice.words, air);
    open_rest(pass, worker, air, hb_bits_slice(&pass->core, z).words);

    // Holes are the pieces of air that hold none of the frame.
    memcpy(slice.words, air, (size_t)words * sizeof *air);
    hb_pieces_keep_light(&slice, hb_bits_slice(&pass->shared, FRAME).words, 0, pass->simd,
                         pass->workspaces + worker * hb_pieces_workspace(&slice));
    for (int64_t i = 0; i < words; ++i) {
      air[i] ^= slice.words[i];
    }
    open_rest(pass, worker, air, slice.words);
    if (pass->least_table > 0) {
      drop_table(pass, worker, hb_bits_slice(&pass->core, z).words, slice.words);
    }
  }
}
HB_DEFINE_VECTORISED(clean_slices)

static void draw_shared_slices(const hb_bits *shared) {
  const int64_t width = shared->size[0];
  const int64_t height = shared->size[1];
  for (int64_t y = 0; y < height; ++y) {
    uint64_t *valid = hb_bits_row(shared, VALID * height + y);
    uint64_t *frame = hb_bits_row(shared, FRAME * height + y);
    for (int64_t word = 0; word < shared->row_words; ++word) {
      valid[word] = word < width / 64 ? UINT64_MAX : ((uint64_t)1 << width % 64) - 1;
      frame[word] = y == 0 || y == height - 1 ? valid[word] : 0;
    }
    frame[0] |= 1;
    frame[(width - 1) / 64] |= (uint64_t)1 << (width - 1) % 64;
  }
}

// The disc's radius along an axis, in voxels: at least one, or a coarse scan would keep its table.
static double disc_radius(double step_mm, double radius_mm) {
  return fmax(radius_mm / step_mm, 1) * (1 + rim_slack);
}

// Makes the disc from its radii along a row and across the rows.
static hb_status make_disc(hb_context *context, double along, double across, slice_pass *pass) {
  pass->reach = (int64_t)fmin(across, (double)(pass->bits.size[1] - 1));
  HB_SCRATCH(context, HB_MEMORY_HOST, pass->half_widths, pass->reach + 1);
  for (int64_t rows = 0; rows <= pass->reach; ++rows) {
    const double sine = (double)rows / across;
    const double half_width = along * sqrt(1 - sine * sine);
    pass->half_widths[rows] = (int64_t)fmin(half_width, (double)pass->bits.size[0]);
  }
  return HB_OK;
}

int hb_axial_axis(const hb_grid *grid) {
  const hb_affine to_point = hb_affine_of(grid);
  const hb_affine to_index = hb_affine_inverse(&to_point);
  int best = 2;
  double best_cosine = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const double *normal = to_index.linear[axis];
    const double cosine = fabs(normal[2]) / hb_hypot(normal[0], normal[1], normal[2]);
    if (cosine > best_cosine) {
      best = axis;
      best_cosine = cosine;
    }
  }
  return best;
}

hb_slice_axes hb_axes_of_slices(const hb_grid *grid, int axial) {
  const int along = axial == 0 ? 2 : 0;
  const int across = axial == 1 ? 2 : 1;
  double steps[3];
  hb_grid_steps(grid, steps);
  return (hb_slice_axes){{steps[along], steps[across]},
                         fabs(grid->direction[across]) > fabs(grid->direction[along])};
}

hb_status hb_clean_slices(hb_context *context, const hb_grid *grid, int axial, double radius_mm,
                          bool drops_table, const hb_bits *bits, hb_bits *core) {
  const hb_slice_axes axes = hb_axes_of_slices(grid, axial);
  const double table = fmin(ceil(least_table_mm2 / axes.steps[0] / axes.steps[1]), 1e18);
  slice_pass pass = {.bits = *bits,
                     .least_table = drops_table ? (int64_t)fmax(table, 1) : 0,
                     .rows_go_sideways = axes.sideways == 0,
                     .simd = hb_has_simd(context)};
  const int64_t *size = bits->size;
  const int64_t workers = hb_context_threads(context);
  HB_TRY(hb_bits_scratch(context, size[0], size[1], size[2], core));
  pass.core = *core;
  HB_TRY(hb_bits_scratch(context, size[0], size[1], SHARED_SLICES, &pass.shared));
  HB_TRY(hb_bits_scratch(context, size[0], size[1], workers * WORKER_SLICES, &pass.working));
  HB_SCRATCH(context, HB_MEMORY_HOST, pass.workspaces, workers * hb_pieces_workspace(bits));
  HB_TRY(make_disc(context, disc_radius(axes.steps[0], radius_mm),
                   disc_radius(axes.steps[1], radius_mm), &pass));
  draw_shared_slices(&pass.shared);
  return hb_parallel(context, size[2], 1, HB_VECTORISED(context, clean_slices), &pass);
}
