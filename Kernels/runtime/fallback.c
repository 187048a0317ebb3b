#include "runtime/fallback.h"

#include "runtime/state.h"

#include <stdio.h>

bool hb_card_was_full(const hb_context *context, hb_status status) {
  return status == HB_ERROR_MEMORY && context->card_refused;
}

hb_status hb_note(hb_context *context, hb_status status) { return context->noted = status; }

hb_status hb_noted(const hb_context *context) { return context->noted; }

void hb_give_up_card(hb_context *context) {
  if (!context->card_given_up && context->warning != NULL) {
    context->warning(context->warning_user,
                     "the GPU's memory is full, so the work goes on more slowly on the CPU");
  }
  context->card_given_up = true;
  (void)snprintf(context->card_fault, sizeof context->card_fault, "its memory is full");
}

hb_status hb_start_again(hb_context *context) {
  HB_ASSERT(context->depth > 0);
  HB_TRY(hb_catch_up(context));
  hb_pool_unwind(context, context->depth);
  hb_pool_trim(context, HB_MEMORY_DEVICE);
  hb_stage(context, 0, 1);
  context->card_refused = false;
  context->warnings_known = context->warnings - context->frames[context->depth - 1].warnings_before;
  hb_give_up_card(context);
  return HB_OK;
}

hb_status hb_move_to_host(hb_context *context, const hb_array *arrays, size_t count) {
  void **copies = NULL;
  HB_TRY(hb_scratch(context, HB_MEMORY_HOST, count * sizeof *copies, (void **)&copies));
  for (size_t i = 0; i < count; ++i) {
    copies[i] = NULL;
    if (*arrays[i].block != NULL) {
      HB_TRY(hb_input(context, *arrays[i].block, HB_MEMORY_DEVICE, arrays[i].bytes, HB_MEMORY_HOST,
                      &copies[i]));
    }
  }
  for (size_t i = 0; i < count; ++i) {
    hb_release(context, *arrays[i].block);
    hb_keep(context, copies[i]);
    *arrays[i].block = copies[i];
  }
  hb_pool_trim(context, HB_MEMORY_DEVICE);
  return HB_OK;
}
