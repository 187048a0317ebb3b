#include "chainmail/settle/adrift.h"
#include "chainmail/settle/coarsen.h"
#include "chainmail/settle/solve.h"
#include "chainmail/settle/springs.h"

HB_DRIFTING_MAPS(HB_DEFINE_MAP)
HB_DEFINE_FOLD(hb_mark_adrift)
HB_STRIPPING_MAPS(HB_DEFINE_MAP)
HB_AGGREGATING_STEPS(HB_DEFINE_MAP)
HB_COARSENING_STEPS(HB_DEFINE_MAP)
HB_SOLVING_MAPS(HB_DEFINE_MAP)
HB_SOLVING_FOLDS(HB_DEFINE_FOLD)
HB_SETTLING_MAPS(HB_DEFINE_MAP)
HB_SETTLING_FOLDS(HB_DEFINE_FOLD)
