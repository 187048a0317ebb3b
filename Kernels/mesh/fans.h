// A mesh that is being decimated, held as the fan of neighbours round each point.
//
// A point is free when its triangles make one closed fan that fits a cache line. Only edges between
// free points collapse, so borders and whatever is not manifold stay as they are. A large part is
// divided into zones of space, which threads work on side by side. Points are renumbered zone by
// zone. Every collapse leaves a record, in the room of the fan that goes, by which it can be
// undone.
#ifndef HAUBERK_MESH_FANS_H
#define HAUBERK_MESH_FANS_H

#include "math/vector.h"
#include "mesh/shells.h"
#include "runtime/word.h"

#include <string.h>

#define HB_FAN_ROOM 16

// Anticlockwise, seen from outside.
typedef int32_t hb_fan[HB_FAN_ROOM];

// The squared distance from some planes, weighted by area, of the place x from a point:
// x . (square x) + 2 linear . x + constant.
typedef struct hb_quadric {
  float xx, xy, xz, yy, yz, zz;
  float linear[3];
  float constant;
} hb_quadric;

typedef struct hb_site {
  float at[3];
  hb_quadric quadric; // infinite for a point that is not free
  float leeway;       // the six volumes by which rounding may change its piece in one collapse
  int32_t age;      // 0 for the input's point, or else more than any neighbour had at its collapse
  int32_t absorbed; // the point that went in that collapse
} hb_site;

// What the kept point was before a collapse. The bid of the point that went names the rim's first.
typedef struct hb_record {
  float at[3];
  hb_quadric quadric;
  int32_t last_of_a; // the point
  int32_t age;
  int32_t absorbed;
} hb_record;

typedef enum hb_point_state {
  HB_GONE,
  HB_STUCK,
  HB_MERGED, // in this round
  HB_STALE,  // its surroundings have changed since its bid
  HB_FRESH
} hb_point_state;

// A point's cheapest edge to a later point.
typedef struct hb_bid {
  float cost; // infinite for none
  int32_t partner;
  uint16_t refused; // a bit for each place in the fan
  uint8_t valence;
  uint8_t state;
} hb_bid;

typedef struct hb_zone hb_zone;

typedef struct hb_shrinking_part { // a part, or all of them as one
  hb_part part;
  hb_zone *zones;
  int32_t zone_count;
  int32_t wanted; // collapses still to make
  float bar;      // the highest cost of this round
  bool crossed;   // its triangles were found to clash
} hb_shrinking_part;

struct hb_zone {
  hb_shrinking_part *model;
  int32_t first, end; // points
  int32_t listed;     // entries of the list, from `first` on
  int32_t quota;      // collapses of this round: first the most, and then those made
  int32_t first_fixed, fixed_count;
  int32_t point_count, triangle_count; // at the end, and then those before the zone
};

typedef struct hb_tree hb_tree;

typedef struct hb_fans {
  hb_mesh mesh;
  hb_shrinking_part *models;
  hb_shrinking_part **largest_first;
  int64_t model_count;
  hb_zone *zones;
  int64_t zone_count;

  // For each point.
  hb_fan *fans;
  hb_site *sites;
  hb_bid *bids;
  int32_t *list;
  int32_t *sources; // its number in the input
  int32_t *numbers; // first of the input's points here, and later of these in the stored mesh
  int32_t *stored;  // for each point of the stored mesh, its number here

  // Null unless parts are joint. Twins are two shells' points at one place, which collapse
  // together.
  int32_t *leaders; // as in weld.h
  int32_t *twins;   // the point itself if it has none
  int32_t *walls;   // the twin's shell, or -1

  const int32_t *groups; // of the input's points, as in groups.h
  hb_tree *tree;         // while there is one, each collapse is first searched for clashes

  int32_t *fixed; // the corners of triangles with no free point, which no fan holds
} hb_fans;

typedef struct hb_fan_options {
  bool as_one; // the parts compete for collapses
  bool joint;
  const float *weights; // null, or of each part's costs
} hb_fan_options;

