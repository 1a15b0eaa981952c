// Finds instructions that come too soon after another: see threat.hpp. Most are of the kind
// `hazard`; those that expert scheduling mode or a replay exposes are of the kind `missing-wait`.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_hazard_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
