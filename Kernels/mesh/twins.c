// Pairing the points of a wall that two labels share, so that both sides collapse alike.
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
      share_quadrics(&fans->sites[point].quadric, &fans->sites[leader].quadric);
    }
  }
  return HB_OK;
}
