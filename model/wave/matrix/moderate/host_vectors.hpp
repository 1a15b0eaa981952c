// Vectors of a CPU level's own width, for kernels that must keep their sums in its registers.
#pragma once

#include <immintrin.h>

#include <cstring>
#include <utility>

#include "model/wave/base/lanes.hpp"
#include "model/wave/matrix/moderate/kernels.hpp"
#include "model/wave/matrix/run_vectors.hpp"

namespace wavecheck::wave::matrix {

template <class Element, std::size_t Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = Element;
};

template <class Vector>
WAVECHECK_INLINE Vector load_as(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
WAVECHECK_INLINE void store_at(void* to, const Vector& vector) {
  std::memcpy(to, &vector, sizeof vector);
}

// Lane i of the result is lane SourceOf(i), counted through `first` and then `second`.
template <auto SourceOf, class Vector>
WAVECHECK_INLINE Vector shuffled(const Vector& first, const Vector& second = Vector{}) {
  return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) WAVECHECK_INLINE_LAMBDA {
    return __builtin_shufflevector(first, second, SourceOf(Lane)...);
  }(std::make_index_sequence<sizeof first / sizeof first[0]>{});
}

template <std::size_t Half, std::size_t Lanes, std::size_t LanesIn16Bytes>
constexpr std::size_t zip_source(std::size_t lane) {
  const std::size_t within = lane % LanesIn16Bytes;
  return lane % 2 * Lanes + lane - within + (Half * LanesIn16Bytes + within) / 2;
}

// Takes lanes from `even` and `odd` in turn, out of the first or the second half of each 16 bytes.
template <std::size_t Half, class Vector>
WAVECHECK_INLINE Vector zip(const Vector& even, const Vector& odd) {
  constexpr std::size_t kSize = sizeof even[0];
  return shuffled<zip_source<Half, sizeof even / kSize, 16 / kSize>>(even, odd);
}

// A look-up in a table, which vector extensions cannot express.
[[gnu::target(WAVECHECK_AVX2)]] inline void count_bits_above_avx2(const void* nibbles,
                                                                  void* counts) {
  constexpr i64 kFirst = 0x3020'2010'2010'1000, kLast = 0x4030'3020'3020'2010;
  *static_cast<__m256i_u*>(counts) = _mm256_shuffle_epi8(
      _mm256_setr_epi64x(kFirst, kLast, kFirst, kLast), *static_cast<const __m256i_u*>(nibbles));
}

// Width is the number of 32-bit lanes.
template <u32 Width>
struct HostVectors {
  template <class Element>
  using Of = VectorOf<Element, 4 * Width>::Type;
  using Words = Of<u32>;
  using Ints = Of<i32>;
  using Floats = Of<float>;
  using Halves = Of<u16>;
  using Shorts = Of<i16>;
  using Bytes = Of<u8>;
  using Doubles = Of<double>;
  using Longs = Of<u64>;
  using FewFloats = VectorOf<float, 2 * Width>::Type;  // as many as Doubles
  static constexpr std::size_t kDoubles = Width / 2;

  // Counts the bits that are set in the low four of a byte of `a` and of `b`, and puts the number
  // into the high four. Those must be clear in both.
  WAVECHECK_INLINE static Bytes count_bits_above(const Bytes& a, const Bytes& b) {
    if constexpr (Width == 4) {
      Halves bits = bits_as<Halves>(a) | bits_as<Halves>(b) << 4;
      bits -= bits >> 1 & 0x5555;
      bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
      return bits_as<Bytes>((bits + (bits << 4)) & 0xf0f0);
    } else {
      const auto counts_of = [](const Bytes& nibbles) WAVECHECK_INLINE_LAMBDA {
        Bytes counts{};
        for (std::size_t byte = 0; byte < sizeof counts; byte += sizeof(__m256i))
          count_bits_above_avx2(reinterpret_cast<const char*>(&nibbles) + byte,
                                reinterpret_cast<char*>(&counts) + byte);
        return counts;
      };
      return counts_of(a) + counts_of(b);
    }
  }

  template <class Flags>
  WAVECHECK_INLINE static bool any(const Flags& flags) {
    u64 all = 0;
    for (std::size_t lane = 0; lane < kDoubles; ++lane) all |= bits_as<Longs>(flags)[lane];
    return all != 0;
  }
};

// Sum<Width>::multiply for each level, in that level's width.
template <template <u32> class Sum>
constexpr PerLevel<ModerateKernel> kInHostWidth{{AtLevels<Sum<4>::multiply>::baseline,
                                                 AtLevels<Sum<8>::multiply>::avx2,
                                                 AtLevels<Sum<16>::multiply>::avx512}};

}  // namespace wavecheck::wave::matrix
