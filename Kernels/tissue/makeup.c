// What a body is made of, for a report.
#include "hauberk/deform.h"
#include "materials/materials.h"
#include "math/geometry.h"
#include "runtime/parallel.h"
#include "tissue/body.h"

#include <string.h>

typedef struct tally {
  int64_t tissue;
  int64_t fixed;
} tally;

typedef struct counting {
  const uint8_t *codes; // a coarse body's voxels, or else null
  const hb_element *elements;
  tally *tallies; // one for each worker
} counting;

// A turn's counts fit 32 bits, of which a vector holds twice as many.
HB_SHARED void count_voxels(void *data, int64_t begin, int64_t end, int worker) {
  const counting *work = data;
  int32_t tissue = 0;
  int32_t fixed = 0;
  if (work->codes != NULL) {
    for (int64_t i = begin; i < end; ++i) {
      tissue += work->codes[i] != HB_NO_TISSUE;
      fixed += (work->codes[i] & HB_FIXED_VOXEL) != 0;
    }
  } else {
    for (int64_t i = begin; i < end; ++i) {
      tissue += hb_is_tissue(work->elements[i]);
      fixed += (work->elements[i] & HB_FIXED) != 0;
    }
  }
  work->tallies[worker].tissue += tissue;
  work->tallies[worker].fixed += fixed;
}
HB_DEFINE_VECTORISED(count_voxels)

static hb_status measure(hb_body *body, double *tissue_ml, double *fixed_ml) {
  hb_context *context = body->context;
  if (tissue_ml == NULL || fixed_ml == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the place for a volume is null");
  }
  const hb_grid *scan = &body->blocks.voxels;
  const int workers = hb_context_threads(context);
  counting work = {body->owners.host.codes, body->host_elements, NULL};
  HB_SCRATCH(context, HB_MEMORY_HOST, work.tallies, workers);
  memset(work.tallies, 0, (size_t)workers * sizeof *work.tallies);
  hb_parallel_quietly(context, work.codes != NULL ? hb_grid_voxels(scan) : body->lattice.count,
                      1 << 17, HB_VECTORISED(context, count_voxels), &work);
  tally all = {0, 0};
  for (int worker = 0; worker < workers; ++worker) {
    all.tissue += work.tallies[worker].tissue;
    all.fixed += work.tallies[worker].fixed;
  }
  *tissue_ml = (double)all.tissue * hb_voxel_ml(scan);
  *fixed_ml = (double)all.fixed * hb_voxel_ml(scan);
  return HB_OK;
}

hb_status hb_body_tissue_volumes(hb_body *body, double *tissue_ml, double *fixed_ml) {
  return HB_CALL(hb_body_context(body), measure(body, tissue_ml, fixed_ml));
}

const char *hb_body_preset(const hb_body *body) { return body->materials->preset; }
