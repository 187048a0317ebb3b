#include "chainmail/steps.h"

HB_BODY_STEPS(HB_DEFINE_MAP)
