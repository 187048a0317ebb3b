#include "mesh/sinc.h"

#include "math/elementary.h"

#include <math.h>

static const double least_pass_gain = 0.999;

// The terms left out move a point by at most about this share of an edge.
static const double tolerance = 2e-3;

// f, in Chebyshev polynomials of (1 + W) / 2, which is the cosine of a frequency.
typedef struct series {
  int degree;
  double terms[HB_SINC_MOST_TERMS];
} series;

static series low_pass(int degree, double cut_off) {
  series made = {degree, {cut_off / HB_PI}};
  for (int i = 1; i <= degree; ++i) {
    const double turn = HB_PI * i / (degree + 1);
    const double nuttall = 0.355768 + 0.487396 * hb_cos(turn) + 0.144232 * hb_cos(2 * turn) +
                           0.012604 * hb_cos(3 * turn);
    made.terms[i] = nuttall * 2 * hb_sin(i * cut_off) / (i * HB_PI);
  }
  return made;
}

// The sum of a Chebyshev series at `at`, by Clenshaw's recurrence.
static double gain_at(const series *filter, double at) {
  double last = 0;
  double older = 0;
  for (int i = filter->degree; i > 0; --i) {
    const double next = filter->terms[i] + 2 * at * last - older;
    older = last;
    last = next;
  }
  return filter->terms[0] + at * last - older;
}

// Has the lowest cut-off that passes the band. The gain rises over the window's main lobe, and then
// ripples by less than the margin.
static series filter_for(int degree, double pass_band) {
  const double edge = 1 - pass_band / 2;
  double low = hb_angle(sqrt((1 - edge) * (1 + edge)), edge);
  double high = low + 4 * HB_PI / (degree + 1);
  for (int halving = 0; halving < 14; ++halving) {
    const double middle = (low + high) / 2;
    const series tried = low_pass(degree, middle);
    *(gain_at(&tried, edge) < least_pass_gain ? &low : &high) = middle;
  }
  return low_pass(degree, high);
}

hb_sinc hb_design_sinc(double factor) {
  const series filter = filter_for((int)(20 + 40 * factor), hb_exp(-4 * factor * hb_log(10)));
  hb_sinc sinc = {gain_at(&filter, 1), filter.degree, {0}};
  for (int node = 0; node < filter.degree; ++node) { // interpolates g at Chebyshev's nodes
    const double at = hb_cos(HB_PI * (node + 0.5) / filter.degree);
    const double mean = (3 * at + 1) / 4;
    const double value = (gain_at(&filter, (1 + mean) / 2) - sinc.gain) / (mean - 1);
    double polynomial = 1;
    double before = at;
    for (int i = 0; i < filter.degree; ++i) {
      sinc.terms[i] += (i == 0 ? 1 : 2) * value * polynomial / filter.degree;
      const double next = 2 * at * polynomial - before;
      before = polynomial;
      polynomial = next;
    }
  }
  double dropped = fabs(sinc.terms[sinc.count - 1]);
  while (sinc.count > 2 && dropped < tolerance) {
    dropped += fabs(sinc.terms[--sinc.count - 1]);
  }
  return sinc;
}
