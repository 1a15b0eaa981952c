// Steps that jump to their successor, which is cheaper than returning it to the interpreter's loop.
#pragma once

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/state/step.hpp"

// Ends a step. Without a guaranteed tail call the stack could grow for as long as a wave runs.
#if __has_cpp_attribute(clang::musttail)
#define WAVECHECK_TAIL_CALL [[clang::musttail]]
#define WAVECHECK_GO_ON(wave, next) WAVECHECK_TAIL_CALL return (next)->run(wave, next)
#else
#define WAVECHECK_TAIL_CALL
#define WAVECHECK_GO_ON(wave, next) return next
#endif

namespace wavecheck::wave {

// Ends a short list of steps that is run outside a wave's own code.
inline constexpr Step kLastStep{.run = [](Wave&, const Step*) -> const Step* { return nullptr; }};

inline void run_steps(Wave& wave, const Step* step) {
  while (step != nullptr) step = step->run(wave, step);
}

// Compiles a step for each CPU level, with a tail call to the next. It must never return null.
template <auto Function>
struct Chained {
  [[gnu::flatten]] static const Step* baseline(Wave& wave, const Step* step) {
    const Step* next = Function(wave, step);
    WAVECHECK_GO_ON(wave, next);
  }
  [[gnu::flatten, gnu::target(WAVECHECK_AVX2)]] static const Step* avx2(Wave& wave,
                                                                        const Step* step) {
    const Step* next = Function(wave, step);
    WAVECHECK_GO_ON(wave, next);
  }
  [[gnu::flatten, gnu::target(WAVECHECK_AVX512)]] static const Step* avx512(Wave& wave,
                                                                            const Step* step) {
    const Step* next = Function(wave, step);
    WAVECHECK_GO_ON(wave, next);
  }

  template <CpuLevel Level>
  static constexpr Step::Run* at() {
    if constexpr (Level == CpuLevel::avx512)
      return avx512;
    else if constexpr (Level == CpuLevel::avx2)
      return avx2;
    else
      return baseline;
  }
};

template <auto Function>
constexpr Step::Run* kChained = Chained<Function>::baseline;

}  // namespace wavecheck::wave
