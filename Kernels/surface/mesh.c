// Checking and measuring meshes. Sums are made over fixed runs of triangles and then added in
// order, so they do not depend on the number of threads.
#include "runtime/parallel.h"
#include "surface/state.h"

#include <inttypes.h>

#define RUN_TRIANGLES 8192

hb_status hb_mesh_check(hb_context *context, const hb_mesh *mesh) {
  if (mesh == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the mesh is null");
  }
  if ((mesh->index_type != HB_INT32 && mesh->index_type != HB_INT64) ||
      (unsigned)mesh->memory > HB_MEMORY_DEVICE) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the mesh must have int32 or int64 triangles, in host or device memory");
  }
  const int64_t most = INT64_MAX / 32; // so that no count of bytes overflows
  if (mesh->point_count < 0 || mesh->point_count > most || mesh->triangle_count < 0 ||
      mesh->triangle_count > most) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the mesh has a negative or impossible count");
  }
  if ((mesh->points == NULL && mesh->point_count > 0) ||
      (mesh->triangles == NULL && mesh->triangle_count > 0) ||
      ((uintptr_t)mesh->points | (uintptr_t)mesh->normals) % sizeof(float) != 0 ||
      (uintptr_t)mesh->triangles % hb_pixel_size(mesh->index_type) != 0) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the mesh has a null or misaligned buffer");
  }
  return HB_OK;
}

typedef struct run_sums {
  double six_volumes;
  double two_areas;
  int64_t stray; // a triangle that names no point of the mesh, or -1
} run_sums;

typedef struct measuring {
  hb_mesh mesh;
  run_sums *runs;
} measuring;

// Gives the corners as seen from the mesh's first point, which keeps a distant mesh's digits.
static bool load_triangle(const hb_mesh *mesh, int64_t triangle, double corners[3][3]) {
  for (int corner = 0; corner < 3; ++corner) {
    const int64_t at = 3 * triangle + corner;
    const int64_t point = mesh->index_type == HB_INT32 ? ((const int32_t *)mesh->triangles)[at]
                                                       : ((const int64_t *)mesh->triangles)[at];
    if (point < 0 || point >= mesh->point_count) {
      return false;
    }
    for (int axis = 0; axis < 3; ++axis) {
      corners[corner][axis] = (double)mesh->points[3 * point + axis] - mesh->points[axis];
    }
  }
  return true;
}

static void measure_run(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const measuring *work = data;
  run_sums sums = {0, 0, -1};
  for (int64_t triangle = begin; triangle < end; ++triangle) {
    double corners[3][3];
    if (!load_triangle(&work->mesh, triangle, corners)) {
      sums.stray = triangle;
      break;
    }
    double sides[2][3];
    for (int axis = 0; axis < 3; ++axis) {
      sides[0][axis] = corners[1][axis] - corners[0][axis];
      sides[1][axis] = corners[2][axis] - corners[0][axis];
    }
    const double normal[3] = {sides[0][1] * sides[1][2] - sides[0][2] * sides[1][1],
                              sides[0][2] * sides[1][0] - sides[0][0] * sides[1][2],
                              sides[0][0] * sides[1][1] - sides[0][1] * sides[1][0]};
    sums.six_volumes +=
        corners[0][0] * normal[0] + corners[0][1] * normal[1] + corners[0][2] * normal[2];
    sums.two_areas += sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
  }
  work->runs[begin / RUN_TRIANGLES] = sums;
}

static hb_status measure(hb_context *context, const hb_mesh *mesh, double *volume, double *area) {
  HB_TRY(hb_mesh_check(context, mesh));
  measuring work = {*mesh, NULL};
  HB_TRY(hb_input(context, mesh->points, mesh->memory, hb_mesh_point_bytes(mesh), HB_MEMORY_HOST,
                  (void **)&work.mesh.points));
  HB_TRY(hb_input(context, mesh->triangles, mesh->memory, hb_mesh_triangle_bytes(mesh),
                  HB_MEMORY_HOST, &work.mesh.triangles));
  const int64_t runs = hb_divide_up(mesh->triangle_count, RUN_TRIANGLES);
  HB_SCRATCH(context, HB_MEMORY_HOST, work.runs, runs);
  HB_TRY(hb_parallel(context, mesh->triangle_count, RUN_TRIANGLES, measure_run, &work));

  double six_volumes = 0;
  double two_areas = 0;
  for (int64_t run = 0; run < runs; ++run) {
    if (work.runs[run].stray >= 0) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "triangle %" PRId64 " names a point that is not among the mesh's %" PRId64,
                     work.runs[run].stray, mesh->point_count);
    }
    six_volumes += work.runs[run].six_volumes;
    two_areas += work.runs[run].two_areas;
  }
  if (volume != NULL) {
    *volume = six_volumes / 6;
  }
  if (area != NULL) {
    *area = two_areas / 2;
  }
  return HB_OK;
}

hb_status hb_mesh_measure(hb_context *context, const hb_mesh *mesh, double *volume, double *area) {
  HB_CALL(context, measure(context, mesh, volume, area));
}
