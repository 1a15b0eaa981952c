// barrier-divergence: the waves of a workgroup ended after different numbers of barriers.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_barrier_divergence_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
