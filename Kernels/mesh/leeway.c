// How much volume a closed piece can spare for rounding, so that decimation cannot turn it inside
// out: half of what it encloses, shared among its points. An open piece has no limit.
#include "mesh/fans.h"

static int32_t root_of(int32_t *joined, int32_t point) {
  while (joined[point] != point) {
    point = joined[point] = joined[joined[point]];
  }
  return point;
}

// Leaves each point's piece in `joined`. Pieces are numbered from the part's first point.
static void find_pieces(const hb_mesh *mesh, const hb_part *part, int32_t *joined,
                        hb_enclosure *pieces) {
  const int32_t first = (int32_t)part->first_point;
  const int32_t end = first + (int32_t)part->point_count;
  for (int32_t point = first; point < end; ++point) {
    joined[point] = point;
  }
  for (int64_t i = 0; i < part->triangle_count; ++i) {
    int32_t roots[3];
    for (int corner = 0; corner < 3; ++corner) {
      roots[corner] =
          root_of(joined, hb_corner_point(mesh, 3 * (part->first_triangle + i) + corner));
    }
    const int32_t earliest = HB_MIN(roots[0], HB_MIN(roots[1], roots[2]));
    joined[roots[0]] = joined[roots[1]] = joined[roots[2]] = earliest;
  }
  for (int32_t point = first, next = first; point < end; ++point) {
    if (joined[point] == point) {
      pieces[next] = (hb_enclosure){.first_point = point};
      joined[point] = next++;
    } else {
      joined[point] = joined[joined[point]];
    }
    ++pieces[joined[point]].points;
  }
}

void hb_find_leeways(const hb_mesh *mesh, const hb_part *part, int32_t *joined,
                     hb_enclosure *pieces, float *leeways) {
  find_pieces(mesh, part, joined, pieces);
  for (int64_t i = 0; i < part->triangle_count; ++i) {
    const int64_t first_corner = 3 * (part->first_triangle + i);
    hb_enclosure *piece = &pieces[joined[hb_corner_point(mesh, first_corner)]];
    const float *origin = hb_point_at(mesh->points, piece->first_point);
    double p[3][3];
    uint64_t hashes[3];
    for (int corner = 0; corner < 3; ++corner) {
      const int32_t point = hb_corner_point(mesh, first_corner + corner);
      hashes[corner] = hb_scramble((uint64_t)point + 1);
      for (int axis = 0; axis < 3; ++axis) {
        p[corner][axis] = (double)hb_point_at(mesh->points, point)[axis] - origin[axis];
      }
    }
    piece->six_volumes += p[0][0] * (p[1][1] * p[2][2] - p[1][2] * p[2][1]) +
                          p[0][1] * (p[1][2] * p[2][0] - p[1][0] * p[2][2]) +
                          p[0][2] * (p[1][0] * p[2][1] - p[1][1] * p[2][0]);
    // This is the sum of a b (b - a) over the edges from a to b.
    piece->imbalance += (hashes[0] - hashes[1]) * (hashes[1] - hashes[2]) * (hashes[2] - hashes[0]);
  }
  for (int64_t point = part->first_point; point < part->first_point + part->point_count; ++point) {
    const hb_enclosure *piece = &pieces[joined[point]];
    leeways[point] = piece->imbalance != 0
                         ? HUGE_VALF
                         : (float)(fabs(piece->six_volumes) / (2.0 * piece->points));
  }
}
