// Fused 32-bit float arithmetic. It is the host's, which differs from the GPU's only in its choice
// of NaN. Each kernel leaves what is special for it to the plain steps.
#include <numbers>

#include "model/wave/fused/kernel_step.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kMantissa = 23;

// Of the Taylor series of 2^x.
constexpr auto kExp2Terms = [] {
  std::array<double, 10> terms{1};
  for (std::size_t i = 1; i < terms.size(); ++i)
    terms[i] = terms[i - 1] * std::numbers::ln2 / static_cast<double>(i);
  return terms;
}();

template <class S>
struct FloatKernels {
  using U = S::U;
  using I = S::I;
  using F = S::F;
  using Flags = S::Flags;
  template <class T>
  using Likely = S::template Likely<T>;

  WAVECHECK_INLINE static F add_float(F a, F b) { return a + b; }
  WAVECHECK_INLINE static F subtract_float(F a, F b) { return a - b; }
  WAVECHECK_INLINE static F multiply_float(F a, F b) { return a * b; }
  WAVECHECK_INLINE static F fma(F a, F b, F c) { return S::fma(a, b, c); }
  WAVECHECK_INLINE static F fma_negated_product(F a, F b, F c) { return S::fma(-a, b, c); }
  WAVECHECK_INLINE static F fma_negated_addend(F a, F b, F c) { return S::fma(a, b, -c); }
  WAVECHECK_INLINE static F fma_negated_both(F a, F b, F c) { return S::fma(-a, b, -c); }
  WAVECHECK_INLINE static F round_to_even(F a) { return S::round_to_even(a); }

  // Both orders are tried, so that -0 counts as less than +0.
  WAVECHECK_INLINE static Likely<U> min_float(F a, F b) {
    return {U(a < b ? a : b) | U(b < a ? b : a), S::unordered(a, b)};
  }
  WAVECHECK_INLINE static Likely<U> max_float(F a, F b) {
    return {U(a > b ? a : b) & U(b > a ? b : a), S::unordered(a, b)};
  }
  template <auto OfTwo>
  WAVECHECK_INLINE static Likely<U> of_three(F a, F b, F c) {
    const Likely<U> first = OfTwo(a, b), second = OfTwo(F(first.value), c);
    return {second.value, first.doubt | second.doubt};
  }
  WAVECHECK_INLINE static Likely<U> quieten(F a) { return {U(a), S::unordered(a, a)}; }

  WAVECHECK_INLINE static I exponent_outside(F x, u32 least, u32 greatest) {
    const U field = U(x) & 0xffU << kMantissa;
    return I((field - (least << kMantissa)) | ((greatest << kMantissa) - field));
  }

  // Takes the n for which 2^n is a normal float.
  WAVECHECK_INLINE static Likely<F> ldexp(F a, U n) {
    return {a * F((n + 127) << kMantissa), I((n + 126) | (127 - n))};
  }
  // Leaves a subnormal source or result to the plain step, which flushes it.
  WAVECHECK_INLINE static Likely<U> reciprocal(F x) {
    return {U(1.0F / x), exponent_outside(x, 1, 252)};
  }

  // The series of the plain instruction, summed in another order. The two sums differ by a few
  // units of a double's last place, so they give the same float unless they are that near a tie.
  WAVECHECK_INLINE static Likely<U> exp2(F x) {
    using Doubles = S::template Of<double>;
    // A sum with this has the nearest integer in its low bits.
    constexpr float kRounder = 0x1.8p23F;
    const F rounded = x + kRounder;
    const I is_significant = F(S::magnitude(x)) >= 0x1p-24F;  // a smaller x counts as zero
    const Doubles fraction =
        __builtin_convertvector(F(I(x - (rounded - kRounder)) & is_significant), Doubles);
    // The even and the odd terms are summed side by side, which halves the wait for the result.
    const Doubles square = fraction * fraction;
    Doubles even = Doubles{} + kExp2Terms[8], odd = Doubles{} + kExp2Terms[9];
#pragma GCC unroll 4
    for (std::size_t i = 8; i != 0; i -= 2) {
      even = S::fma(even, square, Doubles{} + kExp2Terms[i - 2]);
      odd = S::fma(odd, square, Doubles{} + kExp2Terms[i - 1]);
    }
    const Doubles sum = S::fma(odd, fraction, even);

    constexpr u32 kTie = 1U << 28, kMargin = 32;  // in the 29 bits that a float lacks
    const U lost = __builtin_convertvector(typename S::template Of<u64>(sum), U);
    const I near_tie = ((lost - (kTie - kMargin)) & (2 * kTie - 2 * kMargin)) == 0;
    const U bits = U(__builtin_convertvector(sum, F)) + (U(rounded) << kMantissa);
    return {bits & U(x >= -126.0F), near_tie | ~(x < 128.0F)};
  }

