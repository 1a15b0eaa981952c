// Where the value of one load goes. This walks the code forward from the load, and asks the wave's
// Activity what the code does not show: which lanes stored, what a select chose, which words of
// scratch an access touched, and where a call went. If in doubt, the value counts as used.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/check/race/uses/activity.hpp"

namespace wavecheck::check::race {

struct ValueUses {
  // The load's lanes whose value may reach a store, an address, a branch, a trap, or the choice of
  // which lanes store.
  wave::LaneMask lanes = 0;
  // The stores that it reaches through a sum or a product, by Activity::key_of.
  std::vector<u64> updating_stores;
};

// Null where no code has been translated.
using OperationAt = std::function<const wave::Operation*(u64 address)>;

// A register that is overwritten under another EXEC may keep the value in the lanes that are off.
// `possible` follows it on, and `certain` does not.
enum class Flow { possible, certain };

// `path` is the load's, as in wave::Site. Without an activity, the answer holds for any wave.
ValueUses uses_of(std::span<const u64> path, const Activity* activity, Flow flow,
                  const OperationAt& operation_at);

}  // namespace wavecheck::check::race
