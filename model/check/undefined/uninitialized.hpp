// uninitialized. model/wave follows the undefined bits; this puts their history into words.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_uninitialized_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
