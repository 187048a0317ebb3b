// Carries a mesh with the tissue: checks, dispatch and the CPU's loop.
#include "resample/carry.h"

#include "hauberk/resample.h"
#include "runtime/parallel.h"

#include <inttypes.h>

// About a fifth of a millisecond of work.
#define POINTS_PER_TURN 2048

static hb_carrier carrier_of(const hb_body *body) {
  const hb_grid grid = hb_body_grid(body);
  const hb_affine to_physical = hb_affine_of(&grid);
  hb_carrier carrier = {.lattice = *hb_body_lattice(body),
                        .to_lattice = hb_affine_inverse(&to_physical)};
  const double unit = carrier.lattice.unit;
  for (int row = 0; row < 3; ++row) {
    carrier.per_unit[row] = (float)(unit / grid.spacing[row]);
    for (int column = 0; column < 3; ++column) {
      carrier.to_physical.rows[row][column] = (float)(unit * grid.direction[3 * row + column]);
      carrier.normal_in.rows[row][column] = (float)to_physical.linear[column][row];
      carrier.normal_out.rows[row][column] = (float)carrier.to_lattice.linear[column][row];
    }
  }
  return carrier;
}

static void carry_points(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_carrier carrier = *(const hb_carrier *)data;
  for (int64_t number = begin; number < end; ++number) {
    hb_carry_point(&carrier, number);
  }
}

static hb_status check_mesh(hb_context *context, const hb_mesh *mesh, const char *role) {
  if (mesh == NULL || (mesh->points == NULL && mesh->point_count > 0)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "%s, or its points, are null", role);
  }
  if (mesh->point_count < 0 || (unsigned)mesh->memory > HB_MEMORY_DEVICE) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "%s has a negative count or an unknown memory",
                   role);
  }
  return HB_OK;
}

static hb_status carry(hb_context *context, const hb_body *body, const hb_mesh *rest,
                       const hb_mesh *moved) {
  HB_TRY(check_mesh(context, rest, "the mesh at rest"));
  HB_TRY(check_mesh(context, moved, "the moved mesh"));
  const int64_t count = rest->point_count;
  if (moved->point_count != count) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the moved mesh has %" PRId64 " points, and the mesh at rest %" PRId64,
                   moved->point_count, count);
  }
  if (count == 0) {
    return HB_OK;
  }
  const hb_memory where = hb_body_memory(body);
  HB_TRY(hb_resume(context, where));
  hb_carrier carrier = carrier_of(body);
  const size_t bytes = 3 * sizeof(float) * (size_t)count;
  HB_TRY(hb_input(context, rest->points, rest->memory, bytes, where, (void **)&carrier.points));
  HB_TRY(hb_output(context, moved->points, moved->memory, bytes, where,
                   (void **)&carrier.moved_points));
  const bool normals = rest->normals != NULL && moved->normals != NULL;
  if (normals) {
    HB_TRY(hb_input(context, rest->normals, rest->memory, bytes, where, (void **)&carrier.normals));
    HB_TRY(hb_output(context, moved->normals, moved->memory, bytes, where,
                     (void **)&carrier.moved_normals));
  }
  if (where == HB_MEMORY_DEVICE) {
    HB_TRY(HB_ON_CUDA(hb_carry_cuda(context, &carrier, count)));
  } else {
    // Cancelling would leave a mesh that is carried in place half moved.
    hb_parallel_quietly(context, count, POINTS_PER_TURN, carry_points, &carrier);
  }
  HB_TRY(hb_copy(context, moved->points, moved->memory, carrier.moved_points, where, bytes));
  return hb_copy(context, moved->normals, moved->memory, carrier.moved_normals, where,
                 normals ? bytes : 0);
}

hb_status hb_body_carry(hb_body *body, const hb_mesh *rest, const hb_mesh *moved) {
  hb_context *context = hb_body_context(body);
  HB_CALL(context, carry(context, body, rest, moved));
}
