// Finds kernels that leave a variable, a block of a pool or a mapping, but not its allocation.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_part_access_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
