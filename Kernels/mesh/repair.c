// Undoing the collapses that made triangles clash.
//
// Few do, so all are made unchecked, and then the small mesh that is left is searched once. The
// latest collapse of each clash is undone, until nothing clashes but what did in the input. Those
// that are made in their stead are checked one by one.
#include "mesh/crossings.h"
#include "mesh/tree.h"

typedef struct repair {
  hb_fans *fans;
  int32_t *suspects; // points whose fans are still to be searched
  int32_t suspect_count;
  uint8_t *suspected;
  int32_t *waiting; // points whose splits wait for those of later neighbours
} repair;

static hb_shrinking_part *model_of(const hb_fans *fans, int32_t point) {
  const hb_zone *zone = fans->zones;
  for (int64_t span = fans->zone_count; span > 1; span -= span >> 1) {
    zone += zone[span >> 1].first <= point ? span >> 1 : 0;
  }
  return zone->model;
}

static void suspect(repair *work, int32_t point) {
  point = HB_MIN(point, hb_twin_of(work->fans, point));
  if (point >= 0 && hb_is_free(work->fans, point) && work->suspected[point] == 0) {
    work->suspected[point] = 1;
    work->suspects[work->suspect_count++] = point;
  }
}

// Puts `added` into a neighbour's fan, before or after `kept`, or else in its place.
static void rejoin(const hb_fans *fans, int32_t neighbour, int32_t kept, int32_t added, int side) {
  hb_bid *bid = &fans->bids[neighbour];
  int32_t *fan = fans->fans[neighbour];
  if (bid->state != HB_STUCK) {
    const int place = hb_place_in(fan, kept);
    if (side != 0) {
      HB_ASSERT(bid->valence < HB_FAN_ROOM);
      memmove(fan + place + 1, fan + place, (size_t)(bid->valence++ - place) * sizeof *fan);
    }
    fan[place + (side > 0)] = added;
    *bid = (hb_bid){.valence = bid->valence, .state = HB_STALE};
  }
}

// The point's fan is as its collapse left it.
static void split(repair *work, int32_t a) {
  const hb_fans *fans = work->fans;
  hb_site *site = &fans->sites[a];
  const int32_t b = site->absorbed;
  const int count = fans->bids[a].valence;
  hb_record record;
  memcpy(&record, fans->fans[b], sizeof record);
  int32_t rim[HB_FAN_ROOM + 1] = {0};
  const int first = hb_place_in(fans->fans[a], fans->bids[b].partner);
  for (int i = 0; i <= count; ++i) {
    rim[i] = fans->fans[a][(first + i) % count];
  }
  const int last_of_a = hb_place_in(rim, record.last_of_a);
  for (int i = 0; i < count; ++i) {
    const int side = i == 0 ? 1 : i == last_of_a ? -1 : 0;
    rejoin(fans, rim[i], a, side == 0 && i < last_of_a ? a : b, side);
  }
  fans->fans[a][0] = b;
  fans->fans[b][0] = a;
  memcpy(fans->fans[a] + 1, rim, (size_t)(last_of_a + 1) * sizeof *rim);
  memcpy(fans->fans[b] + 1, rim + last_of_a, (size_t)(count - last_of_a + 1) * sizeof *rim);
  fans->bids[a] = (hb_bid){.valence = (uint8_t)(last_of_a + 2), .state = HB_STALE};
  fans->bids[b] = (hb_bid){.valence = (uint8_t)(count - last_of_a + 2), .state = HB_STALE};
  *site = (hb_site){{record.at[0], record.at[1], record.at[2]},
                    record.quadric,
                    site->leeway,
                    record.age,
                    record.absorbed};
  hb_tree_follow(fans, b, a);
  hb_tree_follow(fans, a, a);
  ++model_of(fans, a)->wanted;
  suspect(work, a);
  suspect(work, b);
}

static int32_t later_neighbour(const hb_fans *fans, int32_t point) {
  for (int i = 0; i < fans->bids[point].valence; ++i) {
    if (fans->sites[fans->fans[point][i]].age > fans->sites[point].age) {
      return fans->fans[point][i];
    }
  }
  return -1;
}

