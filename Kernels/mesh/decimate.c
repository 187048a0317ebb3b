// Decimation by edge collapse, in rounds instead of from a priority queue.
//
// Bid: each point names its cheapest edge. Plan: each part sets a bar that the cheaper bids pass.
// Collapse: each zone (fans.h) takes its bids that pass, in storage order. Mend: each part takes
// those that reached beyond their zone. No step depends on how threads share the work.
#include "hauberk/finish.h"

#include "mesh/collapse.h"
#include "mesh/rings.h"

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

HB_SHARED bool has_bin(const hb_zone *zone, int32_t bin) {
  return bin >= zone->first_bin && bin < zone->end_bin;
}

HB_SHARED bool same_place(const float a[3], const float b[3]) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// The points that are left lie scattered in memory, but near their neighbours on the list.
HB_SHARED void look_ahead(const hb_fans *fans, const int32_t *list, int32_t at, int32_t count) {
  const int32_t point = list[HB_MIN(at + 96, count - 1)];
  HB_PREFETCH(&fans->sites[point]);
  HB_PREFETCH(&fans->fans[point]);
  HB_PREFETCH(&fans->bids[point]);
}

// Collapses the edge that `a` bid for. Unless it is `alone` in its part, it touches only the zone.
HB_SHARED outcome collapse(const hb_fans *fans, const hb_zone *zone, bool alone, int32_t a,
                           hb_rim *rim) {
  const int32_t b = fans->bids[a].partner;
  if (!hb_find_rim(fans, a, b, rim)) {
    return REFUSED;
  }
  const uint32_t beyond = ~hb_places_within(rim->points, zone->first, zone->end - 1);
  if (!alone && (beyond & ((1U << rim->count) - 1)) != 0) {
    return BEYOND;
  }
  const hb_site *site = &fans->sites[a];
  const hb_level_plane plane = hb_measure_rim(fans, a, b, rim);
  const hb_quadric sum = hb_edge_quadric(site, &fans->sites[b], rim->edge);
  double best[3];
  hb_best_place(&sum, rim->edge, &plane, best);
  float at[3];
  float place[3];
  double change = -plane.level;
  for (int axis = 0; axis < 3; ++axis) {
    at[axis] = (float)(site->at[axis] + best[axis]);
    place[axis] = at[axis] - site->at[axis];
    change += plane.normal[axis] * ((double)at[axis] - site->at[axis]);
  }
  const uint64_t hash = hb_hash_place(at);
  HB_PREFETCH(hb_first_slot(fans, zone, hash));
  const hb_quadric merged = hb_quadric_from(sum, place);
  if (!(fabs(change) <= site->leeway && merged.constant < HUGE_VALF) ||
      !hb_triangles_hold(rim, place, plane.normal)) {
    return REFUSED;
  }
  if (merged.constant > cost_allowance * zone->model->bar) {
    fans->bids[a].cost = merged.constant;
    return DEARER;
  }

  int32_t kept = a;
  const int32_t bin = hb_bin_of(zone->model, at);
  if (!has_bin(zone, bin)) {
    while (!has_point(zone, b)) {
      ++zone;
    }
    if (!has_bin(zone, bin)) {
      return REFUSED;
    }
    kept = b;
  }
  if (!same_place(at, site->at) && !same_place(at, fans->sites[b].at) &&
      !hb_claim_place(fans, zone, hash)) {
    return REFUSED;
  }
  HB_ASSERT(has_point(zone, kept) || alone);
  memcpy(fans->sites[kept].at, at, sizeof at);
  fans->sites[kept].quadric = merged;
  hb_merge_fans(fans, rim, kept, kept == a ? b : a);
  return MADE;
}

// Makes up to `quota` collapses from the zone's list, and leaves on it those that reach beyond.
HB_SHARED int32_t collapse_listed(const hb_fans *fans, hb_zone *zone, bool alone, int32_t quota) {
  int32_t *list = fans->list + zone->first;
  int32_t left = 0;
  int32_t made = 0;
  hb_rim rim = {0};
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
    const outcome result = in_reach ? collapse(fans, zone, alone, point, &rim) : BEYOND;
    made += result == MADE;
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
        const float cost = hb_edge_cost(&fans->sites[point], &fans->sites[other]);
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
    zone->quota = (int32_t)(so_far * model->wanted / passing - shared_out);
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
    wanted += fans->models[i].wanted;
  }
  return wanted;
}

