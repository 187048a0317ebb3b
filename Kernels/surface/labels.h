// Every label's surface at once: the steps (runtime/map.h) after the runs (runs.h).
//
// A patch is one word of cells as one label's mask would have it, and exists only where that label
// meets another value. Sorted by label, the patches are the words of cubes.h that each mask would
// write, in the same order, so each label's mesh is exactly its own mask's.
#ifndef HAUBERK_SURFACE_LABELS_H
#define HAUBERK_SURFACE_LABELS_H

#include "runtime/sort.h"
#include "surface/case_table.h"
#include "surface/state.h"

#include <string.h>

struct hb_patch {
  uint64_t rows[4]; // as in hb_cells
  uint32_t beyond;
  int32_t word;
  uint32_t label;
};

struct hb_patch_entry {
  uint32_t label;
  int32_t place; // in the list
};

// What is summed over the patches, each in its own stretch of one array.
enum { HB_SUM_PARTS, HB_SUM_POINTS, HB_SUM_TRIANGLES, HB_SUM_VOXELS, HB_SUMS };

typedef struct hb_patching {
  hb_cubes cubes;
  hb_iso_field field;
  hb_label_patches patches;
  bool mirrored;
  hb_pairs pairs; // each patch's label and word
  hb_part *parts;
  hb_mesh mesh;
} hb_patching;

HB_SHARED hb_patching hb_patching_of(const hb_surface *surface) {
  hb_patching work;
  memset(&work, 0, sizeof work);
  work.cubes = surface->cubes;
  work.field = surface->field;
  work.patches = surface->patches;
  work.mirrored = surface->mirrored;
  return work;
}

#define HB_PATCHING_STEP(name) typedef hb_patching name##_step

HB_SHARED int64_t hb_sum_before(const hb_label_patches *patches, int what, int64_t place) {
  const int64_t *sums = patches->sums + what * patches->count;
  return sums[place] - sums[0];
}

// The least label above `last` among the nodes of a word's cells, or 0. It is also 0 when one label
// fills them all, and so has no surface there. `greatest` gets the greatest among them.
HB_SHARED uint32_t hb_next_label(const hb_patching *work, int64_t word, uint32_t last,
                                 uint32_t *greatest) {
  const hb_runs *runs = &work->patches.runs;
  uint32_t all = UINT32_MAX;
  uint32_t least = UINT32_MAX; // of label - last - 1, which wraps round for those not above it
  *greatest = 0;
  HB_UNROLL
  for (int row = 0; row < 4; ++row) {
    const int64_t *first = runs->first + hb_corner_word(&work->cubes, word, 2 * row);
    const uint32_t *labels = runs->labels + first[0];
    HB_SHORT_LOOP
    for (int run = (int)(first[1] - first[0]); run >= 0; --run) { // from the next word's first node
      const uint32_t label = labels[run];
      all &= label;
      least = HB_MIN(least, label - last - 1);
      *greatest = HB_MAX(*greatest, label);
    }
  }
  return all != *greatest && least < UINT32_MAX - last ? least + last + 1 : 0;
}

HB_PATCHING_STEP(hb_count_patches);
HB_SHARED void hb_count_patches(const hb_patching *work, int64_t word) {
  int count = 0;
  uint32_t label = 0;
  uint32_t greatest = 0;
  for (bool more = word < work->cubes.own_words; more; more = label != 0 && label < greatest) {
    label = hb_next_label(work, word, label, &greatest);
    count += label != 0;
  }
  work->patches.first[word] = count;
}

HB_SHARED uint64_t hb_nodes_with(const hb_runs *runs, int64_t word, uint32_t label) {
  const uint32_t *labels = runs->labels + runs->first[word];
  uint64_t nodes = 0;
  for (uint64_t left = runs->starts[word]; left != 0; left &= left - 1) {
    const uint64_t run = hb_below_lowest(left) ^ hb_below_lowest(left & (left - 1));
    nodes |= *labels++ == label ? run : 0;
  }
  return nodes;
}

