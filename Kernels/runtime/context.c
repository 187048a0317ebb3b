// A context's life and settings.
#include "runtime/parallel.h"
#include "runtime/state.h"

#include <stdlib.h>

const char *hb_version(void) { return HB_VERSION; }

// Dask, joblib and batch systems set OMP_NUM_THREADS to give each worker its share of a machine.
static int default_threads(void) {
  const char *share = getenv("OMP_NUM_THREADS");
  const long wanted = share != NULL ? strtol(share, NULL, 10) : 0;
  return wanted > 0 ? (int)HB_MIN(wanted, HB_MOST_THREADS) : hb_processors();
}

hb_status hb_context_create(const hb_context_options *options, hb_context **context) {
  if (context == NULL) {
    return HB_ERROR_ARGUMENT;
  }
  *context = NULL;
  hb_context *made = calloc(1, sizeof *made);
  if (made == NULL) {
    return HB_ERROR_MEMORY;
  }
  made->options = hb_context_defaults();
  const hb_context_options *chosen = &made->options;
  if (hb_load_options(made, &made->options, options) != HB_OK ||
      (unsigned)chosen->device > HB_DEVICE_CUDA || chosen->cuda_index < 0 ||
      (chosen->allocator.allocate == NULL) != (chosen->allocator.release == NULL)) {
    free(made);
    return HB_ERROR_ARGUMENT;
  }
  made->team = hb_team_create();
  if (made->team == NULL) {
    free(made);
    return HB_ERROR_MEMORY;
  }
  made->default_threads = default_threads();
  made->last_device = HB_DEVICE_CPU;
  made->simd = !chosen->portable && hb_processor_has_simd();
  hb_context_set_threads(made, chosen->threads);
  *context = made;
  return HB_OK;
}

void hb_context_destroy(hb_context *context) {
  // A call that a fork cut short may have left anything half changed.
  if (context == NULL || (context->depth > 0 && hb_team_is_inherited(context->team))) {
    return;
  }
  hb_team_destroy(context->team);
  hb_pool_destroy(context);
#if HB_CUDA
  if (context->cuda != NULL) {
    hb_cuda_stop(context);
  }
#endif
  free(context);
}

const char *hb_context_error(const hb_context *context) {
  return context == NULL ? "the context is null" : context->error;
}

const struct hb_volume *hb_context_error_volume(const hb_context *context) {
  return context == NULL ? NULL : context->error_volume;
}

static hb_status set_device(hb_context *context, hb_device device) {
  if ((unsigned)device > HB_DEVICE_CUDA) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "unknown device %d", (int)device);
  }
  if (device == HB_DEVICE_CUDA) {
    HB_TRY(hb_cuda_use(context));
  }
  context->options.device = device;
  return HB_OK;
}

hb_status hb_context_set_device(hb_context *context, hb_device device) {
  return HB_CALL(context, set_device(context, device));
}

hb_device hb_context_device(const hb_context *context) { return context->options.device; }

hb_device hb_context_last_device(const hb_context *context) { return context->last_device; }

void hb_context_set_threads(hb_context *context, int threads) {
  context->options.threads =
      HB_MIN(threads > 0 ? threads : context->default_threads, HB_MOST_THREADS);
}

int hb_context_threads(const hb_context *context) { return context->options.threads; }

bool hb_has_simd(const hb_context *context) { return context->simd; }

void hb_context_set_stream(hb_context *context, void *stream) { context->caller_stream = stream; }

void hb_context_set_progress(hb_context *context, hb_progress_callback callback, void *user) {
  context->progress = callback;
  context->progress_user = user;
}

void hb_context_set_warning(hb_context *context, hb_warning_callback callback, void *user) {
  context->warning = callback;
  context->warning_user = user;
}
