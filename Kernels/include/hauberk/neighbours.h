// Exact k nearest neighbours in three dimensions.
#ifndef HAUBERK_NEIGHBOURS_H
#define HAUBERK_NEIGHBOURS_H

#include "hauberk/volume.h"

#define HB_MOST_NEIGHBOURS 512
#define HB_MOST_POINTS (1 << 30)

// Coordinates are finite, and no larger than 1e150.
typedef struct hb_points {
  const void *data; // x, y and z of each point
  hb_memory memory;
  hb_pixel type; // HB_FLOAT32 or HB_FLOAT64
  int64_t count;
} hb_points;

// A row of `k` for each query. Where there are too few points, a row ends in indices of -1 at
// infinite distances.
typedef struct hb_neighbours {
  int32_t *indices;
  double *distances; // null for none
  hb_memory memory;  // of both
  int k;             // 1 to HB_MOST_NEIGHBOURS
} hb_neighbours;

// Finds the points nearest to each query, sorted by squared distance in double precision, and then
// by index. With null `queries`, each point is a query and is left out of its own row.
HB_API hb_status hb_find_neighbours(hb_context *context, const hb_points *points,
                                    const hb_points *queries, const hb_neighbours *found);

#endif
