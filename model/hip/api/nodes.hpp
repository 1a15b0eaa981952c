// What the entry points for graphs share.
#pragma once

#include "model/hip/call.hpp"

namespace wavecheck::hip {

inline Nodes nodes_in(const NodeHandle* first, size_t count) {
  require(first != nullptr || count == 0, "the list of nodes is null");
  return {first, first + count};
}

inline bool copies_in_other_direction(const Action& old, const Action& updated) {
  const auto *before = std::get_if<Copy>(&old.work), *after = std::get_if<Copy>(&updated.work);
  return before != nullptr && after != nullptr && before->direction != after->direction;
}

}  // namespace wavecheck::hip
