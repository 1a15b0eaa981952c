// Fused 64-bit integer arithmetic, which is mostly on addresses. It keeps the two registers apart,
// since interleaving them would cost more than the carries do.
#include "model/wave/fused/kernel_step.hpp"

namespace wavecheck::wave {
namespace {

template <class S>
struct PairKernels {
  using U = S::U;
  using I = S::I;
  using Pair = S::Pair;
  using CarriedPair = S::CarriedPair;

  WAVECHECK_INLINE static Pair copy_pair(Pair a) { return a; }

  WAVECHECK_INLINE static Pair add_pair(Pair a, Pair b) {
    const U low = a.low + b.low;
    return {low, a.high + b.high - U(low < b.low)};
  }

  WAVECHECK_INLINE static Pair scale_pair(Pair a, U n) {
    return {a.low << n, a.high << n | a.low >> 1 >> (31 - n)};
  }
  WAVECHECK_INLINE static Pair shift_left_pair(U n, Pair a) {
    const Pair scaled = scale_pair(a, n & 31);
    const I crosses = (n & 32) != 0;
    return {scaled.low & ~U(crosses), crosses ? scaled.low : scaled.high};
  }
  WAVECHECK_INLINE static Pair scale_add_pair(Pair a, U n, Pair b) {
    return add_pair(scale_pair(a, n), b);
  }
  WAVECHECK_INLINE static Pair index_pair(I index, U n, Pair base) {
    const u32 shift = n[0];
    return add_pair({U(index) << shift, U(index >> static_cast<i32>(shift == 0 ? 31 : 32 - shift))},
                    base);
  }

  WAVECHECK_INLINE static Pair multiply_add_pair(U a, U b, Pair c) {
    return add_pair(S::wide_product(a, b), c);
  }

  // The carry is bit 64 of the exact result.
  WAVECHECK_INLINE static CarriedPair with_carry(U a, U b, Pair c) {
    const Pair product = S::wide_product(a, b), sum = add_pair(product, c);
    return {sum.low, sum.high, S::carry_of(product.high, c.high, sum.high)};
  }
  WAVECHECK_INLINE static CarriedPair signed_with_carry(I a, I b, Pair c) {
    Pair product = S::wide_product(U(a), U(b));
    product.high -= U(a >> 31 & b) + U(b >> 31 & a);
    const Pair sum = add_pair(product, c);
    const U signs_differ = product.high ^ c.high;
    return {sum.low, sum.high, I((signs_differ & sum.high) | (~signs_differ & c.high))};
  }

  static void add_all(FormAdder<S> forms) {
    forms.template add<copy_pair, 0, 0b1>(Op::copy_pair);
    forms.template add<add_pair, 0, 0b01>(Op::add_pair, kCommutes);
    forms.template add<shift_left_pair, 0, 0b01>(Op::shift_left_pair);
    forms.template add<scale_pair, 0b10>(Op::scale_pair);
    forms.template add<scale_add_pair, 0b010, 0b110>(Op::scale_add_pair);
    forms.template add<index_pair, 0b010, 0b110>(Op::index_pair);
    forms.template add<multiply_add_pair, 0, 0b001, 0b101>(Op::multiply_add_pair, kCommutes);
    forms.template add<with_carry, 0, 0b001>(Op::multiply_add_pair_carry_out, kCommutes);
    forms.template add<signed_with_carry, 0, 0b001, 0b101>(Op::multiply_add_signed_pair_carry_out,
                                                           kCommutes);
  }
};

}  // namespace

void add_fused_pairs(FusedTable& table, CpuLevel level, u32 lane_count) {
  add_kernels<PairKernels>(table, level, lane_count);
}

}  // namespace wavecheck::wave
