// The library's own elementary functions, against the C library's.
#include "math/elementary.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <random>

namespace {

TEST(Elementary, AgreeWithTheCLibraryToTheLastPlaces) {
  std::mt19937 random(1);
  const auto within = [&](double most) {
    return most * (static_cast<double>(random()) / 0x1p31 - 1);
  };
  const double few = 8 * DBL_EPSILON;
  for (int trial = 0; trial < 20000; ++trial) {
    const double power = within(trial % 2 == 0 ? 700 : 2);
    const double value = std::exp(power);
    ASSERT_NEAR(hb_exp(power) / value, 1, few) << power;
    ASSERT_NEAR(hb_log(value), std::log(value), few * std::fabs(power)) << value;
    ASSERT_NEAR(hb_cbrt(-value) / std::cbrt(-value), 1, few) << value;
    ASSERT_NEAR(hb_sin(power), std::sin(power), few * std::fmax(std::fabs(power), 1)) << power;
    ASSERT_NEAR(hb_cos(power), std::cos(power), few * std::fmax(std::fabs(power), 1)) << power;
    const double x = value * within(1);
    const double y = value * std::fabs(within(1));
    ASSERT_NEAR(hb_angle(y, x) / std::atan2(y, x), 1, few) << y << ' ' << x;
    ASSERT_NEAR(hb_hypot(x, y, value) / std::hypot(std::hypot(x, y), value), 1, few) << value;
  }
}

TEST(Elementary, AreExactWhereTheResultIsPlain) {
  for (int eighths = 1; eighths < 800; ++eighths) {
    const double side = eighths / 8.0;
    EXPECT_EQ(hb_cbrt(side * side * side), side);
    EXPECT_EQ(hb_hypot(0, -0.1 * side, 0), 0.1 * side);
    EXPECT_EQ(hb_hypot(3 * side, 4 * side, 12 * side), 13 * side);
  }
  EXPECT_EQ(hb_exp(0), 1);
  EXPECT_EQ(hb_log(1), 0);
  EXPECT_EQ(hb_sin(0), 0);
  EXPECT_EQ(hb_cos(0), 1);
  EXPECT_EQ(hb_angle(0, 0), 0);
  EXPECT_EQ(hb_angle(0, -1), HB_PI);
  EXPECT_EQ(hb_angle(1, 0), HB_PI / 2);
}

TEST(Elementary, PassOnWhatIsNotFinite) {
  for (const auto function : {hb_exp, hb_log, hb_cbrt, hb_sin, hb_cos}) {
    EXPECT_TRUE(std::isnan(function(NAN)));
  }
  EXPECT_EQ(hb_exp(-HUGE_VAL), 0);
  EXPECT_EQ(hb_exp(710), HUGE_VAL);
  EXPECT_EQ(hb_log(0), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(hb_log(-1)));
  EXPECT_TRUE(std::isnan(hb_hypot(1, NAN, 1)));
  EXPECT_EQ(hb_hypot(1, -HUGE_VAL, 1), HUGE_VAL);
}

TEST(Elementary, ThreeDigitsStartAtEachPowerOfTen) {
  const double powers[] = {0.001, 0.01, 0.1, 1, 10, 100, 1000, 10000};
  int places = 5;
  for (const double power : powers) {
    EXPECT_EQ(hb_places_for_three_digits(power), places) << power;
    EXPECT_EQ(hb_places_for_three_digits(9.999 * power), places--) << power;
  }
}

} // namespace
