// The checks of a deformation that need no body, so that a job can make them before it starts.
#ifndef HAUBERK_JOB_DEFORM_H
#define HAUBERK_JOB_DEFORM_H

#include "hauberk/job.h"

HB_EXTERN hb_status hb_check_deformation(hb_context *context, const hb_deform_options *options);

#endif
