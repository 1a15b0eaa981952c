// What the range check of a buffer resource drops. That is defined behaviour, and kernels use it to
// mask lanes, so only two cases are findings: out-of-bounds, for a negative offset into a resource
// that sets no real limit; and dropped-access, for an address inside the allocation.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_dropped_access_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
