// One step of complement_sum() and of floored_sum() of dot_product.hpp, in fixed point.
//
// Each term is a 32-bit integer times a power of two, which is its "unit". A product's unit is 24
// bits below its exponent. Terms are aligned by shifting them right to the largest unit. A unit 2^u
// is stored as u + kStepUnitBias. A factor's "rank" is its exponent plus kFactorRankBias.
#pragma once

#include "model/wave/matrix/dot_product.hpp"
#include "model/wave/matrix/run_vectors.hpp"

namespace wavecheck::wave::matrix {

// The biases make units cheap to compute. C's unit, 26 bits below its leading bit, is kCUnitBias
// plus its exponent field. A product's unit is the sum of its factors' ranks.
constexpr i32 kCUnitBias = 1025, kStepUnitBias = kCUnitBias + 127 + 26;
constexpr i32 kFactorRankBias = (kStepUnitBias - 24) / 2;
static_assert(2 * kFactorRankBias + 24 == kStepUnitBias);

// A factor in each lane (Ints), or one for them all (i32).
template <class Lanes>
struct Ranked {
  Lanes significand, rank, is_negative;
};

// A zero's rank puts its product below every other. The rank of an infinity or a NaN puts its
// product out of range, even if the other factor is zero.
WAVECHECK_INLINE Ints rank_of(const Decoded& factor, const Ints& is_zero) {
  const Ints finite = is_zero ? Ints{} : factor.exponent + kFactorRankBias;
  return factor.is_special ? splat<Ints>(4096) : finite;
}

WAVECHECK_INLINE Ints shifted_down(const Ints& value, const Ints& unit, const Ints& larger_unit) {
  return value >> bits_as<Ints>(smaller(bits_as<Words>(larger_unit - unit), splat<Words>(31U)));
}

// C in fixed point. A subnormal or zero C can be read as a normal number, because it is shifted out
// entirely whenever the common unit is in range.
struct Addend {
  Words bits;
  Ints magnitude, unit, is_negative;

  WAVECHECK_INLINE explicit Addend(const Words& c)
      : bits(c),
        magnitude(bits_as<Ints>((c << 3 & 0x3fffff8) | 1 << 26)),
        unit(bits_as<Ints>(c << 1 >> 24) + kCUnitBias),
        is_negative(bits_as<Ints>(c) >> 31) {}

  template <Narrowing To>
  [[nodiscard]] WAVECHECK_INLINE Ints common_unit(const Ints& product_unit) const {
    const Ints common = larger(product_unit, unit);
    return To == Narrowing::f16 ? larger(common, splat<Ints>(kStepUnitBias - 14 - 26)) : common;
  }
};

// Sets the last bit of an inexact result, so that rounding it again is like rounding once.
WAVECHECK_INLINE Floats rounded_to_odd(const Ints& total) {
  const auto nearest = convert<Floats>(total);
  const Ints excess = convert<Ints>(nearest) - total;
  const Ints away_from_zero = (excess != 0) & ((excess ^ total) >= 0);
  return bits_as<Floats>((bits_as<Ints>(nearest) + away_from_zero) | ((excess != 0) & 1));
}

// The accumulator that total * 2^unit makes, or NaN where the plain model has to decide.
template <Narrowing To>
WAVECHECK_INLINE Words accumulator(const Ints& total, const Ints& unit, const Ints& product_unit,
                                   const Addend& c) {
  constexpr i32 kLeast = kStepUnitBias - 125, kLargest = kStepUnitBias + 96;
  const auto scale = bits_as<Floats>(bits_as<Words>(unit - (kStepUnitBias - 127)) << 23);
  const Ints in_range = bits_as<Words>(unit - kLeast) <= u32{kLargest - kLeast};
  if constexpr (To == Narrowing::f16) {
    const Floats value = rounded_to_odd(total) * scale;
    const Words binade =
        larger(bits_as<Words>(value) & 0x7f800000, splat<Words>((127U - 14) << 23));
    const auto last_place_is_f16s = bits_as<Floats>(binade + (13 << 23) + (1 << 22));
    const auto d = bits_as<Words>(value + last_place_is_f16s - last_place_is_f16s);
    return (in_range & ((d & 0x7fffffff) < (127 + 16) << 23)) ? d : ~Words{};
  } else {
    const auto d = bits_as<Words>(convert<Floats>(total) * scale);
    const Ints all_zero = (product_unit <= 127 + kFactorRankBias) & (c.bits << 1 == 0);
    return in_range ? d & (To == Narrowing::bf16 ? 0xffff0000 : ~0U) : ~bits_as<Words>(all_zero);
  }
}

template <Narrowing To>
struct ComplementStep {
  static constexpr u32 kDepth = 2;

