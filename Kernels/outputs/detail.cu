#include "outputs/detail.h"

HB_DEFINE_PASS(hb_write_detail, hb_detail)
