// Entering and leaving calls, and what they tell the caller on the way.
#include "runtime/call.h"

#include "runtime/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

hb_status hb_fail_as_forked(hb_context *context) {
  return HB_FAIL(context, HB_ERROR_ARGUMENT,
                 "this process was forked during a call, which has left its context and all that "
                 "was made from it half changed: fork between calls, or spawn the process");
}

bool hb_enter(hb_context *context) {
  if (hb_team_is_inherited(context->team)) {
    if (context->depth > 0) {
      (void)hb_fail_as_forked(context);
      return false;
    }
    hb_team_adopt(context->team);
  }
  if (context->depth == HB_MOST_DEPTH) {
    hb_set_error(context, "calls from within callbacks are nested too deeply");
    return false;
  }
  if (context->depth == 0) {
    context->stage_from = 0;
    context->stage_to = 1;
    context->reported = 0;
    context->card_refused = context->card_given_up = false;
    context->warnings = context->warnings_known = 0;
  }
  context->frames[context->depth++] =
      (hb_frame){context->call_from, context->call_to, context->warnings};
  context->call_from = context->stage_from;
  context->call_to = context->stage_to;
  return true;
}

hb_status hb_catch_up(hb_context *context) {
  return context->cuda != NULL ? HB_ON_CUDA(hb_wait(context)) : HB_OK;
}

hb_status hb_leave(hb_context *context, hb_status status) {
  HB_ASSERT(context->depth > 0);
#if HB_CUDA
  if (context->depth == 1 && context->cuda != NULL) {
    const hb_status finished = hb_cuda_finish(context);
    status = status == HB_OK ? finished : status;
  }
#endif
  if (context->depth == 1 && status == HB_OK) {
    // The work is done, and may have made an object: it is too late to cancel.
    hb_stage(context, 0, 1);
    (void)hb_progress(context, 1);
  }
  hb_pool_unwind(context, context->depth--);
  context->stage_from = context->call_from;
  context->stage_to = context->call_to;
  context->call_from = context->frames[context->depth].outer_from;
  context->call_to = context->frames[context->depth].outer_to;
  return status;
}

void hb_stage(hb_context *context, double from, double to) {
  HB_ASSERT(from <= to);
  const double span = context->call_to - context->call_from;
  context->stage_from = context->call_from + from * span;
  context->stage_to = context->call_from + to * span;
}

hb_status hb_progress(hb_context *context, double fraction) {
  if (context->progress == NULL) {
    return HB_OK;
  }
  const double overall = context->stage_from + fraction * (context->stage_to - context->stage_from);
  context->reported = HB_CLAMP(overall, context->reported, 1.0);
  if (!context->progress(context->progress_user, context->reported)) {
    return HB_FAIL(context, HB_ERROR_CANCELLED, "cancelled");
  }
  return HB_OK;
}

void hb_set_error(hb_context *context, const char *format, ...) {
  char message[sizeof context->error]; // apart, so that an argument may be the last error
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(context->error, message, strlen(message) + 1);
  context->error_volume = NULL;
}

hb_status hb_blame(hb_context *context, const struct hb_volume *volume, hb_status status) {
  if (status == HB_ERROR_DATA || status == HB_ERROR_ARGUMENT) {
    context->error_volume = volume;
  }
  return status;
}

void hb_warn(hb_context *context, const char *format, ...) {
  if (context->warning == NULL) {
    return;
  }
  if (context->warnings_known > 0) {
    --context->warnings_known;
    return;
  }
  ++context->warnings;
  char message[sizeof context->error];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  context->warning(context->warning_user, message);
}

hb_status hb_load_options(hb_context *context, void *options, const void *given) {
  if (given == NULL) {
    return HB_OK;
  }
  const size_t known = *(const size_t *)options;
  const size_t size = *(const size_t *)given;
  if (size <= sizeof(size_t) || size > known) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the options did not come from this version's hb_*_defaults()");
  }
  memcpy((size_t *)options + 1, (const size_t *)given + 1, size - sizeof(size_t));
  return HB_OK;
}
