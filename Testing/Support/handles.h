// C++ owners for the C library's objects, for tests and benchmarks.
#pragma once

#include <hauberk/hauberk.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace support {

template <auto Destroy> struct Deleter {
  template <typename T> void operator()(T *object) const { Destroy(object); }
};
using Context = std::unique_ptr<hb_context, Deleter<hb_context_destroy>>;
using Surface = std::unique_ptr<hb_surface, Deleter<hb_surface_destroy>>;
using Materials = std::unique_ptr<hb_materials, Deleter<hb_materials_destroy>>;
using Flock = std::unique_ptr<hb_flock, Deleter<hb_flock_destroy>>;
using Body = std::unique_ptr<hb_body, Deleter<hb_body_destroy>>;

// Throws the context's error unless the call succeeded.
inline void check(const hb_context *context, hb_status status) {
  if (status != HB_OK) {
    throw std::runtime_error(hb_context_error(context));
  }
}

inline Context make_context(hb_device device, int threads = 0, bool portable = false) {
  hb_context_options options = hb_context_defaults();
  options.device = device;
  options.threads = threads;
  options.portable = portable;
  hb_context *context = nullptr;
  check(nullptr, hb_context_create(&options, &context));
  return Context(context);
}

template <typename T> constexpr hb_pixel pixel_of() {
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? HB_FLOAT32 : HB_FLOAT64;
  } else {
    const int width = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<hb_pixel>(HB_UINT8 + 2 * width + std::is_signed_v<T>);
  }
}

// A volume in host memory.
template <typename T> struct Image {
  hb_grid grid{};
  std::vector<T> voxels;

  Image() = default;
  explicit Image(const hb_grid &on, T value = T{}) : grid(on), voxels(hb_grid_voxels(&on), value) {}
  Image(int64_t x, int64_t y, int64_t z, T value = T{}) : Image(hb_grid_make(x, y, z), value) {}

  int64_t index(int64_t x, int64_t y, int64_t z) const {
    return x + grid.size[0] * (y + grid.size[1] * z);
  }
  T &at(int64_t x, int64_t y, int64_t z) { return voxels[index(x, y, z)]; }
  const T &at(int64_t x, int64_t y, int64_t z) const { return voxels[index(x, y, z)]; }
  size_t bytes() const { return voxels.size() * sizeof(T); }
  hb_volume view() const {
    return {const_cast<T *>(voxels.data()), HB_MEMORY_HOST, pixel_of<T>(), grid};
  }

  // Calls visit(x, y, z) for each voxel, in storage order.
  template <typename Visit> void each(Visit visit) const {
    for (int64_t z = 0; z < grid.size[2]; ++z) {
      for (int64_t y = 0; y < grid.size[1]; ++y) {
        for (int64_t x = 0; x < grid.size[0]; ++x) {
          visit(x, y, z);
        }
      }
    }
  }
};

// An array in host or device memory, from a context that outlives it.
template <typename T> class Buffer {
public:
  Buffer(hb_context *context, hb_memory memory, size_t count)
      : context_(context), memory_(memory), count_(count) {
    check(context, hb_allocate(context, memory, bytes(), &data_));
  }
  Buffer(hb_context *context, hb_memory memory, const std::vector<T> &values)
      : Buffer(context, memory, values.size()) {
    check(context, hb_copy(context, data_, memory, values.data(), HB_MEMORY_HOST, bytes()));
  }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { hb_release(context_, data_); }

  T *data() const { return static_cast<T *>(data_); }
  size_t bytes() const { return count_ * sizeof(T); }
  hb_volume view(const hb_grid &grid) const { return {data_, memory_, pixel_of<T>(), grid}; }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    check(context_, hb_copy(context_, values.data(), HB_MEMORY_HOST, data_, memory_, bytes()));
    return values;
  }

private:
  hb_context *context_;
  hb_memory memory_;
  size_t count_;
  void *data_ = nullptr;
};

} // namespace support
