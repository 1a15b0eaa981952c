// hang. The scheduler ends such a launch whatever is selected; this says where its waves were.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_hang_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
