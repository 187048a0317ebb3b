// The inside of a context. Only the runtime's own files include this.
#ifndef HAUBERK_RUNTIME_STATE_H
#define HAUBERK_RUNTIME_STATE_H

#include "hauberk/memory.h"
#include "runtime/team.h"

typedef struct hb_block {
  void *data;
  size_t capacity;
  size_t bytes; // asked for by its present user; 0 while idle
  hb_memory memory;
  int depth; // of the call whose end releases it; 0 when it is kept
} hb_block;

typedef struct hb_pool {
  hb_block *blocks; // in the order that they were allocated
  int count;
  int capacity;
  hb_memory_use use[2];
  size_t most_held[2]; // the most capacity that was ever in use at once
} hb_pool;

typedef struct hb_cuda hb_cuda;

// Far more than the library's own calls need; callbacks can add to them.
#define HB_MOST_DEPTH 64

// What a call keeps of the one around it.
typedef struct hb_frame {
  double outer_from;
  double outer_to;
  int warnings_before;
} hb_frame;

struct hb_context {
  hb_context_options options;
  hb_device last_device;
  bool simd;
  hb_team *team;
  int default_threads;
  int depth; // of nested calls
  hb_frame frames[HB_MOST_DEPTH];
  hb_status noted; // see fallback.h
  hb_pool pool;

  hb_cuda *cuda;         // null until CUDA has started
  bool cuda_unusable;    // a start failed, so HB_DEVICE_AUTO stops trying
  bool card_refused;     // the last want of memory was for a block on the card
  bool card_given_up;    // so HB_DEVICE_AUTO keeps off it until the outermost call ends
  double doubles_per_ms; // of the card; 0 until it has been asked
  char card_fault[160];  // what kept the last call that wanted the card off it; or empty
  void *caller_stream;   // null for the context's own

  hb_progress_callback progress;
  void *progress_user;
  double call_from, call_to;   // the present call's share of the outermost one
  double stage_from, stage_to; // likewise its present stage's
  double reported;

  hb_warning_callback warning;
  void *warning_user;
  int warnings;       // given during the outermost call
  int warnings_known; // to pass over, as a call that starts again has given them already
  char error[512];
  const struct hb_volume *error_volume;
};

HB_EXTERN bool hb_processor_has_simd(void);

HB_EXTERN hb_status hb_fail_as_forked(hb_context *context);

// Releases the scratch blocks of calls at `depth` and deeper.
HB_EXTERN void hb_pool_unwind(hb_context *context, int depth);
HB_EXTERN void hb_pool_destroy(hb_context *context);

// Gives the idle blocks of one memory back to the allocator.
HB_EXTERN void hb_pool_trim(hb_context *context, hb_memory memory);

// Keeps HB_DEVICE_AUTO off the card until the outermost call ends, and says so once.
HB_EXTERN void hb_give_up_card(hb_context *context);

// Whether `bytes` are within hb_machine_memory(). It is quick for small amounts.
HB_EXTERN bool hb_machine_holds(double bytes);

// Asks for huge pages, which halves the cost of first touching a large block.
HB_EXTERN void hb_advise_huge_pages(void *data, size_t bytes);

// Starts CUDA if need be, and makes the context's card current until the outermost call ends.
HB_EXTERN hb_status hb_cuda_use(hb_context *context);

// The latest CUDA that NVIDIA's driver serves, as 1000 * major + 10 * minor; 0 without a driver.
HB_EXTERN int hb_driver_version(void);

// Whether the machine has an NVIDIA card, as far as that shows without a driver.
HB_EXTERN bool hb_bus_has_card(void);

// Whether this build can work with a driver of that version. If not, it writes why.
HB_EXTERN bool hb_cuda_accepts_driver(int version, char *reason, size_t size);

// Operations on doubles that a card can do; 0 when there is no such card. It starts no context.
HB_EXTERN double hb_cuda_doubles_per_ms(int index);

// These need hb_cuda_use() to have succeeded once.
HB_EXTERN hb_status hb_cuda_finish(hb_context *context);
HB_EXTERN void hb_cuda_stop(hb_context *context);
HB_EXTERN void *hb_cuda_allocate(size_t bytes);
HB_EXTERN void hb_cuda_release(const hb_context *context, void *block);
HB_EXTERN hb_status hb_cuda_fill(hb_context *context, void *block, int byte, size_t bytes);
HB_EXTERN hb_status hb_cuda_copy(hb_context *context, void *to, hb_memory to_memory,
                                 const void *from, hb_memory from_memory, size_t bytes);

#endif