// Gives scratch arrays for a draft in host memory.
HB_EXTERN hb_status hb_make_fans(hb_context *context, const hb_draft *draft,
                                 const hb_fan_options *options, hb_fans *fans);

// Finds the twins, and makes any other points that share a place stay.
HB_EXTERN hb_status hb_pair_twins(hb_context *context, const hb_draft *draft,
                                  const hb_shells *shells, hb_fans *fans);

// Makes the collapses that the models want, or as many as are allowed.
HB_EXTERN hb_status hb_run_rounds(hb_context *context, hb_fans *fans);

// Stores the mesh, after undoing the collapses that made clashes and making others in their stead.
HB_EXTERN hb_status hb_store_without_clashes(hb_context *context, hb_fans *fans, double reach);

// Writes the points and triangles over the mesh, and lowers its counts and those of the models.
HB_EXTERN void hb_store_fans(const hb_context *context, hb_fans *fans);

typedef struct hb_enclosure {
  double six_volumes;
  uint64_t imbalance; // 0 when each edge is run as often one way as the other
  int32_t points;
} hb_enclosure;

// Gives each point of a part its leeway. `pieces` has room for every shell of the mesh.
HB_EXTERN void hb_find_leeways(const hb_shells *shells, const hb_part *part, hb_enclosure *pieces,
                               float *leeways);

// A bit for each place of a fan, in use or not, that holds a point from `least` to `most`.
HB_SHARED uint32_t hb_places_within(const int32_t *fan, int32_t least, int32_t most) {
  uint32_t found = 0;
  HB_AS_VECTORS
  for (int i = 0; i < HB_FAN_ROOM; ++i) {
    found |= (uint32_t)((fan[i] >= least) & (fan[i] <= most)) << i;
  }
  return found;
}

// The place of a point that is in the fan.
HB_SHARED int hb_place_in(const int32_t *fan, int32_t point) {
  return hb_lowest_bit(hb_places_within(fan, point, point));
}

HB_SHARED uint64_t hb_scramble(uint64_t value) {
  value = (value ^ value >> 32) * 0x9E3779B97F4A7C15U;
  return (value ^ value >> 29) * 0x9E3779B97F4A7C15U;
}

HB_SHARED bool hb_is_free(const hb_fans *fans, int32_t point) {
  return fans->bids[point].state >= HB_MERGED;
}

HB_SHARED int32_t hb_twin_of(const hb_fans *fans, int32_t point) {
  return fans->twins != NULL ? fans->twins[point] : point;
}

// A bit for each triangle of a point's fan that has no earlier free point.
HB_SHARED uint32_t hb_own_triangles(const hb_fans *fans, int32_t point) {
  const int valence = hb_is_free(fans, point) ? fans->bids[point].valence : 0;
  uint32_t yielding = 0;
  for (int i = 0; i < valence; ++i) {
    const int32_t other = fans->fans[point][i];
    yielding |= (uint32_t)((other > point) | (fans->bids[other].state == HB_STUCK)) << i;
  }
  return yielding & (yielding | (yielding & 1) << valence) >> 1;
}

// A cube round some points, cut into 2^30 bins along a Z-order curve.
typedef struct hb_bins {
  float corner[3];
  float per_mm;
} hb_bins;

HB_EXTERN hb_bins hb_lay_bins(const float *points, int64_t count);

HB_SHARED uint32_t hb_bin_of(const hb_bins *bins, const float at[3]) {
  uint32_t bin = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float along = (at[axis] - bins->corner[axis]) * bins->per_mm;
    uint32_t bits = (uint32_t)HB_CLAMP(along, 0.0F, 1023.0F);
    bits = (bits | bits << 16) & 0x30000FF;
    bits = (bits | bits << 8) & 0x300F00F;
    bits = (bits | bits << 4) & 0x30C30C3;
    bin |= ((bits | bits << 2) & 0x9249249) << axis;
  }
  return bin;
}

#endif