HB_PATCHING_STEP(hb_enter_patches);
HB_SHARED void hb_enter_patches(const hb_patching *work, int64_t word) {
  const hb_label_patches *patches = &work->patches;
  const int64_t end = patches->first[word + 1];
  uint32_t label = 0;
  uint32_t greatest = 0;
  for (int64_t at = patches->first[word]; at < end; ++at) {
    label = hb_next_label(work, word, label, &greatest);
    patches->entries[at].label = label;
    work->pairs.keys[at] = label;
    work->pairs.values[at] = (int32_t)word;
  }
}

// Null where the label has no patch in that word.
HB_SHARED hb_patch_entry *hb_entry_of(const hb_label_patches *patches, int64_t word,
                                      uint32_t label) {
  const hb_patch_entry *end = patches->entries + patches->first[word + 1];
  HB_SHORT_LOOP
  for (hb_patch_entry *entry = patches->entries + patches->first[word]; entry < end; ++entry) {
    if (entry->label == label) {
      return entry;
    }
  }
  return NULL;
}

HB_SHARED hb_cells hb_patch_cells(const hb_patch *patch) {
  return hb_cells_of(patch->rows, patch->beyond);
}

HB_SHARED hb_word_points hb_patch_points(const hb_patching *work, int64_t place) {
  const hb_patch *patch = &work->patches.list[place];
  const hb_cells cells = hb_patch_cells(patch);
  uint64_t cut[3];
  hb_cut_edges_of(&work->cubes, patch->word, &cells, cut);
  return hb_number_points(cut, hb_sum_before(&work->patches, HB_SUM_POINTS, place));
}

HB_SHARED bool hb_starts_part(const hb_patching *work, int64_t place) {
  return place == 0 || work->pairs.keys[place] != work->pairs.keys[place - 1];
}

// A label's voxels are the sum of the places at which its runs end, less those at which they start.
HB_SHARED int64_t hb_patch_voxels(const hb_cubes *cubes, const hb_patch *patch) {
  const uint64_t nodes = patch->rows[0];
  const int64_t first_x = 64 * (int64_t)((uint32_t)patch->word % (uint32_t)cubes->row_words);
  int64_t voxels = 0;
  for (uint64_t left = nodes ^ (nodes >> 1 | (uint64_t)(patch->beyond >> 1) << 63); left != 0;
       left &= left - 1) {
    const int bit = hb_lowest_bit(left);
    voxels += (nodes >> bit & 1) != 0 ? first_x + bit : -first_x - bit;
  }
  return voxels;
}

// Over the sorted pairs.
HB_PATCHING_STEP(hb_lay_patch);
HB_SHARED void hb_lay_patch(const hb_patching *work, int64_t place) {
  const hb_label_patches *patches = &work->patches;
  hb_patch patch = {{0, 0, 0, 0}, 0, work->pairs.values[place], work->pairs.keys[place]};
  HB_UNROLL
  for (int row = 0; row < 4; ++row) {
    const int64_t word = hb_corner_word(&work->cubes, patch.word, 2 * row);
    patch.rows[row] = hb_nodes_with(&patches->runs, word, patch.label);
    patch.beyond |=
        patches->runs.labels[patches->runs.first[word + 1]] == patch.label ? 2U << 2 * row : 0;
  }
  patches->list[place] = patch;
  hb_entry_of(patches, patch.word, patch.label)->place = (int32_t)place;

  const hb_cells cells = hb_patch_cells(&patch);
  const hb_tile_counts counts = hb_count_cells(&work->cubes, hb_cases, patch.word, &cells);
  int64_t *sums = patches->sums + place;
  sums[HB_SUM_PARTS * patches->count] = hb_starts_part(work, place);
  sums[HB_SUM_POINTS * patches->count] = counts.points;
  sums[HB_SUM_TRIANGLES * patches->count] = counts.triangles;
  sums[HB_SUM_VOXELS * patches->count] = hb_patch_voxels(&work->cubes, &patch);
}

