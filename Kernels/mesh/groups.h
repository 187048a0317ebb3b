// Which triangles must not cross: those whose points are in the same group.
#ifndef HAUBERK_MESH_GROUPS_H
#define HAUBERK_MESH_GROUPS_H

#include "mesh/shells.h"

// Gives a scratch array with a number for each point, or null if all are in one group. Each part is
// a group. Where the parts are not `known` and two shells have a point at one place, as labels that
// touch do, each shell is.
HB_EXTERN hb_status hb_find_groups(hb_context *context, const hb_draft *draft, bool known,
                                   int32_t **groups);

typedef struct hb_grouping {
  hb_draft draft;
  int32_t *leaders;
  int32_t *groups;
} hb_grouping;

typedef hb_grouping hb_group_by_part_step;
HB_SHARED void hb_group_by_part(const hb_grouping *work, int64_t point) {
  work->groups[point] = (int32_t)hb_part_of_point(&work->draft, point);
}

// Without groups, gives whether the point's place is shared at all.
typedef hb_grouping hb_find_contact_step;
HB_SHARED hb_tally hb_find_contact(const hb_grouping *work, int64_t point) {
  const int32_t leader = work->leaders[point];
  const int32_t *groups = work->groups;
  return hb_tally_of(0, leader != point && (groups == NULL || groups[leader] != groups[point]));
}

HB_DECLARE_MAP(hb_group_by_part)
HB_DECLARE_FOLD(hb_find_contact)

#endif
