// Casts (cast.h) eight voxels at once on the CPU: one for each of eight hexahedra, or all for one.
//
// Each loop over the lanes has one of the steps of mould.h for its body, and becomes vector code.
#ifndef HAUBERK_OUTPUTS_LANES_H
#define HAUBERK_OUTPUTS_LANES_H

#include "outputs/cast.h"

#define HB_CAST_LANES 8
#define HB_FOR_LANES(lane) HB_AS_VECTORS for (int lane = 0; (lane) < HB_CAST_LANES; ++(lane))

typedef struct hb_lanes {
  float centre[3][HB_CAST_LANES]; // these five are the moulds
  float shift[3][HB_CAST_LANES];
  float inverse[3][3][HB_CAST_LANES];
  float twist[4][3][HB_CAST_LANES];
  float bound[3][HB_CAST_LANES];
  int at[3][HB_CAST_LANES]; // the voxels, from the setting's origin
  int verdicts[HB_CAST_LANES];
  float targets[3][HB_CAST_LANES];
  float s[3][HB_CAST_LANES];
  int parts[3][HB_CAST_LANES];
} hb_lanes;

// Expands X for each of a mould's numbers along an axis: its member there, and here.
#define HB_MOULD_MEMBERS(X, axis)                                                                  \
  X(centre[axis], centre[axis])                                                                    \
  X(shift[axis], shift[axis])                                                                      \
  X(inverse.rows[0][axis], inverse[0][axis])                                                       \
  X(inverse.rows[1][axis], inverse[1][axis])                                                       \
  X(inverse.rows[2][axis], inverse[2][axis])                                                       \
  X(twist[0][axis], twist[0][axis])                                                                \
  X(twist[1][axis], twist[1][axis])                                                                \
  X(twist[2][axis], twist[2][axis])                                                                \
  X(twist[3][axis], twist[3][axis])                                                                \
  X(bound[axis], bound[axis])

HB_SHARED void hb_set_mould(hb_lanes *lanes, int lane, const hb_mould *mould) {
#define HB_SET(there, here) lanes->here[lane] = mould->there;
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    HB_MOULD_MEMBERS(HB_SET, axis)
  }
#undef HB_SET
}

HB_SHARED void hb_get_mould(const hb_lanes *lanes, int lane, hb_mould *mould) {
#define HB_GET(there, here) mould->there = lanes->here[lane];
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    HB_MOULD_MEMBERS(HB_GET, axis)
  }
#undef HB_GET
}

#define HB_FROM_LANE(rows, lane)                                                                   \
  {(float)(rows)[0][lane], (float)(rows)[1][lane], (float)(rows)[2][lane]}
#define HB_TO_LANE(rows, lane, values)                                                             \
  ((rows)[0][lane] = (values)[0], (rows)[1][lane] = (values)[1], (rows)[2][lane] = (values)[2])

// Settles the lanes whose verdict is HB_UNSURE.
HB_SHARED void hb_solve_lanes(hb_lanes *lanes, const hb_setting *setting, int fraction_bits) {
  int verdicts = 0;
  HB_FOR_LANES(lane) {
    hb_mould mould;
    hb_get_mould(lanes, lane, &mould);
    const float place[3] = HB_FROM_LANE(lanes->at, lane);
    float target[3];
    float s[3];
    const int near = hb_aim(&mould, place, target) & (lanes->verdicts[lane] == HB_UNSURE);
    lanes->verdicts[lane] = hb_guess(&mould, target, s) & -near;
    verdicts |= lanes->verdicts[lane];
    HB_TO_LANE(lanes->targets, lane, target);
    HB_TO_LANE(lanes->s, lane, s);
  }
  for (int step = 0; step < HB_MOST_NEWTON_STEPS && (verdicts & HB_UNSURE) != 0; ++step) {
    verdicts = 0;
    HB_FOR_LANES(lane) {
      hb_mould mould;
      hb_get_mould(lanes, lane, &mould);
      const float target[3] = HB_FROM_LANE(lanes->targets, lane);
      const float was[3] = HB_FROM_LANE(lanes->s, lane);
      const int before = lanes->verdicts[lane];
      float s[3] = {was[0], was[1], was[2]};
      const int verdict = hb_improve(&mould, target, s);
      HB_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        lanes->s[axis][lane] = before == HB_UNSURE ? s[axis] : was[axis];
      }
      lanes->verdicts[lane] = before == HB_UNSURE ? verdict : before;
      verdicts |= lanes->verdicts[lane];
    }
  }
  HB_FOR_LANES(lane) {
    hb_mould mould;
    hb_get_mould(lanes, lane, &mould);
    const float place[3] = HB_FROM_LANE(lanes->at, lane);
    const float s[3] = HB_FROM_LANE(lanes->s, lane);
    int parts[3];
    hb_way_back(&mould, setting, fraction_bits, place, s, parts);
    HB_TO_LANE(lanes->parts, lane, parts);
  }
}

// Claims wait here while their voxels are fetched, as an atomic store would stall for each.
#define HB_WAITING_CLAIMS 128
typedef struct hb_claim_queue {
  hb_claim *voxels[HB_WAITING_CLAIMS];
  hb_claim claims[HB_WAITING_CLAIMS];
  int count;
} hb_claim_queue;

HB_SHARED void hb_make_claims(hb_claim_queue *queue) {
  for (int item = 0; item < queue->count; ++item) {
    hb_raise_wide_to(queue->voxels[item], queue->claims[item]);
  }
  queue->count = 0;
}

// Queues what the lanes found. Lane n's solid is `solids[n * stride]`, and null means whole ones.
HB_SHARED void hb_queue_claims(const hb_raster *raster, const hb_setting *setting,
                               const hb_solid *solids, int stride, hb_claim rank, hb_lanes *lanes,
                               hb_claim_queue *queue) {
  for (int lane = 0; solids != NULL && lane < HB_CAST_LANES; ++lane) {
    const float s[3] = HB_FROM_LANE(lanes->s, lane);
    const int voxel[3] = {setting->origin[0] + lanes->at[0][lane],
                          setting->origin[1] + lanes->at[1][lane],
                          setting->origin[2] + lanes->at[2][lane]};
    lanes->verdicts[lane] =
        lanes->verdicts[lane] == HB_FOUND && hb_is_drawn(raster, &solids[lane * stride], s, voxel);
  }
  int64_t places[HB_CAST_LANES];
  hb_claim claims[HB_CAST_LANES];
  HB_FOR_LANES(lane) {
    const int voxel[3] = {setting->origin[0] + lanes->at[0][lane],
                          setting->origin[1] + lanes->at[1][lane],
                          setting->origin[2] + lanes->at[2][lane]};
    const int parts[3] = {lanes->parts[0][lane], lanes->parts[1][lane], lanes->parts[2][lane]};
    places[lane] = hb_claim_index(raster, voxel) & -(int64_t)(lanes->verdicts[lane] & HB_FOUND);
    claims[lane] = rank | hb_claim_of(parts);
  }
  int count = queue->count;
  HB_UNROLL
  for (int lane = 0; lane < HB_CAST_LANES; ++lane) {
    queue->voxels[count] = raster->claims + places[lane];
    queue->claims[count] = claims[lane];
    HB_PREFETCH(queue->voxels[count]);
    count += lanes->verdicts[lane] & HB_FOUND;
  }
  queue->count = count;
  if (count > HB_WAITING_CLAIMS - HB_CAST_LANES) {
    hb_make_claims(queue);
  }
}

#endif
