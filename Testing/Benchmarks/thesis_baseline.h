// ChainMail propagation under the schedules of Lee's thesis, as baselines.
#pragma once

#include <hauberk/hauberk.h>

#include <array>
#include <memory>
#include <vector>

namespace bench {

struct Schedule {
  enum Kind { every_element, active_blocks, inner_sweeps } kind;
  int side;       // of a block: 8 or 16
  int sweeps = 1; // the most in one launch
};

// Whether a thread block on this card has the shared memory for it.
bool card_can_run(const Schedule &schedule);

// Tissue at rest on the card, with a handle of one element and nothing fixed.
class ThesisBody {
public:
  // `materials` is uint8 in host memory, of fewer than 2^29 voxels: 0 for empty, or else a place in
  // `bounds` from 1. A bound serves for stretch, compression and shear.
  ThesisBody(const Schedule &schedule, const hb_volume &materials,
             const std::vector<double> &bounds, int64_t handle);
  ~ThesisBody();

  // Moves the handle, in millimetres along the lattice's axes, and propagates to the end.
  void pull(const std::array<double, 3> &by);

  // The mean number of launches in a pull.
  double launches() const;

  // As hb_body_displacement(), into device memory.
  void write_displacement(float *vectors) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace bench
