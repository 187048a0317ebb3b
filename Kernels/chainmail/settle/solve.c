// Solves a network: conjugate gradients, preconditioned by one V-cycle over its aggregates.
#define HB_MAP_GRAIN 4096

#include "chainmail/settle/solve.h"

HB_SOLVING_MAPS(HB_DEFINE_MAP)
HB_SOLVING_FOLDS(HB_DEFINE_FOLD)

// Each level has a half to an eighth of the nodes of the one before.
#define MOST_LEVELS 32

// Any number of iterations gives a direction downhill, so a solve that stalls can be cut short.
#define MOST_ITERATIONS 100

// Of the error, in its largest value and in energy. Newton's method makes up the rest.
#define REDUCTION 0.1

typedef struct hierarchy {
  hb_context *context;
  hb_memory where;
  hb_network_level levels[MOST_LEVELS];
  int count;
} hierarchy;

static hb_status build(hierarchy *all) {
  for (all->count = 1;; ++all->count) {
    hb_network_level *level = &all->levels[all->count - 1];
    const int32_t nodes = level->network.count;
    if (all->count > 1) {
      HB_ROOMY(all->context, all->where, level->load, nodes);
    }
    HB_ROOMY(all->context, all->where, level->x, nodes);
    HB_ROOMY(all->context, all->where, level->result, nodes);
    if (all->count == MOST_LEVELS || nodes == 1) {
      return HB_OK;
    }
    HB_TRY(hb_coarsen(all->context, all->where, level, &level[1].network));
    if (level[1].network.count == 0) {
      return HB_OK;
    }
  }
}

// Starts from the lattice's first smoothing.
static hb_status cycle(hierarchy *all, hb_tally *estimate) {
  hb_context *context = all->context;
  hb_network_level *levels = all->levels;
  const int64_t items = hb_strip_items(&levels[0].network.strips, all->where);
  for (int i = 0; i + 1 < all->count; ++i) {
    hb_cycling pair = {levels[i], levels[i + 1]};
    HB_TRY(i == 0 ? HB_MAP(context, all->where, hb_start_cycle, items, &levels[0])
                  : HB_MAP(context, all->where, hb_find_residual, levels[i].network.count,
                           &levels[i]));
    HB_TRY(HB_MAP(context, all->where, hb_restrict, levels[i + 1].network.count, &pair));
  }
  for (int i = all->count - 1; i > 0; --i) {
    hb_cycling pair = {levels[i - 1], levels[i]};
    HB_TRY(HB_MAP(context, all->where, hb_smooth, levels[i].network.count, &levels[i]));
    HB_TRY(HB_MAP(context, all->where, hb_correct, levels[i - 1].network.count, &pair));
  }
  return HB_FOLD(context, all->where, hb_finish_cycle, items, &levels[0], estimate);
}

static hb_status solve(hb_context *context, hb_memory where, const hb_network *network,
                       double *load, double negligible, double *x) {
  hierarchy all = {context, where, {{.network = *network, .load = load}}, 0};
  HB_TRY(build(&all));
  const int32_t nodes = network->count;
  const int64_t items = hb_strip_items(&network->strips, where);
  hb_descent descent = {all.levels[0], NULL, x, 0};
  HB_ROOMY(context, where, descent.direction, nodes);
  HB_TRY(HB_MAP(context, where, hb_start_descent, nodes, &descent));
  double enough = 0;
  double enough_energy = 0;
  double last_energy = HUGE_VAL;
  for (int iteration = 0; iteration < MOST_ITERATIONS; ++iteration) {
    HB_TRY(hb_progress(context, 0));
    hb_tally estimate;
    HB_TRY(cycle(&all, &estimate));
    if (!(estimate.sum > 0) || (estimate.most <= enough && estimate.sum <= enough_energy)) {
      break;
    }
    if (iteration == 0) {
      enough_energy = REDUCTION * REDUCTION * estimate.sum;
      enough = fmax(negligible, REDUCTION * estimate.most);
    }
    descent.factor = estimate.sum / last_energy;
    last_energy = estimate.sum;
    HB_TRY(HB_MAP(context, where, hb_turn, nodes, &descent));
    hb_tally curvature;
    HB_TRY(HB_FOLD(context, where, hb_curvature, items, &descent, &curvature));
    descent.factor = estimate.sum / curvature.sum;
    HB_TRY(HB_MAP(context, where, hb_step_downhill, items, &descent));
  }
  return HB_OK;
}

hb_status hb_solve(hb_context *context, hb_memory where, const hb_network *network, double *load,
                   double negligible, double *x) {
  return HB_CALL(context, solve(context, where, network, load, negligible, x));
}
