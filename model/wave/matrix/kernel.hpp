// The loop that every vectorised arithmetic shares.
#pragma once

#include <cstring>

#include "model/wave/matrix/arithmetic.hpp"
#include "model/wave/matrix/run_vectors.hpp"

namespace wavecheck::wave::matrix {

// Which unpacked runs a strip multiplies: lane a_lane of those from a_run, by all of those from
// b_run.
struct StripInputs {
  u32 a_run, a_lane, b_run, depth;
};

WAVECHECK_INLINE void store(const Strip& strip, const Words& run, u32* result) {
  if (strip.lanes == kRunLanes) {
    std::memcpy(result + strip.word, &run, sizeof run);
    return;
  }
  for (u32 lane = strip.first_lane; lane < strip.first_lane + strip.lanes; ++lane)
    result[strip.word + lane] = run[lane];
}

// Sum says how to unpack an operand (Sum::Unpacked) and how to add a strip's products to its C.
// NOLINTBEGIN(misc-redundant-expression): x != x finds the lanes that are NaN.
template <class Sum>
WAVECHECK_INLINE bool multiply_strips(const Plan& plan, const MatrixRegisters& registers,
                                      u32* result) {
  using Accumulator = Sum::Accumulator;
  const typename Sum::Unpacked a(plan.a, registers.a, registers.scale_a);
  const typename Sum::Unpacked b(plan.b, registers.b, registers.scale_b);
  const u32* const c_words = registers.c;
  const u32 depth = plan.a.depth;
  Ints any_nan{};
  for (const Strip strip : plan.strips) {
    const StripInputs inputs{strip.a_line / kRunLanes * depth, strip.a_line % kRunLanes,
                             strip.b_line / kRunLanes * depth, depth};
    if constexpr (sizeof(Accumulator) == sizeof(Words)) {
      const auto d = Sum::add(a, b, inputs, bits_as<Accumulator>(load(c_words + strip.word)));
      any_nan |= d != d;
      store(strip, bits_as<Words>(d), result);
    } else {
      const auto c = bits_as<Accumulator>(load_pair(c_words + strip.word));
      const auto d = Sum::add(a, b, inputs, plan.c_negated ? -c : c);
      any_nan |= convert<Ints>(d != d);
      store(strip, convert<Words>(bits_as<Longs>(d)), result);
      store(strip, convert<Words>(bits_as<Longs>(d) >> 32), result + kMaxLanes);
    }
  }
  i32 any = 0;
  for (u32 lane = 0; lane < kRunLanes; ++lane) any |= any_nan[lane];
  return any == 0;
}
// NOLINTEND(misc-redundant-expression)

template <class Sum>
constexpr Arithmetic kArithmeticOf{Sum::model, kPerLevel<multiply_strips<Sum>>};

}  // namespace wavecheck::wave::matrix
