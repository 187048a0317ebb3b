#include "runtime/parallel.h"

#ifdef _OPENMP
#include <omp.h>
#endif

#if defined(_OPENMP) && defined(__GNUC__) && !defined(__clang__) && defined(__unix__)
#include <pthread.h>

// A forked child would wait for libgomp's idle threads, which it does not inherit. So they end
// before a fork, and start again at the next loop.
static void end_idle_threads(void) { (void)omp_pause_resource_all(omp_pause_soft); }

__attribute__((constructor)) static void prepare_for_forks(void) {
  (void)pthread_atfork(end_idle_threads, NULL, NULL);
}
#endif

// More threads than this cannot help, and may fail to start.
#define MOST_THREADS 1024

int hb_usable_threads(int threads) {
#ifdef _OPENMP
  const int wanted = threads > 0 ? threads : omp_get_max_threads();
  return HB_MIN(wanted, MOST_THREADS);
#else
  (void)threads;
  return 1;
#endif
}

// Worker 0 is the calling thread, so it alone reports progress, to `reporter` if there is one.
static hb_status run(int threads, hb_context *reporter, int64_t count, int64_t grain, hb_task task,
                     void *data) {
  const int64_t runs = hb_divide_up(count, grain);
  hb_status status = HB_OK;
#ifdef _OPENMP
  if (threads > 1 && runs > 1) {
    int64_t next = 0;
#pragma omp parallel num_threads(threads)
    for (;;) {
      int64_t taken = 0;
#pragma omp atomic capture
      taken = next++;
      if (taken >= runs) {
        break;
      }
      const int worker = omp_get_thread_num();
      task(data, taken * grain, HB_MIN((taken + 1) * grain, count), worker);
      if (worker == 0 && reporter != NULL) {
        status = hb_progress(reporter, (double)(taken + 1) / (double)runs);
        if (status != HB_OK) {
#pragma omp atomic
          next += runs;
        }
      }
    }
    return status;
  }
#else
  (void)threads;
#endif
  for (int64_t taken = 0; taken < runs && status == HB_OK; ++taken) {
    task(data, taken * grain, HB_MIN((taken + 1) * grain, count), 0);
    if (reporter != NULL) {
      status = hb_progress(reporter, (double)(taken + 1) / (double)runs);
    }
  }
  return status;
}

hb_status hb_parallel(hb_context *context, int64_t count, int64_t grain, hb_task task, void *data) {
  HB_TRY(hb_progress(context, 0));
  return run(hb_context_threads(context), context, count, grain, task, data);
}

void hb_parallel_quietly(const hb_context *context, int64_t count, int64_t grain, hb_task task,
                         void *data) {
  (void)run(hb_context_threads(context), NULL, count, grain, task, data);
}
