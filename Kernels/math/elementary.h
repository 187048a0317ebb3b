// Elementary functions that give the same bits on every platform, as those of C libraries do not.
// They use only operations that IEEE 754 defines exactly, and are within a few units of the last
// place; a sine or cosine is within that of 1, or of its argument if larger.
#ifndef HAUBERK_MATH_ELEMENTARY_H
#define HAUBERK_MATH_ELEMENTARY_H

#include "hauberk/base.h"

#define HB_PI 3.14159265358979323846

HB_EXTERN double hb_exp(double value);
HB_EXTERN double hb_log(double value);
HB_EXTERN double hb_cbrt(double value);
HB_EXTERN double hb_sin(double radians);
HB_EXTERN double hb_cos(double radians);

// From 0 to pi, as atan2() gives it. Both may have any one scale, and `sine` must not be negative.
HB_EXTERN double hb_angle(double sine, double cosine);

// A vector's length, with no overflow or underflow on the way.
HB_EXTERN double hb_hypot(double x, double y, double z);

// The decimal places that show three digits of a positive number; below 0 from 1000 on.
HB_EXTERN int hb_places_for_three_digits(double value);

#endif
