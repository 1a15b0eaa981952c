#pragma once

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

// Reports out-of-bounds where a check of clang's local-bounds sanitizer has failed. Those checks
// know the bounds of each array, which machine code does not.
std::unique_ptr<wave::Observer> make_failed_check_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
