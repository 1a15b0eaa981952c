#include "model/wave/matrix/dot_product.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include "model/number/rounding.hpp"

namespace wavecheck::wave::matrix {
namespace {

constexpr int kLeastF32Exponent = -126;
// Stands for the exponent of a group without a non-zero product: below that of any real one.
constexpr int kNoExponent = -500;

float as_f32(u64 bits) { return std::bit_cast<float>(static_cast<u32>(bits)); }

u64 result_bits(float value) { return std::isnan(value) ? kNan32 : std::bit_cast<u32>(value); }

int f32_exponent(double value) {
  return value == 0 ? kLeastF32Exponent : std::max(std::ilogb(value), kLeastF32Exponent);
}

// std::ldexp would take most of a model's time. No exponent here is beyond a normal double's.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<u64>(exponent + 1023) << 52);
}

// Round to a multiple of 2^exponent: toward minus infinity, and toward zero.
double floor_to(double value, int exponent) {
  return std::floor(value * power_of_two(-exponent)) * power_of_two(exponent);
}
double chop_to(double value, int exponent) {
  return std::trunc(value * power_of_two(-exponent)) * power_of_two(exponent);
}

// The sum of the terms that are infinite or NaN, or 0 if there are none.
double non_finite_sum(Factors a, Factors b, float c) {
  double sum = std::isfinite(c) ? 0 : c;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const double product = a[k].value * b[k].value;
    if (!(std::abs(product) < 0x1p128)) sum += product * std::numeric_limits<double>::infinity();
  }
  return sum;
}

struct GroupSum {
  double sum = 0;
  int exponent = kNoExponent;
};

GroupSum sum_group(Factors a, Factors b, std::size_t first, std::size_t stride,
                   double (*cut_to)(double, int) = chop_to) {
  GroupSum group;
  for (std::size_t k = first; k < a.size(); k += stride)
    if (a[k].value != 0 && b[k].value != 0)
      group.exponent = std::max(group.exponent, a[k].exponent + b[k].exponent);
  for (std::size_t k = first; k < a.size(); k += stride)
    group.sum += cut_to(a[k].value * b[k].value, group.exponent - 24);
  return group;
}

// No value here spans more than 40 bits, so each operation on doubles is exact.
float aligned_step(Factors a, Factors b, float c, u32 groups) {
  if (const double special = non_finite_sum(a, b, c); special != 0)
    return static_cast<float>(special);

  GroupSum products = sum_group(a, b, 0, groups);
  if (groups == 2) {
    const GroupSum odd = sum_group(a, b, 1, groups);
    products.exponent = std::max(products.exponent, odd.exponent);
    products.sum =
        floor_to(products.sum, products.exponent - 24) + floor_to(odd.sum, products.exponent - 24);
  }

  const int top = std::max(products.exponent, f32_exponent(c));
  const bool drops_c = groups == 2 && f32_exponent(c) < top - 25;
  const double total = floor_to(products.sum, top - 32) + (drops_c ? 0 : floor_to(c, top - 24));
  if (total == 0) return 0;
  return static_cast<float>(floor_to(total, f32_exponent(total) - 31));
}

// The rounded sum, and what it lacks of the exact one.
std::pair<double, double> two_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

// The exact sum is kept as parts whose bits do not overlap, the smallest first (Shewchuk's
// expansion). It is then rounded to odd in a double, after which rounding to a float is right.
float exact_step(Factors a, Factors b, float c) {
  std::array<double, 5> parts{c};
  double plain = c;
  for (std::size_t k = 0; k < a.size(); ++k) {
    double carried = a[k].value * b[k].value;
    plain += carried;
    for (std::size_t i = 0; i <= k; ++i) std::tie(carried, parts[i]) = two_sum(carried, parts[i]);
    parts[k + 1] = carried;
  }
  if (!std::isfinite(plain)) return static_cast<float>(plain);

  double total = 0;
  double rest = 0;
  for (std::size_t i = parts.size(); i-- > 0 && rest == 0;)
    std::tie(total, rest) = two_sum(total, parts[i]);
  if (total == 0) return plain == 0 ? static_cast<float>(plain) : 0;  // with the sign of zeros
  if (rest != 0 && std::bit_cast<u64>(total) % 2 == 0)
    total = std::nextafter(total, std::copysign(HUGE_VAL, rest));
  return static_cast<float>(total);
}

