// Decimation by edge collapse, in rounds instead of from a priority queue.
//
// Bid: each point names its cheapest edge. Plan: each part sets a bar that the cheaper bids pass.
// Collapse: each zone (fans.h) takes its bids that pass, in storage order. Mend: each part takes
// those that reached beyond their zone. No step depends on how threads share the work.
#include "mesh/collapse.h"
#include "mesh/tree.h"

// The share of the bids that pass a round's bar. Fewer make more rounds, and a closer mesh.
static const double passing_share = 0.4;

// About one passing bid in this many finds both its ends still there.
static const double bids_per_collapse = 1.6;

// A collapse waits for a later round when its real cost is more than this many times the bar.
static const float cost_allowance = 2;

// A reduction of 0.8 takes about ten rounds. This many only find the last collapses one by one.
#define MOST_ROUNDS 200

// Costs are ranked by a float's exponent and first three digits.
#define RANK_SHIFT 20
#define RANKS (1 << (31 - RANK_SHIFT))

typedef enum outcome { MADE, REFUSED, DEARER, BEYOND } outcome;

static uint32_t rank_of(float cost) {
  uint32_t bits;
  memcpy(&bits, &cost, sizeof bits);
  return (bits >> RANK_SHIFT) % RANKS;
}

HB_SHARED bool has_point(const hb_zone *zone, int32_t point) {
  return (uint32_t)(point - zone->first) < (uint32_t)(zone->end - zone->first);
}

// The points that are left lie scattered in memory, but near their neighbours on the list.
HB_SHARED void look_ahead(const hb_fans *fans, const int32_t *list, int32_t at, int32_t count) {
  const int32_t point = list[HB_MIN(at + 96, count - 1)];
  HB_PREFETCH(&fans->sites[point]);
  HB_PREFETCH(&fans->fans[point]);
  HB_PREFETCH(&fans->bids[point]);
}

// Finds the rim of an edge. Unless it is `alone` in its part, it must lie in the zone.
HB_SHARED outcome find_rim(const hb_fans *fans, const hb_zone *zone, bool alone, int32_t a,
                           int32_t b, hb_rim *rim) {
  if (!hb_find_rim(fans, a, b, rim)) {
    return REFUSED;
  }
  const uint32_t beyond = ~hb_places_within(rim->points, zone->first, zone->end - 1);
  return !alone && (beyond & ((1U << rim->count) - 1)) != 0 ? BEYOND : MADE;
}

static bool would_clash(const hb_fans *fans, const hb_rim *rims, int sides, const float at[3]) {
  hb_patch patch;
  hb_start_patch(&patch, rims->a, rims->b);
  for (int side = 0; side < sides; ++side) {
    hb_add_fan(fans, &patch, at, rims[side].points, rims[side].count);
  }
  return hb_find_clash(fans, &patch, true) >= 0;
}

