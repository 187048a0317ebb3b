// Pairing the points of a wall that two labels share, so that both sides collapse alike.
#include "mesh/clash.h"
#include "mesh/fans.h"
#include "mesh/weld.h"

#define CROWDED (-1)

static void make_stuck(const hb_fans *fans, int32_t point) {
  fans->bids[point].state = HB_STUCK;
  fans->sites[point].quadric = (hb_quadric){.constant = HUGE_VALF};
}

// Only the squares, as no point has moved yet.
static void share_quadrics(hb_quadric *p, hb_quadric *q) {
  *p = (hb_quadric){p->xx + q->xx, p->xy + q->xy, p->xz + q->xz, p->yy + q->yy,
                    p->yz + q->yz, p->zz + q->zz, {0, 0, 0},     0};
  *q = *p;
}

// Where a wall ends, a plane that stands on its last side keeps its outline from wearing away.
static void hold_outline(const hb_fans *fans, int32_t point) {
  const int valence = fans->bids[point].valence;
  const int32_t *fan = fans->fans[point];
  hb_quadric *q = &fans->sites[point].quadric;
  const float weight = (q->xx + q->yy + q->zz) / 2;
  for (int i = 0; i < valence; ++i) {
    const int32_t beside[2] = {fan[(i + 1) % valence], fan[(i + valence - 1) % valence]};
    const bool ahead = fans->walls[beside[0]] == fans->walls[point];
    if (fans->walls[fan[i]] != fans->walls[point] ||
        ahead == (fans->walls[beside[1]] == fans->walls[point])) {
      continue;
    }
    float side[3];
    float way[3]; // from the side into the wall
    hb_minus(fans->sites[fan[i]].at, fans->sites[point].at, side);
    hb_minus(fans->sites[beside[ahead ? 0 : 1]].at, fans->sites[point].at, way);
    const float along = hb_dot(way, side) / (hb_dot(side, side) + 1e-30F);
    for (int axis = 0; axis < 3; ++axis) {
      way[axis] -= along * side[axis];
    }
    const float scale = weight / (hb_dot(way, way) + 1e-30F);
    q->xx += scale * way[0] * way[0];
    q->xy += scale * way[0] * way[1];
    q->xz += scale * way[0] * way[2];
    q->yy += scale * way[1] * way[1];
    q->yz += scale * way[1] * way[2];
    q->zz += scale * way[2] * way[2];
  }
}

hb_status hb_pair_twins(hb_context *context, const hb_draft *draft, const hb_shells *shells,
                        hb_fans *fans) {
  const int32_t points = (int32_t)draft->mesh.point_count;
  int32_t *welded = NULL;
  HB_TRY(hb_weld(context, draft, &welded));
  HB_SCRATCH(context, HB_MEMORY_HOST, fans->leaders, points);
  HB_SCRATCH(context, HB_MEMORY_HOST, fans->twins, points);
  HB_SCRATCH(context, HB_MEMORY_HOST, fans->walls, points);
  for (int32_t point = 0; point < points; ++point) {
    fans->leaders[point] = fans->numbers[welded[fans->sources[point]]];
    fans->twins[point] = point;
    fans->walls[point] = -1;
  }
  hb_release(context, welded);
  for (int32_t point = 0; point < points; ++point) {
    const int32_t leader = fans->leaders[point];
    if (leader != point) {
      const bool paired =
          fans->twins[leader] == leader && hb_is_free(fans, point) && hb_is_free(fans, leader) &&
          shells->of_point[fans->sources[point]] != shells->of_point[fans->sources[leader]];
      fans->twins[leader] = paired ? point : CROWDED;
    }
  }
  for (int32_t point = 0; point < points; ++point) {
    const int32_t leader = fans->leaders[point];
    if (fans->twins[leader] == CROWDED) {
      make_stuck(fans, point);
    } else if (leader != point) {
      fans->twins[point] = leader;
      fans->walls[point] = shells->of_point[fans->sources[leader]];
      fans->walls[leader] = shells->of_point[fans->sources[point]];
    }
  }
  for (int32_t point = 0; point < points; ++point) {
    if (fans->twins[point] > point) {
      hold_outline(fans, point);
      share_quadrics(&fans->sites[point].quadric, &fans->sites[fans->twins[point]].quadric);
    }
  }
  return HB_OK;
}
