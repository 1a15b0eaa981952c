// Every expected value here was worked out from the definition.
#include "reference/pooling.hpp"

#include <cmath>
#include <limits>

#include "properties/support/catch.hpp"

namespace wavecheck::reference {
namespace {

using Values = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Pooled pool_row(const Values& row, Window window, bool propagate_nan = false) {
  const auto length = std::ssize(row);
  return max_pool({.extents = {1, 1, length, 1},
                   .strides = {length, length, 1, 1},
                   .width = window,
                   .propagate_nan = propagate_nan,
                   .identity = -128},
                  row);
}

TEST_CASE("a 2x2 window takes the maximum of each block") {
  const Pooled pooled = max_pool({.extents = {1, 4, 4, 1},
                                  .strides = {16, 4, 1, 1},
                                  .height = {.taps = 2, .stride = 2},
                                  .width = {.taps = 2, .stride = 2}},
                                 Values{1, 9, 2, 3,    //
                                        4, 5, 6, 8,    //
                                        -3, -2, 7, 0,  //
                                        -1, -4, 0, 0});
  CHECK(pooled.extents == Nhwc{1, 2, 2, 1});
  CHECK(pooled.values == Values{9, 8, -1, 7});
  CHECK(pooled.offsets == Values{1, 7, 12, 10});
}

TEST_CASE("images and channels stay apart, and offsets follow the strides") {
  const Pooled pooled =
      max_pool({.extents = {2, 2, 1, 2}, .strides = {100, 10, 0, 1}, .height = {.taps = 2}},
               Values{1, 4, 2, 3, 8, 5, 7, 6});
  CHECK(pooled.extents == Nhwc{2, 1, 1, 2});
  CHECK(pooled.values == Values{2, 4, 8, 6});
  CHECK(pooled.offsets == Values{10, 1, 100, 111});
}

TEST_CASE("dilation, stride and uneven pads choose the taps") {
  // The windows read positions (-1, 1), (1, 3) and (3, 5).
  const Pooled pooled = pool_row(
      {9, -5, 9, -4, 9}, {.taps = 2, .stride = 2, .dilation = 2, .pad_left = 1, .pad_right = 2});
  CHECK(pooled.values == Values{-5, -4, -4});
  CHECK(pooled.offsets == Values{1, 3, 3});
}

TEST_CASE("the lowest offset wins a tie, not the first tap") {
  const Pooled pooled = max_pool({.extents = {1, 2, 2, 1},
                                  .strides = {4, 1, 2, 1},
                                  .height = {.taps = 2},
                                  .width = {.taps = 2}},
                                 Values{-1, 0.0, -0.0, -1});
  CHECK(pooled.offsets == Values{1});
  CHECK(std::signbit(pooled.values[0]));
}

TEST_CASE("a NaN is skipped or propagated") {
  const Values row{1, kNan, kNan, kInfinity};
  const Pooled skipped = pool_row(row, {.taps = 2});
  CHECK(skipped.values == Values{1, -128, kInfinity});
  CHECK(skipped.offsets == Values{0, -1, 3});

  const Pooled propagated = pool_row(row, {.taps = 2}, true);
  for (const double value : propagated.values) CHECK(std::isnan(value));
  CHECK(propagated.offsets == Values{1, 1, 2});
}

TEST_CASE("padding never wins, even against minus infinity") {
  const Pooled pooled = pool_row({-kInfinity}, {.taps = 2, .pad_left = 2});
  CHECK(pooled.values == Values{-128, -kInfinity});
  CHECK(pooled.offsets == Values{-1, 0});
}

TEST_CASE("the pooling reference refuses what has no result") {
  CHECK_THROWS_WITH(pool_row({1, 2}, {.taps = 2, .dilation = 2}), test::contains("window"));
  CHECK_THROWS_WITH(max_pool({.extents = {1, 1, 3, 1}}, Values{1}), test::contains("extents"));
}

}  // namespace
}  // namespace wavecheck::reference
