#include "mesh/groups.h"
#include "mesh/guard.h"
#include "mesh/largest.h"
#include "mesh/smooth.h"
#include "mesh/thin.h"

HB_DRAFT_FOLDS(HB_DEFINE_FOLD)
HB_RING_STEPS(HB_DEFINE_MAP)
HB_WELD_STEPS(HB_DEFINE_MAP)
HB_SHELL_STEPS(HB_DEFINE_MAP)
HB_DEFINE_MAP(hb_group_by_part)
HB_DEFINE_FOLD(hb_find_contact)
HB_THIN_STEPS(HB_DEFINE_MAP)
HB_UNCROSS_STEPS(HB_DEFINE_MAP)
HB_GUARD_STEPS(HB_DEFINE_MAP)
HB_DEFINE_FOLD(hb_judge_shell)
HB_SMOOTH_STEPS(HB_DEFINE_MAP)
HB_LARGEST_STEPS(HB_DEFINE_MAP)
