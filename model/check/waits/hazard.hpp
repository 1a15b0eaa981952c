// Finds instructions that come too soon after another: see wait_states.hpp.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_hazard_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
