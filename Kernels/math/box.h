// Boxes of voxels, and visiting their voxels on either device.
#ifndef HAUBERK_MATH_BOX_H
#define HAUBERK_MATH_BOX_H

#include "runtime/parallel.h"

#include <limits.h>

typedef struct hb_box {
  int from[3];
  int to[3]; // one past the last
} hb_box;

HB_SHARED hb_box hb_box_of(const int size[3]) {
  const hb_box box = {{0, 0, 0}, {size[0], size[1], size[2]}};
  return box;
}

HB_SHARED int hb_box_size(const hb_box *box, int axis) { return box->to[axis] - box->from[axis]; }

HB_SHARED bool hb_box_is_empty(const hb_box *box) {
  return box->to[0] <= box->from[0] || box->to[1] <= box->from[1] || box->to[2] <= box->from[2];
}

HB_SHARED int64_t hb_box_rows(const hb_box *box) {
  return (int64_t)hb_box_size(box, 1) * hb_box_size(box, 2);
}

HB_SHARED int64_t hb_box_voxels(const hb_box *box) {
  return hb_box_size(box, 0) * hb_box_rows(box);
}

HB_SHARED bool hb_box_has(const hb_box *box, const int voxel[3]) {
  return voxel[0] >= box->from[0] && voxel[0] < box->to[0] && voxel[1] >= box->from[1] &&
         voxel[1] < box->to[1] && voxel[2] >= box->from[2] && voxel[2] < box->to[2];
}

HB_SHARED hb_box hb_box_overlap(const hb_box *a, const hb_box *b) {
  hb_box both;
  for (int axis = 0; axis < 3; ++axis) {
    both.from[axis] = HB_MAX(a->from[axis], b->from[axis]);
    both.to[axis] = HB_MIN(a->to[axis], b->to[axis]);
  }
  return both;
}

// An empty box that the next two can grow.
#define HB_NO_BOX {{INT_MAX, INT_MAX, INT_MAX}, {0, 0, 0}}

HB_SHARED hb_box hb_box_join(const hb_box *a, const hb_box *b) {
  hb_box either;
  for (int axis = 0; axis < 3; ++axis) {
    either.from[axis] = HB_MIN(a->from[axis], b->from[axis]);
    either.to[axis] = HB_MAX(a->to[axis], b->to[axis]);
  }
  return either;
}

HB_SHARED void hb_box_add(hb_box *box, const int voxel[3]) {
  const hb_box one = {{voxel[0], voxel[1], voxel[2]}, {voxel[0] + 1, voxel[1] + 1, voxel[2] + 1}};
  *box = hb_box_join(box, &one);
}

HB_SHARED hb_box hb_box_widen(const hb_box *box, const int margin[3]) {
  hb_box wider;
  for (int axis = 0; axis < 3; ++axis) {
    wider.from[axis] = box->from[axis] - margin[axis];
    wider.to[axis] = box->to[axis] + margin[axis];
  }
  return wider;
}

HB_SHARED int64_t hb_voxel_index(const int size[3], const int voxel[3]) {
  return voxel[0] + size[0] * (voxel[1] + (int64_t)size[1] * voxel[2]);
}

// Where a voxel comes in a box's storage order.
HB_SHARED int64_t hb_box_index(const hb_box *box, const int voxel[3]) {
  const int size[3] = {hb_box_size(box, 0), hb_box_size(box, 1), 0};
  const int within[3] = {voxel[0] - box->from[0], voxel[1] - box->from[1], voxel[2] - box->from[2]};
  return hb_voxel_index(size, within);
}

// Dividing 32-bit numbers is several times quicker, and nearly always enough.
HB_SHARED int64_t hb_quotient(int64_t count, int step) {
  return count <= UINT32_MAX ? (int64_t)((uint32_t)count / (uint32_t)step) : count / step;
}

// The voxel that comes at `number` in a box's storage order.
HB_SHARED void hb_box_voxel(const hb_box *box, int64_t number, int voxel[3]) {
  const int64_t row = hb_quotient(number, hb_box_size(box, 0));
  const int64_t slice = hb_quotient(row, hb_box_size(box, 1));
  voxel[0] = box->from[0] + (int)(number - row * hb_box_size(box, 0));
  voxel[1] = box->from[1] + (int)(row - slice * hb_box_size(box, 1));
  voxel[2] = box->from[2] + (int)slice;
}

// Visits the voxels of a box in their order, in the int[3] `voxel`.
#define HB_EACH_VOXEL(voxel, box)                                                                  \
  for (int voxel[3] = {0, 0, (box).from[2]}; voxel[2] < (box).to[2]; ++voxel[2])                   \
    for (voxel[1] = (box).from[1]; voxel[1] < (box).to[1]; ++voxel[1])                             \
      for (voxel[0] = (box).from[0]; voxel[0] < (box).to[0]; ++voxel[0])

// A pass calls the HB_SHARED function name(const Work *, const int voxel[3]) for each voxel of a
// box, in any order. A .cu file defines it for the card. A .c file defines it for the CPU, and with
// that run_name(context, where, work, box), which picks between the two.
#define HB_DECLARE_PASS(name, Work)                                                                \
  HB_EXTERN hb_status name##_cuda(hb_context *context, const Work *work, const hb_box *box)

#ifdef __CUDACC__
#include "runtime/launch.cuh"

#define HB_DEFINE_PASS(name, Work)                                                                 \
  static __global__ void name##_kernel(const HB_IN_PLACE Work work, hb_box box) {                  \
    HB_EACH_ITEM(number, hb_box_voxels(&box)) {                                                    \
      int voxel[3];                                                                                \
      hb_box_voxel(&box, number, voxel);                                                           \
      name(&work, voxel);                                                                          \
    }                                                                                              \
  }                                                                                                \
  hb_status name##_cuda(hb_context *context, const Work *work, const hb_box *box) {                \
    return hb_launch_over(context, hb_box_voxels(box), name##_kernel, *work, *box);                \
  }
#else
// Enough to hide the cost of a thread's turn.
#define HB_VOXELS_PER_TURN 8192

typedef struct hb_pass {
  const void *work;
  hb_box box;
} hb_pass;

#define HB_DEFINE_PASS(name, Work)                                                                 \
  static void name##_rows(void *data, int64_t begin, int64_t end, int worker) {                    \
    (void)worker;                                                                                  \
    const hb_pass pass = *(const hb_pass *)data;                                                   \
    const Work work = *(const Work *)pass.work;                                                    \
    for (int64_t row = begin; row < end; ++row) {                                                  \
      int voxel[3];                                                                                \
      hb_box_voxel(&pass.box, hb_box_size(&pass.box, 0) * row, voxel);                             \
      for (; voxel[0] < pass.box.to[0]; ++voxel[0]) {                                              \
        name(&work, voxel);                                                                        \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
  static hb_status run_##name(hb_context *context, hb_memory where, const Work *work,              \
                              const hb_box *box) {                                                 \
    if (where == HB_MEMORY_DEVICE) {                                                               \
      return HB_ON_CUDA(name##_cuda(context, work, box));                                          \
    }                                                                                              \
    hb_pass pass = {work, *box};                                                                   \
    const int64_t rows_per_turn = hb_divide_up(HB_VOXELS_PER_TURN, hb_box_size(box, 0));           \
    return hb_parallel(context, hb_box_rows(box), rows_per_turn, name##_rows, &pass);              \
  }
#endif

#endif
