// A mesh's shells: its connected pieces, of which a cavity's wall is one, and so is an unused
// point.
//
// Points are joined into trees, whose parents always have lower numbers. So whatever the order of
// the joins, a shell's root is its first point.
#ifndef HAUBERK_MESH_SHELLS_H
#define HAUBERK_MESH_SHELLS_H

#include "mesh/draft.h"
#include "runtime/atomic.h"

// What volumes.h adds up over a shell's triangles.
enum { HB_SHELL_TRIANGLES = 8, HB_SHELL_FLATTENED, HB_SHELL_SUMS };

typedef struct hb_shell {
  uint64_t sums[HB_SHELL_SUMS];
  int32_t root;
  int32_t stale;  // its sums are zero, and are still to be made
  int32_t border; // points; this and the next are the guard's (guard.h)
  int32_t retreat;
} hb_shell;

typedef struct hb_shells {
  hb_mesh mesh;
  int32_t *of_point; // while they are being found: each point's parent
  int32_t *numbers;  // only then: the roots before each point
  hb_shell *list;    // in the order of their roots
  int32_t count;
} hb_shells;

// Gives scratch arrays in the mesh's memory.
HB_EXTERN hb_status hb_find_shells(hb_context *context, const hb_draft *draft, hb_shells *shells);

// Halves the path on its way.
HB_SHARED int32_t hb_shell_root(int32_t *parents, int32_t point) {
  for (int32_t parent = hb_peek(&parents[point]); parent != point;) {
    const int32_t above = hb_peek(&parents[parent]);
    if (above != parent) {
      hb_poke(&parents[point], above);
    }
    point = parent;
    parent = above;
  }
  return point;
}

typedef hb_shells hb_plant_point_step;
HB_SHARED void hb_plant_point(const hb_shells *work, int64_t point) {
  work->of_point[point] = (int32_t)point;
}

// A head start without atomics: any lower neighbour will do as a parent.
typedef hb_shells hb_lean_triangle_step;
HB_SHARED void hb_lean_triangle(const hb_shells *work, int64_t triangle) {
  const int32_t a = hb_corner_point(&work->mesh, 3 * triangle);
  const int32_t b = hb_corner_point(&work->mesh, 3 * triangle + 1);
  const int32_t c = hb_corner_point(&work->mesh, 3 * triangle + 2);
  const int32_t least = HB_MIN(a, HB_MIN(b, c));
  hb_poke(&work->of_point[HB_MAX(a, HB_MAX(b, c))], least);
}

// Gives each point its root as parent. As none writes another's, no later store undoes that.
typedef hb_shells hb_flatten_tree_step;
HB_SHARED void hb_flatten_tree(const hb_shells *work, int64_t point) {
  int32_t *parents = work->of_point;
  int32_t parent = hb_peek(&parents[point]);
  for (int32_t above = hb_peek(&parents[parent]); above != parent;
       above = hb_peek(&parents[parent])) {
    parent = above;
    hb_poke(&parents[point], parent);
  }
  work->numbers[point] = parent == point;
}

typedef hb_shells hb_join_triangle_step;
HB_SHARED void hb_join_triangle(const hb_shells *work, int64_t triangle) {
  int32_t *parents = work->of_point;
  int32_t a = hb_peek(&parents[hb_corner_point(&work->mesh, 3 * triangle)]);
  for (int corner = 1; corner < 3; ++corner) {
    int32_t b = hb_peek(&parents[hb_corner_point(&work->mesh, 3 * triangle + corner)]);
    while (a != b) {
      const int32_t one = hb_shell_root(parents, a);
      const int32_t other = hb_shell_root(parents, b);
      a = HB_MIN(one, other);
      b = HB_MAX(one, other);
      b = a == b || hb_swap_if(&parents[b], b, a) == b ? a : b;
    }
  }
}

typedef hb_shells hb_number_shell_step;
HB_SHARED void hb_number_shell(const hb_shells *work, int64_t point) {
  const int32_t root = work->of_point[point];
  work->of_point[point] = work->numbers[root];
  if (root == point) {
    const hb_shell shell = {{0}, root, 1, 0, 0};
    work->list[work->numbers[root]] = shell;
  }
}

#define HB_SHELL_STEPS(X)                                                                          \
  X(hb_plant_point) X(hb_lean_triangle) X(hb_flatten_tree) X(hb_join_triangle) X(hb_number_shell)
HB_SHELL_STEPS(HB_DECLARE_MAP)

#endif
