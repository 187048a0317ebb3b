// ChainMail propagation under the schedules of Lee's thesis (Hansung University), which builds on
// HP-ChainMail (Rodríguez et al., 2016). In a sweep, each element moves the least that its six
// links demand. A thread block takes one block of 8^3 or 16^3 elements; in the larger, a thread has
// four.
//
// - Every element: each launch sweeps the whole lattice once, in global memory. Every eighth launch
//   the host asks whether anything still moves.
// - Active blocks: each launch sweeps a compact list of blocks once, in global memory, and makes
//   the next list. The host reads its length.
// - Inner sweeps: the same, but a block and its halo are copied to shared memory and swept several
//   times there.
//
// These follow the thesis's schedules, not its code, and differ from it as follows.
//
// - There are no timestamps. Each component moves only the way that the handle went, as far as its
//   most demanding link asks. So a stale halo delays the result and cannot change it, and the
//   thesis's error beyond 8 inner sweeps does not arise. Nor does it matter whether a block reads a
//   neighbour's value before or after that neighbour writes it in the same launch.
// - Displacements are in fixed point, so that rounding wakes no block. Rounding the bounds down is
//   the only source of error.
// - Inner sweeps stop once the block is still, and a block wakes a neighbour only when a link
//   between them is out of bounds. Both save work.
// - A step is propagation alone; the thesis's times include relaxation.
#include "Benchmarks/thesis_baseline.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace bench {
namespace {

constexpr int units_per_spacing = 65536;
constexpr int no_link = 1 << 29; // an empty voxel's bound: half of it exceeds any displacement
constexpr int largest_side = 16;
constexpr int itself = 6; // after the six faces, in a mask of blocks to wake

// Reading the answer takes about as long as a sweep of a small lattice.
constexpr int launches_per_question = 8;

template <int Side> constexpr int threads = Side == 8 ? 512 : 1024;
template <int Side> constexpr int per_thread = Side * Side * Side / threads<Side>;

constexpr int shared_bytes(int side) {
  return 3 * (side + 2) * (side + 2) * (side + 2) * static_cast<int>(sizeof(int));
}

__device__ int across(const int stride[3], int face) {
  return face % 2 == 0 ? -stride[face / 2] : stride[face / 2];
}

// Displacements in global or shared memory, one component after another.
struct Values {
  int *data;
  int stride[3];
  int component_stride;