// Over the patches, and one more. Each part gets what comes before it, and so does a closing one.
HB_PATCHING_STEP(hb_start_part);
HB_SHARED void hb_start_part(const hb_patching *work, int64_t place) {
  const hb_label_patches *patches = &work->patches;
  const bool closing = place == patches->count;
  if (closing || hb_starts_part(work, place)) {
    const hb_part part = {closing ? 0 : work->pairs.keys[place],
                          hb_sum_before(patches, HB_SUM_VOXELS, place),
                          hb_sum_before(patches, HB_SUM_POINTS, place),
                          0,
                          hb_sum_before(patches, HB_SUM_TRIANGLES, place),
                          0};
    work->parts[hb_sum_before(patches, HB_SUM_PARTS, place)] = part;
  }
}

// The points of a patch's label in the word of one of its cells' corners (see hb_write_cells).
HB_SHARED hb_word_points hb_points_beside(const hb_patching *work, int64_t place, int corner) {
  const hb_patch *patch = &work->patches.list[place];
  const int64_t word = hb_corner_word(&work->cubes, patch->word, corner) + (corner & 1);
  const hb_patch_entry *entry = hb_entry_of(&work->patches, word, patch->label);
  const uint64_t none[3] = {0, 0, 0};
  return entry != NULL ? hb_patch_points(work, entry->place) : hb_number_points(none, 0);
}

// The slopes (vertex.h) that the label's own mask has at the edge from voxel `start`. Half of the
// voxels that they need are among the `corners` of that voxel's cell.
HB_SHARED hb_slopes hb_label_slopes(const hb_patching *work, const hb_patch *patch, int axis,
                                    int bit, const int64_t start[3], unsigned corners) {
  const hb_runs *runs = &work->patches.runs;
  const int64_t strides[3] = {0, work->cubes.row_words, work->cubes.slice_words};
  const int64_t end_word = hb_corner_word(&work->cubes, patch->word, 1 << axis);
  const int first = (int)(corners & 1);
  const int last = first ^ 1;
  hb_slopes slopes;
  slopes.drop = (float)(first - last);
  HB_UNROLL
  for (int side = 0; side < 3; ++side) {
    const bool is_along = side == axis;
    const int64_t room = work->cubes.size[side] - 1 - start[side];
    const bool down = start[side] > 0;
    const bool up = room > 0;
    const int lower =
        down ? hb_label_at(runs, patch->word - strides[side], bit - (side == 0)) == patch->label
             : first;
    const int upper = up ? (int)(corners >> (1 << side) & 1) : first;
    slopes.at[0][side] = hb_slope((float)(upper - lower), down, up);

    // From the edge's end, the way that leads out of the cell.
    const int way = is_along ? 1 : -1;
    const bool out = is_along ? room > 1 : down;
    const int outer = out ? hb_label_at(runs, end_word + way * strides[side],
                                        bit + (axis == 0) + (side == 0 ? way : 0)) == patch->label
                          : last;
    const int inner = up ? (int)(corners >> (1 << axis ^ 1 << side) & 1) : last;
    slopes.at[1][side] = hb_slope((float)(way * (outer - inner)), out, up);
  }
  return slopes;
}

HB_SHARED void hb_write_patch_point(const hb_patching *work, const hb_patch *patch,
                                    const hb_cells *cells, int axis, int bit, int64_t number) {
  const unsigned corners = hb_cell_case(cells, bit);
  const hb_cube_node node = hb_word_node(&work->cubes, patch->word);
  const int64_t start[3] = {node.x + bit - 1, node.y - 1, node.z - 1};
  float outward[3];
  hb_point_along(axis, (corners & 1) != 0, outward);
  if (work->mesh.normals != NULL && !hb_is_on_cap(&work->field, start, axis)) {
    const hb_slopes slopes = hb_label_slopes(work, patch, axis, bit, start, corners);
    hb_tilt_outward(&slopes, axis, 0.5F, outward);
  }
  hb_place_vertex(&work->field, start, axis, 0.5, outward, number, work->mesh.points,
                  work->mesh.normals);
}

#define HB_PATCHING_STEPS(X)                                                                       \
  X(hb_count_patches)                                                                              \
  X(hb_enter_patches)                                                                              \
  X(hb_lay_patch)                                                                                  \
  X(hb_start_part)

HB_PATCHING_STEPS(HB_DECLARE_MAP)

#endif
