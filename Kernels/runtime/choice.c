// Chooses between the CPU and the card by comparing rough costs.
#include "runtime/call.h"
#include "runtime/state.h"

#include <math.h>

// Costs on a PCIe 5 server; a slower bus only shifts calls that were close either way.
static const double cuda_start_ms = 300;
static const double cuda_call_ms = 0.03;
static const double staged_bytes_per_ms_per_thread = 5e6;
static const double bus_bytes_per_ms = 30e6;

// Streaming kernels share memory bandwidth, so they gain less than a core from each thread.
static const double thread_scaling = 0.8;

void hb_workload_add(hb_workload *workload, hb_memory memory, size_t bytes) {
  if (memory == HB_MEMORY_DEVICE) {
    workload->device_bytes += bytes;
  } else {
    workload->host_bytes += bytes;
  }
}

static bool card_is_faster(const hb_context *context, const hb_workload *workload) {
  const double threads = context->options.threads;
  const double rate = fmin(bus_bytes_per_ms, threads * staged_bytes_per_ms_per_thread);
  const bool started = context->cuda != NULL || workload->device_bytes > 0;
  const double on_cpu = workload->cpu_ms / pow(threads, thread_scaling) +
                        (double)workload->device_bytes / rate +
                        (workload->device_bytes > 0 ? cuda_call_ms : 0);
  const double on_card = (started ? 0 : cuda_start_ms) + cuda_call_ms + workload->cuda_ms +
                         (double)workload->host_bytes / rate;
  return on_card < on_cpu || (workload->device_bytes > 0 && workload->host_bytes == 0);
}

// A card that is too full to start on may have room by the next call.
static bool card_starts(hb_context *context) {
  const hb_status status = hb_cuda_use(context);
  if (status == HB_ERROR_MEMORY) {
    hb_give_up_card(context);
  }
  context->cuda_unusable = status == HB_ERROR_DEVICE;
  return status == HB_OK;
}

hb_status hb_choose(hb_context *context, const hb_workload *workload, hb_memory *where) {
  hb_device device = context->options.device;
  if (device == HB_DEVICE_CUDA) {
    HB_TRY(hb_cuda_use(context));
  } else if (device == HB_DEVICE_AUTO) {
    const bool wanted =
        !context->cuda_unusable && !context->card_given_up && card_is_faster(context, workload);
    device = wanted && card_starts(context) ? HB_DEVICE_CUDA : HB_DEVICE_CPU;
  }
  context->last_device = device;
  *where = device == HB_DEVICE_CUDA ? HB_MEMORY_DEVICE : HB_MEMORY_HOST;
  return hb_progress(context, 0);
}

const char *hb_context_unused_card(hb_context *context) {
  if (context->last_device == HB_DEVICE_CUDA) {
    return "";
  }
  const int driver = hb_driver_version();
  if (driver == 0 && !hb_bus_has_card()) {
    return "";
  }
  if (context->options.device == HB_DEVICE_CPU) {
    return "the CPU was asked for";
  }
  const bool accepted =
      hb_cuda_accepts_driver(driver, context->card_fault, sizeof context->card_fault);
  return accepted && context->card_fault[0] == '\0'
             ? "the CPU is quicker for this work, counting the card's start and the transfers"
             : context->card_fault;
}

double hb_doubles_ms(hb_context *context, double operations) {
  if (context->doubles_per_ms == 0) {
    context->doubles_per_ms = hb_cuda_doubles_per_ms(context->options.cuda_index);
  }
  return context->doubles_per_ms > 0 ? operations / context->doubles_per_ms : 0;
}

// Asking about the card loads its driver, so it is done only when the quickest card would win.
hb_status hb_choose_with_doubles(hb_context *context, const hb_workload *workload,
                                 double operations, hb_memory *where) {
  hb_workload on_this_card = *workload;
  if (context->options.device == HB_DEVICE_AUTO && !context->cuda_unusable &&
      card_is_faster(context, workload)) {
    on_this_card.cuda_ms = fmax(workload->cuda_ms, hb_doubles_ms(context, operations));
  }
  return hb_choose(context, &on_this_card, where);
}

hb_status hb_resume(hb_context *context, hb_memory where) {
  if (where == HB_MEMORY_DEVICE) {
    HB_TRY(hb_cuda_use(context));
  }
  context->last_device = where == HB_MEMORY_DEVICE ? HB_DEVICE_CUDA : HB_DEVICE_CPU;
  return hb_progress(context, 0);
}
