// Where a value goes, as far as the code alone shows. This walks the code forward from one
// instruction, and is called only once a fault has been met, so correct code pays nothing.
#pragma once

#include <span>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

struct Addressed {
  const wave::Operation* operation;
  bool from_any_lane;  // else each lane's address depends on its own lane's value alone
};

// The memory instructions whose addresses are computed from `inputs`, which `start` reads; without
// inputs, from what `start` writes. If in doubt, an instruction is left out.
std::vector<Addressed> addressed_by(const wave::Operation& start,
                                    std::span<const wave::RegisterRange> inputs);

}  // namespace wavecheck::check
