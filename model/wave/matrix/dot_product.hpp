// The plain model of each arithmetic: one element of D from its row of A, its column of B and its
// C. These functions define the results. The kernels are faster ways to the same bits.
#pragma once

#include <span>

#include "model/number/format.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave::matrix {

// An element of A or B. A double holds every input format, block scale included, without loss.
struct Factor {
  double value;
  int exponent;  // floor(log2|value|), but no less than that of the format's least normal number
};

Factor factor_of(const number::Format& format, u64 code);

// A row of A or a column of B, in rising k.
using Factors = std::span<const Factor>;

// C and the result are bit patterns of the accumulator's type, which for a 16-bit result is f32.
using DotProduct = u64(Factors a, Factors b, u64 c);

constexpr u32 kNan32 = 0xffc00000;
constexpr u64 kNan64 = 0xfff8000000000000;

// i32, modulo 2^32.
u64 wrapping_sum(Factors a, Factors b, u64 c);

// i32, saturated after each step.
u64 saturating_sum(Factors a, Factors b, u64 c, u32 step);

// One fused multiply-add for each k.
u64 fma_chain_f32(Factors a, Factors b, u64 c);
u64 fma_chain_f64(Factors a, Factors b, u64 c);

// gfx908: each step adds its products and C exactly, and rounds once.
u64 exact_sum(Factors a, Factors b, u64 c, u32 step);

// gfx90a: each step adds its products as a tree in f32, then C, and flushes every subnormal.
u64 flushing_sum(Factors a, Factors b, u64 c, u32 step);

// gfx942: each step aligns its products and C to the largest, adds them and rounds once.
// With two groups, the products of even and of odd k are first aligned and added apart.
u64 aligned_sum(Factors a, Factors b, u64 c, u32 step, u32 groups);

// What the result of each step is narrowed to.
enum class Narrowing { none, f16, bf16 };

constexpr Narrowing narrowing_to(const number::Format& result) {
  if (result.bits != 16) return Narrowing::none;
  return result == number::kFp16 ? Narrowing::f16 : Narrowing::bf16;
}

// gfx1100: each step cuts two products and C to a common unit, and adds them in ones' complement.
u64 complement_sum(Factors a, Factors b, u64 c, Narrowing narrowing);

// gfx1201: each step floors and adds the products of two groups, or of a last one alone, and then
// floors those sums and C to a common unit.
u64 floored_sum(Factors a, Factors b, u64 c, u32 group, Narrowing narrowing);

// The sum in f64, in rising k and with C last, rounded once to f32.
u64 wide_sum(Factors a, Factors b, u64 c);

}  // namespace wavecheck::wave::matrix
