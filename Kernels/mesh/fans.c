// From a mesh's triangles to fans.
#include "mesh/fans.h"

#include "runtime/parallel.h"

#include <stdlib.h>

// Edges near a zone's border, a few in a hundred at this size, are left to one thread.
#define ZONE_POINTS 32768

// Zones are made of this many blocks of bins.
#define BLOCK_BITS 15
#define BLOCKS (1 << BLOCK_BITS)

typedef struct making {
  const hb_draft *draft;
  const float *weights;
  hb_fans *fans;
  int32_t *bins; // BLOCKS for each thread
  hb_shells shells;
  hb_enclosure *pieces;
  float *leeways;
} making;

hb_bins hb_lay_bins(const float *points, int64_t count) {
  float low[3] = {points[0], points[1], points[2]};
  float high[3] = {points[0], points[1], points[2]};
  for (int64_t point = 0; point < count; ++point) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = HB_MIN(low[axis], points[3 * point + axis]);
      high[axis] = HB_MAX(high[axis], points[3 * point + axis]);
    }
  }
  const float side = fmaxf(high[0] - low[0], fmaxf(high[1] - low[1], high[2] - low[2]));
  return (hb_bins){{low[0], low[1], low[2]}, 1024 / fmaxf(side, 1e-10F)};
}

// Numbers a part's points zone by zone, and lists what each was called before.
static void divide(const hb_fans *fans, hb_shrinking_part *model, int32_t *bins) {
  const int32_t first = (int32_t)model->part.first_point;
  const int32_t end = first + (int32_t)model->part.point_count;
  for (int32_t i = 0; i < model->zone_count; ++i) {
    model->zones[i] = (hb_zone){.model = model, .first = end, .end = end};
  }
  hb_zone *zone = model->zones;
  zone->first = first;
  if (model->zone_count == 1) {
    for (int32_t point = first; point < end; ++point) {
      fans->numbers[point] = fans->sources[point] = point;
    }
    return;
  }
  const hb_bins cube = hb_lay_bins(hb_point_at(fans->mesh.points, first), end - first);
  memset(bins, 0, BLOCKS * sizeof *bins);
  for (int32_t point = first; point < end; ++point) {
    fans->numbers[point] =
        (int32_t)(hb_bin_of(&cube, hb_point_at(fans->mesh.points, point)) >> (30 - BLOCK_BITS));
    ++bins[fans->numbers[point]];
  }
  const int64_t share = hb_divide_up(end - first, model->zone_count);
  for (int32_t bin = 0, next = first; bin < BLOCKS; ++bin) {
    if (next < end && next - first >= (zone - model->zones + 1) * share) {
      zone[0].end = zone[1].first = next;
      ++zone;
    }
    const int32_t count = bins[bin];
    bins[bin] = next;
    next += count;
  }
  for (int32_t point = first; point < end; ++point) {
    fans->numbers[point] = bins[fans->numbers[point]]++;
    fans->sources[fans->numbers[point]] = point;
  }
}

// Leaves in each fan the point's own corners, in no order.
static void gather_corners(const hb_fans *fans, const hb_part *part) {
  memset(fans->bids + part->first_point, 0, (size_t)part->point_count * sizeof *fans->bids);
  const int32_t end = (int32_t)(3 * (part->first_triangle + part->triangle_count));
  for (int32_t corner = (int32_t)(3 * part->first_triangle); corner < end; ++corner) {
    const int32_t point = fans->numbers[hb_corner_point(&fans->mesh, corner)];
    const int count = fans->bids[point].valence;
    fans->fans[point][count % HB_FAN_ROOM] = corner;
    fans->bids[point].valence = (uint8_t)(count + (count <= HB_FAN_ROOM));
  }
}

// Each part has two jobs that do not depend on each other.
static void survey_part(void *data, int64_t job, int64_t next, int worker) {
  (void)next;
  const making *work = data;
  hb_shrinking_part *model = work->fans->largest_first[job / 2];
  if (job % 2 == 0) {
    divide(work->fans, model, work->bins + (int64_t)worker * BLOCKS);
    gather_corners(work->fans, &model->part);
  } else {
    hb_find_leeways(&work->shells, &model->part, work->pieces, work->leeways);
  }
}

