#include "flock/start.h"
#include "flock/steer.h"

HB_DEFINE_MAP(hb_mark_inside)
HB_DEFINE_MAP(hb_count_row)
HB_DEFINE_MAP(hb_scatter_position)
HB_DEFINE_MAP(hb_scatter_velocity)
HB_DEFINE_FOLD(hb_find_outsider)
HB_DEFINE_MAP(hb_steer)
