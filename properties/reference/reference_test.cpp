// Every expected value here was worked out from the definition.
#include <cmath>
#include <limits>

#include "properties/support/catch.hpp"
#include "reference/contraction.hpp"
#include "reference/elementwise.hpp"
#include "reference/movement.hpp"
#include "reference/pooling.hpp"

namespace wavecheck::reference {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Pooling along(const Values& row, Window window) {
  return {{1, 1, 1, std::ssize(row), 1}, {0, 0, 0, 1, 1}, {{{}, {}, window}}};
}

Extrema pool_row(const Values& row, Window window, bool propagate_nan = false) {
  return extrema(along(row, window), {.propagate_nan = propagate_nan, .identity = -128}, row);
}

TEST_CASE("a 2x2 window takes the maximum or the minimum of each block") {
  const Pooling pooling{{1, 1, 4, 4, 1}, {16, 16, 4, 1, 1}, {{{}, {2, 2}, {2, 2}}}};
  const Values input{1,  9,  2, 3,  //
                     4,  5,  6, 8,  //
                     -3, -2, 7, 0,  //
                     -1, -4, 0, 0};
  CHECK(extrema(pooling, {}, input).values == Values{9, 8, -1, 7});
  CHECK(extrema(pooling, {}, input).offsets == Values{1, 7, 12, 10});
  CHECK(extrema(pooling, {.is_max = false}, input).values == Values{1, 2, -4, 0});
  CHECK(extrema(pooling, {.is_max = false}, input).offsets == Values{0, 2, 13, 11});
}

TEST_CASE("images and channels stay apart, and offsets follow the strides") {
  const Extrema pooled = extrema({{2, 2, 1, 1, 2}, {100, 10, 0, 0, 1}, {{{.taps = 2}}}}, {},
                                 Values{1, 4, 2, 3, 8, 5, 7, 6});
  CHECK(pooled.values == Values{2, 4, 8, 6});
  CHECK(pooled.offsets == Values{10, 1, 100, 111});
}

TEST_CASE("an average divides by the window, or by the taps that are no padding") {
  const Values row{3, -9};
  const Pooling pooling = along(row, {.taps = 2, .pad_left = 2, .pad_right = 1});
  CHECK(averages(pooling, true, row).values == Values{0, 1.5, -3, -4.5});
  CHECK(averages(pooling, false, row).values == Values{0, 3, -3, -9});
  CHECK(averages(pooling, false, row).magnitudes == Values{0, 3, 12, 9});
}

TEST_CASE("dilation, stride and uneven pads choose the taps") {
  // The windows read positions (-1, 1), (1, 3) and (3, 5).
  const Extrema pooled = pool_row(
      {9, -5, 9, -4, 9}, {.taps = 2, .stride = 2, .dilation = 2, .pad_left = 1, .pad_right = 2});
  CHECK(pooled.values == Values{-5, -4, -4});
  CHECK(pooled.offsets == Values{1, 3, 3});
}

TEST_CASE("the lowest offset wins a tie, not the first tap") {
  const Pooling pooling{{1, 1, 2, 2, 1}, {4, 4, 1, 2, 1}, {{{}, {.taps = 2}, {.taps = 2}}}};
  const Values input{-1, 0.0, -0.0, -1};
  CHECK(extrema(pooling, {}, input).offsets == Values{1});
  CHECK(std::signbit(extrema(pooling, {}, input).values[0]));
  CHECK_FALSE(std::signbit(extrema(pooling, {.orders_zeros = true}, input).values[0]));
}

TEST_CASE("a NaN is skipped or propagated") {
  const Values row{1, kNan, kNan, kInfinity};
  const Extrema skipped = pool_row(row, {.taps = 2});
  CHECK(skipped.values == Values{1, -128, kInfinity});
  CHECK(skipped.offsets == Values{0, -1, 3});

  const Extrema propagated = pool_row(row, {.taps = 2}, true);
  for (const double value : propagated.values) CHECK(std::isnan(value));
  CHECK(propagated.offsets == Values{1, 1, 2});
}

TEST_CASE("padding never wins, even against minus infinity") {
  const Extrema pooled = pool_row({-kInfinity}, {.taps = 2, .pad_left = 2});
  CHECK(pooled.values == Values{-128, -kInfinity});
  CHECK(pooled.offsets == Values{-1, 0});
}

TEST_CASE("the pooling reference refuses what has no result") {
  CHECK_THROWS_WITH(pool_row({1, 2}, {.taps = 2, .dilation = 2}), test::contains("window"));
  CHECK_THROWS_WITH(extrema({.extents = {1, 1, 1, 3, 1}}, {}, Values{1}),
                    test::contains("extents"));
}

TEST_CASE("rounding goes to the nearest, and from a tie to the even one") {
  const Format& fp8 = Format::named("fp8_ocp");
  CHECK(cast({17, 19, 17.01, -0x1p-10, 0x3p-10}, fp8) == Values{16, 20, 18, 0, 0x1p-8});
  CHECK(cast({19.9, -19.9}, fp8, Rounding::toward_zero) == Values{18, -18});
  CHECK(Format::named("bf16").round(1.005859375) == 1.0078125);
  CHECK(std::signbit(fp8.round(-1e-9)));
  CHECK_FALSE(std::signbit(Format::named("fp8_fnuz").round(-1e-9)));
  CHECK(cast({-2.9, 300, -300, kNan}, Format::named("int8")) == Values{-2, 127, -128, 0});
}

TEST_CASE("8-bit floats saturate, wider ones overflow, and an infinity never becomes a number") {
  const Format& fp16 = Format::named("fp16");
  CHECK(cast({65519, 65520}, fp16) == Values{65504, kInfinity});
  CHECK(cast({1e9, kInfinity}, fp16, Rounding::toward_zero) == Values{65504, kInfinity});
  CHECK(cast({1e9, -kInfinity}, Format::named("bf8_ocp")) == Values{57344, -kInfinity});
  CHECK(Format::named("fp8_fnuz").round(1e9) == 240);
  CHECK(std::isnan(Format::named("fp8_ocp").round(kInfinity)));
}

TEST_CASE("a contraction sums over k within each batch, and combines its Ds in order") {
  CHECK(contract({2, 1, 2, 2}, {1, 2, 3, 4}, {1, 0, 1, 1, 10, 0, 0, 10}) == Values{1, 3, 30, 40});
  CHECK(combine(Combination::add, 1, Values{0x1p30, -0x1p30}) == 0);
  CHECK(combine(Combination::multiply, 2, Values{3, -4}) == -24);
  CHECK(combine(Combination::add_relu, 2, Values{-3}) == 0);
}

TEST_CASE("a 5x3 grid is remapped in blocks of 2x2 and bands of 2") {
  const Remapped remapped = remap_grid({5, 3, 2, 2, 2});
  CHECK(remapped.ids == Values{0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 13, 14});
  CHECK(remapped.takers == Values{0, 1, 4, 2, 3, 6, 5, 8, 9, 7, 10, 11, 12, 13, 14});
}

TEST_CASE("a selection gives zero past the extents") {
  CHECK(select({1, 2, 3, 4, 5, 6}, {2, 3}, {{1, 2, 0}, {2, 3}}) == Values{6, 0, 0, 0, 3, 0});
}

}  // namespace
}  // namespace wavecheck::reference
