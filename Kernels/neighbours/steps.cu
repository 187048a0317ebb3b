#include "neighbours/steps.h"

HB_DEFINE_FOLD(hb_find_unusable)
HB_DEFINE_MAP(hb_bound_leaf)
HB_DEFINE_MAP(hb_bound_branch)
