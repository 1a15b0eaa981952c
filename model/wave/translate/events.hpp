// The steps that tell of an instruction, around those that execute it.
#pragma once

#include <memory>
#include <vector>

#include "model/wave/interface/observer.hpp"
#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

struct Events {
  std::vector<Step> before, after;
};

// What the instruction's listeners ask for.
Events events_of(const Operation& operation, bool goes_straight_on);

// Notes that an approximate instruction has run. What the step points to joins `payloads`.
Step approximation_note(const Operation& operation,
                        std::vector<std::shared_ptr<const void>>& payloads);

}  // namespace wavecheck::wave
