#pragma once

#include <string>
#include <vector>

#include "properties/support/catch.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::test {

using Words = std::vector<std::string>;

inline toolchain::Captured wavecheck(Words arguments) {
  arguments.insert(arguments.begin(), WAVECHECK);
  return toolchain::capture({arguments}, toolchain::Seconds(120));
}

}  // namespace wavecheck::test
