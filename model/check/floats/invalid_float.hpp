// invalid-float. model/wave marks the NaNs and infinities that kernels make, and follows them; this
// reports those that reach the host.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_invalid_float_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
