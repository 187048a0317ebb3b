// The compact transform is gathered without the GIL, and then copied into the caller's image.
#include "compact.h"

namespace binding {

void make_compact_transform(Context &context, hb_body *body, const hb_grid &whole,
                            const nb::callable &new_field) {
  struct Field {
    hb_grid grid;
    std::vector<float> vectors;
    bool is_too_large;
  } field{whole, {}, false};
  const hb_transform_sink keep = [](void *user, const hb_grid *grid, int64_t, int64_t slices,
                                    const float *vectors) {
    Field &kept = *static_cast<Field *>(user);
    try {
      kept.grid = *grid;
      kept.vectors.reserve(static_cast<size_t>(3 * hb_grid_voxels(grid)));
      kept.vectors.insert(kept.vectors.end(), vectors,
                          vectors + 3 * grid->size[0] * grid->size[1] * slices);
    } catch (const std::bad_alloc &) {
      kept.is_too_large = true;
    }
    return !kept.is_too_large;
  };
  context.call([&] {
    const hb_status status = hb_body_compact_transform(body, &whole, keep, &field);
    return field.is_too_large ? HB_OK : status;
  });
  if (field.is_too_large) {
    throw std::bad_alloc();
  }
  const nb::object made = new_field(*nb::cast(grid_to(field.grid)));
  const auto &out = nb::cast<const Floats &>(made);
  float *room = out.room_for(3 * hb_grid_voxels(&field.grid));
  context.call(
      [&] {
        return hb_copy(context.get(), room, out.memory, field.vectors.data(), HB_MEMORY_HOST,
                       sizeof(float) * field.vectors.size());
      },
      1, 1);
}

} // namespace binding
