#include "model/wave/fused/scalar_sequence.hpp"

#include "model/wave/state/branch.hpp"

namespace wavecheck::wave {
namespace {

constexpr std::size_t kLongest = 3;  // without the branch

// Returns the next step.
template <class Word, Op Part>
WAVECHECK_INLINE const Step* run_part(Wave& wave, const Step* step) {
  const auto source = [&](std::size_t index) {
    return wave.scalar<Word>(step->src[index]) | static_cast<Word>(step->constant[index]);
  };
  if constexpr (Part == Op::branch) {
    if ((wave.scalar<Word>(step->src[0]) != 0) == step->inverted) return take_branch(wave, step);
  } else if constexpr (Part == Op::branch_past_join) {
    if ((wave.scalar<Word>(step->src[0]) != 0) == step->inverted) {
      const Step* join = take_branch(wave, step);
      if (join == &kLastStep) return join;  // the wave's next turn begins with the join
      wave.set_scalar(kExec, wave.scalar<Word>(kExec) | wave.scalar<Word>(step->carry));
      return join + 1;
    }
  } else if constexpr (Part == Op::scalar_move) {
    wave.set_scalar(step->dst, source(0));
  } else if constexpr (Part == Op::scalar_and) {
    wave.set_scalar(step->dst, source(0) & source(1));
  } else if constexpr (Part == Op::scalar_or) {
    wave.set_scalar(step->dst, source(0) | source(1));
  } else if constexpr (Part == Op::scalar_and_not) {
    wave.set_scalar(step->dst, source(0) & ~source(1));
  } else {
    static_assert(Part == Op::scalar_and_save_exec);
    const Word old = wave.scalar<Word>(kExec), updated = source(0) & old;
    wave.set_scalar(step->dst, old);
    wave.set_scalar(kExec, updated);
  }
  return step + 1;
}

template <class Word, Op... Parts>
const Step* run_sequence(Wave& wave, const Step* step) {
  ((step = run_part<Word, Parts>(wave, step)), ...);
  WAVECHECK_GO_ON(wave, step);
}

// The longest sequence that begins with `Taken` and goes on with `rest`.
template <class Word, Op... Taken>
Step::Run* longest(std::span<const SequencePart> rest) {
  const bool fits = !rest.empty() && (rest[0].dwords == 0 || rest[0].dwords * 4U == sizeof(Word));
  const Op next = fits ? rest[0].op : Op::other;
  if constexpr (sizeof...(Taken) < kLongest && ((Taken != Op::scalar_and_save_exec) && ...)) {
    switch (next) {
      case Op::scalar_move: return longest<Word, Taken..., Op::scalar_move>(rest.subspan(1));
      case Op::scalar_and: return longest<Word, Taken..., Op::scalar_and>(rest.subspan(1));
      case Op::scalar_or: return longest<Word, Taken..., Op::scalar_or>(rest.subspan(1));
      case Op::scalar_and_not: return longest<Word, Taken..., Op::scalar_and_not>(rest.subspan(1));
      case Op::scalar_and_save_exec:
        return longest<Word, Taken..., Op::scalar_and_save_exec>(rest.subspan(1));
      default: break;
    }
  }
  constexpr bool kIsEmpty = sizeof...(Taken) == 0;
  if constexpr (kIsEmpty || ((Taken == Op::scalar_and_save_exec) || ...))
    if (next == Op::branch_past_join) return run_sequence<Word, Taken..., Op::branch_past_join>;
  if constexpr (kIsEmpty)
    return nullptr;
  else
    return next >= Op::branch_past_join ? run_sequence<Word, Taken..., Op::branch>
                                        : run_sequence<Word, Taken...>;
}

}  // namespace

Step::Run* sequence_for(std::span<const SequencePart> parts) {
  return parts.front().dwords == 2 ? longest<u64>(parts) : longest<u32>(parts);
}

}  // namespace wavecheck::wave
