#include "surface/labels.h"

HB_DEFINE_FOLD(hb_count_runs)
HB_DEFINE_MAP(hb_read_runs)
HB_PATCHING_STEPS(HB_DEFINE_MAP)
