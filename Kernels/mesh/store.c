// From fans back to a mesh's triangles.
#include "mesh/fans.h"

#include "runtime/parallel.h"

static void count_zone(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  hb_zone *zone = &fans->zones[which];
  int32_t points = 0;
  int32_t triangles = zone->fixed_count;
  for (int32_t point = zone->first; point < zone->end; ++point) {
    if (fans->bids[point].state != HB_GONE) {
      fans->list[zone->first + points++] = point;
      triangles += hb_ones_in(hb_own_triangles(fans, point));
    }
  }
  zone->listed = zone->point_count = points;
  zone->triangle_count = triangles;
}

static void store_points(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  const hb_zone *zone = &fans->zones[which];
  for (int32_t i = 0; i < zone->listed; ++i) {
    const int32_t point = fans->list[zone->first + i];
    fans->numbers[point] = zone->point_count + i;
    fans->stored[fans->numbers[point]] = point;
    memcpy(fans->mesh.points + 3 * (int64_t)fans->numbers[point], fans->sites[point].at,
           sizeof fans->sites->at);
  }
}

static void store_triangles(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  const hb_zone *zone = &fans->zones[which];
  int64_t corner = 3 * (int64_t)zone->triangle_count;
  for (int32_t i = 0; i < 3 * zone->fixed_count; ++i) {
    hb_store_corner(&fans->mesh, corner++, fans->numbers[fans->fixed[3 * zone->first_fixed + i]]);
  }
  for (int32_t i = 0; i < zone->listed; ++i) {
    const int32_t point = fans->list[zone->first + i];
    for (uint32_t left = hb_own_triangles(fans, point); left != 0; left &= left - 1) {
      const int at = hb_lowest_bit(left);
      const int after = at + 1 == fans->bids[point].valence ? 0 : at + 1;
      hb_store_corner(&fans->mesh, corner++, fans->numbers[point]);
      hb_store_corner(&fans->mesh, corner++, fans->numbers[fans->fans[point][at]]);
      hb_store_corner(&fans->mesh, corner++, fans->numbers[fans->fans[point][after]]);
    }
  }
}

void hb_store_fans(const hb_context *context, hb_fans *fans) {
  hb_parallel_quietly(context, fans->zone_count, 1, count_zone, fans);
  int32_t points = 0;
  int32_t triangles = 0;
  for (hb_shrinking_part *model = fans->models; model < fans->models + fans->model_count; ++model) {
    model->part.first_point = points;
    model->part.first_triangle = triangles;
    for (hb_zone *zone = model->zones; zone < model->zones + model->zone_count; ++zone) {
      const hb_zone counted = *zone;
      zone->point_count = points;
      zone->triangle_count = triangles;
      points += counted.point_count;
      triangles += counted.triangle_count;
    }
    model->part.point_count = points - model->part.first_point;
    model->part.triangle_count = triangles - model->part.first_triangle;
  }
  fans->mesh.point_count = points;
  fans->mesh.triangle_count = triangles;
  hb_parallel_quietly(context, fans->zone_count, 1, store_points, fans);
  hb_parallel_quietly(context, fans->zone_count, 1, store_triangles, fans);
}
