// lds-race, global-race, same-value-race and nondeterministic; and missing-wait, where another wave
// uses what a transfer to or from LDS has not finished with. docs/reference/races.md has the rules,
// and docs/internals/race-detector.md the design, with a worked example.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_race_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