  __host__ __device__ int index(int x, int y, int z) const {
    return x + y * stride[1] + z * stride[2];
  }
  __device__ int &at(int index, int component) const {
    return data[index + component * component_stride];
  }
};

// It is padded with empty voxels to whole blocks, and by at least one more on every side.
struct Lattice {
  Values u;
  const uint8_t *materials;
  const int *bounds; // for each material and axis
  int block_stride[3];
};

struct Launch {
  int sign[3]; // of the handle's move
  int sweeps;
  unsigned number;
  const int *list; // null for all blocks
  int *next_list;
  unsigned *listed_by; // for each block, the number of the last launch that listed it
  unsigned *tally;     // all blocks ever listed; without lists, the last launch that moved any
  unsigned tally_before;
};

struct Element {
  int place[3]; // in its block
  int index;
  int slack[6];
  int u[3];
};

template <int Side> __device__ Element find_element(const Lattice &lattice, int block, int turn) {
  const int thread = static_cast<int>(threadIdx.x % threads<Side>);
  const int z = thread / (Side * Side) + turn * Side / per_thread<Side>;
  const int *stride = lattice.block_stride;
  Element element{{thread % Side, thread / Side % Side, z}, 0, {}, {}};
  element.index = lattice.u.index(block % stride[1] * Side + element.place[0],
                                  block % stride[2] / stride[1] * Side + element.place[1],
                                  block / stride[2] * Side + element.place[2]);
  return element;
}

__device__ void load(const Lattice &lattice, Element &element) {
  const uint8_t *material = lattice.materials + element.index;
  for (int face = 0; face < 6; ++face) {
    const int *bounds = lattice.bounds + face / 2;
    const int other = material[across(lattice.u.stride, face)];
    element.slack[face] = (bounds[3 * *material] + bounds[3 * other]) >> 1;
  }
  for (int component = 0; component < 3; ++component) {
    element.u[component] = lattice.u.at(element.index, component);
  }
}

__device__ void store(const Element &element, const Values &values, int index) {
  for (int component = 0; component < 3; ++component) {
    values.at(index, component) = element.u[component];
  }
}

// Moves the element's own copy the least that its links demand, and says whether it moved.
__device__ bool follow(Element &element, const Values &values, int index, const int sign[3]) {
  bool moved = false;
  for (int component = 0; component < 3; ++component) {
    const int before = sign[component] * element.u[component];
    int after = before;
    for (int face = 0; face < 6; ++face) {
      const int neighbour = values.at(index + across(values.stride, face), component);
      after = max(after, sign[component] * neighbour - element.slack[face]);
    }
    element.u[component] = sign[component] * after;
    moved |= after != before;
  }
  return moved;
}

template <int Side> __device__ bool is_on(const Element &element, int face) {
  return element.place[face / 2] == (face % 2 == 0 ? 0 : Side - 1);
}

// A mask of the block's faces beyond which a neighbour has to follow the element.
template <int Side>
__device__ unsigned faces_pulled(const Element &element, const Values &values, int index,
                                 const int sign[3]) {
  unsigned faces = 0;
  for (int face = 0; face < 6; ++face) {
    for (int component = 0; component < 3 && is_on<Side>(element, face); ++component) {
      const int neighbour = values.at(index + across(values.stride, face), component);
      if (sign[component] * (element.u[component] - neighbour) > element.slack[face]) {
        faces |= 1U << face;
      }
    }
  }
  return faces;
}

// Lists the blocks that any thread's mask names, once each. All threads must call it.
__device__ void wake(const Lattice &lattice, const Launch &launch, int block, unsigned mask) {
  __shared__ unsigned any;
  if (threadIdx.x == 0) {
    any = 0;
  }
  __syncthreads();
  if (mask != 0) {
    atomicOr(&any, mask);
  }
  __syncthreads();
  if (threadIdx.x <= itself && (any >> threadIdx.x & 1) != 0) {
    const unsigned face = threadIdx.x;
    const int *strides =
        lattice.block_stride; // an index that varies would put them in local memory
    const int stride = face < 2 ? strides[0] : face < 4 ? strides[1] : strides[2];
    block += face == itself ? 0 : face % 2 == 0 ? -stride : stride;
    if (atomicExch(&launch.listed_by[block], launch.number) != launch.number) {
      launch.next_list[atomicAdd(launch.tally, 1) - launch.tally_before] = block;
    }
  }
}

template <int Side, bool Listed>
__global__ void __launch_bounds__(threads<Side>) sweep_once(Lattice lattice, Launch launch) {
  const int block = Listed ? launch.list[blockIdx.x] : static_cast<int>(blockIdx.x);
  unsigned mask = 0;
  for (int turn = 0; turn < per_thread<Side>; ++turn) {
    Element element = find_element<Side>(lattice, block, turn);
    if (lattice.materials[element.index] == 0) {
      continue;
    }
    load(lattice, element);
    if (follow(element, lattice.u, element.index, launch.sign)) {
      mask |= 1U << itself;
      mask |= Listed ? faces_pulled<Side>(element, lattice.u, element.index, launch.sign) : 0;
      store(element, lattice.u, element.index);
    }
  }
  if (Listed) {
    wake(lattice, launch, block, mask);
  } else if (__syncthreads_or(mask != 0) != 0 && threadIdx.x == 0) {
    *launch.tally = launch.number;
  }
}

template <int Side>
__global__ void __launch_bounds__(threads<Side>) sweep_shared(Lattice lattice, Launch launch) {
  extern __shared__ int shared[];
  constexpr int wide = Side + 2;
  const Values tile{shared, {1, wide, wide * wide}, wide * wide * wide};
  const auto in_tile = [&](const Element &element) {
    return tile.index(element.place[0] + 1, element.place[1] + 1, element.place[2] + 1);
  };
  const int block = launch.list[blockIdx.x];
  Element elements[per_thread<Side>];
#pragma unroll
  for (int turn = 0; turn < per_thread<Side>; ++turn) {
    Element &element = elements[turn] = find_element<Side>(lattice, block, turn);
    load(lattice, element);
    store(element, tile, in_tile(element));
    for (int face = 0; face < 6; ++face) {
      for (int component = 0; component < 3 && is_on<Side>(element, face); ++component) {
        tile.at(in_tile(element) + across(tile.stride, face), component) =
            lattice.u.at(element.index + across(lattice.u.stride, face), component);
      }
    }
  }

  unsigned ever_moved = 0; // a bit for each turn
  bool moving = true;
  for (int sweep = 0; sweep < launch.sweeps && moving; ++sweep) {
    __syncthreads();
    unsigned moved = 0;
#pragma unroll
    for (int turn = 0; turn < per_thread<Side>; ++turn) {
      moved |= follow(elements[turn], tile, in_tile(elements[turn]), launch.sign) << turn;
    }
    moving = __syncthreads_or(moved != 0) != 0;
#pragma unroll
    for (int turn = 0; turn < per_thread<Side>; ++turn) {
      if ((moved >> turn & 1) != 0) {
        store(elements[turn], tile, in_tile(elements[turn]));
      }
    }
    ever_moved |= moved;
  }

  unsigned mask = moving && threadIdx.x == 0 ? 1U << itself : 0;
#pragma unroll
  for (int turn = 0; turn < per_thread<Side>; ++turn) {
    const Element &element = elements[turn];
    if ((ever_moved >> turn & 1) != 0) {
      store(element, lattice.u, element.index);
      mask |= faces_pulled<Side>(element, tile, in_tile(element), launch.sign);
    }
  }
  wake(lattice, launch, block, mask);
}

struct Handle {
  int index;
  int block;
  unsigned wakes; // its own block, and those that it borders
};

__global__ void move_handle(Lattice lattice, Launch launch, Handle handle, int3 by) {
  if (threadIdx.x == 0) {
    lattice.u.at(handle.index, 0) += by.x;
    lattice.u.at(handle.index, 1) += by.y;
    lattice.u.at(handle.index, 2) += by.z;
  }
  wake(lattice, launch, handle.block, handle.wakes);
}

// A thread block for each row.
__global__ void to_millimetres(Values u, hb_grid grid, double unit, float *vectors) {
  const int y = static_cast<int>(blockIdx.x);
  const int z = static_cast<int>(blockIdx.y);
  for (int x = static_cast<int>(threadIdx.x); x < grid.size[0]; x += static_cast<int>(blockDim.x)) {
    for (int row = 0; row < 3; ++row) {
      double sum = 0;
      for (int axis = 0; axis < 3; ++axis) {
        sum += grid.direction[3 * row + axis] * u.at(u.index(x, y, z), axis);
      }
      vectors[3 * (x + grid.size[0] * (y + grid.size[1] * z)) + row] =
          static_cast<float>(unit * sum);
    }
  }
}

void check(cudaError_t error) {
  if (error != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(error));
  }
}

