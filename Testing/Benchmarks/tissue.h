// The deformation workloads: the drag and the press.
#pragma once

#include "Benchmarks/bench.h"
#include "Support/bodies.h"

namespace bench {

// The drag's tissue: everything from -500 HU up, stiffer as it is denser, with nothing fixed.
inline support::TissueModel drag_tissue(const Scan &scan) {
  support::TissueModel model{support::Image<uint8_t>(scan.grid),
                             {{0.3, 0.3, 0.3, 3}, {0.15, 0.15, 0.15, 25}, {0.01, 0.01, 0.01, 1e4}}};
  std::transform(scan.voxels.begin(), scan.voxels.end(), model.image.voxels.begin(),
                 [](int16_t value) { return (value >= -500) + (value >= -30) + (value >= 200); });
  return model;
}

// One element, led round a loop whose radius is 20 elements at QUARTER and 80 at FULL.
class Drag {
public:
  static constexpr int steps = 20;

  Drag(hb_context *context, const support::TissueModel &model)
      : context_(context), model_(model),
        body_(support::make_body(context, model.image.view(), model.materials_file())) {
    const int64_t *size = model.image.grid.size;
    element_ = model.image.index(size[0] / 2, size[1] / 4, size[2] / 2);
    require(model.is_tissue(element_), "the drag's handle is tissue");
    handle_ = support::hold(context, body(), model.point(element_));
  }

  hb_body *body() const { return body_.get(); }
  int64_t element() const { return element_; }
  int handle() const { return handle_; }

  // The next step, along the lattice's axes. The loop is tilted, so that every component moves.
  support::Vector next_step() {
    const support::Vector from = place(taken_);
    const support::Vector to = place(++taken_);
    return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
  }
  hb_move move(const support::Vector &step) const {
    return support::move_of(handle_, model_.physical(step));
  }
  void pull(const support::Vector &step) const {
    const hb_move next = move(step);
    support::check(context_, hb_body_pull(body(), &next, 1, nullptr));
  }

  void drag(const support::Vector &step) const {
    const hb_move next = move(step);
    support::check(context_, hb_body_drag(body(), &next, 1, nullptr));
  }

  // Goes to the far side of the loop, by when nearly the whole body has moved.
  void pull_halfway() {
    while (taken_ < steps / 2) {
      pull(next_step());
    }
  }

private:
  support::Vector place(int step) const {
    const hb_grid &grid = model_.image.grid;
    const double radius = static_cast<double>(grid.size[0]) * 20 / 128 * grid.spacing[0];
    const double angle = 2 * M_PI * step / steps;
    const double out = radius * (std::cos(angle) - 1);
    return {radius * std::sin(angle), 0.8 * out, 0.6 * out};
  }

  hb_context *context_;
  const support::TissueModel &model_;
  support::Body body_;
  int64_t element_ = 0;
  int handle_ = 0;
  int taken_ = 0;
};

// A scan's skin with normals, resident, and room for it when carried.
class Skin {
public:
  Skin(hb_context *context, const Scan &scan) : Skin(context, count(context, scan)) {}

  int64_t points() const { return rest_.point_count; }
  size_t bytes() const { return floats_.bytes(); }
  hb_status carry(hb_body *body) const { return hb_body_carry(body, &rest_, &moved_); }

private:
  static support::Surface count(hb_context *context, const Scan &scan) {
    hb_surface_options options = hb_surface_defaults();
    options.iso = HB_SKIN_HU;
    const hb_volume view = scan.view();
    hb_surface *counted = nullptr;
    support::check(context, hb_surface_count(context, &view, &options, &counted));
    return support::Surface(counted);
  }

  Skin(hb_context *context, const support::Surface &surface)
      : floats_(context, memory_of(context), 12 * hb_surface_points(surface.get())),
        triangles_(context, memory_of(context), 3 * hb_surface_triangles(surface.get())) {
    const int64_t count = hb_surface_points(surface.get());
    rest_ = moved_ = {floats_.data(),
                      floats_.data() + 3 * count,
                      triangles_.data(),
                      HB_INT32,
                      memory_of(context),
                      count,
                      hb_surface_triangles(surface.get())};
    moved_.points += 6 * count;
    moved_.normals += 6 * count;
    support::check(context, hb_surface_write(surface.get(), &rest_));
  }

  support::Buffer<float> floats_;
  support::Buffer<int32_t> triangles_;
  hb_mesh rest_{};
  hb_mesh moved_{};
};

// The `ct` preset, pressed 15 mm into the anterior skin with a 15 mm handle, and not yet relaxed.
inline support::Body pressed_body(hb_context *context, const Scan &scan) {
  const hb_volume view = scan.view();
  hb_body *made = nullptr;
  support::check(context, hb_body_create(context, &view, nullptr, &made));
  support::Body body(made);
  hb_pull press{};
  press.kind = HB_PULL_PRESS;
  press.side = HB_ANTERIOR;
  press.depth = 15;
  hb_deform_options options = hb_deform_defaults();
  options.pulls = &press;
  options.pull_count = 1;
  options.sweeps = 0;
  hb_deform_report report{};
  support::check(context, hb_deform(made, &options, &report));
  require(report.reach.reached == 1, "the press fits");
  return body;
}

} // namespace bench
