#include "mesh/shells.h"

#include "runtime/scan.h"

HB_SHELL_STEPS(HB_DEFINE_MAP)

hb_status hb_find_shells(hb_context *context, const hb_draft *draft, hb_shells *shells) {
  const hb_memory where = draft->mesh.memory;
  const int64_t points = draft->mesh.point_count;
  const int64_t triangles = draft->mesh.triangle_count;
  *shells = (hb_shells){.mesh = draft->mesh};
  HB_SCRATCH(context, where, shells->of_point, points);
  HB_SCRATCH(context, where, shells->numbers, points + 1);
  HB_TRY(HB_MAP(context, where, hb_plant_point, points, shells));
  HB_TRY(HB_MAP(context, where, hb_lean_triangle, triangles, shells));
  HB_TRY(HB_MAP(context, where, hb_flatten_tree, points, shells));
  HB_TRY(HB_MAP(context, where, hb_join_triangle, triangles, shells));
  HB_TRY(HB_MAP(context, where, hb_flatten_tree, points, shells));
  HB_TRY(hb_scan(context, where, shells->numbers, points, &shells->count));
  HB_SCRATCH(context, where, shells->list, shells->count);
  HB_TRY(HB_MAP(context, where, hb_number_shell, points, shells));
  hb_release(context, shells->numbers);
  return HB_OK;
}
