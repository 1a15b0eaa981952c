// From a function of scalars to a step.
#pragma once

#include <utility>

#include "model/wave/lowering/function.hpp"
#include "model/wave/lowering/lowering.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// Only a step's first two sources can be constants.
template <class T>
WAVECHECK_INLINE T read_scalar(const Wave& wave, const Step* step, std::size_t source) {
  using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;
  const u64 constant = source < step->constant.size() ? step->constant[source] : 0;
  return from_bits<T>(wave.scalar<Word>(step->src[source]) | constant);
}

template <class T>
WAVECHECK_INLINE void write_scalar(Wave& wave, Slot slot, T value) {
  wave.set_scalar<std::conditional_t<sizeof(T) == 8, u64, u32>>(slot, to_bits(value));
}

template <class Body, class Result, class... Parameters>
struct ScalarApplier {
  template <std::size_t... I>
  WAVECHECK_INLINE static Result evaluate(const Wave& wave, const Step* step,
                                          std::index_sequence<I...>) {
    return Body{}(read_scalar<Parameters>(wave, step, I)...);
  }

  static const Step* run(Wave& wave, const Step* step) {
    const Result result = evaluate(wave, step, std::index_sequence_for<Parameters...>{});
    if constexpr (kCarries<Result>) {
      write_scalar(wave, step->dst, result.value);
      write_scalar(wave, step->carry, result.carry);
    } else {
      write_scalar(wave, step->dst, result);
    }
    return step + 1;
  }

  static constexpr Function function(Spread spread) {
    constexpr Step::Run* kRun = kChained<run>;
    return {
        {{kRun, kRun, kRun}}, kTypeOf<Result>, kCarries<Result>, {kTypeOf<Parameters>...}, spread};
  }
};

template <class Body>
constexpr Function scalar_function(Body, Spread spread = {}) {
  Function function = ApplierFor<ScalarApplier, Body>::function(spread);
  function.op = kOpOf<Body>;
  return function;
}

// Emits dst = function(sources); a carry goes to SCC.
void compute_scalar(Lowering& lowering, const Function& function, Slot dst,
                    std::span<const ScalarSource> sources);

void move_scalar(Lowering& lowering, Slot dst, ScalarSource source, u32 dwords);

// Calls `emit` with only lane 0 active, so that a rare scalar instruction can reuse vector steps.
template <class Emit>
void in_first_lane(Lowering& lowering, Emit emit) {
  const Slot saved_exec = lowering.temporary_slots();
  move_scalar(lowering, saved_exec, {kExec}, lowering.mask_dwords());
  move_scalar(lowering, kExec, {.constant = 1}, lowering.mask_dwords());
  emit();
  move_scalar(lowering, kExec, {saved_exec}, lowering.mask_dwords());
}

}  // namespace wavecheck::wave
