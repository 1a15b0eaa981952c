// The types in which fused steps are written. A kernel is a function of one host vector of lanes,
// and its signature tells KernelStep what to read and write.
#pragma once

#include <cmath>

#include "model/wave/state/wave_vectors.hpp"

namespace wavecheck::wave {

template <class Element, u32 Count>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(Element) * Count)]] = Element;
};

template <CpuLevel Level, u32 Lanes>
struct Shape : WaveVectors<Level, Lanes> {
  static constexpr CpuLevel kLevel = Level;
  using WaveVectors<Level, Lanes>::kWidth;

  // One element for each lane.
  template <class Element>
  using Of = VectorOf<Element, kWidth>::Type;
  using U = Of<u32>;
  using I = Of<i32>;
  using F = Of<float>;  // as a result, it makes the step give up on a NaN: see FusedConstants

  // Of `set` and `doubt` below, only the top bit of each element counts.

  // A lane mask, as a source or as a result.
  struct Flags {
    I set;
  };
  // Two registers.
  struct Pair {
    U low, high;
  };
  struct Carried {
    U value;
    I set;
  };
  struct CarriedPair {
    U low, high;
    I set;
  };
  // A result that is right but in the lanes of `doubt`. The step gives up if one of those is
  // active.
  template <class T>
  struct Likely {
    T value;
    I doubt;
  };

  WAVECHECK_INLINE static U all(u32 value) { return U{} + value; }
  WAVECHECK_INLINE static I magnitude(F x) { return I(U(x) & 0x7fff'ffff); }
  // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
  WAVECHECK_INLINE static I unordered(F a, F b) { return (a != a) | (b != b); }

  // The carry out of a + b, with or without a carry in, given that sum.
  WAVECHECK_INLINE static I carry_of(U a, U b, U sum) { return I((a & b) | ((a | b) & ~sum)); }

  WAVECHECK_INLINE static Pair wide_product(U a, U b) {
    using Wide = VectorOf<u64, kWidth / 2>::Type;
    constexpr u64 kLow = 0xffff'ffff;
    const U even = U((Wide(a) & kLow) * (Wide(b) & kLow));
    const U odd = U((Wide(a) >> 32) * (Wide(b) >> 32));
    return [&]<u32... N>(std::integer_sequence<u32, N...>) WAVECHECK_INLINE_LAMBDA {
      return Pair{__builtin_shufflevector(even, odd, (N % 2 == 0 ? N : kWidth + N - 1)...),
                  __builtin_shufflevector(even, odd, (N % 2 == 0 ? N + 1 : kWidth + N)...)};
    }(std::make_integer_sequence<u32, kWidth>{});
  }

  template <class Floats>
  WAVECHECK_INLINE static Floats fma(Floats a, Floats b, Floats c) {
#if __has_builtin(__builtin_elementwise_fma)
    return __builtin_elementwise_fma(a, b, c);
#else
    for (u32 i = 0; i < kWidth; ++i) c[i] = std::fma(a[i], b[i], c[i]);
    return c;
#endif
  }

  WAVECHECK_INLINE static F round_to_even(F x) {
#if __has_builtin(__builtin_elementwise_roundeven)
    return __builtin_elementwise_roundeven(x);
#else
    for (u32 i = 0; i < kWidth; ++i) x[i] = std::nearbyint(x[i]);
    return x;
#endif
  }
};

}  // namespace wavecheck::wave