// Collapses the edge that `a` bid for, and with two `sides` that of their twins. Twins are in one
// zone, and have the same quadric.
HB_SHARED outcome collapse(const hb_fans *fans, const hb_zone *zone, bool alone, int32_t a,
                           int sides, hb_rim rims[2]) {
  const int32_t b = fans->bids[a].partner;
  outcome found = find_rim(fans, zone, alone, a, b, rims);
  if (found == MADE && sides == 2) {
    const int32_t ends[2] = {fans->twins[a], fans->twins[b]};
    const uint32_t joined = hb_places_within(fans->fans[ends[0]], ends[1], ends[1]) &
                            ((1U << fans->bids[ends[0]].valence) - 1);
    found = joined != 0 ? find_rim(fans, zone, alone, ends[0], ends[1], &rims[1]) : REFUSED;
  }
  if (found != MADE) {
    return found;
  }
  const hb_site *site = &fans->sites[a];
  hb_level_plane planes[2];
  for (int side = 0; side < sides; ++side) {
    planes[side] = hb_measure_rim(fans, &rims[side]);
  }
  const hb_quadric sum = hb_edge_quadric(site, &fans->sites[b], rims->edge);
  double best[3];
  if (sides == 2) {
    hb_best_twin_place(&sum, rims->edge, planes, best);
  } else {
    hb_best_place(&sum, rims->edge, planes, NULL, best);
  }
  float at[3];
  float place[3];
  for (int axis = 0; axis < 3; ++axis) {
    at[axis] = (float)(site->at[axis] + best[axis]);
    place[axis] = at[axis] - site->at[axis];
    best[axis] = (double)at[axis] - site->at[axis];
  }
  const hb_quadric merged = hb_quadric_from(sum, place);
  for (int side = 0; side < sides; ++side) {
    const double change = hb_dot_d(planes[side].normal, best) - planes[side].level;
    if (!(fabs(change) <= fans->sites[rims[side].a].leeway && merged.constant < HUGE_VALF) ||
        !hb_triangles_hold(&rims[side], place, planes[side].normal)) {
      return REFUSED;
    }
  }
  if (merged.constant > cost_allowance * zone->model->bar) {
    fans->bids[a].cost = merged.constant;
    return DEARER;
  }
  if (fans->tree != NULL && would_clash(fans, rims, sides, at)) {
    return REFUSED;
  }
  const int32_t age = 1 + HB_MAX(rims->age, rims[sides - 1].age);
  for (int side = 0; side < sides; ++side) {
    hb_merge_fans(fans, &rims[side], at, &merged, age);
    if (fans->tree != NULL) {
      hb_tree_follow(fans, rims[side].a, rims[side].a);
    }
  }
  return MADE;
}

// Makes up to `quota` collapses from the zone's list, and leaves on it those that reach beyond.
HB_SHARED int32_t collapse_listed(const hb_fans *fans, hb_zone *zone, bool alone, int32_t quota) {
  int32_t *list = fans->list + zone->first;
  int32_t left = 0;
  int32_t made = 0;
  hb_rim rims[2] = {0};
  for (int32_t i = 0; i < zone->listed && made < quota; ++i) {
    look_ahead(fans, list, i, zone->listed);
    const int32_t point = list[i];
    hb_bid *bid = &fans->bids[point];
    if (bid->state < HB_STALE || bid->cost > zone->model->bar) {
      continue;
    }
    const bool in_reach = alone || has_point(zone, bid->partner);
    if (in_reach && fans->bids[bid->partner].state < HB_STALE) {
      continue;
    }
    const int sides = hb_twin_of(fans, point) != point ? 2 : 1;
    const outcome result = !in_reach    ? BEYOND
                           : sides == 2 ? collapse(fans, zone, alone, point, 2, rims)
                                        : collapse(fans, zone, alone, point, 1, rims);
    made += result == MADE ? sides : 0;
    if (result == BEYOND) {
      list[left++] = point;
    } else if (result == REFUSED) {
      bid->refused |= (uint16_t)(1U << hb_place_in(fans->fans[point], bid->partner));
      bid->state = HB_STALE;
    }
  }
  zone->listed = left;
  return made;
}

// Lists the zone's points that have a bid.
HB_SHARED void bid_zone(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  hb_zone *zone = &fans->zones[which];
  int32_t *list = fans->list + zone->first;
  const int32_t end = zone->model->wanted > 0 ? zone->end : zone->first;
  int32_t free_points = 0;
  for (int32_t point = zone->first; point < end; ++point) {
    list[free_points] = point;
    free_points += fans->bids[point].state >= HB_MERGED;
  }
  int32_t listed = 0;
  for (int32_t i = 0; i < free_points; ++i) {
    look_ahead(fans, list, i, free_points);
    const int32_t point = list[i];
    hb_bid *bid = &fans->bids[point];
    if (bid->state != HB_FRESH) {
      const int32_t *fan = fans->fans[point];
      uint32_t later = hb_places_within(fan, point, INT32_MAX);
      float least = HUGE_VALF;
      int32_t partner = point;
      for (later &= ((1U << bid->valence) - 1) & ~(uint32_t)bid->refused; later != 0;
           later &= later - 1) {
        const int32_t other = fan[hb_lowest_bit(later)];
        const float cost = fans->walls != NULL && fans->walls[other] != fans->walls[point]
                               ? HUGE_VALF
                               : hb_edge_cost(&fans->sites[point], &fans->sites[other]);
        partner = cost < least ? other : partner;
        least = cost < least ? cost : least;
      }
      bid->cost = least;
      bid->partner = partner;
      bid->state = HB_FRESH;
    }
    list[listed] = point;
    listed += bid->cost < HUGE_VALF;
  }
  zone->listed = listed;
}
HB_DEFINE_VECTORISED(bid_zone)

