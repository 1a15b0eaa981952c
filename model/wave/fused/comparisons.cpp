// Fused comparisons.
#include "model/wave/fused/kernel_step.hpp"

namespace wavecheck::wave {
namespace {

template <class S>
struct ComparisonKernels {
  using U = S::U;
  using I = S::I;
  using F = S::F;
  using Flags = S::Flags;
  using Pair = S::Pair;

  template <class T>
  WAVECHECK_INLINE static Flags less(T a, T b) {
    return {a < b};
  }
  template <class T>
  WAVECHECK_INLINE static Flags equal(T a, T b) {
    return {a == b};
  }
  WAVECHECK_INLINE static Flags sum_less(U a, U b, I bound) { return {I(a + b) < bound}; }
  WAVECHECK_INLINE static Flags equal16(U a, U b) { return {((a ^ b) & 0xffff) == 0}; }
  // AVX2 has no unsigned comparison, and this one is the cheapest to make of what it has.
  WAVECHECK_INLINE static Flags at_least_unsigned(U a, U b) { return {a >= b}; }
  WAVECHECK_INLINE static Flags at_most_float(F a, F b) { return {a <= b}; }
  WAVECHECK_INLINE static Flags unordered(F a, F b) { return {S::unordered(a, b)}; }

  template <class High>
  WAVECHECK_INLINE static Flags less_pair(Pair a, Pair b) {
    return {(High(a.high) < High(b.high)) | ((a.high == b.high) & (a.low < b.low))};
  }
  WAVECHECK_INLINE static Flags equal_pair(Pair a, Pair b) {
    return {(a.low == b.low) & (a.high == b.high)};
  }

  static void add_all(FormAdder<S> forms) {
    forms.template add<less<I>, 0, 0b01, 0b10>(Op::less_signed);
    forms.template add<sum_less, 0b100, 0b101>(Op::sum_less_signed, kCommutes);
    forms.template add<at_least_unsigned, 0, 0b01, 0b10>(Op::at_least_unsigned);
    forms.template add<equal<U>, 0, 0b01>(Op::equal, kCommutes);
    forms.template add<equal16, 0, 0b01>(Op::equal16, kCommutes);
    forms.template add<less_pair<I>, 0, 0b01, 0b10>(Op::less_signed_pair);
    forms.template add<less_pair<U>, 0, 0b01, 0b10>(Op::less_unsigned_pair);
    forms.template add<equal_pair, 0, 0b01>(Op::equal_pair, kCommutes);
    forms.template add<less<F>, 0, 0b01, 0b10>(Op::less_float);
    forms.template add<at_most_float, 0, 0b01, 0b10>(Op::at_most_float);
    forms.template add<equal<F>, 0, 0b01>(Op::equal_float, kCommutes);
    forms.template add<unordered, 0>(Op::unordered);
  }
};

}  // namespace

void add_fused_comparisons(FusedTable& table, CpuLevel level, u32 lane_count) {
  add_kernels<ComparisonKernels>(table, level, lane_count);
}

}  // namespace wavecheck::wave
