// A flock's first state: its walls, and agents that are given or scattered.
#include "flock/start.h"

#include "math/elementary.h"
#include "neighbours/search.h"
#include "runtime/scan.h"

#include <inttypes.h>
#include <string.h>

HB_DEFINE_MAP(hb_mark_inside)
HB_DEFINE_MAP(hb_count_row)
HB_DEFINE_MAP(hb_scatter_position)
HB_DEFINE_MAP(hb_scatter_velocity)
HB_DEFINE_FOLD(hb_find_outsider)

static hb_status read_mask(hb_context *context, const hb_volume *within, hb_starting *step) {
  const hb_memory where = step->agents.memory;
  hb_walls *walls = &step->walls;
  memcpy(walls->size, within->grid.size, sizeof walls->size);
  walls->to_point = hb_affine_of(&within->grid);
  walls->to_index = hb_affine_inverse(&walls->to_point);
  const int64_t rows = walls->size[1] * walls->size[2];
  HB_TRY(hb_volume_input(context, within, where, &step->mask));
  HB_SCRATCH(context, where, walls->inside, rows * walls->size[0]);
  HB_SCRATCH(context, where, step->before_row, rows + 1);
  HB_TRY(HB_MAP(context, where, hb_mark_inside, rows * walls->size[0], step));
  HB_TRY(HB_MAP(context, where, hb_count_row, rows, step));
  int64_t inside = 0;
  HB_TRY(hb_scan_wide(context, where, step->before_row, rows, &inside));
  return inside > 0 ? HB_OK
                    : HB_FAIL(context, HB_ERROR_DATA,
                              "the mask is empty, so there is nowhere for the agents to be");
}

static hb_status take_vectors(hb_context *context, const hb_agents *given, const float *from,
                              const hb_agents *agents, float *to, const char *role) {
  HB_TRY(hb_copy(context, to, agents->memory, from, given->memory,
                 3 * (size_t)agents->count * sizeof *to));
  const hb_points vectors = {to, agents->memory, HB_FLOAT32, agents->count};
  return hb_check_coordinates(context, &vectors, role);
}

static hb_status check_inside(hb_context *context, hb_starting *step, bool scattered) {
  const int64_t count = step->agents.count;
  hb_tally outside = {0, 0};
  HB_TRY(HB_FOLD(context, step->agents.memory, hb_find_outsider, count, step, &outside));
  if (outside.sum == 0) {
    return HB_OK;
  }
  if (scattered) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the mask's voxels are too small, this far from the origin, for float32 points");
  }
  return HB_FAIL(context, HB_ERROR_DATA,
                 "agent %" PRId64 " starts outside the mask (%.0f of %" PRId64 " are like that)",
                 count - (int64_t)outside.most, outside.sum, count);
}

hb_status hb_start_agents(hb_context *context, const hb_agents *given, const hb_volume *within,
                          const hb_flock_options *options, const hb_agents *agents,
                          hb_walls *walls) {
  const hb_memory where = agents->memory;
  hb_starting step = {.options = *options,
                      .agents = *agents,
                      .side = options->spacing * hb_cbrt((double)agents->count)};
  if (within != NULL) {
    HB_TRY(read_mask(context, within, &step));
  }
  *walls = step.walls;
  HB_TRY(given->positions != NULL
             ? take_vectors(context, given, given->positions, agents, agents->positions, "agent")
             : HB_MAP(context, where, hb_scatter_position, agents->count, &step));
  HB_TRY(given->velocities != NULL
             ? take_vectors(context, given, given->velocities, agents, agents->velocities,
                            "the velocity of agent")
             : HB_MAP(context, where, hb_scatter_velocity, agents->count, &step));
  return within != NULL ? check_inside(context, &step, given->positions == NULL) : HB_OK;
}
