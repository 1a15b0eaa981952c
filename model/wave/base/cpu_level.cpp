#include "model/wave/base/cpu_level.hpp"

namespace wavecheck::wave {

// Every processor with AVX2, FMA and BMI2 has the rest of that level too.
CpuLevel best_cpu_level() {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return CpuLevel::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
  return avx512 ? CpuLevel::avx512 : CpuLevel::avx2;
}

}  // namespace wavecheck::wave
