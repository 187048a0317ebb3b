// Where in the lattice to look for what is near a place.
#include "tissue/steps.h"

// Only a model with bounds keeps `farthest` up to date.
static hb_status measure(hb_body *body) {
  if (body->farthest == HB_UNMEASURED ||
      (body->leader != NULL && body->leader->kind->has_no_bounds)) {
    hb_tally farthest;
    HB_TRY(HB_FOLD(body->context, body->memory, hb_measure_farthest, body->lattice.count / HB_TILE,
                   &body->lattice, &farthest));
    body->farthest = (int32_t)farthest.most;
  }
  return HB_OK;
}

hb_status hb_find_near(hb_body *body, const double place[3], const double reach[3], bool deformed,
                       hb_box *box) {
  HB_TRY(deformed ? measure(body) : HB_OK);
  const double moved = deformed ? body->farthest * body->lattice.unit : 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double around = reach[axis] + moved / body->grid.spacing[axis];
    const double size = body->lattice.size[axis];
    // What is not a number leaves all of the axis.
    box->from[axis] = (int)fmin(fmax(floor(place[axis] - around), 0), size);
    box->to[axis] = (int)fmax(fmin(ceil(place[axis] + around) + 1, size), 0);
  }
  return HB_OK;
}
