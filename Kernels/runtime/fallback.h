// Calls that start again on the CPU when the card is full.
//
// Their work must take all its device memory before it changes anything that a second try reads.
#ifndef HAUBERK_RUNTIME_FALLBACK_H
#define HAUBERK_RUNTIME_FALLBACK_H

#include "runtime/call.h"

// Whether a call failed because it could not get a block on the card.
HB_EXTERN bool hb_card_was_full(const hb_context *context, hb_status status);

// Takes the present call back to its start, warns, and keeps HB_DEVICE_AUTO off the card.
HB_EXTERN hb_status hb_start_again(hb_context *context, hb_call call);

// HB_CALL for an object that may live on the card. If it is `automatic` and the card is full,
// `move` takes it to the host, and `work` runs again.
#define HB_CALL_OR_MOVE(context, automatic, move, work)                                            \
  do {                                                                                             \
    hb_context *const calling_ = (context);                                                        \
    if (calling_ == NULL) {                                                                        \
      return HB_ERROR_ARGUMENT;                                                                    \
    }                                                                                              \
    const hb_call call_ = hb_enter(calling_);                                                      \
    hb_status status_ = (work);                                                                    \
    if (hb_card_was_full(calling_, status_) && (automatic)) {                                      \
      status_ = hb_start_again(calling_, call_);                                                   \
      status_ = status_ == HB_OK ? (move) : status_;                                               \
      status_ = status_ == HB_OK ? (work) : status_;                                               \
    }                                                                                              \
    return hb_leave(calling_, call_, status_);                                                     \
  } while (0)

static inline bool hb_is_automatic(const hb_context *context) {
  return hb_context_device(context) == HB_DEVICE_AUTO;
}

// HB_CALL for work that calls hb_choose().
#define HB_CALL_OR_CPU(context, work)                                                              \
  HB_CALL_OR_MOVE(context, hb_is_automatic(context), HB_OK, work)

// One of an object's lasting blocks.
typedef struct hb_array {
  void **block; // points to null for none
  size_t bytes;
} hb_array;

#define HB_ARRAY(pointer, count) {(void **)&(pointer), sizeof(*(pointer)) * (size_t)(count)}

// Replaces blocks on the card by lasting copies in host memory: all of them, or none.
HB_EXTERN hb_status hb_move_to_host(hb_context *context, const hb_array *arrays, size_t count);

#endif
