// Data-parallel primitives: one source comes from another lane.
#pragma once

#include "model/wave/alu/permute.hpp"
#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// Lanes that DPP disables are taken out of EXEC until the instruction ends.
class Dpp {
 public:
  // Does nothing for an instruction without DPP.
  explicit Dpp(Lowering& lowering);

  // Call this once, before the result is computed.
  Row permute(Row source, u32 dwords);
  void finish();

 private:
  Lowering& lowering_;
  std::optional<Slot> saved_exec_;
  const LanePattern* disabling_ = nullptr;  // if a lane that reads an inactive one is disabled
  LaneMask enabled_ = 0;
};

}  // namespace wavecheck::wave
