// out-of-bounds, use-after-free and misaligned. In global memory the first two are reported
// whatever is selected: the model has to drop such an access, and a card might have faulted.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_stray_access_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
