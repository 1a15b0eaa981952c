#include "model/wave/alu/scalar_function.hpp"

#include "model/wave/alu/definedness.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {

void compute_scalar(Lowering& lowering, const Function& function, Slot dst,
                    std::span<const ScalarSource> sources) {
  Step step{.run = function.run[lowering.level()], .dst = dst};
  if (function.carries) step.carry = lowering.write_slots(kScc, 1);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    step.src.at(i) = sources[i].slot;
    if (sources[i].constant != 0) step.constant.at(i) = sources[i].constant;
  }
  track_scalar_function(lowering, function, step);
  lowering.emit(step, Role::of(Role::Kind::scalar, function));
}

void move_scalar(Lowering& lowering, Slot dst, ScalarSource source, u32 dwords) {
  static constexpr Function kMove32 =
      scalar_function(fused_as<Op::scalar_move>([](u32 a) { return a; }), bitwise());
  static constexpr Function kMove64 =
      scalar_function(fused_as<Op::scalar_move>([](u64 a) { return a; }), bitwise());
  compute_scalar(lowering, dwords == 2 ? kMove64 : kMove32, dst, {&source, 1});
}

}  // namespace wavecheck::wave