using Kernel = void (*)(Lattice, Launch);

template <int Side> Kernel kernel_for(Schedule::Kind kind) {
  return kind == Schedule::every_element   ? sweep_once<Side, false>
         : kind == Schedule::active_blocks ? sweep_once<Side, true>
                                           : sweep_shared<Side>;
}

int shared_bytes(const Schedule &schedule) {
  return schedule.kind == Schedule::inner_sweeps ? shared_bytes(schedule.side) : 0;
}

int blocks_along(int64_t size, int side) { return static_cast<int>((size + side - 1) / side); }

} // namespace

bool card_can_run(const Schedule &schedule) {
  int most = 0;
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  return shared_bytes(schedule) < most;
}

struct ThesisBody::State {
  Schedule schedule{};
  hb_grid grid{};
  double unit = 0;
  Kernel kernel = nullptr;
  Lattice lattice{};
  Launch launch{};
  Handle handle{};
  int blocks = 0;
  int *lists[2] = {nullptr, nullptr};
  unsigned *pinned_tally = nullptr;
  int pulls = 0;
  std::vector<std::unique_ptr<void, cudaError_t (*)(void *)>> owned;

  template <typename T> T *zeros(size_t count) {
    void *data = nullptr;
    check(cudaMalloc(&data, count * sizeof(T)));
    owned.emplace_back(data, cudaFree);
    check(cudaMemset(data, 0, count * sizeof(T)));
    return static_cast<T *>(data);
  }

