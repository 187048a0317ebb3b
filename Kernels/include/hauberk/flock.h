// Flocking: agents that steer by their nearest neighbours, freely or within a mask.
//
// Lengths are millimetres and time is counted in steps. A run depends on its input and its seed
// alone, and is the same on either device.
#ifndef HAUBERK_FLOCK_H
#define HAUBERK_FLOCK_H

#include "hauberk/neighbours.h"

#define HB_MOST_STEPS 10000000

typedef struct hb_flock hb_flock;

typedef struct hb_flock_options {
  size_t struct_size;
  int neighbours;    // 1 to HB_MOST_NEIGHBOURS
  double separation; // the weight of steering away from neighbours nearer than `spacing`,
  double alignment;  // along the neighbours' mean velocity,
  double cohesion;   // and towards their centre
  double heading[3]; // a direction for all to steer in; its length is its weight
  double spacing;
  double max_speed;
  double max_force; // the greatest change of velocity in a step
  uint64_t seed;    // for the positions and velocities that are not given
} hb_flock_options;

static inline hb_flock_options hb_flock_defaults(void) {
  const hb_flock_options options = {
      sizeof(hb_flock_options), 16, 1.5, 1, 1, {0, 0, 0}, 2, 1, 0.1, 0};
  return options;
}

typedef struct hb_agents {
  float *positions;  // 3 * count
  float *velocities; // 3 * count
  hb_memory memory;  // of both
  int64_t count;
} hb_agents;

// Makes a flock from copies of `start` and of `within`, which may be null. Its device is chosen
// now.
//
// `within` is a mask of any pixel type, inside where it is neither 0 nor NaN. An agent's nearest
// voxel is always inside, and must be at the start. Null positions are scattered evenly through the
// mask, or else through a cube about the origin that has `spacing` cubed for each agent. Null
// velocities point anywhere, at half of `max_speed`.
HB_API hb_status hb_flock_create(hb_context *context, const hb_agents *start,
                                 const hb_volume *within, const hb_flock_options *options,
                                 hb_flock **flock);
HB_API void hb_flock_destroy(hb_flock *flock);

HB_API int64_t hb_flock_count(const hb_flock *flock);

// Takes 0 to HB_MOST_STEPS steps. A call that is cancelled, or runs out of memory, stops after a
// whole step.
HB_API hb_status hb_flock_step(hb_flock *flock, int64_t steps);

// Copies out the agents, in their first order. `agents` has the flock's count; either of its arrays
// may be null.
HB_API hb_status hb_flock_read(hb_flock *flock, const hb_agents *agents);

#endif