static void undo(repair *work, int32_t point) {
  const hb_fans *fans = work->fans;
  work->waiting[0] = point;
  for (int32_t depth = 0; depth >= 0;) {
    const int32_t next = work->waiting[depth];
    const int32_t twin = hb_twin_of(fans, next);
    const int32_t later = HB_MAX(later_neighbour(fans, next), later_neighbour(fans, twin));
    if (later >= 0) {
      work->waiting[++depth] = later;
      continue;
    }
    split(work, next);
    if (twin != next) {
      split(work, twin);
    }
    --depth;
  }
}

static hb_status undo_clashes(hb_context *context, repair *work) {
  hb_fans *fans = work->fans;
  for (int64_t turn = 0; work->suspect_count > 0; ++turn) {
    if (turn % 1024 == 0) {
      HB_TRY(hb_progress(context, 0));
      HB_TRY(hb_renew_tree(context, fans));
    }
    const int32_t point = work->suspects[--work->suspect_count];
    const int32_t twin = hb_twin_of(fans, point);
    work->suspected[point] = 0;
    hb_patch patch;
    hb_start_patch(&patch, point, point);
    hb_add_fan(fans, &patch, fans->sites[point].at, fans->fans[point], fans->bids[point].valence);
    if (twin != point) {
      hb_add_fan(fans, &patch, fans->sites[point].at, fans->fans[twin], fans->bids[twin].valence);
    }
    const int32_t latest = hb_find_clash(fans, &patch, false);
    if (latest >= 0) {
      suspect(work, point);
      undo(work, latest);
    }
  }
  return HB_OK;
}

// Each clash that is not the input's has a point that a collapse made.
static hb_status find_suspects(hb_context *context, repair *work, double reach) {
  const hb_fans *fans = work->fans;
  const int64_t points = fans->mesh.point_count;
  int32_t *leaders = NULL;
  int32_t *groups = NULL;
  if (fans->leaders != NULL) {
    HB_SCRATCH(context, HB_MEMORY_HOST, leaders, points);
    for (int64_t point = 0; point < points; ++point) {
      leaders[point] = fans->numbers[fans->leaders[fans->stored[point]]];
    }
  }
  if (fans->groups != NULL) {
    HB_SCRATCH(context, HB_MEMORY_HOST, groups, points);
    for (int64_t point = 0; point < points; ++point) {
      groups[point] = fans->groups[fans->sources[fans->stored[point]]];
    }
  }
  const hb_draft draft = {fans->mesh, NULL, 0, reach};
  hb_crossings crossings = {.groups = groups};
  HB_TRY(hb_find_rings(context, &draft, leaders, &crossings.rings));
  HB_TRY(hb_find_crossings(context, reach, &crossings));
  for (int32_t i = 0; i < crossings.found_count; ++i) {
    const int32_t point = fans->stored[crossings.found[i]];
    if (fans->sites[point].age > 0) {
      model_of(fans, point)->crossed = true;
      suspect(work, point);
    }
  }
  return HB_OK;
}

hb_status hb_store_without_clashes(hb_context *context, hb_fans *fans, double reach) {
  const int32_t points = fans->zones[fans->zone_count - 1].end;
  repair work = {.fans = fans};
  HB_SCRATCH(context, HB_MEMORY_HOST, work.suspects, points);
  HB_SCRATCH(context, HB_MEMORY_HOST, work.waiting, points);
  HB_SCRATCH(context, HB_MEMORY_HOST, work.suspected, points);
  memset(work.suspected, 0, (size_t)points);
  hb_store_fans(context, fans);
  HB_TRY(HB_CALL(context, find_suspects(context, &work, reach)));
  if (work.suspect_count == 0) {
    return HB_OK;
  }
  work.suspect_count = 0; // they were found in no fixed order
  for (int32_t point = 0; point < points; ++point) {
    work.suspects[work.suspect_count] = point;
    work.suspect_count += work.suspected[point];
  }
  for (hb_shrinking_part *model = fans->models; model < fans->models + fans->model_count; ++model) {
    model->wanted = model->crossed ? model->wanted : 0;
  }
  HB_TRY(undo_clashes(context, &work));
  HB_TRY(hb_run_rounds(context, fans));
  hb_store_fans(context, fans);
  return HB_OK;
}
