// Settling: the least spring energy that the link bounds allow.
//
// The components are independent. For each, a barrier stands in for the bounds (springs.h), and
// Newton's method follows it as its margin shrinks, with multigrid for each step. The wave then
// makes every link hold exactly; how far it has to move things is the last test for done.
#define HB_MAP_GRAIN 4096

#include "chainmail/settle/settle.h"

#include "chainmail/settle/adrift.h"
#include "chainmail/settle/springs.h"
#include "chainmail/wave.h"
#include "math/elementary.h"
#include "tissue/retreat.h"
#include "tissue/sizing.h"

HB_SETTLING_MAPS(HB_DEFINE_MAP)
HB_SETTLING_FOLDS(HB_DEFINE_FOLD)

// A CT takes about 10 rounds, and stiffness ratios of a million about 30.
#define MOST_ROUNDS 200

// Of the largest displacement: a fifth of what is promised.
#define TOLERANCE 0.002

// The margin halves from the first to the last. Both are shares of the smallest spacing, or of the
// largest displacement if that is less.
#define FIRST_MARGIN 0.3
#define LAST_MARGIN 0.003

// A rest shape may have long chains of taut links, each of which gives by a tenth of the margin.
#define LAST_MARGIN_AFTER_COMMIT 0.0001

typedef struct settling {
  hb_body *body;
  hb_chainmail *mail;
  hb_settling state;
  int32_t *bounds;  // the block that holds its links' bounds
  double scale;     // of the margins, in units
  double tolerance; // in units
  double from;      // the present component's part of the progress
  double share;
} settling;

#define MAP(name, count)                                                                           \
  HB_TRY(HB_MAP(work->body->context, work->body->memory, name, count, &work->state))
#define FOLD(name, count, total)                                                                   \
  HB_TRY(HB_FOLD(work->body->context, work->body->memory, name, count, &work->state, total))

// Rounds the solution, lowers it until every link holds, and raises it again where that dragged a
// handle or the fixed tissue down.
static hb_status project(settling *work, double *moved) {
  hb_body *body = work->body;
  hb_chainmail *mail = work->mail;
  const hb_settling *state = &work->state;
  HB_TRY(hb_copy(body->context, state->rounded, body->memory, body->lattice.u[state->component],
                 body->memory, (size_t)body->lattice.count * sizeof *state->rounded));
  MAP(hb_round, state->network.count);
  hb_wave wave = {{{state->rounded, state->component, 1}}, 1, false};
  HB_TRY(hb_seed_everywhere(mail, wave.count));
  HB_TRY(hb_run_wave(mail, &wave));
  wave.fields[0].sign = -1;
  for (int piece = 0; piece < HB_PIECES; ++piece) {
    HB_TRY(hb_seed_wave(mail, &wave, &body->pieces[piece], 1));
  }
  HB_TRY(hb_run_wave(mail, &wave));
  MAP(hb_restore_fixed, body->lattice.count);
  hb_tally apart;
  FOLD(hb_compare, state->network.count, &apart);
  *moved = apart.most;
  return HB_OK;
}

// Without a rest shape, links fall as far as they rise, except along the component's own axis.
static void lay_out_bounds(settling *work) {
  hb_settling *state = &work->state;
  const int64_t count = state->network.count;
  int32_t *bounds = work->bounds;
  for (int axis = 0; axis < 3; ++axis) {
    hb_links *links = &state->links[axis];
    links->rise = bounds;
    links->fall = bounds += axis == state->component || state->lattice.rest[0] != NULL ? count : 0;
    bounds += count;
  }
}

// Leaves the result in `rounded`.
static hb_status settle_component(settling *work) {
  hb_context *context = work->body->context;
  hb_settling *state = &work->state;
  const double last_margin =
      (state->lattice.rest[0] != NULL ? LAST_MARGIN_AFTER_COMMIT : LAST_MARGIN) * work->scale;
  state->margin = FIRST_MARGIN * work->scale;
  const int64_t items = hb_strip_items(&state->network.strips, work->body->memory);
  lay_out_bounds(work);
  MAP(hb_start_settling, state->network.count);
  for (int round = 0;; ++round) {
    const double done = work->from + work->share * (1 - hb_exp(-round / 6.0));
    hb_stage(context, done, done);
    MAP(hb_linearise, items);
    HB_TRY(hb_solve(context, work->body->memory, &state->network, state->load, state->negligible,
                    state->step));
    hb_tally step;
    hb_tally excess;
    FOLD(hb_take_step, items, &step);
    FOLD(hb_tighten, items, &excess);
    double moved = HUGE_VAL;
    if (round == MOST_ROUNDS) {
      hb_warn(context, "settling was cut short, so the tissue may not be at its least energy");
      return project(work, &moved);
    }
    if (state->margin == last_margin && step.most <= 0.3 * work->tolerance &&
        excess.most <= work->tolerance) {
      HB_TRY(project(work, &moved));
    }
    if (moved <= work->tolerance) {
      return HB_OK;
    }
    state->margin = fmax(state->margin / 2, last_margin);
  }
}

