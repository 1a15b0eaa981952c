// Steps that try the common shapes of an access before the general way.
//
// A short path calls nothing, so it saves no registers. It either does the whole work of its step
// and returns true, or returns false and leaves nothing that the next path would mind.
#pragma once

#include "model/wave/state/wave_vectors.hpp"

namespace wavecheck::wave {

// `Attempt` is always inlined. These are not flattened, as clang would then inline `Otherwise` too.
template <auto Attempt, Step::Run* Otherwise, u32 Steps = 1>
struct ShortPath {
  [[gnu::noinline]] static const Step* baseline(Wave& wave, const Step* step) {
    if (!Attempt(wave, step)) WAVECHECK_TAIL_CALL return Otherwise(wave, step);
    WAVECHECK_GO_ON(wave, step + Steps);
  }
  [[gnu::noinline, gnu::target(WAVECHECK_AVX2)]] static const Step* avx2(Wave& wave,
                                                                         const Step* step) {
    if (!Attempt(wave, step)) WAVECHECK_TAIL_CALL return Otherwise(wave, step);
    WAVECHECK_GO_ON(wave, step + Steps);
  }
  [[gnu::noinline, gnu::target(WAVECHECK_AVX512)]] static const Step* avx512(Wave& wave,
                                                                             const Step* step) {
    if (!Attempt(wave, step)) WAVECHECK_TAIL_CALL return Otherwise(wave, step);
    WAVECHECK_GO_ON(wave, step + Steps);
  }
};

[[gnu::target(WAVECHECK_AVX2)]] inline bool is_zero_avx2(const void* vector) {
  const __m256i bits = _mm256_loadu_si256(static_cast<const __m256i_u*>(vector));
  return _mm256_testz_si256(bits, bits) != 0;
}

// As !V::any, which clang turns into a comparison of each vector that was or-ed into this one.
template <class V>
WAVECHECK_INLINE bool is_zero(typename V::Vector vector) {
  if constexpr (V::kWidth == 8)
    return is_zero_avx2(&vector);
  else
    return !V::any(vector);
}

// How many steps a path does the work of.
template <class Path>
constexpr u32 kStepsOf = 1;

template <CpuLevel Level, u32 Lanes, Step::Run* General>
consteval Step::Run* first_path() {
  return General;
}

template <CpuLevel Level, u32 Lanes, Step::Run* General, class First, class... Rest>
consteval Step::Run* first_path() {
  using Path = ShortPath<First::template attempt<WaveVectors<Level, Lanes>>,
                         first_path<Level, Lanes, General, Rest...>(), kStepsOf<First>>;
  if constexpr (Level == CpuLevel::avx512)
    return Path::avx512;
  else if constexpr (Level == CpuLevel::avx2)
    return Path::avx2;
  else
    return Path::baseline;
}

template <u32 Lanes, Step::Run* General, class... Paths>
constexpr PerLevel<Step::Run> kPathsOfSize{
    {first_path<CpuLevel::baseline, Lanes, General, Paths...>(),
     first_path<CpuLevel::avx2, Lanes, General, Paths...>(),
     first_path<CpuLevel::avx512, Lanes, General, Paths...>()}};

// The step that tries each `Paths::attempt<WaveVectors<...>>` in turn, and then runs `General`.
template <Step::Run* General, class... Paths>
constexpr PerShape<Step::Run> kWithShortPaths{
    {kPathsOfSize<kLaneBlock, General, Paths...>, kPathsOfSize<kMaxLanes, General, Paths...>}};

}  // namespace wavecheck::wave
