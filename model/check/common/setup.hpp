#pragma once

#include <memory>

#include "model/check/common/selection.hpp"
#include "model/check/common/sink.hpp"
#include "model/memory/address_space.hpp"
#include "model/target/target.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

class WorkOrder;

// What a checker is given. All that it refers to outlives the checker.
struct CheckerSetup {
  const Target& target;
  const memory::AddressSpace& memory;
  Sink& sink;
  Selection selection;
  WorkOrder* order = nullptr;  // null: all work is in one stream
  wave::CpuLevel cpu_level = wave::best_cpu_level();
};

}  // namespace wavecheck::check
