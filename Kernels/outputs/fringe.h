// The fringe: a scan blurs the skin into voxels that are not tissue, which would hang in the air as
// a ghost. It is told by its values: along some axis they fall steadily from the tissue towards the
// background, as those of a table do not. It leaves with its tissue, and is painted again beside
// the nearest claim.
#ifndef HAUBERK_OUTPUTS_FRINGE_H
#define HAUBERK_OUTPUTS_FRINGE_H

#include "outputs/sample.h"
#include "runtime/word.h"

HB_SHARED hb_scan_point hb_step_from(const hb_scan_point *source, int way, int steps) {
  hb_scan_point there = *source;
  for (int axis = 0; axis < 3; ++axis) {
    there.voxel[axis] += axis != way / 2 ? 0 : way % 2 == 0 ? -steps : steps;
  }
  return there;
}

HB_SHARED double hb_contrast(const hb_painter *painter, hb_pixel pixel,
                             const hb_scan_point *source) {
  return fabs(hb_sample_scan(painter, pixel, source) - painter->background);
}

// Takes a step up a slope, if it goes on. Step 0 looks behind, where it must be lower.
HB_SHARED bool hb_climbs(int step, double next, double *contrast) {
  const bool climbs = step == 0 ? next < *contrast : next > *contrast;
  *contrast = step == 0 ? *contrast : next;
  return climbs;
}

// hb_rise() where every sample is of the usual case (sample.h). Otherwise it gives -1.
HB_SHARED int hb_usual_rise(const hb_painter *painter, hb_pixel pixel, const hb_scan_point *source,
                            bool on_centre, double contrast, int way, int most) {
  const int64_t first = hb_box_index(&painter->held, source->voxel);
  const int64_t stride = (way % 2 == 0 ? -1 : 1) * hb_scan_stride(painter, way / 2);
  for (int step = 0; step <= most; ++step) {
    const int64_t index = first + (step == 0 ? -1 : step) * stride;
    float value = 0;
    if (on_centre) {
      value = (float)hb_pixel_load(painter->scan, pixel, index);
    } else if (!hb_blend_at(painter, pixel, index, source->fraction, &value)) {
      return -1;
    }
    if (!hb_climbs(step, fabs(value - painter->background), &contrast)) {
      return HB_MAX(step - 1, 0);
    }
  }
  return most;
}

// For how many steps one way, up to `most`, a slope that passes through `source` goes on rising
// from the background. `contrast` is the source's own, and `on_centre` may say that it is.
HB_SHARED int hb_rise(const hb_painter *painter, hb_pixel pixel, const hb_scan_point *source,
                      bool on_centre, double contrast, int way, int most) {
  const hb_scan_point behind = hb_step_from(source, way, -1);
  const hb_scan_point last = hb_step_from(source, way, most);
  int rise = -1;
  if (hb_fits_floats(pixel) && hb_is_amid(painter, &behind) && hb_is_amid(painter, &last)) {
    rise = hb_usual_rise(painter, pixel, source, on_centre, contrast, way, most);
  }
  for (int step = 0; rise < 0 && step <= most; ++step) {
    const hb_scan_point there = hb_step_from(source, way, step == 0 ? -1 : step);
    if (!hb_climbs(step, hb_contrast(painter, pixel, &there), &contrast)) {
      return HB_MAX(step - 1, 0);
    }
  }
  return rise < 0 ? most : rise;
}

// The fate of the first tissue within some steps one way from a voxel.
HB_SHARED hb_fate hb_first_fate(const hb_raster *raster, hb_lattice_point point, int way,
                                int steps) {
  uint64_t step[3];
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = (uint64_t)((way % 2 == 0 ? -1 : 1) * raster->steps_on_lattice[axis][way / 2]);
  }
  hb_fate fate = HB_NEVER_TISSUE;
  for (; steps > 0 && fate == HB_NEVER_TISSUE; --steps) {
    for (int axis = 0; axis < 3; ++axis) {
      point.places[axis] += step[axis];
    }
    fate = hb_fate_on_lattice(raster, &point);
  }
  return fate;
}