bool is_subnormal(float value) { return std::fpclassify(value) == FP_SUBNORMAL; }

float flushed(float value) { return is_subnormal(value) ? std::copysign(0.0F, value) : value; }

float flushed_input(const Factor& factor) {
  const bool subnormal = factor.value != 0 && std::ilogb(factor.value) < factor.exponent;
  return subnormal && std::isfinite(factor.value) ? 0 : static_cast<float>(factor.value);
}

float tree_sum(Factors a, Factors b) {
  if (a.size() == 1) return flushed(flushed_input(a[0]) * flushed_input(b[0]));
  const std::size_t half = a.size() / 2;
  return flushed(tree_sum(a.first(half), b.first(half)) + tree_sum(a.last(half), b.last(half)));
}

// What RDNA gives for a NaN in A or B, as the f32 that narrows to it.
u32 factor_nan(Narrowing narrowing) {
  if (narrowing == Narrowing::none) return 0xffc00a3d;
  return narrowing == Narrowing::f16 ? 0xffc7a000 : 0xfffd0000;
}

// The result of a step on RDNA if any of its terms is infinite or NaN.
std::optional<u32> special_step(Factors a, Factors b, u32 c, Narrowing narrowing, u32 invalid) {
  double products = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (std::isnan(a[k].value) || std::isnan(b[k].value)) return factor_nan(narrowing);
    products += a[k].value * b[k].value;
  }
  if (std::isnan(products)) return invalid;
  if (std::isnan(as_f32(c))) return c | 0x00400000;
  const double total = products + as_f32(c);
  if (std::isfinite(total)) return std::nullopt;
  return std::isnan(total) ? invalid : std::bit_cast<u32>(static_cast<float>(total));
}

int least_exponent(Narrowing narrowing) {
  return narrowing == Narrowing::f16 ? -14 : kLeastF32Exponent;
}

// An f16 is rounded once; a bf16 is the top half of the f32.
u32 narrowed(double total, Narrowing narrowing) {
  if (narrowing == Narrowing::f16)
    total = number::decode(number::kFp16, number::encode(number::kFp16, total));
  const auto rounded = static_cast<float>(total);
  if (rounded == 0) return 0;
  return std::bit_cast<u32>(rounded) & (narrowing == Narrowing::bf16 ? 0xffff0000 : ~0U);
}

double without_f32_subnormal(double value) {
  return std::abs(value) < 0x1p-126 ? std::copysign(0.0, value) : value;
}

u32 complement_step(Factors a, Factors b, u32 c_bits, Narrowing narrowing) {
  const auto flush = [](Factors pair) {
    return std::array{Factor{without_f32_subnormal(pair[0].value), pair[0].exponent},
                      Factor{without_f32_subnormal(pair[1].value), pair[1].exponent}};
  };
  const std::array x = flush(a);
  const std::array y = flush(b);
  if (const auto special = special_step(x, y, c_bits, narrowing, kNan32)) return *special;

  const double c = without_f32_subnormal(as_f32(c_bits));
  int c_exponent = c == 0 ? kNoExponent : std::ilogb(c);
  if (narrowing == Narrowing::f16) c_exponent = std::max(c_exponent, least_exponent(narrowing));
  const int unit = std::max(sum_group(x, y, 0, 1).exponent - 24, c_exponent - 26);
  double units = 0;
  for (const double term : {c, x[0].value * y[0].value, x[1].value * y[1].value}) {
    const double magnitude = std::floor(std::ldexp(std::abs(term), -unit));
    units += std::signbit(term) == std::signbit(c) ? magnitude : -magnitude - 1;
  }
  // The total is rounded to 24 bits before it is known to be subnormal.
  if (narrowing != Narrowing::f16) units = static_cast<float>(units);
  return narrowed(without_f32_subnormal(std::ldexp(std::signbit(c) ? -units : units, unit)),
                  narrowing);
}

