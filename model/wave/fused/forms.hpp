// Fused steps, each of which does all of a frequent instruction or idiom at once. Such a step
// - takes its uniform sources from slots, or-ed with FusedConstants, and a flag from a lane mask;
// - writes a flag or a carry to the lane mask in the slot `carry`, and rows under EXEC.
// Baseline x86-64 has none, so that tests can compare them with the steps that they stand for.
#pragma once

#include <array>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/lowering/op.hpp"
#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

// One for each of the first three sources, with its sign extended. A step with a float result gives
// up if the bits of its magnitude are greater than the last.
using FusedConstants = std::array<i32, 4>;

struct FusedForms {
  // Bit i of the index says that source i is uniform. Null if there is no such form.
  std::array<Step::Run*, 16> by_uniform{};
  // If not null, it may stand for one of those forms where each source is the same in all lanes.
  Step::Run* alike = nullptr;
  u32 alike_uniform = 0;
  bool commutes = false;  // in its first two sources
  // On values that it is not made for, it writes nothing and runs its data, which is an Unfused.
  bool gives_up = false;
};

// The fused steps of one CPU level and one size of wave.
class FusedTable {
 public:
  // Null for the baseline level.
  static const FusedTable* of(CpuLevel level, u32 lane_count);

  FusedForms& operator[](Op op) { return forms_[static_cast<std::size_t>(op)]; }
  const FusedForms& operator[](Op op) const { return forms_[static_cast<std::size_t>(op)]; }

 private:
  std::array<FusedForms, kOps> forms_{};
};

// Each fills in the operations of one file.
void add_fused_bits(FusedTable& table, CpuLevel level, u32 lane_count);
void add_fused_comparisons(FusedTable& table, CpuLevel level, u32 lane_count);
void add_fused_conversions(FusedTable& table, CpuLevel level, u32 lane_count);
void add_fused_floats(FusedTable& table, CpuLevel level, u32 lane_count);
void add_fused_integers(FusedTable& table, CpuLevel level, u32 lane_count);
void add_fused_pairs(FusedTable& table, CpuLevel level, u32 lane_count);

// A fused step gives up by leaving itself in Wave::next and going on here. As that is no call, the
// step needs no stack frame.
extern const Step kGiveUp;

}  // namespace wavecheck::wave
