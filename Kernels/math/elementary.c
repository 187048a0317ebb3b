#include "math/elementary.h"

#include <math.h>

// The first part has 21 bits, so that its multiples are exact.
static const double ln_2[2] = {0x1.62e42p-1, 0x1.fdf473de6af28p-22};
static const double half_pi[2] = {0x1.921fbp+0, 0x1.5110b4611a626p-22};

double hb_exp(double value) {
  if (!(fabs(value) < 750)) {
    return value < 0 ? 0 : value * HUGE_VAL;
  }
  const double doublings = round(value / (ln_2[0] + ln_2[1]));
  const double rest = value - doublings * ln_2[0] - doublings * ln_2[1];
  double sum = 1;
  for (int power = 14; power > 0; --power) {
    sum = 1 + sum * rest / power;
  }
  return ldexp(sum, (int)doublings);
}

// value + value * square / 3 + value * square^2 / 5 + ..., for a square within 0.03 of 0.
static double odd_series(double value, double square) {
  static const double inverses[] = {1.0 / 21, 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13,
                                    1.0 / 11, 1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3};
  double sum = 0;
  for (size_t i = 0; i < sizeof inverses / sizeof *inverses; ++i) {
    sum = (sum + inverses[i]) * square;
  }
  return value + value * sum;
}

double hb_log(double value) {
  if (!(value > 0 && value < HUGE_VAL)) {
    return value == 0 ? -HUGE_VAL : value > 0 ? value : NAN;
  }
  int doublings = 0;
  double rest = frexp(value, &doublings);
  if (rest < sqrt(0.5)) {
    rest *= 2;
    --doublings;
  }
  const double ratio = (rest - 1) / (rest + 1);
  return doublings * ln_2[0] + (2 * odd_series(ratio, ratio * ratio) + doublings * ln_2[1]);
}

double hb_cbrt(double value) {
  if (value == 0 || !isfinite(value)) {
    return value;
  }
  int doublings = 0;
  (void)frexp(value, &doublings);
  const double rest = ldexp(fabs(value), -(doublings / 3 * 3));
  double root = 1;
  for (int step = 0; step < 8; ++step) {
    root -= (root * root * root - rest) / (3 * root * root);
  }
  return copysign(ldexp(root, doublings / 3), value);
}

// The sine of an angle that is so many right angles larger.
static double sine_after(double radians, int quarters) {
  if (!isfinite(radians)) {
    return NAN;
  }
  const double within = fmod(radians, 2 * HB_PI);
  const double more = round(within / (HB_PI / 2));
  const double rest = within - more * half_pi[0] - more * half_pi[1];
  const int quarter = ((int)more + quarters + 4) % 4;
  const int odd = quarter % 2 == 0;
  double sum = 1;
  for (int power = 18 + odd; power > 1; power -= 2) {
    sum = 1 - sum * rest * rest / (power * (power - 1));
  }
  return (quarter < 2 ? sum : -sum) * (odd ? rest : 1);
}

double hb_sin(double radians) { return sine_after(radians, 0); }
double hb_cos(double radians) { return sine_after(radians, 1); }

double hb_angle(double sine, double cosine) {
  const bool steep = sine > fabs(cosine);
  double tangent = steep ? cosine / sine : sine == 0 ? 0 : sine / cosine;
  for (int halving = 0; halving < 3; ++halving) {
    tangent /= 1 + sqrt(1 + tangent * tangent);
  }
  const double angle = 8 * odd_series(tangent, -tangent * tangent);
  return steep ? HB_PI / 2 - angle : cosine < 0 ? HB_PI + angle : angle;
}

double hb_hypot(double x, double y, double z) {
  const double most = fmax(fmax(fabs(x), fabs(y)), fabs(z));
  const double scale = most > 0x1p400 ? 0x1p-600 : most < 0x1p-400 ? 0x1p600 : 1;
  x *= scale;
  y *= scale;
  z *= scale;
  return sqrt(x * x + y * y + z * z) / scale;
}

int hb_places_for_three_digits(double value) {
  const double decades = hb_log(value) / hb_log(10) + 1e-12; // so that 1000 has three
  return 2 - (int)floor(fmin(fmax(decades, -300), 300));
}
