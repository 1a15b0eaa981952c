// What the entry points for graphs share.
#pragma once

#include "model/hip/call.hpp"

namespace wavecheck::hip {

inline Nodes nodes_in(const NodeHandle* first, size_t count) {
  require(first != nullptr || count == 0, "the list of nodes is null");
  return {first, first + count};
}

}  // namespace wavecheck::hip
