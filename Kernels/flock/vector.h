// The little vector arithmetic that flocking needs. Agents are stored in floats, and steer in
// doubles.
#ifndef HAUBERK_FLOCK_VECTOR_H
#define HAUBERK_FLOCK_VECTOR_H

#include "runtime/portable.h"

#include <math.h>

HB_SHARED void hb_load_agent(const float *vectors, int64_t agent, double vector[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    vector[axis] = vectors[3 * agent + axis];
  }
}

HB_SHARED void hb_store_agent(float *vectors, int64_t agent, const double vector[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    vectors[3 * agent + axis] = (float)vector[axis];
  }
}

HB_SHARED double hb_squared_norm(const double vector[3]) {
  return vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2];
}

HB_SHARED void hb_add_scaled(double sum[3], const double vector[3], double factor) {
  for (int axis = 0; axis < 3; ++axis) {
    sum[axis] += factor * vector[axis];
  }
}

HB_SHARED void hb_limit_length(double vector[3], double most) {
  const double length = sqrt(hb_squared_norm(vector));
  if (length > most) {
    const double factor = most / length;
    for (int axis = 0; axis < 3; ++axis) {
      vector[axis] *= factor;
    }
  }
}

#endif
