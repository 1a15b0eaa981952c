// Where a value goes, as far as the code alone shows. These walk the code forward from one
// instruction, and are called only once a fault has been met, so correct code pays nothing.
#pragma once

#include <span>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// All ways in which the value of a load can matter. If in doubt, it is taken to matter.
struct ValueUses {
  // A store or an atomic whose data may depend on the value.
  struct Store {
    const wave::Operation* operation;
    bool from_any_lane;  // else each lane's data depends on its own lane's value alone
  };

  // It may decide a branch, an address or which lanes store, or it goes where it cannot be
  // followed.
  bool always = false;
  // Otherwise it matters only if the wave executes one of these.
  std::vector<Store> stores;
};

ValueUses uses_of(const wave::Operation& load);

struct Addressed {
  const wave::Operation* operation;
  bool from_any_lane;  // else each lane's address depends on its own lane's value alone
};

// The memory instructions whose addresses are computed from `inputs`, which `start` reads; without
// inputs, from what `start` writes. If in doubt, an instruction is left out.
std::vector<Addressed> addressed_by(const wave::Operation& start,
                                    std::span<const wave::RegisterRange> inputs);

}  // namespace wavecheck::check
