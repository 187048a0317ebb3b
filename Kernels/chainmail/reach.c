#include "chainmail/reach.h"

#include <stdlib.h>

hb_status hb_start_motion(const hb_body *body, const hb_move *moves, int move_count,
                          hb_motion *motion) {
  hb_context *context = body->context;
  *motion = (hb_motion){{{0}}, 1, 1, HB_NOTHING, HB_NOTHING};
  if (move_count < 0 || (moves == NULL && move_count > 0)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the moves are null, or their count is negative");
  }
  bool named[HB_MAX_HANDLES] = {false};
  for (int i = 0; i < move_count; ++i) {
    const int handle = moves[i].handle;
    if (handle < 0 || handle >= HB_MAX_HANDLES || body->pieces[handle].count == 0) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "handle %d is not held", handle);
    }
    if (named[handle]) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "handle %d has two moves", handle);
    }
    named[handle] = true;
    HB_TRY(hb_to_units(body, moves[i].by, motion->by[handle]));
    const hb_piece *piece = &body->pieces[handle];
    for (int component = 0; component < 3; ++component) {
      if (piece->farthest + abs(piece->travel[component] + motion->by[handle][component]) >
          HB_MOST_TRAVEL) {
        return HB_FAIL(context, HB_ERROR_DATA,
                       "handle %d would go too far: this lattice moves at most %.0f mm", handle,
                       HB_MOST_TRAVEL * body->lattice.unit);
      }
    }
  }
  return HB_OK;
}

void hb_limit_motion(const hb_body *body, int handle, const hb_wave *envelopes, const hb_gaps *gaps,
                     hb_motion *motion) {
  for (int other = 0; other < HB_PIECES; ++other) {
    for (int f = 0; f < envelopes->count && body->pieces[other].count > 0; ++f) {
      const hb_field *field = &envelopes->fields[f];
      const int64_t closing = hb_closing(motion, handle, other, field->component, field->sign);
      const int64_t gap = gaps->to[other][f];
      if (closing > 0 && gap * motion->denominator < motion->numerator * closing) {
        motion->numerator = gap;
        motion->denominator = closing;
        motion->stopped = handle;
        motion->held_by = other;
      }
    }
  }
}

void hb_accept_motion(hb_body *body, hb_motion *motion, hb_reach *reach) {
  for (int handle = 0; handle < HB_MAX_HANDLES; ++handle) {
    for (int component = 0; component < 3; ++component) {
      // Rounding all moves the same way, down, keeps each pair's difference within its gap.
      const int64_t scaled = motion->by[handle][component] * motion->numerator;
      motion->by[handle][component] =
          (int32_t)(scaled / motion->denominator - (scaled % motion->denominator < 0));
      body->pieces[handle].travel[component] += motion->by[handle][component];
    }
  }
  if (reach != NULL) {
    reach->reached = (double)motion->numerator / (double)motion->denominator;
    reach->stopped = motion->stopped;
    reach->held_by = motion->held_by == HB_FIXED_PIECE ? HB_FIXED_TISSUE : motion->held_by;
  }
}
