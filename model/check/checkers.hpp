// The table of checkers. A new one is a file of its own and a row in checkers.cpp.
#pragma once

#include <memory>
#include <vector>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::vector<std::unique_ptr<wave::Observer>> make_checkers(const CheckerSetup& setup);

}  // namespace wavecheck::check