static hb_status run_rounds(hb_context *context, hb_fans *fans, double reduction) {
  for (hb_shrinking_part *model = fans->models; model < fans->models + fans->model_count; ++model) {
    model->wanted = (int32_t)(reduction * (double)model->part.triangle_count / 2);
  }
  const int64_t all = still_wanted(fans);
  for (int round = 0; round < MOST_ROUNDS && still_wanted(fans) > 0; ++round) {
    HB_TRY(hb_progress(context, 1 - (double)still_wanted(fans) / (double)all));
    hb_parallel_quietly(context, fans->zone_count, 1, HB_VECTORISED(context, bid_zone), fans);
    hb_parallel_quietly(context, fans->model_count, 1, plan_part, fans);
    hb_parallel_quietly(context, fans->zone_count, 1, HB_VECTORISED(context, collapse_zone), fans);
    hb_parallel_quietly(context, fans->model_count, 1, HB_VECTORISED(context, mend_part), fans);
  }
  return HB_OK;
}

// Lowers the counts of `mesh`, which is in host memory, and writes its parts.
static hb_status reduce(hb_context *context, const hb_draft *draft, double reduction, hb_mesh *mesh,
                        hb_part *parts) {
  hb_fans fans;
  HB_TRY(hb_make_fans(context, draft, &fans));
  hb_stage(context, 0.3, 0.95);
  HB_TRY(run_rounds(context, &fans, reduction));
  hb_store_fans(context, &fans);
  *mesh = fans.mesh;
  for (int64_t i = 0; i < fans.model_count; ++i) {
    parts[i] = fans.models[i].part;
  }
  return HB_OK;
}

// A call of its own, so that the fans' memory goes back before the normals need theirs.
static hb_status reduce_apart(hb_context *context, const hb_draft *draft, double reduction,
                              hb_mesh *mesh, hb_part *parts) {
  return HB_CALL(context, reduce(context, draft, reduction, mesh, parts));
}

static hb_status decimate(hb_context *context, hb_mesh *mesh, hb_part *parts, int64_t part_count,
                          const hb_decimate_options *given) {
  hb_decimate_options options = hb_decimate_defaults();
  HB_TRY(hb_load_options(context, &options, given));
  double reduction = options.reduction;
  HB_TRY(parts == NULL ? hb_mesh_check(context, mesh)
                       : hb_parts_check(context, mesh, parts, part_count));
  if (!(reduction >= 0 && reduction <= 1)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the reduction must be from 0 to 1, not %g",
                   reduction);
  }
  if (options.triangles > 0 && options.triangles < mesh->triangle_count) {
    const double kept = (double)(options.triangles - 2 * HB_MAX(part_count, 1));
    reduction = HB_CLAMP(1 - kept / (double)mesh->triangle_count, reduction, 1);
  }
  // The work is done on copies, so that a failure leaves the mesh as it was.
  const hb_memory host = HB_MEMORY_HOST;
  hb_mesh local = *mesh;
  local.memory = host;
  local.normals = NULL;
  HB_TRY(hb_scratch(context, host, hb_mesh_point_bytes(mesh), (void **)&local.points));
  HB_TRY(hb_scratch(context, host, hb_mesh_triangle_bytes(mesh), &local.triangles));
  HB_TRY(hb_copy_mesh(context, &local, mesh));
  hb_draft draft;
  HB_TRY(hb_start_draft(context, &local, parts, part_count, &draft));
  if (reduction == 0 || mesh->triangle_count == 0) {
    return HB_OK;
  }
  hb_part *reduced = NULL;
  HB_SCRATCH(context, host, reduced, draft.part_count);
  HB_TRY(reduce_apart(context, &draft, reduction, &local, reduced));
  if (mesh->normals != NULL) {
    hb_rings rings;
    HB_TRY(hb_output(context, mesh->normals, mesh->memory, hb_mesh_point_bytes(&local), host,
                     (void **)&local.normals));
    draft.mesh = local;
    HB_TRY(hb_find_rings(context, &draft, NULL, &rings));
    HB_TRY(hb_write_normals(context, &rings));
  }
  mesh->point_count = local.point_count;
  mesh->triangle_count = local.triangle_count;
  for (int64_t i = 0; parts != NULL && i < part_count; ++i) {
    parts[i] = reduced[i];
  }
  return hb_copy_mesh(context, mesh, &local);
}

hb_status hb_mesh_decimate(hb_context *context, hb_mesh *mesh, hb_part *parts, int64_t part_count,
                           double reduction) {
  const hb_decimate_options options = {sizeof options, reduction, 0, false};
  return hb_mesh_decimate_with(context, mesh, parts, part_count, &options);
}

hb_status hb_mesh_decimate_with(hb_context *context, hb_mesh *mesh, hb_part *parts,
                                int64_t part_count, const hb_decimate_options *options) {
  return HB_CALL(context, decimate(context, mesh, parts, part_count, options));
}
