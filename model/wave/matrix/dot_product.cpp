#include "model/wave/matrix/dot_product.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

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

// Round to a multiple of 2^exponent: toward minus infinity, and toward zero.
double floor_to(double value, int exponent) {
  return std::ldexp(std::floor(std::ldexp(value, -exponent)), exponent);
}
double chop_to(double value, int exponent) {
  return std::ldexp(std::trunc(std::ldexp(value, -exponent)), exponent);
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

GroupSum sum_group(Factors a, Factors b, std::size_t first, std::size_t stride) {
  GroupSum group;
  for (std::size_t k = first; k < a.size(); k += stride)
    if (a[k].value != 0 && b[k].value != 0)
      group.exponent = std::max(group.exponent, a[k].exponent + b[k].exponent);
  for (std::size_t k = first; k < a.size(); k += stride)
    group.sum += chop_to(a[k].value * b[k].value, group.exponent - 24);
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

}  // namespace

u64 wrapping_sum(Factors a, Factors b, u64 c) {
  auto sum = static_cast<u32>(c);
  for (std::size_t k = 0; k < a.size(); ++k)
    sum += static_cast<u32>(static_cast<i32>(a[k].value * b[k].value));
  return sum;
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

u64 flushing_sum(Factors a, Factors b, u64 c, u32 step) {
  float sum = is_subnormal(as_f32(c)) ? 0 : as_f32(c);
  for (std::size_t k = 0; k < a.size(); k += step)
    sum = flushed(sum + tree_sum(a.subspan(k, step), b.subspan(k, step)));
  return result_bits(sum);
}

u64 aligned_sum(Factors a, Factors b, u64 c, u32 step, u32 groups) {
  float sum = as_f32(c);
  for (std::size_t k = 0; k < a.size(); k += step)
    sum = aligned_step(a.subspan(k, step), b.subspan(k, step), sum, groups);
  return result_bits(sum);
}

u64 wide_sum(Factors a, Factors b, u64 c) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k].value * b[k].value;
  return result_bits(static_cast<float>(sum + as_f32(c)));
}

}  // namespace wavecheck::wave::matrix
