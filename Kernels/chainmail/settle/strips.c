#include "chainmail/settle/strips.h"

#include "runtime/scan.h"

HB_STRIPPING_MAPS(HB_DEFINE_MAP)

hb_status hb_find_strips(hb_context *context, hb_memory where, const hb_lattice *lattice,
                         hb_strips *strips) {
  const int64_t all = lattice->count / HB_TILE;
  hb_stripping work = {.lattice = *lattice};
  HB_SCRATCH(context, where, work.before, all + 1);
  HB_TRY(HB_MAP(context, where, hb_choose_strip, all, &work));
  int32_t kept = 0;
  HB_TRY(hb_scan(context, where, work.before, all, &kept));

  // An odd number of the cache's lines, so that arrays in one block do not share its sets.
  const int32_t count = (kept + 3) / 4 * 4 + 2;
  hb_strips *made = &work.strips;
  made->nodes = count * HB_TILE;
  for (int axis = 0; axis < 3; ++axis) {
    made->stride[axis] = (int32_t)lattice->stride[axis];
  }
  HB_SCRATCH(context, where, made->list, count);
  HB_SCRATCH(context, where, made->elements, made->nodes);
  HB_TRY(hb_fill(context, made->list, where, 0, (size_t)count * sizeof *made->list));
  HB_TRY(hb_fill(context, made->elements, where, 0, (size_t)made->nodes * sizeof *made->elements));
  HB_TRY(HB_MAP(context, where, hb_describe_strip, all, &work));
  hb_release(context, work.before);
  *strips = *made;
  return HB_OK;
}
