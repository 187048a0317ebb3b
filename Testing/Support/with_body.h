// A fixture that holds a body beside the oracle's model of it.
#pragma once

#include "Support/bodies.h"
#include "Support/fixture.h"

namespace support {

class WithBody : public OnEachPath {
protected:
  void make(const TissueModel &from) {
    model = from;
    body = make_body(context(), model.image.view(), model.materials_file());
  }
  void make_row(bool last_is_fixed) { make(row_of_tissue(last_is_fixed)); }

  int hold_at(const Vector &point, double radius = 0) {
    return hold(context(), body.get(), point, radius);
  }
  hb_reach pull(const std::vector<hb_move> &moves) {
    hb_reach reach{};
    ok(hb_body_pull(body.get(), moves.data(), static_cast<int>(moves.size()), &reach));
    return reach;
  }
  Field field() { return field_of(context(), body.get()); }

  // Along the row, displacements start at `first`, and shrink by `step` until they are 0.
  void expect_row(double first, double step) {
    Field expected(11);
    for (int i = 0; i < 11; ++i) {
      expected[i][0] = std::copysign(std::max(std::fabs(first) - step * i, 0.0), first);
    }
    EXPECT_LT(distance(field(), expected), 1e-4);
  }

  TissueModel model;
  Body body;
};

} // namespace support