static hb_status allocate(settling *work) {
  hb_context *context = work->body->context;
  const hb_memory where = work->body->memory;
  hb_settling *state = &work->state;
  hb_network *network = &state->network;
  HB_TRY(hb_find_strips(context, where, &state->lattice, &network->strips));
  const int64_t count = network->count = network->strips.nodes;
  for (int axis = 0; axis < 3; ++axis) {
    float *floats = NULL;
    HB_SCRATCH(context, where, floats, 6 * count);
    network->along[axis] = floats;
    state->links[axis].stiffness = floats += count;
    for (int end = 0; end < 2; ++end) {
      state->links[axis].stops[end].force = floats += count;
      state->links[axis].stops[end].nearness = floats += count;
    }
  }
  HB_SCRATCH(context, where, network->ground, count);
  HB_SCRATCH(context, where, network->give, count);
  HB_SCRATCH(context, where, work->bounds, (state->lattice.rest[0] != NULL ? 6 : 4) * count);
  HB_SCRATCH(context, where, state->u, count);
  HB_SCRATCH(context, where, state->load, count);
  HB_SCRATCH(context, where, state->step, count);
  HB_SCRATCH(context, where, state->rounded, state->lattice.count);
  return HB_OK;
}

static hb_status settle_components(settling *work) {
  hb_body *body = work->body;
  hb_settling *state = &work->state;
  hb_tally travel[3];
  double largest = 0;
  int displaced = 0;
  for (state->component = 0; state->component < 3; ++state->component) {
    FOLD(hb_measure_travel, body->lattice.count, &travel[state->component]);
    largest = fmax(largest, travel[state->component].most);
    displaced += travel[state->component].most > 0;
  }
  if (displaced == 0) {
    return HB_OK;
  }
  work->scale = fmin(largest, HB_UNITS_PER_SPACING);
  work->tolerance = fmax(TOLERANCE * largest, 1);
  work->share = 1.0 / displaced;
  state->negligible = 0.1 * work->tolerance;
  HB_TRY(allocate(work));
  for (state->component = 0; state->component < 3; ++state->component) {
    if (travel[state->component].most > 0) {
      HB_TRY(settle_component(work));
      HB_TRY(hb_copy(body->context, body->lattice.u[state->component], body->memory, state->rounded,
                     body->memory, (size_t)body->lattice.count * sizeof *state->rounded));
      work->from += work->share;
    }
  }
  return HB_OK;
}

static hb_status settle(hb_body *body) {
  hb_context *context = body->context;
  if (body->lattice.count > INT32_MAX / 6) { // edges are numbered in ints
    return HB_FAIL(
        context, HB_ERROR_DATA,
        "the lattice is too large to settle: use larger elements, or a number of sweeps");
  }
  hb_chainmail *mail = NULL;
  HB_TRY(hb_use_chainmail(body, &mail));
  HB_TRY(hb_stir_everything(mail));
  body->farthest = HB_UNMEASURED;
  settling work = {
      .body = body,
      .mail = mail,
      .state = {.lattice = body->lattice, .table = mail->table, .totals = mail->totals}};
  HB_SCRATCH(context, body->memory, work.state.lattice.elements, body->lattice.count);
  hb_stage(context, 0, 0);
  HB_TRY(hb_settle_adrift(mail, work.state.lattice.elements));
  return settle_components(&work);
}

static hb_status settle_or_advise(hb_body *body) {
  HB_TRY(hb_check_settling_room(body));
  hb_context *context = body->context;
  const double before = (double)hb_context_memory(context, body->memory).bytes;
  const hb_status status = settle(body);
  if (status ==
      HB_ERROR_MEMORY) { // a card, or the caller's allocator: it has room for what it gave
    const double given = (double)hb_context_memory(context, body->memory).bytes - before;
    hb_set_error(context,
                 "%s to settle the tissue; use a larger element size, or a number of sweeps",
                 hb_context_error(context));
    hb_advise_element_size(context, &body->blocks,
                           given + HB_BODY_BYTES * (double)body->lattice.count);
  }
  return status;
}

hb_status hb_settle(hb_body *body) { return HB_BODY_CALL(body, settle_or_advise(body)); }
