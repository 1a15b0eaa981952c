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

// Compilers do not find this instruction by themselves.
[[gnu::target(WAVECHECK_AVX2)]] inline void byte_distances_avx2(const void* a, const void* b,
                                                                void* sums) {
  *static_cast<__m256i_u*>(sums) =
      _mm256_sad_epu8(*static_cast<const __m256i_u*>(a), *static_cast<const __m256i_u*>(b));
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
  using Doubles = Of<double>;
  using Longs = Of<u64>;
  using FewFloats = VectorOf<float, 2 * Width>::Type;  // as many as Doubles
  static constexpr std::size_t kDoubles = Width / 2;

  // Puts the first half of the lanes into the even lanes, and the second half into the odd ones.
  // As Longs, the vector then has the first half in its low words and the second in its high words.
  WAVECHECK_INLINE static Words interleaved(const Words& words) {
    return [&]<u32... Lane>(std::integer_sequence<u32, Lane...>) WAVECHECK_INLINE_LAMBDA {
      return __builtin_shufflevector(words, words, (Lane / 2 + Lane % 2 * kDoubles)...);
    }(std::make_integer_sequence<u32, Width>{});
  }
  static constexpr std::size_t interleaved_place(std::size_t lane) {
    return lane % kDoubles * 2 + lane / kDoubles;
  }

  // The sum of |a - b| over the eight bytes of each lane.
  WAVECHECK_INLINE static Longs byte_distances(const Longs& a, const Longs& b) {
    if constexpr (Width == 4) {
      return bits_as<Longs>(_mm_sad_epu8(bits_as<__m128i>(a), bits_as<__m128i>(b)));
    } else {
      Longs sums{};
      for (std::size_t byte = 0; byte < sizeof sums; byte += sizeof(__m256i))
        byte_distances_avx2(reinterpret_cast<const char*>(&a) + byte,
                            reinterpret_cast<const char*>(&b) + byte,
                            reinterpret_cast<char*>(&sums) + byte);
      return sums;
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
