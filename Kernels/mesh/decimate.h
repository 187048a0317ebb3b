// What a surface needs of decimation before it has a mesh.
#ifndef HAUBERK_MESH_DECIMATE_H
#define HAUBERK_MESH_DECIMATE_H

#include "hauberk/finish.h"
#include "runtime/call.h"

HB_EXTERN hb_status hb_check_decimation(hb_context *context, const hb_decimate_options *options);

#endif
