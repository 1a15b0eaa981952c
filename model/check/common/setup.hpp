#pragma once

#include <memory>

#include "model/check/common/selection.hpp"
#include "model/check/common/sink.hpp"
#include "model/memory/address_space.hpp"
#include "model/target/target.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

class Streams;
class WorkOrder;

// What a checker is given. All that it refers to outlives the checker.
struct CheckerSetup {
  const Target& target;
  const memory::AddressSpace& memory;
  Sink& sink;
  Selection selection;
  const Streams* streams = nullptr;  // null: all work is in one stream
  WorkOrder* order = nullptr;        // likewise
};

}  // namespace wavecheck::check