u32 floored_step(Factors a, Factors b, u32 c_bits, u32 group, Narrowing narrowing) {
  const u32 invalid = group == 2 ? kNan32 : factor_nan(narrowing);
  if (const auto special = special_step(a, b, c_bits, narrowing, invalid)) return *special;

  const GroupSum first = sum_group(a.first(group), b.first(group), 0, 1, floor_to);
  const GroupSum second = sum_group(a, b, group, 1, floor_to);
  const double c = as_f32(c_bits);
  const int least = least_exponent(narrowing);
  const int unit = std::max(std::max(first.exponent, second.exponent) - 24,
                            std::max(f32_exponent(c), least) - 26);
  const bool drops_c = unit > least && std::abs(c) < std::ldexp(1.0, unit);
  return narrowed(
      floor_to(first.sum, unit) + floor_to(second.sum, unit) + (drops_c ? 0 : floor_to(c, unit)),
      narrowing);
}

}  // namespace

Factor factor_of(const number::Format& format, u64 code) {
  const double value = number::decode(format, code);
  const int least = 1 - format.bias;
  return {value, std::isnormal(value) ? std::max(std::ilogb(value), least) : least};
}

u64 wrapping_sum(Factors a, Factors b, u64 c) {
  auto sum = static_cast<u32>(c);
  for (std::size_t k = 0; k < a.size(); ++k)
    sum += static_cast<u32>(static_cast<i32>(a[k].value * b[k].value));
  return sum;
}

u64 saturating_sum(Factors a, Factors b, u64 c, u32 step) {
  using Limits = std::numeric_limits<i32>;
  i64 sum = static_cast<i32>(c);
  for (std::size_t k = 0; k < a.size(); k += step) {
    sum += static_cast<i32>(wrapping_sum(a.subspan(k, step), b.subspan(k, step), 0));
    sum = std::clamp<i64>(sum, Limits::min(), Limits::max());
  }
  return static_cast<u32>(sum);
}

u64 fma_chain_f32(Factors a, Factors b, u64 c) {
  float sum = as_f32(c);
  for (std::size_t k = 0; k < a.size(); ++k)
    sum = std::fma(static_cast<float>(a[k].value), static_cast<float>(b[k].value), sum);
  return result_bits(sum);
}

u64 fma_chain_f64(Factors a, Factors b, u64 c) {
  auto sum = std::bit_cast<double>(c);
  for (std::size_t k = 0; k < a.size(); ++k) sum = std::fma(a[k].value, b[k].value, sum);
  return std::isnan(sum) ? kNan64 : std::bit_cast<u64>(sum);
}

u64 exact_sum(Factors a, Factors b, u64 c, u32 step) {
  float sum = as_f32(c);
  for (std::size_t k = 0; k < a.size(); k += step)
    sum = exact_step(a.subspan(k, step), b.subspan(k, step), sum);
  return result_bits(sum);
}

u64 flushing_sum(Factors a, Factors b, u64 c, u32 step) {
  float sum = is_subnormal(as_f32(c)) ? 0 : as_f32(c);
  for (std::size_t k = 0; k < a.size(); k += step)
    sum = flushed(sum + tree_sum(a.subspan(k, step), b.subspan(k, step)));
  return result_bits(sum);
}

u64 aligned_sum(Factors a, Factors b, u64 c, u32 step, u32 groups) {
  float sum = as_f32(c);
  // No step undoes a NaN, so the steps before it need not be summed.
  if (std::isnan(sum) || std::isnan(non_finite_sum(a, b, sum))) return kNan32;
  for (std::size_t k = 0; k < a.size(); k += step)
    sum = aligned_step(a.subspan(k, step), b.subspan(k, step), sum, groups);
  return result_bits(sum);
}

u64 complement_sum(Factors a, Factors b, u64 c, Narrowing narrowing) {
  auto sum = static_cast<u32>(c);
  for (std::size_t k = 0; k < a.size(); k += 2)
    sum = complement_step(a.subspan(k, 2), b.subspan(k, 2), sum, narrowing);
  return sum;
}

u64 floored_sum(Factors a, Factors b, u64 c, u32 group, Narrowing narrowing) {
  const std::size_t step = std::min<std::size_t>(2 * group, a.size());
  auto sum = static_cast<u32>(c);
  for (std::size_t k = 0; k < a.size(); k += step)
    sum = floored_step(a.subspan(k, step), b.subspan(k, step), sum, group, narrowing);
  return sum;
}

u64 wide_sum(Factors a, Factors b, u64 c) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k].value * b[k].value;
  return result_bits(static_cast<float>(sum + as_f32(c)));
}

}  // namespace wavecheck::wave::matrix
