// Makes a deck's named sets.
#ifndef HAUBERK_JOB_DECK_SETS_H
#define HAUBERK_JOB_DECK_SETS_H

#include "decks/deck.h"
#include "elastic/survey.h"
#include "math/elementary.h"

// Sorts a list, and makes a set for each key, named `prefix` and its place from 1.
HB_EXTERN hb_status hb_make_sets(hb_context *context, hb_keyed *list, int64_t count,
                                 const char *prefix, hb_deck_sets *sets);

// Once the deck has its cells: gives it its nodes, and all that holds them. `places` has each of
// the mesh's cells' number in the deck.
HB_EXTERN hb_status hb_hold_deck(const hb_elastic *elastic, const hb_model_mesh *mesh,
                                 const int64_t *places, hb_deck *deck);

// Positive values in one bin differ by less than 4 %. Bins are below 2^15.
static inline int64_t hb_bin_of(double value) {
  return value > 0 ? llround(hb_log(value) / 0.04) + 0x4000 : 0;
}

#endif
