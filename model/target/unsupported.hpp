#pragma once

#include <stdexcept>

namespace wavecheck {

// Something valid that the model does not cover (status 69). Bad input is std::invalid_argument.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace wavecheck
