// What a wave's earlier instructions, however long ago, mean for its hazards.
#pragma once

#include <bitset>

#include "model/check/waits/threat.hpp"

namespace wavecheck::check {

struct WaveContext {
  Modes modes;
  // SGPRs that a vector instruction has read in such a way that a new value may arrive late: as a
  // lane mask with Hazards::in_wave64, and in any way with Hazards::rewritten_sgprs.
  std::bitset<isa::scalar::kM0> primed;

  // Whether any instruction of the target could change a context.
  static bool matters_on(const Target& target);

  void execute(const Target& target, const wave::Operation& operation);
  // Whether an instruction that runs in this context leaves the threat behind.
  [[nodiscard]] bool allows(const Threat& threat) const;

  // What holds on either of two paths, and what on both.
  WaveContext& operator|=(const WaveContext& other);
  WaveContext& operator&=(const WaveContext& other);
  bool operator==(const WaveContext&) const = default;
};

// The aligned pairs that hold these SGPRs. The vector unit reads a whole pair.
wave::RegisterRange pairs_of(wave::RegisterRange sgprs);

}  // namespace wavecheck::check
