// The case table (cases.h), in the memory of the device that the including file is for.
#ifndef HAUBERK_SURFACE_CASE_TABLE_H
#define HAUBERK_SURFACE_CASE_TABLE_H

#include "surface/cases.h"

#ifdef __CUDACC__
__device__
#endif
    static const uint64_t hb_cases[HB_CASES] = {
#include "surface_cases.inc"
};

#endif
