// Fused 32-bit integer arithmetic.
#include "model/wave/fused/kernel_step.hpp"

namespace wavecheck::wave {
namespace {

template <class S>
struct IntegerKernels {
  using U = S::U;
  using I = S::I;
  using Flags = S::Flags;
  using Carried = S::Carried;

  static constexpr u32 k24Bits = 0xff'ffff;

  WAVECHECK_INLINE static U add(U a, U b) { return a + b; }
  WAVECHECK_INLINE static U subtract(U a, U b) { return a - b; }
  WAVECHECK_INLINE static U add3(U a, U b, U c) { return a + b + c; }
  WAVECHECK_INLINE static U xor_add(U a, U b, U c) { return (a ^ b) + c; }
  WAVECHECK_INLINE static U shift_add(U a, U n, U b) { return (a << (n & 31)) + b; }
  WAVECHECK_INLINE static U add_shift(U a, U b, U n) { return (a + b) << (n & 31); }

  WAVECHECK_INLINE static U multiply(U a, U b) { return a * b; }
  WAVECHECK_INLINE static U multiply_high(U a, U b) { return S::wide_product(a, b).high; }
  WAVECHECK_INLINE static U multiply24(U a, U b) { return (a & k24Bits) * (b & k24Bits); }
  WAVECHECK_INLINE static U multiply_add(U a, U b, U c) { return a * b + c; }
  WAVECHECK_INLINE static U multiply_add24(U a, U b, U c) { return multiply24(a, b) + c; }

  template <class T>
  WAVECHECK_INLINE static T lesser(T a, T b) {
    return a < b ? a : b;
  }
  template <class T>
  WAVECHECK_INLINE static T greater(T a, T b) {
    return a < b ? b : a;
  }

  WAVECHECK_INLINE static Carried add_carry_out(U a, U b) {
    return {a + b, S::carry_of(a, b, a + b)};
  }
  WAVECHECK_INLINE static Carried add_carry_in(U a, U b, Flags carry) {
    const U sum = a + b + (U(carry.set) >> 31);
    return {sum, S::carry_of(a, b, sum)};
  }

  WAVECHECK_INLINE static I magnitude(U a) { return greater(I(a), I(0 - a)); }
  WAVECHECK_INLINE static I signs_differ(I a, I b) { return (a ^ b) >> 31; }
  WAVECHECK_INLINE static U xor_subtract(U a, U b, U c) { return (a ^ b) - c; }
  WAVECHECK_INLINE static U subtract_product(U a, U b, U c) { return c - a * b; }
  WAVECHECK_INLINE static U add_multiply_add(U a, U b, U c, U d) { return (a + b) * c + d; }
  WAVECHECK_INLINE static U subtract_if(U a, U amount, Flags chosen) {
    return a - (amount & U(chosen.set >> 31));
  }
  WAVECHECK_INLINE static U subtract_if_at_least(U a, U b, U amount, U c) {
    return c - (amount & U(a >= b));
  }

  static void add_all(FormAdder<S> forms) {
    forms.template add<add, 0, 0b01>(Op::add, kCommutes);
    forms.template add<subtract, 0, 0b01, 0b10>(Op::subtract);
    forms.template add<add3, 0, 0b001, 0b100, 0b101>(Op::add3, kCommutes);
    forms.template add<xor_add, 0, 0b001, 0b101>(Op::xor_add, kCommutes);
    forms.template add<shift_add, 0, 0b010, 0b011, 0b110>(Op::shift_add);
    forms.template add<add_shift, 0, 0b100, 0b101>(Op::add_shift, kCommutes);
    forms.template add<multiply, 0, 0b01>(Op::multiply, kCommutes);
    forms.template add<multiply_high, 0, 0b01>(Op::multiply_high, kCommutes);
    forms.template add<multiply24, 0, 0b01>(Op::multiply24, kCommutes);
    forms.template add<multiply_add, 0, 0b001, 0b011, 0b100, 0b101>(Op::multiply_add, kCommutes);
    forms.template add<multiply_add24, 0, 0b001, 0b101>(Op::multiply_add24, kCommutes);
    forms.template add<lesser<I>, 0, 0b01>(Op::min_signed, kCommutes);
    forms.template add<greater<I>, 0, 0b01>(Op::max_signed, kCommutes);
    forms.template add<lesser<U>, 0, 0b01>(Op::min_unsigned, kCommutes);
    forms.template add<greater<U>, 0, 0b01>(Op::max_unsigned, kCommutes);
    forms.template add<add_carry_out, 0, 0b01>(Op::add_carry_out, kCommutes);
    forms.template add<add_carry_in, 0b100, 0b101>(Op::add_carry_in, kCommutes);
    forms.template add<magnitude, 0>(Op::magnitude);
    forms.template add<signs_differ, 0, 0b01>(Op::signs_differ, kCommutes);
    forms.template add<xor_subtract, 0>(Op::xor_subtract);
    forms.template add<subtract_product, 0, 0b001>(Op::subtract_product, kCommutes);
    forms.template add<add_multiply_add, 0b0100>(Op::add_multiply_add);
    forms.template add<subtract_if, 0b100, 0b110>(Op::subtract_if);
    forms.template add<subtract_if_at_least, 0, 0b0110>(Op::subtract_if_at_least);
    forms.template add_alike<add, 0>(Op::add);
    forms.template add_alike<multiply, 0b01>(Op::multiply);
    forms.template add_alike<multiply_high, 0>(Op::multiply_high);
  }
};

}  // namespace

void add_fused_integers(FusedTable& table, CpuLevel level, u32 lane_count) {
  add_kernels<IntegerKernels>(table, level, lane_count);
}

}  // namespace wavecheck::wave