// Turns a point's corners into its neighbours, by the mesh's numbers, if they make one closed fan.
HB_SHARED bool chain_fan(const hb_mesh *mesh, int32_t point, int valence, int32_t *fan) {
  if (valence < 3 || valence > HB_FAN_ROOM) {
    return false;
  }
  int32_t from[HB_FAN_ROOM] = {0};
  int32_t to[HB_FAN_ROOM];
  for (int i = 0; i < valence; ++i) {
    const int32_t within = fan[i] % 3;
    from[i] = hb_corner_point(mesh, fan[i] + (within == 2 ? -2 : 1));
    to[i] = hb_corner_point(mesh, fan[i] + (within == 0 ? 2 : -1));
  }
  int next[HB_FAN_ROOM];
  bool closed = true;
  for (int i = 0; i < valence; ++i) {
    const uint32_t found = hb_places_within(from, to[i], to[i]) & ((1U << valence) - 1);
    closed &= (found != 0) & (to[i] != point);
    next[i] = hb_lowest_bit(found);
  }
  for (int step = 0, at = 0; step < valence; ++step) {
    fan[step] = from[at];
    at = next[at];
    closed &= (at == 0) == (step == valence - 1);
  }
  return closed;
}

HB_SHARED hb_quadric quadric_of(const float *points, int32_t point, const int32_t *fan, int valence,
                                float part_weight) {
  const float *centre = hb_point_at(points, point);
  const float *last = hb_point_at(points, fan[valence - 1]);
  double u[3] = {last[0] - centre[0], last[1] - centre[1], last[2] - centre[2]};
  hb_quadric sum = {0};
  for (int i = 0; i < valence; ++i) {
    const float *next = hb_point_at(points, fan[i]);
    const double v[3] = {next[0] - centre[0], next[1] - centre[1], next[2] - centre[2]};
    double normal[3];
    hb_cross_d(u, v, normal);
    const double x = normal[0], y = normal[1], z = normal[2];
    const double weight = part_weight / sqrt(hb_squared_length_d(normal) + 1e-300);
    sum.xx += (float)(x * x * weight);
    sum.xy += (float)(x * y * weight);
    sum.xz += (float)(x * z * weight);
    sum.yy += (float)(y * y * weight);
    sum.yz += (float)(y * z * weight);
    sum.zz += (float)(z * z * weight);
    memcpy(u, v, sizeof u);
  }
  return sum;
}

HB_SHARED void make_zone(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const making *work = data;
  const hb_fans *fans = work->fans;
  const hb_zone *zone = &fans->zones[which];
  for (int32_t point = zone->first; point < zone->end; ++point) {
    const int32_t source = fans->sources[point];
    hb_site *site = &fans->sites[point];
    hb_bid *bid = &fans->bids[point];
    int32_t *fan = fans->fans[point];
    memcpy(site->at, hb_point_at(fans->mesh.points, source), sizeof site->at);
    bid->state = chain_fan(&fans->mesh, source, bid->valence, fan) ? HB_STALE : HB_STUCK;
    site->quadric = (hb_quadric){.constant = HUGE_VALF};
    site->age = 0;
    site->absorbed = point;
    if (bid->state != HB_STUCK) {
      const float weight =
          work->weights != NULL ? work->weights[hb_part_of_point(work->draft, source)] : 1;
      site->quadric = quadric_of(fans->mesh.points, source, fan, bid->valence, weight);
      site->leeway = work->leeways[source];
      for (int i = 0; i < bid->valence; ++i) {
        fan[i] = fans->numbers[fan[i]];
      }
    }
  }
}
HB_DEFINE_VECTORISED(make_zone)

