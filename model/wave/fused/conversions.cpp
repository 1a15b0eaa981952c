// Fused conversions. They leave NaNs, and results that are out of range, to the plain steps.
#include "model/wave/fused/kernel_step.hpp"

namespace wavecheck::wave {
namespace {

template <class S>
struct ConversionKernels {
  using U = S::U;
  using I = S::I;
  using F = S::F;
  template <class T>
  using Likely = S::template Likely<T>;

  using Shorts = S::template Of<u16>;
  using Halves = S::template Of<_Float16>;

  template <class Integers>
  WAVECHECK_INLINE static U to_float(Integers a) {
    return U(__builtin_convertvector(a, F));
  }

  template <class Integers>
  WAVECHECK_INLINE static Likely<U> truncated(F a, I fits) {
    return {U(__builtin_convertvector(F(I(a) & fits), Integers)), ~fits};
  }
  WAVECHECK_INLINE static Likely<U> float_to_signed(F a) {
    return truncated<I>(a, F(S::magnitude(a)) < 0x1p31F);
  }
  WAVECHECK_INLINE static Likely<U> float_to_unsigned(F a) {
    return truncated<U>(a, (a > -1.0F) & (a < 0x1p32F));
  }

  WAVECHECK_INLINE static U float_from_half(U a, U shift, U flipped) {
    return U(
        __builtin_convertvector(Halves(__builtin_convertvector(a >> shift ^ flipped, Shorts)), F));
  }
  WAVECHECK_INLINE static Likely<U> float_to_half(F a) {
    constexpr i32 kLastFinite = 0x477f'efff;  // just below 65520
    return {__builtin_convertvector(Shorts(__builtin_convertvector(a, Halves)), U),
            kLastFinite - S::magnitude(a)};
  }
  WAVECHECK_INLINE static Likely<U> float_to_bfloat(F a) {
    constexpr i32 kLastFinite = 0x7f7f'7fff;
    return {(U(a) + 0x7fff + (U(a) >> 16 & 1)) >> 16, kLastFinite - S::magnitude(a)};
  }
  template <auto Narrow>
  WAVECHECK_INLINE static Likely<U> both(F a, F b) {
    const Likely<U> low = Narrow(a), high = Narrow(b);
    return {low.value | high.value << 16, low.doubt | high.doubt};
  }

  WAVECHECK_INLINE static Likely<U> pack_halves(U low, U high) {
    const U packed = (low & 0xffff) | high << 16;
    const U nans = (packed & 0x7fff'7fff) + 0x03ff'03ff;  // carries into the sign of a NaN
    return {packed, I(nans | nans << 16)};
  }

  static void add_all(FormAdder<S> forms) {
    forms.template add<to_float<I>, 0, 0b1>(Op::float_from_signed);
    forms.template add<to_float<U>, 0, 0b1>(Op::float_from_unsigned);
    forms.template add<float_to_signed, 0>(Op::float_to_signed);
    forms.template add<float_to_unsigned, 0>(Op::float_to_unsigned);
    forms.template add<float_from_half, 0b110>(Op::float_from_half);
    forms.template add<float_to_half, 0>(Op::float_to_half);
    forms.template add<both<float_to_half>, 0>(Op::floats_to_halves);
    forms.template add<both<float_to_bfloat>, 0>(Op::floats_to_bfloats);
    forms.template add<pack_halves, 0>(Op::pack_halves);
    forms.template add_alike<float_to_unsigned, 0>(Op::float_to_unsigned);
  }
};

}  // namespace

void add_fused_conversions(FusedTable& table, CpuLevel level, u32 lane_count) {
  add_kernels<ConversionKernels>(table, level, lane_count);
}

}  // namespace wavecheck::wave
