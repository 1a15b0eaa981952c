// inactive-lane. model/wave follows the values that are taken from inactive lanes, as it does
// undefined ones; this reports their uses, and matrix instructions that run with some lanes off.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_inactive_lane_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