  // A division scales nothing, and needs no fixing up, if both operands are near enough to one.
  WAVECHECK_INLINE static I is_extreme(F denominator, F numerator) {
    constexpr u32 kLeast = 127 - 47, kGreatest = 127 + 47;
    return exponent_outside(denominator, kLeast, kGreatest) |
           exponent_outside(numerator, kLeast, kGreatest);
  }
  struct Unscaled {
    F value;
    I set, doubt;
  };
  WAVECHECK_INLINE static Unscaled division_scale(F x, F denominator, F numerator) {
    return {x, I{}, is_extreme(denominator, numerator)};
  }
  WAVECHECK_INLINE static Likely<F> division_fma(F a, F b, F c, Flags scaled) {
    return {S::fma(a, b, c), scaled.set};
  }
  WAVECHECK_INLINE static Likely<F> division_fixup(F quotient, F denominator, F numerator) {
    const U sign = (U(denominator) ^ U(numerator)) & 1U << 31;
    return {F(U(S::magnitude(quotient)) | sign), is_extreme(denominator, numerator)};
  }

  static void add_all(FormAdder<S> forms) {
    forms.template add<add_float, 0, 0b01>(Op::add_float, kCommutes);
    forms.template add<subtract_float, 0, 0b01, 0b10>(Op::subtract_float);
    forms.template add<multiply_float, 0, 0b01>(Op::multiply_float, kCommutes);
    forms.template add<fma, 0, 0b001, 0b100, 0b101>(Op::fma, kCommutes);
    forms.template add<fma_negated_product, 0, 0b001, 0b100, 0b101>(Op::fma_negated_product,
                                                                    kCommutes);
    forms.template add<fma_negated_addend, 0, 0b001>(Op::fma_negated_addend, kCommutes);
    forms.template add<fma_negated_both, 0, 0b001>(Op::fma_negated_both, kCommutes);
    forms.template add<round_to_even, 0>(Op::round_to_even);
    forms.template add<min_float, 0, 0b01>(Op::min_float, kCommutes);
    forms.template add<max_float, 0, 0b01>(Op::max_float, kCommutes);
    forms.template add<of_three<min_float>, 0>(Op::min3_float);
    forms.template add<of_three<max_float>, 0>(Op::max3_float);
    forms.template add<quieten, 0>(Op::quieten);
    forms.template add<ldexp, 0, 0b10>(Op::ldexp);
    forms.template add<reciprocal, 0, 0b1>(Op::reciprocal);
    forms.template add<exp2, 0>(Op::exp2);
    forms.template add<division_scale, 0, 0b010, 0b100, 0b101>(Op::division_scale);
    forms.template add<division_fma, 0b1000>(Op::division_fma);
    forms.template add<division_fixup, 0, 0b010, 0b100>(Op::division_fixup);
    forms.template add_alike<multiply_float, 0b01>(Op::multiply_float);
    forms.template add_alike<reciprocal, 0>(Op::reciprocal);
  }
};

}  // namespace

void add_fused_floats(FusedTable& table, CpuLevel level, u32 lane_count) {
  add_kernels<FloatKernels>(table, level, lane_count);
}

}  // namespace wavecheck::wave