  template <typename T> T *upload(const std::vector<T> &values) {
    T *data = zeros<T>(values.size());
    check(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return data;
  }

  // One row's or slice's padding also lies before the next, and a spare slice before the first.
  void lay_out(const uint8_t *materials) {
    const int64_t *size = grid.size;
    const auto whole = [&](int axis) {
      return blocks_along(size[axis], largest_side) * largest_side;
    };
    const int row = whole(0) + largest_side; // so that rows stay aligned
    const int slice = row * (whole(1) + 1);
    const int count = slice * (whole(2) + 2);
    lattice.u = {zeros<int>(size_t{3} * count) + slice, {1, row, slice}, count};
    std::vector<uint8_t> padded(count);
    for (int z = 0; z < size[2]; ++z) {
      for (int y = 0; y < size[1]; ++y) {
        std::copy_n(materials + size[0] * (y + size[1] * z), size[0],
                    &padded[slice + lattice.u.index(0, y, z)]);
      }
    }
    lattice.materials = upload(padded) + slice;
  }

  void tabulate(const std::vector<double> &fractions) {
    std::vector<int> bounds(3, no_link);
    for (const double fraction : fractions) {
      for (const double spacing : grid.spacing) {
        bounds.push_back(static_cast<int>(fraction * spacing / unit));
      }
    }
    lattice.bounds = upload(bounds);
  }

  void divide_into_blocks(int64_t held) {
    const int side = schedule.side;
    blocks = 1;
    handle.wakes = 1U << itself;
    for (int axis = 0; axis < 3; held /= grid.size[axis++]) {
      const auto at = static_cast<int>(held % grid.size[axis]);
      handle.index += at * lattice.u.stride[axis];
      handle.block += at / side * blocks;
      handle.wakes |= (at % side == 0 && at > 0) << 2 * axis;
      handle.wakes |= (at % side == side - 1 && at + 1 < grid.size[axis]) << (2 * axis + 1);
      lattice.block_stride[axis] = blocks;
      blocks *= blocks_along(grid.size[axis], side);
    }
    if (schedule.kind == Schedule::every_element) {
      handle.wakes = 0;
    }
    for (int *&list : lists) {
      list = zeros<int>(blocks);
    }
    launch.listed_by = zeros<unsigned>(blocks);
  }

  const Launch &next_launch() {
    ++launch.number;
    launch.list = lists[launch.number % 2];
    launch.next_list = lists[1 - launch.number % 2];
    launch.tally_before = *pinned_tally;
    return launch;
  }

  void sweep(unsigned block_count) {
    const int block_threads = schedule.side == 8 ? threads<8> : threads<16>;
    kernel<<<block_count, block_threads, shared_bytes(schedule)>>>(lattice, next_launch());
  }

  unsigned read_tally() const {
    check(cudaGetLastError());
    check(cudaMemcpy(pinned_tally, launch.tally, sizeof(unsigned), cudaMemcpyDeviceToHost));
    return *pinned_tally;
  }
};

ThesisBody::ThesisBody(const Schedule &schedule, const hb_volume &materials,
                       const std::vector<double> &bounds, int64_t handle)
    : state_(std::make_unique<State>()) {
  State &state = *state_;
  state.schedule = schedule;
  state.grid = materials.grid;
  state.unit = *std::min_element(state.grid.spacing, state.grid.spacing + 3) / units_per_spacing;
  state.lay_out(static_cast<const uint8_t *>(materials.data));
  state.tabulate(bounds);
  state.divide_into_blocks(handle);
  state.launch.sweeps = schedule.sweeps;
  state.launch.tally = state.zeros<unsigned>(1);
  check(cudaMallocHost(&state.pinned_tally, sizeof(unsigned)));
  state.owned.emplace_back(state.pinned_tally, cudaFreeHost);
  state.kernel = schedule.side == 8 ? kernel_for<8>(schedule.kind) : kernel_for<16>(schedule.kind);
  check(cudaFuncSetAttribute(state.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes(schedule)));
  state.read_tally();
}

ThesisBody::~ThesisBody() = default;

void ThesisBody::pull(const std::array<double, 3> &by) {
  State &state = *state_;
  int units[3];
  for (int axis = 0; axis < 3; ++axis) {
    units[axis] = static_cast<int>(std::lround(by[axis] / state.unit));
    state.launch.sign[axis] = units[axis] < 0 ? -1 : 1;
  }
  ++state.pulls;
  move_handle<<<1, 32>>>(state.lattice, state.next_launch(), state.handle,
                         {units[0], units[1], units[2]});
  if (state.schedule.kind == Schedule::every_element) {
    do {
      for (int launch = 0; launch < launches_per_question; ++launch) {
        state.sweep(state.blocks);
      }
    } while (state.read_tally() == state.launch.number);
  } else {
    while (const unsigned listed = state.read_tally() - state.launch.tally_before) {
      state.sweep(listed);
    }
  }
}

double ThesisBody::launches() const {
  return static_cast<double>(state_->launch.number) / state_->pulls;
}

void ThesisBody::write_displacement(float *vectors) const {
  const hb_grid &grid = state_->grid;
  const dim3 rows(grid.size[1], grid.size[2]);
  to_millimetres<<<rows, 128>>>(state_->lattice.u, grid, state_->unit, vectors);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

} // namespace bench
