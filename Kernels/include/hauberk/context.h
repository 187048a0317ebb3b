// The context: which device works, with how many threads, and how calls report back.
//
// One thread uses a context at a time; separate contexts are independent. Each has its own worker
// threads, which sleep between calls. A process forked between calls can go on using it on the CPU;
// in one forked during a call, every call on it fails.
//
// Option structs start with their own size so that they can grow: always begin from their
// hb_*_defaults().
#ifndef HAUBERK_CONTEXT_H
#define HAUBERK_CONTEXT_H

#include "hauberk/base.h"

typedef struct hb_context hb_context;

// When the card is full, a call under HB_DEVICE_AUTO warns and finishes on the CPU. A body, flock
// or surface that was made under it moves to the CPU, and stays there.
typedef enum hb_device {
  HB_DEVICE_AUTO, // whichever is faster for each call, counting CUDA's start and the transfers
  HB_DEVICE_CPU,
  HB_DEVICE_CUDA // never falls back on the CPU
} hb_device;

typedef enum hb_memory { HB_MEMORY_HOST, HB_MEMORY_DEVICE } hb_memory;

// The source of a context's working memory. `allocate` returns null when it has none; host
// blocks must be aligned to 64 bytes and device blocks to 256.
typedef struct hb_allocator {
  void *(*allocate)(void *user, hb_memory memory, size_t bytes);
  void (*release)(void *user, hb_memory memory, void *block);
  void *user;
} hb_allocator;

typedef struct hb_context_options {
  size_t struct_size;
  hb_device device;
  int cuda_index;         // the card, from 0
  int threads;            // 0: one for each processor
  bool portable;          // use no code written for AVX2 or NEON; results are the same
  hb_allocator allocator; // all null: the system's and CUDA's own
  bool reuse_memory; // false sends every request to the allocator, as for one with its own pool
} hb_context_options;

static inline hb_context_options hb_context_defaults(void) {
  const hb_context_options options = {
      sizeof(hb_context_options), HB_DEVICE_AUTO, 0, 0, false, {NULL, NULL, NULL}, true};
  return options;
}

// Makes a context; `options` may be null. CUDA starts at the first call that needs it.
HB_API hb_status hb_context_create(const hb_context_options *options, hb_context **context);

// Frees the context and all memory taken from it. Destroy the objects made from it first.
HB_API void hb_context_destroy(hb_context *context);

// One line on the cause of the last failure.
HB_API const char *hb_context_error(const hb_context *context);

// The volume, as it was passed, that caused the last failure of a call that takes several; null
// when the cause was the scan, or no volume.
struct hb_volume;
HB_API const struct hb_volume *hb_context_error_volume(const hb_context *context);

// Chooses the device for later calls. With HB_DEVICE_CUDA it also starts CUDA, and fails with the
// reason when there is no usable card.
HB_API hb_status hb_context_set_device(hb_context *context, hb_device device);
HB_API hb_device hb_context_device(const hb_context *context);

// HB_DEVICE_CPU or HB_DEVICE_CUDA: where the last call with a choice did its work.
HB_API hb_device hb_context_last_device(const hb_context *context);

// One line on why the last such call did not use the machine's NVIDIA card. It is empty if that
// call did, or if there is no card. It starts no card, and lasts until the next call on the
// context.
HB_API const char *hb_context_unused_card(hb_context *context);

// 0 or less means one thread for each processor, or OMP_NUM_THREADS where that is set.
HB_API void hb_context_set_threads(hb_context *context, int threads);
HB_API int hb_context_threads(const hb_context *context);

// Runs later CUDA work on the caller's cudaStream_t; null returns to the context's own stream.
HB_API void hb_context_set_stream(hb_context *context, void *stream);

// Called on the calling thread, with a fraction that rises to 1 during each call. Returning false
// cancels the call, which leaves its outputs unspecified.
typedef bool (*hb_progress_callback)(void *user, double fraction);
HB_API void hb_context_set_progress(hb_context *context, hb_progress_callback callback, void *user);

// Called with one line when a call goes on, but its result is probably not what was meant, or it
// has had to leave the card.
typedef void (*hb_warning_callback)(void *user, const char *message);
HB_API void hb_context_set_warning(hb_context *context, hb_warning_callback callback, void *user);

typedef struct hb_cuda_info {
  bool usable;
  char reason[160]; // why the card cannot be used
  char name[256];
  int capability; // 10 * major + minor
  int multiprocessors;
  uint64_t memory_bytes;
} hb_cuda_info;

// The number of CUDA cards; 0 without a driver, or in a build without CUDA.
HB_API int hb_cuda_count(void);

// Describes card `index`. Any index may be asked for: a missing card gives the reason.
HB_API hb_cuda_info hb_cuda_describe(int index);

#endif