// Sets the bar from a sample of the bids, and shares the wanted collapses among the zones.
static void plan_part(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  hb_shrinking_part *model = fans->largest_first[which];
  hb_zone *const end = model->zones + model->zone_count;
  int32_t bids = 0;
  for (hb_zone *zone = model->zones; zone < end; ++zone) {
    bids += zone->listed;
    zone->quota = 0;
  }
  if (bids == 0) {
    model->wanted = 0;
    return;
  }
  const int32_t stride = HB_CLAMP(bids / 1024, 1, 61);
  int32_t counts[RANKS] = {0};
  for (const hb_zone *zone = model->zones; zone < end; ++zone) {
    for (int32_t i = 0; i < zone->listed; i += stride) {
      ++counts[rank_of(fans->bids[fans->list[zone->first + i]].cost)];
    }
  }
  // The last few collapses are not worth many rounds.
  const double aim =
      fmin(passing_share * bids, fmax(bids_per_collapse * model->wanted, bids / 32.0)) / stride;
  uint32_t rank = 0;
  int32_t passing = counts[0];
  while (passing == 0 || passing < aim) {
    passing += counts[++rank];
  }
  const uint32_t bar = ((rank + 1) << RANK_SHIFT) - 1;
  memcpy(&model->bar, &bar, sizeof bar);

  int64_t so_far = 0;
  for (hb_zone *zone = model->zones; zone < end; ++zone) {
    const int64_t shared_out = so_far * model->wanted / passing;
    for (int32_t i = 0; i < zone->listed; i += stride) {
      so_far += fans->bids[fans->list[zone->first + i]].cost <= model->bar;
    }
    // The tree is for one thread, so with it all is left to the mending.
    zone->quota = fans->tree != NULL ? 0 : (int32_t)(so_far * model->wanted / passing - shared_out);
  }
}

HB_SHARED void collapse_zone(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  hb_zone *zone = &fans->zones[which];
  zone->quota = collapse_listed(fans, zone, false, zone->quota);
}
HB_DEFINE_VECTORISED(collapse_zone)

HB_SHARED void mend_part(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  hb_shrinking_part *model = fans->largest_first[which];
  for (int32_t i = 0; i < model->zone_count; ++i) {
    model->wanted -= model->zones[i].quota;
  }
  for (int32_t i = 0; i < model->zone_count; ++i) {
    model->wanted -= collapse_listed(fans, &model->zones[i], true, model->wanted);
  }
}
HB_DEFINE_VECTORISED(mend_part)

static int64_t still_wanted(const hb_fans *fans) {
  int64_t wanted = 0;
  for (int64_t i = 0; i < fans->model_count; ++i) {
    wanted += HB_MAX(fans->models[i].wanted, 0);
  }
  return wanted;
}

hb_status hb_run_rounds(hb_context *context, hb_fans *fans) {
  const int64_t all = still_wanted(fans);
  for (int round = 0; round < MOST_ROUNDS && still_wanted(fans) > 0; ++round) {
    HB_TRY(hb_progress(context, 1 - (double)still_wanted(fans) / (double)all));
    hb_parallel_quietly(context, fans->zone_count, 1, HB_VECTORISED(context, bid_zone), fans);
    hb_parallel_quietly(context, fans->model_count, 1, plan_part, fans);
    if (fans->tree == NULL) {
      hb_parallel_quietly(context, fans->zone_count, 1, HB_VECTORISED(context, collapse_zone),
                          fans);
      hb_parallel_quietly(context, fans->model_count, 1, HB_VECTORISED(context, mend_part), fans);
    } else {
      HB_TRY(hb_renew_tree(context, fans));
      for (int64_t i = 0; i < fans->model_count; ++i) {
        HB_VECTORISED(context, mend_part)(fans, i, i + 1, 0);
      }
    }
  }
  return HB_OK;
}