  static u64 model(Factors a, Factors b, u64 c) { return complement_sum(a, b, c, To); }

  // Subnormal bf16 factors are flushed. No f16 is, since as an f32 it is normal.
  WAVECHECK_INLINE static Ranked<Ints> ranked(const Decoded& factor) {
    const Ints is_zero = (bits_as<Words>(factor.finite_value) & 0x7f800000) == 0;
    return {factor.significand & ~is_zero, rank_of(factor, is_zero), factor.is_negative};
  }

  template <class Lanes>
  WAVECHECK_INLINE static Words step(const Ranked<Lanes>* a, const Ranked<Ints>* b,
                                     const Words& c_bits) {
    const Addend c(c_bits);
    const Ints units[] = {a[0].rank + b[0].rank, a[1].rank + b[1].rank};
    const Ints product_unit = larger(units[0], units[1]);
    const Ints unit = c.common_unit<To>(product_unit);
    Ints total = shifted_down(c.magnitude, c.unit, unit);
#pragma GCC unroll 2
    for (u32 k = 0; k < kDepth; ++k)
      total += shifted_down(a[k].significand * b[k].significand, units[k], unit) ^
               (a[k].is_negative ^ b[k].is_negative ^ c.is_negative);
    return accumulator<To>((total ^ c.is_negative) - c.is_negative, unit, product_unit, c);
  }
};

template <u32 Group, u32 Groups, Narrowing To>
struct FlooredStep {
  static constexpr u32 kDepth = Group * Groups;

  static u64 model(Factors a, Factors b, u64 c) { return floored_sum(a, b, c, Group, To); }

  // The significand takes the sign.
  WAVECHECK_INLINE static Ranked<Ints> ranked(const Decoded& factor) {
    return {(factor.significand ^ factor.is_negative) - factor.is_negative,
            rank_of(factor, factor.is_zero), Ints{}};
  }

  template <class Lanes>
  WAVECHECK_INLINE static Words step(const Ranked<Lanes>* a, const Ranked<Ints>* b,
                                     const Words& c_bits) {
    Ints sums[Groups]{};
    Ints units[Groups]{};
#pragma GCC unroll 8
    for (u32 k = 0; k < kDepth; ++k)
      units[k / Group] =
          k % Group == 0 ? a[k].rank + b[k].rank : larger(units[k / Group], a[k].rank + b[k].rank);
#pragma GCC unroll 8
    for (u32 k = 0; k < kDepth; ++k)
      sums[k / Group] += shifted_down(a[k].significand * b[k].significand, a[k].rank + b[k].rank,
                                      units[k / Group]);

    const Addend c(c_bits);
    const Ints product_unit = larger(units[0], units[Groups - 1]);
    const Ints unit = c.common_unit<To>(product_unit);
    Ints keeps_c = unit - c.unit <= 26;
    if constexpr (To == Narrowing::f16)
      keeps_c |= (unit <= kStepUnitBias - 14) & (c_bits << 1 != 0);
    Ints total =
        keeps_c & shifted_down((c.magnitude ^ c.is_negative) - c.is_negative, c.unit, unit);
#pragma GCC unroll 2
    for (u32 group = 0; group < Groups; ++group)
      total += shifted_down(sums[group], units[group], unit);
    return accumulator<To>(total, unit, product_unit, c);
  }
};

}  // namespace wavecheck::wave::matrix
