// Brings a segmentation onto the scan's grid, and checks that the materials can use it.
#include "mask/label_values.h"
#include "mask/match.h"
#include "materials/materials.h"
#include "runtime/parallel.h"
#include "runtime/pixel.h"

#include <math.h>
#include <string.h>

#define RUN 512

typedef struct findings {
  bool labelled; // some voxel is not 0
  bool listed;   // and has a material's label
  bool faulty;   // some value is no label
} findings;

typedef struct inspection {
  const hb_materials *materials;
  const hb_volume *labels;
  findings *found; // by each worker
} inspection;

static void inspect(void *data, int64_t begin, int64_t end, int worker) {
  const inspection *work = data;
  findings found = work->found[worker];
  double last = 0;
  for (int64_t start = begin; start < end && !found.faulty; start += RUN) {
    const int count = (int)HB_MIN(RUN, end - start);
    double values[RUN];
    hb_load_run(work->labels, start, count, values);
    for (int i = 0; i < count; ++i) {
      if (values[i] != last && values[i] != 0) {
        last = values[i];
        const bool listed = hb_material_of_label(work->materials, last, 0) != 0;
        found.labelled = true;
        found.listed |= listed;
        found.faulty |= !listed && !(last > 0 && isfinite(last) && last == floor(last));
      }
    }
  }
  work->found[worker] = found;
}

hb_status hb_match_segmentation(hb_context *context, const hb_materials *materials,
                                const hb_volume *segmentation, const hb_grid *grid,
                                hb_volume *matched) {
  bool names_negative = false;
  for (int64_t i = 0; i < materials->label_count; ++i) {
    names_negative |= materials->labels[i] < 0;
  }
  hb_volume tidy;
  HB_TRY(hb_volume_check(context, segmentation, "the segmentation"));
  HB_TRY(hb_tidy_labels(context, segmentation,
                        names_negative ? HB_NEGATIVE_STAYS : HB_NEGATIVE_WARNS, &tidy));
  HB_TRY(hb_match_grid(context, &tidy, "the segmentation", grid, matched));
  const int workers = hb_context_threads(context);
  inspection work = {materials, matched, NULL};
  HB_SCRATCH(context, HB_MEMORY_HOST, work.found, workers);
  memset(work.found, 0, (size_t)workers * sizeof *work.found);
  hb_parallel_quietly(context, hb_grid_voxels(grid), 128 * RUN, inspect, &work);
  findings all = {false, false, false};
  for (int worker = 0; worker < workers; ++worker) {
    all.labelled |= work.found[worker].labelled;
    all.listed |= work.found[worker].listed;
    all.faulty |= work.found[worker].faulty;
  }
  if (all.faulty) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the segmentation is no label image: a value is negative or not whole");
  }
  if (!all.labelled) {
    double least = 0;
    double greatest = 0;
    HB_TRY(hb_volume_range(context, &tidy, &least, &greatest));
    return HB_FAIL(context, HB_ERROR_DATA, "the segmentation labels none of the scan: %s",
                   least < 0 || greatest > 0 ? "its labels lie elsewhere in space" : "it is empty");
  }
  if (materials->label_count > 0 && !all.listed) {
    hb_warn(context, "the segmentation has none of the labels that the materials name");
  }
  return HB_OK;
}
