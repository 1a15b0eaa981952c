// unwritten-output: the host copies bytes that nobody wrote, from a buffer that a kernel wrote to.
#pragma once

#include <memory>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_unwritten_output_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check
