// Windows: the 27 elements around a place on the lattice, and the links among them.
//
// A set of them is a word, with bit x + 3 y + 9 z for the one at (x - 1, y - 1, z - 1) from the
// centre.
#ifndef HAUBERK_RESAMPLE_WINDOW_H
#define HAUBERK_RESAMPLE_WINDOW_H

#include "chainmail/lattice.h"

#define HB_WINDOW_CENTRE 13
#define HB_WHOLE_WINDOW 0x7ffffffU

// Those that share a face with the centre, and those that share only an edge.
#define HB_WINDOW_FACES 0x0415410U
#define HB_WINDOW_EDGES 0x2aa8aaaU

typedef struct hb_window {
  uint32_t tissue;
  uint32_t carved;
  uint32_t links[3]; // those that are linked to the next one in the window along each axis
} hb_window;

HB_SHARED int hb_window_stride(int axis) { return axis == 0 ? 1 : axis == 1 ? 3 : 9; }

// The nine that are `step` (-1, 0 or 1) from the centre along an axis.
HB_SHARED uint32_t hb_window_layer(int axis, int step) {
  const uint32_t lowest = axis == 0 ? 0x1249249U : axis == 1 ? 0x01c0e07U : 0x00001ffU;
  return lowest << (step + 1) * hb_window_stride(axis);
}

// How far one of them is from the centre along an axis.
HB_SHARED int hb_window_step(int bit, int axis) {
  return (int)((unsigned)bit / (unsigned)hb_window_stride(axis) % 3U) - 1;
}

HB_SHARED int64_t hb_window_index(const hb_lattice *lattice, int64_t centre, int bit) {
  return centre + hb_lattice_index(lattice, hb_window_step(bit, 0), hb_window_step(bit, 1),
                                   hb_window_step(bit, 2));
}

// What lies off the lattice is empty.
HB_SHARED hb_window hb_window_at(const hb_lattice *lattice, const int at[3]) {
  uint32_t inside = HB_WHOLE_WINDOW;
  for (int axis = 0; axis < 3; ++axis) {
    for (int step = -1; step <= 1; ++step) {
      const bool off = (unsigned)(at[axis] + step) >= (unsigned)lattice->size[axis];
      inside &= off ? ~hb_window_layer(axis, step) : HB_WHOLE_WINDOW;
    }
  }
  hb_window window = {0, 0, {0, 0, 0}};
  for (int row = 0; row < 9; ++row) {
    const int64_t middle =
        hb_lattice_index(lattice, at[0], at[1] + row % 3 - 1, at[2] + row / 3 - 1);
    HB_UNROLL
    for (int x = 0; x < 3; ++x) {
      const int bit = 3 * row + x;
      const hb_element element = inside >> bit & 1 ? lattice->elements[middle + x - 1] : 0;
      window.tissue |= (uint32_t)hb_is_tissue(element) << bit;
      window.carved |= (uint32_t)((element & HB_MATERIAL_BITS) == HB_CARVED) << bit;
      for (int axis = 0; axis < 3; ++axis) {
        window.links[axis] |= (uint32_t)((element & HB_LINK_UP(axis)) != 0) << bit;
      }
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    window.links[axis] &= ~hb_window_layer(axis, 1);
  }
  return window;
}

// Those that links within the window join to one of them, and that one itself.
HB_SHARED uint32_t hb_window_group(const hb_window *window, int bit) {
  uint32_t group = 1U << bit;
  uint32_t before = 0;
  while (group != before) {
    before = group;
    for (int axis = 0; axis < 3; ++axis) {
      const uint32_t links = window->links[axis];
      const int stride = hb_window_stride(axis);
      group |= (group & links) << stride | (group >> stride & links);
    }
  }
  return group;
}

// Whether surgery has taken an element or a link from it.
HB_SHARED bool hb_window_is_wounded(const hb_window *window) {
  uint32_t lost = window->carved;
  for (int axis = 0; axis < 3; ++axis) {
    const uint32_t touching = window->tissue & window->tissue >> hb_window_stride(axis);
    lost |= touching & ~hb_window_layer(axis, 1) & ~window->links[axis];
  }
  return lost != 0;
}

#endif
