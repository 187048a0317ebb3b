// One hexahedron's voxels, in lanes.
#include "outputs/lanes.h"

typedef struct casting {
  const hb_raster *raster;
  const hb_setting *setting;
  const hb_solid *solid;
  const hb_mould *mould;
  const hb_box *box;
  hb_claim rank;
} casting;

// Listed at once, so that the lanes do not wait for each one's store.
#define LISTED_VOXELS 256

HB_SHARED void cast(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const casting work = *(const casting *)data;
  const hb_setting setting = *work.setting;
  const hb_box box = *work.box;
  const hb_solid *solid = hb_is_drawn_whole(work.solid) ? NULL : work.solid;
  const hb_mould mould = *work.mould;
  hb_lanes lanes;
  HB_FOR_LANES(lane) { hb_set_mould(&lanes, lane, &mould); }
  hb_claim_queue queue;
  queue.count = 0;
  int at[3] = {box.from[0], box.from[1], box.from[2]};
  for (int64_t first = begin; first < end; first += LISTED_VOXELS) {
    const int count = (int)HB_MIN(end - first, LISTED_VOXELS);
    int listed[3][LISTED_VOXELS + HB_CAST_LANES];
    for (int item = 0; item < count;) { // a run of a row at a time
      HB_FOR_LANES(lane) {
        listed[0][item + lane] = at[0] + lane;
        listed[1][item + lane] = at[1];
        listed[2][item + lane] = at[2];
      }
      const int run = HB_MIN(HB_MIN(HB_CAST_LANES, box.to[0] - at[0]), count - item);
      item += run;
      at[0] += run - 1;
      hb_step_within(&box, at);
    }
    HB_FOR_LANES(lane) { HB_TO_LANE(listed, count + lane, box.from); }
    for (int item = 0; item < count; item += HB_CAST_LANES) {
      HB_FOR_LANES(lane) {
        const int voxel[3] = {listed[0][item + lane], listed[1][item + lane],
                              listed[2][item + lane]};
        HB_TO_LANE(lanes.at, lane, voxel);
        lanes.verdicts[lane] = item + lane < count ? HB_UNSURE : HB_MISSED;
      }
      hb_solve_lanes(&lanes, &setting, work.raster->fraction_bits);
      hb_queue_claims(work.raster, &setting, solid, 0, work.rank, &lanes, &queue);
    }
  }
  hb_make_claims(&queue);
}
HB_DEFINE_VECTORISED(cast)

void hb_cast_in_lanes(const hb_raster *raster, const hb_setting *setting, const hb_solid *solid,
                      const hb_mould *mould, const hb_box *box, hb_claim rank) {
  casting work = {raster, setting, solid, mould, box, rank};
  (raster->has_simd ? cast_simd : cast_portable)(&work, 0, hb_box_voxels(box), 0);
}
