// What the vectorised kernels share.
#pragma once

#include <array>
#include <cstring>

#include "model/wave/matrix/arithmetic.hpp"
#include "model/wave/matrix/run_vectors.hpp"

namespace wavecheck::wave::matrix {

WAVECHECK_INLINE void store(const Strip& strip, const Words& run, u32* result) {
  u32* const words = result + strip.word;
  if (strip.lanes == kRunLanes) [[likely]] {
    std::memcpy(words, &run, sizeof run);
  } else {
    const auto lanes = bits_as<std::array<u32, kRunLanes>>(run);
    std::memcpy(words + strip.first_lane, &lanes[strip.first_lane], kNarrowStrip * sizeof(u32));
  }
}

template <class Vector>
WAVECHECK_INLINE Ints is_nan(const Vector& values) {
  return convert<Ints>(values != values);  // NOLINT(misc-redundant-expression)
}

WAVECHECK_INLINE bool none(const Ints& flags) {
  i32 any = 0;
  for (u32 lane = 0; lane < kRunLanes; ++lane) any |= flags[lane];
  return any == 0;
}

template <class Sum, const PerLevel<ModerateKernel>* Moderate = nullptr>
constexpr Arithmetic kArithmeticOf{Sum::model, kPerLevel<Sum::multiply>, Moderate};

}  // namespace wavecheck::wave::matrix