// The ways in which a bit of a stir sees anything, as a bit each in the byte for their distance.
// The nearest thus comes first.
HB_SHARED uint64_t hb_sightings(const hb_sight sights[6], int bit) {
  unsigned ways = 0;
  HB_UNROLL
  for (int way = 0; way < 6; ++way) {
    ways |= (unsigned)(sights[way].any >> bit & 1) << way;
  }
  uint64_t sightings = 0;
  for (; ways != 0; ways &= ways - 1) {
    const int way = hb_lowest_bit(ways);
    sightings |= (uint64_t)1 << (8 * (hb_steps_seen(&sights[way], bit) - 1) + way);
  }
  return sightings;
}

// Whether a voxel that was never tissue is the fringe of some that has departed.
HB_SHARED bool hb_fringe_departed(const hb_painter *painter, hb_pixel pixel,
                                  const hb_scan_point *here, const hb_lattice_point *point,
                                  double contrast, uint64_t sightings) {
  for (; sightings != 0; sightings &= sightings - 1) {
    const int way = hb_lowest_bit(sightings) % 8;
    const int rise =
        hb_rise(painter, pixel, here, true, contrast, way, painter->raster.margin[way / 2]);
    if (rise > hb_lowest_bit(sightings) / 8 &&
        hb_first_fate(&painter->raster, *point, way, rise) == HB_DEPARTED) {
      return true;
    }
  }
  return false;
}

// Whether the fringe of nearby claimed tissue comes to a voxel with a contrast above `to_beat`, and
// if so from where.
HB_SHARED bool hb_fringe_arrived(const hb_painter *painter, hb_pixel pixel,
                                 const hb_scan_point *here, double to_beat, uint64_t sightings,
                                 hb_scan_point *source) {
  const hb_raster *raster = &painter->raster;
  for (; sightings != 0; sightings &= sightings - 1) {
    const int way = hb_lowest_bit(sightings) % 8;
    const int steps = hb_lowest_bit(sightings) / 8 + 1;
    const hb_scan_point claimed = hb_step_from(here, way, steps);
    *source = hb_claimed_point(painter, here->voxel, *hb_claim_at(raster, claimed.voxel));
    const double contrast = hb_contrast(painter, pixel, source);
    if (contrast > to_beat &&
        hb_rise(painter, pixel, source, false, contrast, way, steps) == steps) {
      const hb_lattice_point point = hb_on_lattice(raster, source->voxel, source->fraction);
      if (hb_fate_on_lattice(raster, &point) == HB_NEVER_TISSUE) {
        return true;
      }
    }
  }
  return false;
}

// Paints a voxel that hb_look_around() gave, which is `bit` of its stir.
HB_SHARED void hb_paint_fringe(const hb_painter *painter, hb_pixel pixel, const int stir[3],
                               int bit, const hb_sight sights[6]) {
  const hb_raster *raster = &painter->raster;
  const int x = raster->region.from[0] + HB_STIR_VOXELS * stir[0] + bit;
  const hb_scan_point here = {{x, stir[1], stir[2]}, {0, 0, 0}};
  const hb_lattice_point point = hb_centre_on_lattice(raster, here.voxel);
  const hb_fate fate = hb_fate_on_lattice(raster, &point);
  if (fate == HB_STAYED) {
    return;
  }
  const double contrast = hb_contrast(painter, pixel, &here);
  const bool vacated =
      fate == HB_DEPARTED ||
      (contrast > 0 && hb_fringe_departed(painter, pixel, &here, &point, contrast,
                                          hb_sightings(sights, HB_STIR_VOXELS + bit)));
  const int64_t index = hb_voxel_index(raster->size, here.voxel);
  hb_scan_point source = here;
  if (hb_fringe_arrived(painter, pixel, &here, vacated ? 0 : contrast, hb_sightings(sights, bit),
                        &source)) {
    if (!hb_paint_blend(painter, pixel, index, &source)) {
      hb_paint_from(painter, pixel, index, &source);
    }
  } else if (vacated) {
    hb_pixel_store(painter->deformed, pixel, index, painter->background);
  }
}

#endif
