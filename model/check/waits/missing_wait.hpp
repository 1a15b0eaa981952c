// Finds registers, and bytes of LDS, that a wave uses before it has waited for the operation of its
// own that fills or reads them; and a split barrier that it signals twice without a wait.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_missing_wait_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
