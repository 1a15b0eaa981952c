// For the hottest steps, which are compiled for each size of wave as well as for each CPU level.
#pragma once

#include <immintrin.h>

#include <cstring>
#include <tuple>
#include <utility>

#include "model/wave/base/lanes.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// These gather the top bit of each element. Compilers do not find movemask by themselves.
inline u32 top_bits_baseline(const void* vector) {
  return static_cast<u32>(_mm_movemask_ps(_mm_loadu_ps(static_cast<const float*>(vector))));
}
[[gnu::target(WAVECHECK_AVX2)]] inline u32 top_bits_avx2(const void* vector) {
  return static_cast<u32>(_mm256_movemask_ps(_mm256_loadu_ps(static_cast<const float*>(vector))));
}
[[gnu::target(WAVECHECK_AVX512)]] inline u32 top_bits_avx512(const void* vector) {
  return _mm512_movepi32_mask(_mm512_loadu_si512(vector));
}

// The same for 32 elements. Saturating packs keep the signs, but interleave the vectors' halves.
[[gnu::target(WAVECHECK_AVX2)]] inline u32 top_bits_of_block_avx2(const u32* block) {
  const auto* vectors = reinterpret_cast<const __m256i_u*>(block);
  const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(vectors[0], vectors[1]),
                                           _mm256_packs_epi32(vectors[2], vectors[3]));
  const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  return static_cast<u32>(_mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, in_order)));
}

// Takes the elements whose `chosen` has its top bit set.
[[gnu::target(WAVECHECK_AVX2)]] inline void blend_avx2(void* to, const void* from,
                                                       const void* chosen) {
  __m256 blended =
      _mm256_blendv_ps(*static_cast<const __m256_u*>(to), *static_cast<const __m256_u*>(from),
                       *static_cast<const __m256_u*>(chosen));
  // Or clang would make a masked store, which is slow on AMD's processors before Zen 4.
  asm("" : "+x"(blended));
  *static_cast<__m256_u*>(to) = blended;
}

using Dwords4 [[gnu::vector_size(16)]] = u32;
using Dwords8 [[gnu::vector_size(32)]] = u32;
using Dwords16 [[gnu::vector_size(64)]] = u32;

// A row as a few vectors of the host's own width.
template <CpuLevel Level, u32 Lanes>
struct WaveVectors {
  static constexpr u32 kLanes = Lanes;
  static constexpr u32 kWidth = 4 << static_cast<u32>(Level);
  static constexpr LaneMask kAll = ~LaneMask{0} >> (kMaxLanes - Lanes);
  using Vector =
      std::tuple_element_t<static_cast<std::size_t>(Level), std::tuple<Dwords4, Dwords8, Dwords16>>;
  using Mask = std::conditional_t<Lanes == kMaxLanes, u64, u32>;

  WAVECHECK_INLINE static LaneMask exec(const Wave& wave) { return wave.scalar<Mask>(kExec); }

  // Calls `body` with the first lane of each vector, in rising order.
  template <class Body>
  WAVECHECK_INLINE static void for_each(Body body) {
#pragma GCC unroll 8
    for (std::size_t first = 0; first < Lanes; first += kWidth) body(first);
  }

  WAVECHECK_INLINE static Vector load(const void* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }
  WAVECHECK_INLINE static void store(void* to, Vector vector) {
    std::memcpy(to, &vector, sizeof vector);
  }

  // Element i is `value(i)`.
  template <class Value>
  WAVECHECK_INLINE static Vector make(Value value) {
    return [&]<u32... I>(std::integer_sequence<u32, I...>) WAVECHECK_INLINE_LAMBDA {
      return Vector{value(I)...};
    }(std::make_integer_sequence<u32, kWidth>{});
  }
  WAVECHECK_INLINE static Vector numbers() {
    return make([](u32 i) { return i; });
  }

