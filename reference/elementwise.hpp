// What elementwise operations should compute.
#pragma once

#include "reference/format.hpp"

namespace wavecheck::reference {

Values cast(const Values& values, const Format& to, Rounding rounding = Rounding::nearest_even);

// left - right as fp32 gives it. A double has more than twice the digits, so rounding the double's
// difference is the same as rounding the exact one.
Values subtract_fp32(const Values& left, const Values& right);

}  // namespace wavecheck::reference
