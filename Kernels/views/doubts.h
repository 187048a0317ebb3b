// Warnings about disparities that are valid, but probably not what was meant.
#ifndef HAUBERK_VIEWS_DOUBTS_H
#define HAUBERK_VIEWS_DOUBTS_H

#include "hauberk/views.h"
#include "runtime/call.h"

// For a checked pair. It passes over depths, and maps on the card.
HB_EXTERN void hb_doubt_disparities(hb_context *context, const hb_stereo *stereo, double scale);

#endif
