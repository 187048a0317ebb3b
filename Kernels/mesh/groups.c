#include "mesh/groups.h"

#include "mesh/weld.h"

HB_DEFINE_MAP(hb_group_by_part)
HB_DEFINE_FOLD(hb_find_contact)

hb_status hb_find_groups(hb_context *context, const hb_draft *draft, bool known, int32_t **groups) {
  const hb_memory where = draft->mesh.memory;
  const int64_t points = draft->mesh.point_count;
  hb_grouping work = {*draft, NULL, NULL};
  hb_tally contact = {0, 0};
  *groups = NULL;
  if (known && draft->part_count > 1) {
    HB_SCRATCH(context, where, work.groups, points);
    HB_TRY(HB_MAP(context, where, hb_group_by_part, points, &work));
    *groups = work.groups;
  } else if (!known) {
    HB_TRY(hb_weld(context, draft, &work.leaders));
    HB_TRY(HB_FOLD(context, where, hb_find_contact, points, &work, &contact));
    if (contact.most > 0) {
      hb_shells shells;
      HB_TRY(hb_find_shells(context, draft, &shells));
      hb_release(context, shells.list);
      work.groups = shells.of_point;
      HB_TRY(HB_FOLD(context, where, hb_find_contact, points, &work, &contact));
      *groups = contact.most > 0 ? work.groups : NULL;
    }
    hb_release(context, work.leaders);
  }
  return HB_OK;
}
