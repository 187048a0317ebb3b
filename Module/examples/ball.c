// Thresholds a ball, meshes it, and measures it, with the C library alone.
#include <hauberk/hauberk.h>

#include <stdio.h>

enum { SIDE = 81 };

static float distances[SIDE][SIDE][SIDE]; // from the centre, in mm
static uint8_t mask[SIDE][SIDE][SIDE];

static hb_status make_ball(hb_context *context, hb_surface **surface) {
  for (int z = 0; z < SIDE; ++z) {
    for (int y = 0; y < SIDE; ++y) {
      for (int x = 0; x < SIDE; ++x) {
        distances[z][y][x] = (float)hypot(hypot(x - 40, y - 40), z - 40);
      }
    }
  }
  const hb_grid grid = hb_grid_make(SIDE, SIDE, SIDE);
  const hb_volume scan = {distances, HB_MEMORY_HOST, HB_FLOAT32, grid};
  const hb_volume ball = {mask, HB_MEMORY_HOST, HB_UINT8, grid};
  hb_threshold_options options = hb_threshold_defaults();
  options.upper = 30.5;
  const hb_status status = hb_threshold(context, &scan, &options, &ball);
  return status != HB_OK ? status : hb_surface_count(context, &ball, NULL, surface);
}

// The buffers could be any of your own. These go when the context does.
static hb_status write_mesh(hb_context *context, hb_surface *surface, hb_mesh *mesh) {
  *mesh = (hb_mesh){.index_type = HB_INT32,
                    .memory = HB_MEMORY_HOST,
                    .point_count = hb_surface_points(surface),
                    .triangle_count = hb_surface_triangles(surface)};
  hb_status status = hb_allocate(context, mesh->memory, 3 * sizeof(float) * mesh->point_count,
                                 (void **)&mesh->points);
  if (status == HB_OK) {
    status = hb_allocate(context, mesh->memory, 3 * sizeof(int32_t) * mesh->triangle_count,
                         &mesh->triangles);
  }
  return status != HB_OK ? status : hb_surface_write(surface, mesh);
}

int main(void) {
  hb_context *context = NULL;
  if (hb_context_create(NULL, &context) != HB_OK) {
    return 1;
  }
  hb_surface *surface = NULL;
  hb_mesh mesh;
  double volume = 0;
  const bool done = make_ball(context, &surface) == HB_OK &&
                    write_mesh(context, surface, &mesh) == HB_OK &&
                    hb_mesh_measure(context, &mesh, &volume, NULL) == HB_OK;
  if (done) {
    printf("%lld triangles enclose %.0f mL\n", (long long)mesh.triangle_count, volume / 1000);
  } else {
    (void)fprintf(stderr, "%s\n", hb_context_error(context));
  }
  hb_surface_destroy(surface);
  hb_context_destroy(context);
  return done ? 0 : 1;
}