// A part's zones share its triangles evenly, wherever those lie.
static void save_fixed_triangles(void *data, int64_t which, int64_t next, int worker) {
  (void)next;
  (void)worker;
  const hb_fans *fans = data;
  hb_zone *zone = &fans->zones[which];
  const hb_shrinking_part *model = zone->model;
  const hb_part *part = &model->part;
  const int64_t rank = zone - model->zones;
  const int64_t end = part->first_triangle + part->triangle_count * (rank + 1) / model->zone_count;
  zone->first_fixed =
      (int32_t)(part->first_triangle + part->triangle_count * rank / model->zone_count);
  for (int64_t triangle = zone->first_fixed; triangle < end; ++triangle) {
    int32_t *saved = fans->fixed + 3 * (int64_t)(zone->first_fixed + zone->fixed_count);
    bool fixed = true;
    for (int corner = 0; fixed && corner < 3; ++corner) {
      saved[corner] = fans->numbers[hb_corner_point(&fans->mesh, 3 * triangle + corner)];
      fixed = fans->bids[saved[corner]].state == HB_STUCK;
    }
    zone->fixed_count += fixed;
  }
}

static int larger_first(const void *left, const void *right) {
  const hb_shrinking_part *a = *(hb_shrinking_part *const *)left;
  const hb_shrinking_part *b = *(hb_shrinking_part *const *)right;
  const int64_t more = a->part.triangle_count - b->part.triangle_count;
  return more != 0 ? (more < 0) - (more > 0) : (a > b) - (a < b);
}

hb_status hb_make_fans(hb_context *context, const hb_draft *draft, const hb_fan_options *options,
                       hb_fans *fans) {
  const hb_memory host = HB_MEMORY_HOST;
  const int64_t points = draft->mesh.point_count;
  const hb_part whole = {0, 0, 0, points, 0, draft->mesh.triangle_count};
  *fans = (hb_fans){.mesh = draft->mesh, .model_count = options->as_one ? 1 : draft->part_count};
  HB_SCRATCH(context, host, fans->models, fans->model_count);
  HB_SCRATCH(context, host, fans->largest_first, fans->model_count);
  HB_SCRATCH(context, host, fans->zones, fans->model_count + points / ZONE_POINTS);
  for (int64_t i = 0; i < fans->model_count; ++i) {
    const hb_part *part = options->as_one ? &whole : &draft->parts[i];
    fans->models[i] =
        (hb_shrinking_part){.part = *part,
                            .zones = fans->zones + fans->zone_count,
                            .zone_count = (int32_t)(part->point_count / ZONE_POINTS + 1)};
    fans->zone_count += fans->models[i].zone_count;
    fans->largest_first[i] = &fans->models[i];
  }
  qsort((void *)fans->largest_first, (size_t)fans->model_count, sizeof(hb_shrinking_part *),
        larger_first);

  making work = {.draft = draft, .weights = options->weights, .fans = fans};
  HB_TRY(hb_find_shells(context, draft, &work.shells));
  HB_SCRATCH(context, host, fans->fans, points);
  HB_SCRATCH(context, host, fans->sites, points);
  HB_SCRATCH(context, host, fans->bids, points);
  HB_SCRATCH(context, host, fans->list, points);
  HB_SCRATCH(context, host, fans->numbers, points);
  HB_SCRATCH(context, host, fans->sources, points);
  HB_SCRATCH(context, host, fans->stored, points);
  HB_SCRATCH(context, host, fans->fixed, 3 * draft->mesh.triangle_count);
  HB_SCRATCH(context, host, work.bins, (int64_t)hb_context_threads(context) * BLOCKS);
  HB_SCRATCH(context, host, work.leeways, points);
  HB_SCRATCH(context, host, work.pieces, work.shells.count);
  void *const fresh[] = {fans->fans, fans->sites, fans->bids};
  const size_t bytes[] = {(size_t)points * sizeof(hb_fan), (size_t)points * sizeof(hb_site),
                          (size_t)points * sizeof(hb_bid)};
  hb_fault_in(context, 3, fresh, bytes);

  hb_stage(context, 0, 0.1);
  HB_TRY(hb_parallel(context, 2 * fans->model_count, 1, survey_part, &work));
  hb_stage(context, 0.1, 0.3);
  HB_TRY(hb_parallel(context, fans->zone_count, 1, HB_VECTORISED(context, make_zone), &work));
  if (options->joint) {
    HB_TRY(hb_pair_twins(context, draft, &work.shells, fans));
  }
  hb_parallel_quietly(context, fans->zone_count, 1, save_fixed_triangles, fans);
  return HB_OK;
}
