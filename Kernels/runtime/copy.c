// Moving inputs and outputs to the memory that a call works in.
#include "runtime/parallel.h"
#include "runtime/state.h"

#include <string.h>

// Large enough to hide the cost of a thread's turn, and one huge page to fault in.
#define HOST_CHUNK ((int64_t)2 << 20)

typedef struct host_copy {
  char *to;
  const char *from; // null to fill
  int byte;
} host_copy;

static void copy_chunk(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const host_copy *copy = data;
  if (copy->from == NULL) {
    memset(copy->to + begin, copy->byte, (size_t)(end - begin));
  } else {
    memcpy(copy->to + begin, copy->from + begin, (size_t)(end - begin));
  }
}

static hb_status copy(hb_context *context, void *to, hb_memory to_memory, const void *from,
                      hb_memory from_memory, size_t bytes) {
  if (bytes == 0 || (to == from && to_memory == from_memory)) {
    return HB_OK;
  }
  if (to == NULL || from == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "a buffer is null");
  }
  if (to_memory == HB_MEMORY_HOST) {
    hb_advise_huge_pages(to, bytes);
  }
  if (to_memory == HB_MEMORY_HOST && from_memory == HB_MEMORY_HOST) {
    host_copy work = {to, from, 0};
    hb_parallel_quietly(context, (int64_t)bytes, HOST_CHUNK, copy_chunk, &work);
    return HB_OK;
  }
  HB_TRY(hb_cuda_use(context));
  return HB_ON_CUDA(hb_cuda_copy(context, to, to_memory, from, from_memory, bytes));
}

hb_status hb_copy(hb_context *context, void *to, hb_memory to_memory, const void *from,
                  hb_memory from_memory, size_t bytes) {
  HB_CALL(context, copy(context, to, to_memory, from, from_memory, bytes));
}

hb_status hb_fill(hb_context *context, void *block, hb_memory memory, int byte, size_t bytes) {
  if (memory == HB_MEMORY_DEVICE) {
    HB_TRY(hb_cuda_use(context));
    return HB_ON_CUDA(hb_cuda_fill(context, block, byte, bytes));
  }
  host_copy work = {block, NULL, byte};
  hb_parallel_quietly(context, (int64_t)bytes, HOST_CHUNK, copy_chunk, &work);
  return HB_OK;
}

hb_status hb_input(hb_context *context, const void *data, hb_memory memory, size_t bytes,
                   hb_memory where, void **local) {
  if (memory == where) {
    *local = (void *)data;
    return HB_OK;
  }
  HB_TRY(hb_scratch(context, where, bytes, local));
  return copy(context, *local, where, data, memory, bytes);
}

hb_status hb_output(hb_context *context, void *data, hb_memory memory, size_t bytes,
                    hb_memory where, void **local) {
  if (memory != where) {
    return hb_scratch(context, where, bytes, local);
  }
  if (memory == HB_MEMORY_HOST) {
    hb_advise_huge_pages(data, bytes);
  }
  *local = data;
  return HB_OK;
}
