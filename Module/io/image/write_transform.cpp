#include "write_transform.h"

#include "io/deflate.h"

#include "itkCompactTransform.h"
#include "itk_hdf5.h"

#include <list>

namespace io {
namespace {

template <typename Result> Result checked(Result result) {
  if (result < 0) {
    throw std::runtime_error("the disk may be full");
  }
  return result;
}

class Handle {
public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle &) = delete;
  Handle &operator=(const Handle &) = delete;
  ~Handle() {
    if (std::uncaught_exceptions() == 0) { // after a failed write, closing can crash the library
      H5Idec_ref(id_);
    }
  }
  operator hid_t() const { return id_; } // NOLINT(google-explicit-constructor)

private:
  hid_t id_;
};

// With no times in it, a file is the same at every run. With a `chunk`, the values are deflated.
hid_t make_list(hid_t file, const char *name, hid_t type, hsize_t count, hsize_t chunk = 0) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  const Handle storage(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_create_intermediate_group(links, 1));
  checked(H5Pset_obj_track_times(storage, false));
  if (chunk > 0) {
    checked(H5Pset_chunk(storage, 1, &chunk));
    checked(H5Pset_shuffle(storage));
    checked(H5Pset_deflate(storage, 1));
  }
  return H5Dcreate2(file, (std::string("TransformGroup/0/") + name).c_str(), type,
                    Handle(H5Screate_simple(1, &count, nullptr)), links, storage, H5P_DEFAULT);
}

// The lists stay open, as closing one could fail unseen.
void describe(hid_t file, const hb_grid &grid, std::list<Handle> &lists) {
  const auto put = [&](const char *name, hid_t type, hsize_t count, const void *values) {
    const hid_t list = lists.emplace_back(make_list(file, name, type, count));
    checked(H5Dwrite(list, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  };
  const Handle text(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(text, H5T_VARIABLE));
  const char *const kind[] = {"DisplacementFieldTransform_float_3_3"};
  put("TransformType", text, 1, static_cast<const void *>(kind));
  std::vector<double> fixed(grid.size, grid.size + 3);
  fixed.insert(fixed.end(), grid.origin, grid.origin + 3);
  fixed.insert(fixed.end(), grid.spacing, grid.spacing + 3);
  fixed.insert(fixed.end(), grid.direction, grid.direction + 9);
  put("TransformFixedParameters", H5T_NATIVE_DOUBLE, fixed.size(), fixed.data());
}

// HDF5's filter: the first bytes of all the values, then the second, and so on.
std::string_view shuffled(const float *values, size_t count, std::string &room) {
  room.resize(count * sizeof(float));
  const char *__restrict from = reinterpret_cast<const char *>(values);
  char *__restrict to = room.data();
  for (size_t number = 0; number < count; ++number) {
    for (size_t byte = 0; byte < sizeof(float); ++byte) {
      to[byte * count + number] = from[number * sizeof(float) + byte];
    }
  }
  return room;
}

} // namespace

void write_transform(const std::string &path, itk::HauberkCall &call, hb_body *body,
                     const hb_grid &grid) try {
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  std::list<Handle> lists;
  Deflater deflater(hb_context_threads(call.Get()));
  itk::hauberk::StreamCompactTransform(
      call, body, grid,
      [&](const hb_grid &compact, int64_t first, int64_t count, const float *vectors) {
        const auto chunk = static_cast<size_t>(3 * compact.size[0] * compact.size[1]);
        if (first == 0) {
          describe(file, compact, lists);
          lists.emplace_back(make_list(file, "TransformParameters", H5T_IEEE_F32LE,
                                       chunk * compact.size[2], chunk));
        }
        const Blocks slices{static_cast<size_t>(count), [&](size_t slice, std::string &room) {
                              return shuffled(vectors + slice * chunk, chunk, room);
                            }};
        deflater.each_alone(slices, [&](size_t slice, std::string_view, std::string_view packed) {
          const hsize_t offset = (first + slice) * chunk;
          checked(
              H5Dwrite_chunk(lists.back(), H5P_DEFAULT, 0, &offset, packed.size(), packed.data()));
        });
      });
  checked(H5Fflush(file, H5F_SCOPE_LOCAL));
} catch (const itk::HauberkError &error) {
  throw std::runtime_error(error.GetDescription());
}

} // namespace io
