// Where a new value of an SGPR is not forwarded, so that its readers must wait until it has
// reached the register file.
#pragma once

#include <vector>

#include "model/check/waits/threat.hpp"

namespace wavecheck::check {

void add_sgpr_threats(const Target& target, const wave::Operation& first,
                      std::vector<Threat>& threats);

}  // namespace wavecheck::check
