// The passes on the CPU, a few rows to a task.
#include "runtime/parallel.h"
#include "views/stages.h"

// Some tens of microseconds of the lightest pass.
#define TASK_PIXELS 16384

typedef struct pass_work {
  hb_synthesis work;
  hb_views_pass pass;
} pass_work;

HB_SHARED void read_row(const hb_synthesis *work, int layer, int y) {
  hb_key farthest = HB_HOLE;
  for (int at = y * work->width; at < (y + 1) * work->width; ++at) {
    const hb_key key = hb_read_pixel(work, layer, at);
    farthest = HB_MAX(farthest, key);
  }
  hb_raise_to(&work->farthest[layer], farthest);
}

// The ends are done apart, so that the steps to the other pixels' neighbours are constants.
HB_SHARED void pass_row(const hb_synthesis *work, hb_views_pass pass, bool rectified,
                        const hb_view *view, int layer, int y) {
  const int last = work->width - 1;
  for (int x = 0; x <= last; x += HB_MAX(last, 1)) {
    hb_pass_pixel(work, pass, rectified, view, layer, hb_spot_at(work, x, y));
  }
  const hb_spot first = hb_spot_at(work, 0, y);
  for (int x = 1; x < last; ++x) {
    const hb_spot spot = {x, y, first.at + x, -1, 1, first.up, first.down};
    hb_pass_pixel(work, pass, rectified, view, layer, spot);
  }
}

HB_SHARED void any_row(const hb_synthesis *work, hb_views_pass pass, bool rectified,
                       const hb_view *view, int layer, int y) {
  switch (pass) {
  case HB_PASS_READ:
    read_row(work, layer, y);
    break;
  case HB_PASS_COMPLETE:
    pass_row(work, HB_PASS_COMPLETE, rectified, view, layer, y);
    break;
  case HB_PASS_WIDEN:
    pass_row(work, HB_PASS_WIDEN, rectified, view, layer, y);
    break;
  case HB_PASS_WARP:
    pass_row(work, HB_PASS_WARP, rectified, view, layer, y);
    break;
  case HB_PASS_SPECKS:
    pass_row(work, HB_PASS_SPECKS, rectified, view, layer, y);
    break;
  case HB_PASS_DEPTH:
    pass_row(work, HB_PASS_DEPTH, rectified, view, layer, y);
    break;
  case HB_PASS_COLOUR:
    pass_row(work, HB_PASS_COLOUR, rectified, view, layer, y);
    break;
  case HB_PASS_REMAINS:
    pass_row(work, HB_PASS_REMAINS, rectified, view, layer, y);
    break;
  }
}

// The work and the view are copied, so that the compiler knows that no store changes them.
HB_SHARED void pass_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_synthesis work = ((const pass_work *)data)->work;
  const hb_views_pass pass = ((const pass_work *)data)->pass;
  for (int64_t row = begin; row < end; ++row) {
    const int layer = (int)(row / work.height);
    const int y = (int)(row % work.height);
    const hb_view view = pass >= HB_PASS_WARP ? work.views[layer] : (hb_view){.copy_of = -1};
    if (view.copy_of >= 0) {
      if (pass == HB_PASS_REMAINS) {
        const size_t bytes = (size_t)work.width * (size_t)work.channels;
        const uint8_t *picture = work.sources[view.copy_of == 1].picture;
        memcpy(hb_output_row(&work, &view, y), picture + (size_t)y * bytes, bytes);
      }
    } else if (work.rectified) {
      any_row(&work, pass, true, &view, layer, y);
    } else {
      any_row(&work, pass, false, &view, layer, y);
    }
  }
}
HB_DEFINE_VECTORISED(pass_rows)

hb_status hb_views_pass_on_cpu(hb_context *context, const hb_synthesis *work, hb_views_pass pass,
                               int layers) {
  pass_work task = {*work, pass};
  return hb_parallel(context, (int64_t)layers * work->height,
                     hb_divide_up(TASK_PIXELS, work->width), HB_VECTORISED(context, pass_rows),
                     &task);
}
