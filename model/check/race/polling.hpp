// An atomic load of LDS is an ordinary instruction. What gives it away is the loop around it.
#pragma once

#include "model/target/target.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

// Whether a load or an atomic reads one place again and again, until its value ends the loop; or
// is the first such read, which compilers peel off. This depends on the code alone, so it holds
// too when a schedule lets the first read succeed.
bool is_poll(const Target& target, const wave::Operation& operation);

}  // namespace wavecheck::check::race