  // Turns Count values for each lane, stored lane after lane, into one vector for each value.
  template <std::size_t Count>
  WAVECHECK_INLINE static std::array<Vector, Count> deinterleaved(std::array<Vector, Count> in) {
    if constexpr (Count == 2) {
      return {every_other<0>(in[0], in[1]), every_other<1>(in[0], in[1])};
    } else if constexpr (Count == 4) {
      const auto first = deinterleaved<2>({in[0], in[1]}),
                 second = deinterleaved<2>({in[2], in[3]});
      const auto even = deinterleaved<2>({first[0], second[0]}),
                 odd = deinterleaved<2>({first[1], second[1]});
      return {even[0], odd[0], even[1], odd[1]};
    } else {
      std::array<Vector, Count> out;
      for (u32 value = 0; value < Count; ++value)
        out[value] = make([&](u32 lane) WAVECHECK_INLINE_LAMBDA {
          return in[(lane * Count + value) / kWidth][(lane * Count + value) % kWidth];
        });
      return out;
    }
  }
  template <u32 First>
  WAVECHECK_INLINE static Vector every_other(Vector a, Vector b) {
    return [&]<u32... I>(std::integer_sequence<u32, I...>) WAVECHECK_INLINE_LAMBDA {
      return __builtin_shufflevector(a, b, (2 * I + First)...);
    }(std::make_integer_sequence<u32, kWidth>{});
  }

  // The part of the mask that belongs to one vector: as bits, and as all ones or zeros.
  WAVECHECK_INLINE static u32 part(LaneMask mask, std::size_t first) {
    return static_cast<u32>(mask >> first) & ((1U << kWidth) - 1);
  }
  WAVECHECK_INLINE static Vector spread(LaneMask mask, std::size_t first) {
    const auto block = static_cast<u32>(mask >> (first / kLaneBlock * kLaneBlock));
    return Vector((load(&kLaneBits[first % kLaneBlock]) & block) != 0);
  }

  WAVECHECK_INLINE static u32 top_bits(Vector vector) {
    if constexpr (Level == CpuLevel::avx512)
      return top_bits_avx512(&vector);
    else if constexpr (Level == CpuLevel::avx2)
      return top_bits_avx2(&vector);
    else
      return top_bits_baseline(&vector);
  }
  WAVECHECK_INLINE static bool any(Vector vector) { return top_bits(Vector(vector != 0)) != 0; }

  // The lanes of a row whose top bit is set.
  WAVECHECK_INLINE static LaneMask mask_of(const u32* row) {
    LaneMask lanes = 0;
    if constexpr (Level == CpuLevel::avx2)
      for (std::size_t first = 0; first < Lanes; first += kLaneBlock)
        lanes |= LaneMask{top_bits_of_block_avx2(row + first)} << first;
    else
      for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
        lanes |= LaneMask{top_bits(load(row + first))} << first;
      });
    return lanes;
  }

  // Whether mask_of would give any lane.
  WAVECHECK_INLINE static bool any_in(const u32* row) {
    Vector all{};
    for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA { all |= load(row + first); });
    return top_bits(all) != 0;
  }

  // Writes those elements of `values` to the row that are in `lanes`.
  WAVECHECK_INLINE static void blend(u32* row, std::size_t first, Vector values, LaneMask lanes) {
    if constexpr (Level == CpuLevel::avx2) {
      const auto block = static_cast<u32>(lanes >> (first / kLaneBlock * kLaneBlock));
      const Vector chosen = (Vector{} + block)
                            << (31 - static_cast<u32>(first % kLaneBlock) - numbers());
      blend_avx2(row + first, &values, &chosen);
    } else {
      store(row + first, spread(lanes, first) != 0 ? values : load(row + first));
    }
  }
};

// Compiles the step `Family::run<WaveVectors<...>>` for one size of wave.
template <class Family, CpuLevel Level, u32 Lanes>
constexpr Step::Run* kShaped =
    Chained<Family::template run<WaveVectors<Level, Lanes>>>::template at<Level>();

template <class Family, u32 Lanes>
constexpr PerLevel<Step::Run> kOfSize{{kShaped<Family, CpuLevel::baseline, Lanes>,
                                       kShaped<Family, CpuLevel::avx2, Lanes>,
                                       kShaped<Family, CpuLevel::avx512, Lanes>}};

template <class Family>
constexpr PerShape<Step::Run> kPerShape{{kOfSize<Family, kLaneBlock>, kOfSize<Family, kMaxLanes>}};

}  // namespace wavecheck::wave
